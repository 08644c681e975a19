"""What the consensus of numbers has learned, and the weights that follow from it.

It learns by steps. Hundreds of a hub's events share one week's surprise, so they count as one.
"""

from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints

N_MEMBERS = 5
#: These were chosen on seven public data sets.
_FADING, _SHARPNESS, _LONG_PRIOR, _RECENT_PRIOR = 0.8, 10, 2, 1
_GRADIENT_RATE, _MEMBER_RATE = 0.3, 0.5


class Lesson(NamedTuple):
    """What some outcomes teach. The first four are by report."""

    authors: Ints
    #: Its error, and that of the median on its event.
    own: Floats
    base: Floats
    #: How much the gradient member would have gained by moving towards it.
    gains: Floats
    #: Each member's total error. The first is the median's.
    members: Floats


class Step(NamedTuple):
    """The sums of the lessons since the last lock."""

    #: [reports, own, base, gains; forecaster]
    sums: Floats
    members: Floats

    @classmethod
    def empty(cls, n_forecasters: int) -> "Step":
        return cls(np.zeros((4, n_forecasters)), np.zeros(N_MEMBERS))

    def add(self, lesson: Lesson) -> None:
        for sums, values in zip(self.sums, (np.ones(1), *lesson[1:4]), strict=True):
            np.add.at(sums, lesson.authors, values)
        self.members[:] += lesson.members


class Memory(NamedTuple):
    #: [own, base; forecaster]
    long: Floats
    recent: Floats
    #: By forecaster.
    gains: Floats
    #: Each member's total error.
    members: Floats
    #: The number of steps, and the roots of the summed variances of gains and of members' errors.
    scales: Floats

    @classmethod
    def empty(cls) -> "Memory":
        return cls(
            np.zeros((2, 0)), np.zeros((2, 0)), np.zeros(0), np.zeros(N_MEMBERS), np.zeros(3)
        )

    def joined(self, count: int) -> "Memory":
        long, recent, gains = (with_more(each, count) for each in self[:3])
        return self._replace(long=long, recent=recent, gains=gains)

    def after(self, step: Step) -> "Memory":
        counts, errors, gains = step.sums[0], step.sums[1:3], step.sums[3]
        if not counts.any():
            return self
        steps, of_gains, of_members = self.scales
        scales = [
            steps + 1,
            np.hypot(of_gains, _root_mean_square(gains[counts > 0])),
            np.hypot(of_members, _deviation(step.members)),
        ]
        return Memory(
            self.long + errors,
            _FADING * self.recent + errors,
            self.gains + gains,
            self.members + step.members,
            np.array(scales),
        )

    def weights(self, present: Ints) -> Floats:
        """[long, recent, gradient; event, position], given who is present [event, position]."""
        steps, of_gains, _ = self.scales
        logs = np.zeros((3, *present.shape))
        if usual := self.members[0] / max(steps, 1):
            for row, (sums, prior) in enumerate(
                [(self.long, _LONG_PRIOR), (self.recent, _RECENT_PRIOR)]
            ):
                own, base = np.log(sums[:, present] + prior * usual)
                logs[row] = -_SHARPNESS * (own - base)
        if of_gains:
            logs[2] = _GRADIENT_RATE * self.gains[present] / of_gains
        return _normalised(logs)

    def member_weights(self) -> Floats:
        behind = self.members - self.members.min()
        return _normalised(-_MEMBER_RATE * behind / (self.scales[2] or np.inf))


def with_more(by_forecaster: Floats, count: int) -> Floats:
    return np.concatenate([by_forecaster, np.zeros((*by_forecaster.shape[:-1], count))], axis=-1)


def _normalised(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    normalised: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return normalised


def _root_mean_square(values: Floats) -> float:
    """No square is formed, since it could overflow."""
    return float(np.hypot.reduce(abs(values)) / np.sqrt(len(values)))


def _deviation(values: Floats) -> float:
    gaps = values - values[0]  # So that equal values give exactly 0.
    return _root_mean_square(gaps - gaps.mean())
