"""The mean, corrected by a multiple β of each forecaster's departure from it.

A Kalman filter estimates β, which may be negative. So a stack can be bolder than every report.
"""

import math

import numpy as np

from truecast.consensus.categorical.member import Ballot, Member, Memory
from truecast.core.arrays import Floats, Ints
from truecast.kernels.formula import array_formula
from truecast.kernels.matrices import subtract_outer, weighted_rows

#: Only the first to join have a β, since the filter's cost is the square of their number.
MAX_STACKED = 500
_LEAST_NOISE = 0.02


class Stack(Member):
    def __init__(self, spread: float, drift: float) -> None:
        """β starts at 0 with deviation `spread`. Each event adds `drift` times that variance."""
        super().__init__(_corrected, _learn)
        self._variance, self._drift = spread**2, drift * spread**2
        self.betas, self.covariance = np.zeros(0), np.zeros((0, 0))

    @property
    def memory(self) -> Memory:
        return self.betas, self.covariance, self._drift

    def join(self, count: int) -> None:
        before = len(self.betas)
        if count := min(count, MAX_STACKED - before):
            covariance = self._variance * np.eye(before + count)
            covariance[:before, :before] = self.covariance
            self.betas, self.covariance = np.append(self.betas, np.zeros(count)), covariance


@array_formula
def _departures(ballot: Ballot) -> tuple[Ints, Floats]:
    """Those present who have a β, and their regressors [position, outcome]."""
    present, reports, _, _, mean = ballot
    stacked = (present < MAX_STACKED).sum()
    return present[:stacked], (reports[:stacked] - mean) / math.sqrt(len(present))


@array_formula
def _corrected(memory: Memory, ballot: Ballot) -> Floats:
    (betas, _, _), (stacked, departures) = memory, _departures(ballot)
    raw = np.maximum(ballot.mean + betas[stacked] @ departures, 0.0)
    corrected: Floats = raw / raw.sum()
    return corrected


@array_formula
def _learn(memory: Memory, ballot: Ballot, forecast: Floats, outcome: int) -> None:
    (betas, covariance, drift), corners, mean = memory, ballot.corners, ballot.mean
    diagonal = covariance.reshape(-1)[:: len(betas) + 1]
    diagonal += drift
    stacked, departures = _departures(ballot)
    errors = corners - mean @ corners
    noise = max(_LEAST_NOISE, (mean @ (errors * errors)).sum())
    for coordinate in range(corners.shape[1]):
        regressors = departures @ corners[:, coordinate].copy()
        pull = weighted_rows(covariance, stacked, regressors)
        variance = noise + regressors @ pull[stacked]
        surprise = errors[outcome, coordinate] - regressors @ betas[stacked]
        betas += pull * (surprise / variance)
        subtract_outer(covariance, pull / np.sqrt(variance))
