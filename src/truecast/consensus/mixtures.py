"""Weighted means that favour whoever would have corrected their errors: ML-Poly, BOA and EG.

ML-Poly is from Gaillard, Stoltz and van Erven (2014), and BOA from Wintenberger (2017). Both have
the rates that the R package opera gives them.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from truecast.consensus.member import Ballot, Build, Member
from truecast.core.arrays import Floats, Ints

#: The rows of a mixture's sums: of each forecaster's gains, their squares, and BOA's damped gains.
GAINS, SQUARES, DAMPED = range(3)
#: A gain this small is rounding error, which rules that divide by it would blow up.
_ROUNDING = 1e-12
_BOA_SCALE = 2.2

#: From the sums, the largest squared gain so far and those present, their weights in any unit.
Weighting: TypeAlias = Callable[[Floats, float, Ints], Floats]


def ml_poly(sums: Floats, largest: float, present: Ints) -> Floats:
    ahead = np.maximum(sums[GAINS][present], 0.0)
    if ahead.sum() == 0:
        return np.ones(len(present))
    weights: Floats = ahead / (largest + sums[SQUARES][present])
    return weights


def boa(sums: Floats, largest: float, present: Ints) -> Floats:
    weights, squares = np.ones(len(present)), sums[SQUARES][present]
    tried = np.flatnonzero(squares)
    if len(tried):
        squares, damped = squares[tried], sums[DAMPED][present[tried]]
        logs = damped / np.sqrt(_BOA_SCALE * squares) - np.log(squares) / 2
        learned = np.exp(logs - logs.max())
        weights[tried] = learned * (len(tried) / learned.sum())
    return weights


def eg(sums: Floats, largest: float, present: Ints) -> Floats:
    gains = sums[GAINS][present]
    weights: Floats = np.exp(gains - gains.max())
    return weights


class Mixture(Member):
    def __init__(self, build: Build, weighting: Weighting) -> None:
        self._weighting, self._mixed, self._learn = build(weighting), build(_mixed), build(_learn)
        self.sums, self.largest = np.zeros((3, 0)), np.zeros(1)

    def join(self, count: int) -> None:
        self.sums = np.hstack([self.sums, np.zeros((3, count))])

    def forecast(self, ballot: Ballot) -> Floats:
        weights = self._weighting(self.sums, self.largest[0], ballot.present)
        forecast: Floats = self._mixed(weights, ballot.reports)
        return forecast

    def learn(self, ballot: Ballot, forecast: Floats, outcome: int) -> None:
        seen = ballot.present, ballot.reports, ballot.corners
        self._learn(self.sums, self.largest, *seen, forecast, outcome)


def _mixed(weights: Floats, reports: Floats) -> Floats:
    mixed: Floats = (weights / weights.sum()) @ reports
    return mixed


def _learn(
    sums: Floats,
    largest: Floats,
    present: Ints,
    reports: Floats,
    corners: Floats,
    forecast: Floats,
    outcome: int,
) -> None:
    """A forecaster's gain is how fast the loss would fall as the forecast moved towards theirs."""
    slope = corners @ (2 * (forecast @ corners - corners[outcome]))
    gains = forecast @ slope - reports @ slope
    moved = np.flatnonzero(np.abs(gains) >= _ROUNDING)
    if len(moved):
        who, gains = present[moved], gains[moved]
        squares = gains * gains
        total = sums[SQUARES][who] + squares
        sums[SQUARES][who] = total
        sums[GAINS][who] += gains
        sums[DAMPED][who] += gains - squares / np.sqrt(_BOA_SCALE * total)
        largest[0] = max(largest[0], squares.max())
