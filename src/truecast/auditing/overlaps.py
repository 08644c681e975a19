"""Where to look for lies to a mechanism: overlapping, correlated events, with absences."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from truecast.auditing.best_responses import Situation
from truecast.core.arrays import Floats, Ints
from truecast.mechanisms.strategy import Strategy
from truecast.questions.question import Question

SITUATIONS = 80
_MOST_OPEN = 5


class ScriptedEvent(NamedTuple):
    present: Ints
    reports: Floats
    #: The position of the one drawn, if the pool hires.
    hire: int
    #: Its outcome for each of the audited event's. Any correlation is a mix of these.
    outcomes: tuple[int, ...]

    def lock(self, strategy: Strategy, name: int) -> None:
        strategy.lock({name: self.present}, lambda chances: np.array([self.hire]))

    def to_dict(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in self._asdict().items()}


@dataclass(eq=False)
class Overlap(Situation):
    """Forecaster 0 reports on the last of the open events, and cares for its next share."""

    make: Callable[[], Strategy]
    question: Question
    n_forecasters: int
    settled: list[ScriptedEvent]
    open: list[ScriptedEvent]
    resolution_order: list[int]
    next_present: Ints

    @cached_property
    def _locked(self) -> Strategy:
        strategy = self.make()
        strategy.join(self.n_forecasters)
        for event in self.settled:
            event.lock(strategy, -1)
            strategy.settle(-1, self.loss_of(event.reports, event.outcomes[0]))
        for name, event in enumerate(self.open):
            event.lock(strategy, name)
        return strategy

    def payoff_of_loss(self, loss: float, outcome: int) -> float:
        strategy = copy.deepcopy(self._locked)
        for name in self.resolution_order:
            losses = self.loss_of(self.open[name].reports, self.open[name].outcomes[outcome])
            if name == len(self.open) - 1:
                losses[0] = loss
            strategy.settle(name, losses)
        return float(strategy.chances(self.next_present)[0, 0])

    def describe(self) -> dict[str, Any]:
        return {
            "expert": 0,
            "probabilities": self._locked.weights()[:, 0].tolist(),
            "settled_events": [event.to_dict() for event in self.settled],
            "open_events": [event.to_dict() for event in self.open],
            "resolution_order": self.resolution_order,
            "next_present": self.next_present.tolist(),
        }


def overlaps(
    make: Callable[[], Strategy],
    question: Question,
    n_forecasters: int,
    generator: np.random.Generator,
) -> list[Overlap]:
    same, fixed = tuple(range(len(question.outcomes))), (1,) * len(question.outcomes)
    sure, even = question.certain(list(same)), np.array(question.even)
    leaning = (even + 0.6 * (sure - even)).round(12)
    usual = np.unique([*sure, *leaning, even], axis=0)

    def attendance(*certain: int) -> Ints:
        chosen = generator.random(n_forecasters) < 0.7
        chosen[[*certain, int(generator.integers(1, n_forecasters))]] = True
        return np.flatnonzero(chosen)

    def event(present: Ints, outcomes: tuple[int, ...]) -> ScriptedEvent:
        reports = generator.choice(usual, len(present))
        return ScriptedEvent(present, reports, int(generator.integers(len(present))), outcomes)

    def situation() -> Overlap:
        history = [event(attendance(), fixed) for _ in range(generator.choice([0, 3, 12]))]
        correlations = [same, same, same[::-1], fixed]
        others = [
            event(attendance(), correlations[generator.integers(len(correlations))])
            for _ in range(generator.integers(_MOST_OPEN))
        ]
        events = [*others, event(attendance(0), same)._replace(hire=0)]
        order = generator.permutation(len(events)).tolist()
        return Overlap(make, question, n_forecasters, history, events, order, attendance(0))

    return [situation() for _ in range(SITUATIONS)]
