"""Searches the valid rates for WSU-UX's least regret, against the worse of the two sequences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats
from truecast.research.lower_bound.construction import TUNINGS, Construction, K
from truecast.research.lower_bound.paths import Request, sample
from truecast.simulation.engine import standard_error
from truecast.simulation.workers import Workers

_ZOOMS = 4
_SEARCH_REPLICATES = range(8)
#: Other replicates score the winner, since the least of many noisy scores is too low.
_FINAL_REPLICATES = range(8, 8 + 64)


@dataclass(frozen=True)
class BestTuning:
    horizon: int
    eta: float
    gamma: float
    regret: float
    standard_error: float
    #: Of ln regret against ln T, since the previous horizon.
    slope: float | None


class RegretMap(NamedTuple):
    horizon: int
    etas: Floats
    gammas: Floats
    #: [gamma, eta], NaN where the rates are not valid.
    regrets: Floats


def _worse_regrets(
    task: str, proofs: Sequence[Construction], replicates: range, seed: int, workers: Workers
) -> list[Floats]:
    requests = [Request(proof, kind, replicates) for proof in proofs for kind in (True, False)]
    regrets = [paths.regrets for paths in sample(task, requests, seed, workers)]
    return [max(pair, key=np.mean) for pair in zip(regrets[::2], regrets[1::2], strict=True)]


def _at(horizon: int, point: tuple[float, float]) -> Construction:
    """A point is ln η and ln(ηK/γ)."""
    eta, ratio = map(math.exp, point)
    return Construction(horizon, eta, eta * K / ratio)


def _search(horizon: int, seed: int, workers: Workers) -> Construction:
    """A coarse grid, and then ever finer ones around the best point so far."""
    low, high = math.log(TUNINGS["corner"](horizon).eta), math.log(2 * TUNINGS["sqrt"](horizon).eta)
    edge, steps = math.log(1 / 2), np.array([(high - low) / 5, 1.2])
    points = [(low + steps[0] * i, edge - steps[1] * j) for i, j in product(range(6), range(3))]
    scores: dict[tuple[float, float], float] = {}
    for _ in range(_ZOOMS + 1):
        fresh = [p for p in points if p not in scores and _at(horizon, p).case != "invalid"]
        proofs = [_at(horizon, point) for point in fresh]
        regrets = _worse_regrets(
            f"Tuning for T = {horizon:.0e}", proofs, _SEARCH_REPLICATES, seed, workers
        )
        scores.update(zip(fresh, (float(each.mean()) for each in regrets), strict=True))
        best, steps = min(scores, key=scores.__getitem__), steps / 2
        points = [tuple(best + steps * move) for move in product((-1, 0, 1), repeat=2)]
    return _at(horizon, best)


def best_tunings(horizons: Sequence[int], seed: int, workers: Workers) -> list[BestTuning]:
    proofs = [_search(horizon, seed, workers) for horizon in horizons]
    finals = _worse_regrets("Scoring the best tunings", proofs, _FINAL_REPLICATES, seed, workers)
    means = [float(regrets.mean()) for regrets in finals]
    slopes = [None, *(np.diff(np.log(means)) / np.diff(np.log(horizons))).tolist()]
    return [
        BestTuning(proof.horizon, proof.eta, proof.gamma, mean, standard_error(regrets), slope)
        for proof, mean, regrets, slope in zip(proofs, means, finals, slopes, strict=True)
    ]


def regret_map(horizon: int, seed: int, workers: Workers) -> RegretMap:
    corner = TUNINGS["corner"](horizon)
    etas = np.geomspace(corner.eta / 6, corner.gamma / 2, 22)
    gammas = np.geomspace(corner.eta, min(0.45, 8 * corner.gamma), 22)
    proofs = [Construction(horizon, eta, gamma) for gamma in gammas for eta in etas]
    valid = [n for n, proof in enumerate(proofs) if proof.case != "invalid"]
    found = _worse_regrets(
        "Mapping regret", [proofs[n] for n in valid], _SEARCH_REPLICATES, seed, workers
    )
    regrets = np.full((len(gammas), len(etas)), np.nan)
    regrets.flat[valid] = np.mean(found, axis=1)
    return RegretMap(horizon, etas, gammas, regrets)
