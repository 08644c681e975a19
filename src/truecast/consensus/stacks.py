"""The mean, corrected by a multiple β of each forecaster's departure from it.

A Kalman filter estimates β, which may be negative. So a stack can be bolder than every report.
"""

import math

import numpy as np

from truecast.consensus.member import Ballot, Build, Member
from truecast.core.arrays import Floats, Ints
from truecast.kernels.formula import array_formula
from truecast.kernels.matrices import subtract_outer, weighted_rows

#: Only the first to join have a β, since the filter's cost is the square of their number.
MAX_STACKED = 500
_LEAST_NOISE = 0.02


class Stack(Member):
    def __init__(self, build: Build, spread: float, drift: float) -> None:
        """β starts at 0 with deviation `spread`. Each event adds `drift` times that variance."""
        self._corrected, self._learn = build(_corrected), build(_learn)
        self._variance, self._drift = spread**2, drift * spread**2
        self.betas, self.covariance = np.zeros(0), np.zeros((0, 0))

    def join(self, count: int) -> None:
        before = len(self.betas)
        if count := min(count, MAX_STACKED - before):
            covariance = self._variance * np.eye(before + count)
            covariance[:before, :before] = self.covariance
            self.betas, self.covariance = np.append(self.betas, np.zeros(count)), covariance

    def forecast(self, ballot: Ballot) -> Floats:
        forecast: Floats = self._corrected(self.betas, ballot.present, ballot.reports, ballot.mean)
        return forecast

    def learn(self, ballot: Ballot, forecast: Floats, outcome: int) -> None:
        seen = ballot.present, ballot.reports, ballot.mean, ballot.corners
        self._learn(self.betas, self.covariance, self._drift, *seen, outcome)


@array_formula
def _departures(present: Ints, reports: Floats, mean: Floats) -> tuple[Ints, Floats]:
    """Those present who have a β, and their regressors [position, outcome]."""
    stacked = (present < MAX_STACKED).sum()
    return present[:stacked], (reports[:stacked] - mean) / math.sqrt(len(present))


def _corrected(betas: Floats, present: Ints, reports: Floats, mean: Floats) -> Floats:
    stacked, departures = _departures(present, reports, mean)
    raw = np.maximum(mean + betas[stacked] @ departures, 0.0)
    corrected: Floats = raw / raw.sum()
    return corrected


def _learn(
    betas: Floats,
    covariance: Floats,
    drift: float,
    present: Ints,
    reports: Floats,
    mean: Floats,
    corners: Floats,
    outcome: int,
) -> None:
    diagonal = covariance.reshape(-1)[:: len(betas) + 1]
    diagonal += drift
    stacked, departures = _departures(present, reports, mean)
    errors = corners - mean @ corners
    noise = max(_LEAST_NOISE, (mean @ (errors * errors)).sum())
    for coordinate in range(corners.shape[1]):
        regressors = departures @ corners[:, coordinate].copy()
        pull = weighted_rows(covariance, stacked, regressors)
        variance = noise + regressors @ pull[stacked]
        surprise = errors[outcome, coordinate] - regressors @ betas[stacked]
        betas += pull * (surprise / variance)
        subtract_outer(covariance, pull / np.sqrt(variance))
