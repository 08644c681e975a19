"""Searches for the rates whose worst case is mildest.

The two sides take turns. The rates move to do well against every sequence found so far, and then
the adversary looks for a new one against them.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import product

from truecast.simulation.adversary import Adversary, Tuning
from truecast.simulation.sequences import Pieces

_TURNS = 6
#: The turns end when a new sequence adds less than this part to the regret.
_CLOSE_ENOUGH = 0.02
#: The factors by which the rates move, coarse to fine, and the most moves at each.
_STEPS, _MOVES = (2.0, 2**0.5, 2**0.25, 2**0.125), 12


def tune(adversary: Adversary, start: Mapping[str, float]) -> tuple[Tuning, list[Pieces]]:
    """The best rates found, and the sequences that are worst for them."""
    tuning: Tuning = tuple(start.items())
    known, searched = adversary.suspects(tuning), [tuning]
    for _ in range(_TURNS):
        tuning = _respond(adversary, tuning, known)
        if tuning in searched:
            break
        searched.append(tuning)
        expected = _worst(adversary, tuning, known)
        regret, pieces = adversary.ranked(tuning, adversary.suspects(tuning, known))[0]
        known = list(dict.fromkeys([pieces, *known]))
        if regret - expected < _CLOSE_ENOUGH * abs(expected):
            break
    best = min(searched, key=lambda each: _worst(adversary, each, known))
    return best, [pieces for _, pieces in adversary.ranked(best, known)]


def _worst(adversary: Adversary, tuning: Tuning, known: list[Pieces]) -> float:
    return adversary.ranked(tuning, known)[0][0]


def _respond(adversary: Adversary, tuning: Tuning, known: list[Pieces]) -> Tuning:
    for step in _STEPS:
        for _ in range(_MOVES):
            hurdles, rivals = adversary.ranked(tuning, known), list(_neighbours(tuning, step))
            to_beat = hurdles[0][0]
            for _, pieces in hurdles:  # The worst sequence rules out most rivals.
                rivals = adversary.below(to_beat, rivals, pieces)
            worst = {rival: _worst(adversary, rival, known) for rival in rivals}
            if min(worst.values(), default=math.inf) >= to_beat:
                break
            tuning = min(worst, key=worst.__getitem__)
    return tuning


def _neighbours(tuning: Tuning, step: float) -> Iterator[Tuning]:
    """To three digits, so that the rates that are printed are the rates that ran."""
    for powers in filter(any, product((-1, 0, 1), repeat=len(tuning))):
        yield tuple(
            (name, float(f"{rate * math.pow(step, power):.3g}"))
            for (name, rate), power in zip(tuning, powers, strict=True)
        )
