"""Weighted means that favour whoever would have corrected their errors: ML-Poly, BOA and EG.

ML-Poly is from Gaillard, Stoltz and van Erven (2014), and BOA from Wintenberger (2017). Both have
the rates that the R package opera gives them.
"""

import numpy as np

from truecast.consensus.categorical.member import Ballot, Member, Memory
from truecast.core.arrays import Floats
from truecast.kernels.formula import Formula, array_formula
from truecast.kernels.matrices import add_at

#: The rows of a mixture's sums: of each forecaster's gains, their squares, and BOA's damped gains.
GAINS, SQUARES, DAMPED = range(3)
#: A gain this small is rounding error, which rules that divide by it would blow up.
_ROUNDING = 1e-12
_BOA_SCALE = 2.2


@array_formula
def ml_poly(memory: Memory, ballot: Ballot) -> Floats:
    (sums, largest), present = memory, ballot.present
    ahead = np.maximum(sums[GAINS][present], 0.0)
    if ahead.sum() == 0:
        return _mixed(np.ones(len(present)), ballot.reports)
    return _mixed(ahead / (largest[0] + sums[SQUARES][present]), ballot.reports)


@array_formula
def boa(memory: Memory, ballot: Ballot) -> Floats:
    (sums, _), present = memory, ballot.present
    squares = sums[SQUARES][present]
    weights, tried = 1.0 * (squares == 0), np.flatnonzero(squares)
    if len(tried):
        squares, damped = squares[tried], sums[DAMPED][present[tried]]
        logs = damped / np.sqrt(_BOA_SCALE * squares) - np.log(squares) / 2
        learned = np.exp(logs - logs.max())
        add_at(weights, tried, learned * (len(tried) / learned.sum()))
    return _mixed(weights, ballot.reports)


@array_formula
def eg(memory: Memory, ballot: Ballot) -> Floats:
    sums, _ = memory
    gains = sums[GAINS][ballot.present]
    return _mixed(np.exp(gains - gains.max()), ballot.reports)


class Mixture(Member):
    """Its memory is the sums, and the largest squared gain so far."""

    def __init__(self, forecast: Formula) -> None:
        super().__init__(forecast, _learn)
        self.sums, self.largest = np.zeros((3, 0)), np.zeros(1)

    @property
    def memory(self) -> Memory:
        return self.sums, self.largest

    def join(self, count: int) -> None:
        self.sums = np.hstack([self.sums, np.zeros((3, count))])


@array_formula
def _mixed(weights: Floats, reports: Floats) -> Floats:
    mixed: Floats = (weights / weights.sum()) @ reports
    return mixed


@array_formula
def _learn(memory: Memory, ballot: Ballot, forecast: Floats, outcome: int) -> None:
    """A forecaster's gain is how fast the loss would fall as the forecast moved towards theirs."""
    (sums, largest), (present, reports, _, corners, _) = memory, ballot
    slope = corners @ (2 * (forecast @ corners - corners[outcome]))
    gains = forecast @ slope - reports @ slope
    moved = np.flatnonzero(np.abs(gains) >= _ROUNDING)
    if len(moved):
        who, gains = present[moved], gains[moved]
        squares = gains * gains
        add_at(sums[SQUARES], who, squares)
        add_at(sums[GAINS], who, gains)
        add_at(sums[DAMPED], who, gains - squares / np.sqrt(_BOA_SCALE * sums[SQUARES][who]))
        largest[0] = max(largest[0], squares.max())
