"""One event of a live pool, and how its forecasters did against each other."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from truecast.core.arrays import Floats
from truecast.mechanisms.over_time import Span, Spells, ends_of, score_over_time
from truecast.programme.clock import microseconds
from truecast.programme.sealed import Seal
from truecast.questions.question import Question, Report

Status: TypeAlias = Literal["open", "locked", "resolved"]


@dataclass
class Event:
    name: str
    question: Question
    deadline: str | None
    #: None for every member.
    available: tuple[str, ...] | None
    default_forecast: Report
    opened_at: str
    #: Empty if everyone is heard.
    hires: tuple[str, ...] = ()
    #: How many each hire holds, on a panel.
    seats: list[int] | None = None
    #: The hires' fees, in a pool with prices.
    cost: float | None = None
    status: Status = "open"
    #: Until the lock.
    seals: dict[str, Seal] = field(default_factory=dict)
    #: In a pool that scores over time, those that were replaced, earliest first.
    earlier_seals: dict[str, list[Seal]] = field(default_factory=dict)
    #: From the lock until the event resolves.
    reports: dict[str, Report] = field(default_factory=dict)
    #: The same, with every revision and when it was received, in a pool that scores over time.
    timelines: dict[str, list[tuple[str, Report]]] = field(default_factory=dict)
    n_reports: int = 0
    lock_entry: int | None = None
    locked_at: str = ""
    forecast: Report | None = None
    consensus: Report | None = None
    outcome: str | None = None
    corrected: bool = False

    @property
    def heard(self) -> list[str]:
        """Those who are scored, between the lock and the resolution."""
        return list(self.hires or self.reports)

    def seals_of(self, name: str) -> list[Seal]:
        """Those that the lock will reveal."""
        return [*self.earlier_seals.get(name, ()), self.seals[name]]

    def said_by(self, names: list[str]) -> Floats:
        """Anyone without a report is taken to have given the default."""
        said = [self.reports.get(name, self.default_forecast) for name in names]
        return np.array(said, float).reshape(-1, *np.shape(self.default_forecast))

    def relative_at_lock(self, outcome: str) -> Floats:
        losses: Floats = self.question.loss_if(self.said_by(self.heard), outcome)
        relative: Floats = losses - losses.mean()
        return relative

    def relative_over_time(self, outcome: str) -> Floats:
        assert self.deadline
        # A hire has no blank: the default stands until they report.
        before = [(self.opened_at, self.default_forecast)] if self.hires else []
        timelines = [[*before, *self.timelines.get(name, ())] for name in self.heard]
        authors = np.repeat(np.arange(len(timelines)), list(map(len, timelines)))
        # The log's order stands, even if the clock was set back.
        times = ([microseconds(time) for time, _ in timeline] for timeline in timelines)
        made = np.concatenate(list(map(np.maximum.accumulate, times)))
        said = np.array([report for timeline in timelines for _, report in timeline], float)
        losses = self.question.loss_if(said, outcome)
        span = Span._make(map(microseconds, (self.opened_at, self.deadline, self.locked_at)))
        return score_over_time(Spells(authors, made, ends_of(authors, made), losses), span).relative
