"""Runs a learner that knows nothing of absences, such as a user's own, as a comparison.

It is built for everyone who will ever forecast. Whoever is absent, or yet to join, is charged the
weighted mean loss of those present.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.learners.interface import chances_of, check_distribution
from truecast.learners.late import AtDraw, LateLearner
from truecast.mechanisms.comparisons import with_absentees
from truecast.mechanisms.draws import Draw
from truecast.mechanisms.mechanism import Slate, mean_chances
from truecast.mechanisms.strategy import Heard


def _among(chances: Floats, present: Ints) -> Floats:
    """Equal, if none of those present has any chance."""
    held = np.maximum(chances[present], 1e-300)
    shares: Floats = held / held.sum(axis=0)
    return shares


class _WholeRoster:
    def __init__(self, learners: Sequence[Any]) -> None:
        self._learners = learners

    def join(self, count: int) -> None:
        pass

    def weights(self) -> Floats:
        return np.column_stack([chances_of(learner) for learner in self._learners])

    def chances(self, present: Ints) -> Floats:
        return _among(self.weights(), present)


class WholeRosterBlend(_WholeRoster):
    def __init__(self, learner: Any) -> None:
        super().__init__([learner])
        self._present: dict[Hashable, Ints] = {}

    def lock(self, slate: Slate, draw: Draw) -> dict[Any, Heard]:
        self._present |= {event: each.present for event, each in slate.items()}
        return {event: Heard(self.chances(each.present)[:, 0]) for event, each in slate.items()}

    def settle(self, event: Hashable, losses: Floats, side: int = 0) -> None:
        (learner,), present, weights = (
            self._learners,
            self._present.pop(event),
            self.weights()[:, 0],
        )
        learner.update(with_absentees(len(weights), present, _among(weights, present), losses))
        check_distribution(type(learner).__name__, chances_of(learner), "in the backtest")


class WholeRosterHiring(_WholeRoster):
    """If the one drawn is absent, a stand-in is hired, and the absentee is charged that loss."""

    def __init__(self, learners: Sequence[Any]) -> None:
        super().__init__(learners)
        self._late = list(map(LateLearner, learners))
        self._drawn: dict[Hashable, tuple[list[AtDraw], Ints, Ints]] = {}

    def lock(self, slate: Slate, draw: Draw) -> dict[Any, Heard]:
        heard = {}
        for event, (present, _) in slate.items():
            states = [late.prepare_draw() for late in self._late]
            everyone = np.column_stack([state.chances for state in states])
            drawn, chances = draw.hire(everyone), _among(everyone, present)
            positions = np.full(len(everyone), -1)
            positions[present] = np.arange(len(present))
            hires = np.where(positions[drawn] < 0, draw.hire(chances), positions[drawn])
            self._drawn[event] = states, drawn, hires
            heard[event] = Heard(mean_chances(chances), hires[None])
        return heard

    def settle(self, event: Hashable, losses: Floats, side: int = 0) -> None:
        states, drawn, hires = self._drawn.pop(event)
        for late, then, expert, hire in zip(self._late, states, drawn, hires, strict=True):
            late.learn(then, int(expert), losses.item(hire))
