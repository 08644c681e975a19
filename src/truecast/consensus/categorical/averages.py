"""The members that learn nothing themselves."""

import numpy as np

from truecast.consensus.categorical.member import Ballot, Member, Memory
from truecast.core.arrays import Floats
from truecast.kernels.formula import array_formula

#: Spread over the outcomes, the least that anyone is taken to say. A lone 0 is then no veto.
_FLOOR = 0.02


@array_formula
def plain_mean(memory: Memory, ballot: Ballot) -> Floats:
    return ballot.mean


@array_formula
def credit_blend(memory: Memory, ballot: Ballot) -> Floats:
    return ballot.blend


class LogOdds(Member):
    """The mean of the log-odds, times `boldness`."""

    def __init__(self, boldness: float) -> None:
        super().__init__(_pooled)
        self._boldness = boldness

    @property
    def memory(self) -> Memory:
        return (self._boldness,)


@array_formula
def _pooled(memory: Memory, ballot: Ballot) -> Floats:
    (boldness,), (n_reports, n_outcomes) = memory, ballot.reports.shape
    logs = np.log(np.maximum(ballot.reports, _FLOOR / n_outcomes))
    odds = np.exp(np.full(n_reports, boldness / n_reports) @ logs)
    pooled: Floats = odds / odds.sum()
    return pooled
