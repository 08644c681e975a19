"""The members that learn nothing themselves."""

import numpy as np

from truecast.consensus.member import Ballot, Build, Member
from truecast.core.arrays import Floats

#: Spread over the outcomes, the least that anyone is taken to say. A lone 0 is then no veto.
_FLOOR = 0.02


class Mean(Member):
    def forecast(self, ballot: Ballot) -> Floats:
        return ballot.mean


class CreditBlend(Member):
    def forecast(self, ballot: Ballot) -> Floats:
        return ballot.blend


class LogOdds(Member):
    """The mean of the log-odds, times `boldness`."""

    def __init__(self, build: Build, boldness: float) -> None:
        self._pooled, self._boldness = build(_pooled), boldness

    def forecast(self, ballot: Ballot) -> Floats:
        forecast: Floats = self._pooled(ballot.reports, self._boldness)
        return forecast


def _pooled(reports: Floats, boldness: float) -> Floats:
    n_reports, n_outcomes = reports.shape
    logs = np.log(np.maximum(reports, _FLOOR / n_outcomes))
    odds = np.exp(np.full(n_reports, boldness / n_reports) @ logs)
    pooled: Floats = odds / odds.sum()
    return pooled
