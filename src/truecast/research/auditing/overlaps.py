"""Where to look for lies to a mechanism: overlapping, correlated events, with absences."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.mechanisms.draws import Draw
from truecast.mechanisms.mechanism import Attendance
from truecast.mechanisms.strategy import Strategy
from truecast.research.auditing.best_responses import Situation
from truecast.research.auditing.three_values import Audited

SITUATIONS = 80
_MOST_OPEN = 5


class ScriptedDraw(Draw):
    """One hire is chosen outright. Several seats are really drawn, from the given numbers."""

    def __init__(self, hire: int, uniforms: Sequence[float] = ()) -> None:
        super().__init__(lambda count: np.array(uniforms)[:, None])
        self._hire = hire

    def hire(self, chances: Floats) -> Ints:
        return np.array([self._hire])


class ScriptedEvent(NamedTuple):
    present: Ints
    reports: Floats
    #: The position of the one drawn, if the pool hires.
    hire: int
    #: Its outcome for each of the audited event's. Any correlation is a mix of these.
    outcomes: tuple[int, ...]
    #: For a draw of several seats, which gives `hire` the first.
    uniforms: tuple[float, ...] = ()

    def lock(self, strategy: Strategy, name: int, question: Audited) -> None:
        slate = {name: Attendance(self.present, question.n_sides)}
        strategy.lock(slate, ScriptedDraw(self.hire, self.uniforms))

    def to_dict(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in self._asdict().items()}


@dataclass(eq=False)
class Overlap(Situation):
    """Forecaster 0 reports on the last of the open events, and cares for its next share."""

    make: Callable[[], Strategy]
    question: Audited
    n_forecasters: int
    settled: list[ScriptedEvent]
    open: list[ScriptedEvent]
    resolution_order: list[int]
    next_present: Ints
    #: If above 1, it cares for holding any of so many seats, a chance that stops at 1.
    any_of_seats: int = 1

    @cached_property
    def _locked(self) -> Strategy:
        strategy = self.make()
        strategy.join(self.n_forecasters)
        for event in self.settled:
            event.lock(strategy, -1, self.question)
            happened = event.outcomes[0]
            strategy.settle(-1, self.loss_of(event.reports, happened), self.question.side(happened))
        for name, event in enumerate(self.open):
            event.lock(strategy, name, self.question)
        return strategy

    def payoff_of_loss(self, loss: float, outcome: int) -> float:
        strategy = copy.deepcopy(self._locked)
        for name in self.resolution_order:
            happened = self.open[name].outcomes[outcome]
            losses = self.loss_of(self.open[name].reports, happened)
            if name == len(self.open) - 1:
                losses[0] = loss
            strategy.settle(name, losses, self.question.side(happened))
        return min(1.0, self.any_of_seats * float(strategy.chances(self.next_present)[0, 0]))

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
    question: Audited,
    n_forecasters: int,
    generator: np.random.Generator,
    seats: int = 1,
) -> list[Overlap]:
    same, fixed = tuple(range(len(question.outcomes))), (1,) * len(question.outcomes)
    sure, even = question.certain(list(same)), np.array(question.default_report)
    leaning = (even + 0.6 * (sure - even)).round(12)
    usual = np.unique([*sure, *leaning, even], axis=0)

    def attendance(*certain: int) -> Ints:
        chosen = generator.random(n_forecasters) < 0.7
        chosen[[*certain, int(generator.integers(1, n_forecasters))]] = True
        return np.flatnonzero(chosen)

    def event(
        present: Ints, outcomes: tuple[int, ...], *, is_audited: bool = False
    ) -> ScriptedEvent:
        reports, hire = generator.choice(usual, len(present)), int(generator.integers(len(present)))
        scripted = ScriptedEvent(present, reports, 0 if is_audited else hire, outcomes)
        if seats == 1:
            return scripted
        uniforms = generator.random(1 + len(present))
        uniforms[[0, 1 + scripted.hire]] = 0
        return scripted._replace(uniforms=tuple(uniforms.tolist()))

    def situation() -> Overlap:
        history = [event(attendance(), fixed) for _ in range(generator.choice([0, 3, 12]))]
        correlations = [same, same, same[::-1], fixed]
        others = [
            event(attendance(), correlations[generator.integers(len(correlations))])
            for _ in range(generator.integers(_MOST_OPEN))
        ]
        events = [*others, event(attendance(0), same, is_audited=True)]
        order = generator.permutation(len(events)).tolist()
        return Overlap(make, question, n_forecasters, history, events, order, attendance(0))

    return [situation() for _ in range(SITUATIONS)]
