"""The piecewise-constant sequences that a search tries: where it starts, and how it varies them.

Each piece has up to three losses: the first expert's, the second's, and everyone else's.
"""

import math
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from truecast.core.arrays import Floats

_ROLES = 3
_SWITCHES = (0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.48)
_SLOW_SWITCHES = (0.3, 0.45, 0.6)
_DECIMALS = 6


class Piece(NamedTuple):
    rounds: int
    losses: tuple[float, ...]


Pieces: TypeAlias = tuple[Piece, ...]


def spelled_out(pieces: Pieces, n_experts: int) -> list[dict[str, Any]]:
    """As `Piecewise` takes it, with a loss for every expert."""
    return [
        {"rounds": rounds, "losses": [*losses, *[losses[-1]] * (n_experts - len(losses))]}
        for rounds, losses in pieces
    ]


def _tidied(shares: Floats, losses: Floats, horizon: int) -> Pieces:
    """In whole rounds, without empty pieces, and with equal neighbours joined."""
    lengths = np.diff(np.rint(horizon * shares.cumsum() / shares.sum()), prepend=0)
    rows = map(tuple, losses.clip(0, 1).round(_DECIMALS).tolist())
    kept = [(int(rounds), row) for rounds, row in zip(lengths, rows, strict=True) if rounds]
    return tuple(
        Piece(sum(rounds for rounds, _ in same), row) for row, same in groupby(kept, itemgetter(1))
    )


def openings(n_experts: int, horizon: int, most_pieces: int) -> Iterator[Pieces]:
    """One expert is best, throughout or after a bad start, by a gap from 1 down to about 1/√T."""
    n_roles = min(n_experts, _ROLES)
    others = np.arange(n_roles) > 0
    for gap in 3.0 ** -np.arange(1 + math.log(horizon, 9)):
        # High losses make a bandit's estimates noisy, and low ones tell it little.
        for lowest in (1 - gap, 0.0):
            for behind in (others, others[::-1]):
                yield _tidied(np.ones(1), lowest + gap * behind[None], horizon)
        if most_pieces > 1 and gap > 0.03:
            for switch in _SWITCHES:
                losses = 1 - gap * np.array([others, ~others])
                yield _tidied(np.array([switch, 1 - switch]), losses, horizon)
    if most_pieces > 2:
        # High losses scatter a bandit's weights, which a clear gap at the end then punishes.
        losses = 1 - np.array([others / 3, ~others / 3, ~others])
        for switch in _SLOW_SWITCHES:
            yield _tidied(np.array([switch, 0.8 - switch, 0.2]), losses, horizon)


def varied(pieces: Pieces, most_pieces: int, generator: np.random.Generator) -> Pieces:
    """One random change, of a size that is itself random, so that no scale is missed."""
    shares = np.array([piece.rounds for piece in pieces], dtype=np.float64)
    losses, horizon = np.array([piece.losses for piece in pieces]), int(shares.sum())
    place, size = generator.integers(len(pieces)), 2 ** generator.uniform(-4, 0.5)
    factor, n_roles = math.exp(size * generator.choice([-1, 1])), losses.shape[1]
    changes = ["gap", "gaps", "loss"]
    changes += ["length"] * 2 * (len(pieces) > 1) + ["split"] * 2 * (len(pieces) < most_pieces)
    match generator.choice(changes):
        case "length":
            shares[place] *= factor
        case "gap":
            losses[place] = _stretched(losses[place], factor)
        case "gaps":
            losses = _stretched(losses, factor)
        case "loss":
            losses[place, generator.integers(n_roles)] += size * generator.normal() / 2
        case "split":
            taken, at = shares[place] * size / 2, place + generator.integers(2)
            shares[place] -= taken
            rows = generator.permutation(losses[place]), generator.integers(2, size=n_roles)
            shares = np.insert(shares, at, taken)
            losses = np.insert(losses, at, rows[generator.integers(2)], axis=0)
    return _tidied(shares, losses, horizon)


def _stretched(losses: Floats, factor: float) -> Floats:
    highest = losses.max(axis=-1, keepdims=True)
    stretched: Floats = highest - factor * (highest - losses)
    return stretched
