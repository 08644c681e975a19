"""A clean history: the scored events in the order they locked, with one report per forecaster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints, run_means, run_middles, run_sums
from truecast.questions.question import Encoded, Question, Report, SquaredLoss
from truecast.questions.reports import Batch, Positions, Reports, ranks_of_names, scored_alike
from truecast.scoring.contest import Contest

#: Why a forecast can be left out. The keys are public, in the JSON.
DROP_REASONS = {
    "void_event": "the event was void",
    "unresolved_event": "the event has no outcome",
    "dropped_event": "the event was left out by name",
    "filtered": "the row was not among those asked for",
    "after_lock": "made after the event locked",
    "superseded": "replaced by a revision",
    "withdrawn": "taken back",
    "duplicate": "an exact repeat",
    "missing_probability": "the row holds no probability",
    "ragged_row": "the row was ragged",
    "not_hired": "its author was not hired",
}


class OpenEvent(NamedTuple):
    """It has forecasts and no outcome."""

    name: str
    question: Question
    #: Numbered as in the record. Those past its `forecasters` have answered only open events.
    authors: Ints
    reports: Floats


class Doubt(NamedTuple):
    """A warning that what was scored may not all be forecasts."""

    finding: str
    remedy: str
    #: The forecasters, if any, that seem to be the outcome under another name.
    copies: Sequence[str] = ()
    beside_advice: bool = True

    @property
    def warning(self) -> str:
        return f"{self.finding} {self.remedy}"


def copies_among(doubts: Sequence[Doubt]) -> list[str]:
    return [name for doubt in doubts for name in doubt.copies]


@dataclass(frozen=True, eq=False)
class Record:
    source: str
    events: list[str]
    questions: list[Question]
    outcomes: Encoded
    #: Never decreasing. An outcome is known at a lock only if it resolved strictly earlier.
    locks: Ints
    resolutions: Ints
    #: Whether the times are microseconds since 1970, and not just an order.
    dated: bool
    knows_locks: bool
    knows_resolutions: bool
    #: In the order they joined.
    forecasters: list[str]
    #: Event e's forecasts are positions `starts[e]` to `starts[e + 1]` of the next two arrays.
    starts: Ints
    authors: Ints
    #: In the batches of `scored_alike(questions)`.
    reports: Reports
    open: list[OpenEvent]
    dropped: dict[str, int]
    warnings: list[str]
    #: What ranks and prizes go by. Over time, it has the revisions too.
    contest: Contest
    #: Why that is scored over time, or at the lock.
    scoring_reason: str
    #: Each is among the warnings too.
    doubts: Sequence[Doubt] = ()

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def spans(self) -> list[slice]:
        """Where each event's forecasts are."""
        return [slice(start, end) for start, end in pairwise(self.starts.tolist())]

    @cached_property
    def event_of(self) -> Ints:
        return np.repeat(np.arange(len(self.events)), self.sizes)

    @cached_property
    def losses(self) -> Floats:
        return self.reports.losses(self.outcomes[self.event_of])

    @cached_property
    def max_loss(self) -> float:
        return max((question.max_loss for question, _ in self.alike), default=1.0)

    @property
    def has_squared_loss(self) -> bool:
        return all(isinstance(question, SquaredLoss) for question, _ in self.alike)

    @cached_property
    def happened(self) -> Ints:
        return ranks_of_names(self.questions, self.outcomes)

    @cached_property
    def alike(self) -> list[tuple[Question, Positions]]:
        """The events of each batch of `reports`."""
        return scored_alike(self.questions)

    @property
    def has_options(self) -> bool:
        return any(len(question.fields) > 1 for question, _ in self.alike)

    @cached_property
    def slates(self) -> Ints:
        """Each event's slate, numbered from 0. Events that lock together share one."""
        slates: Ints = np.unique(self.locks, return_inverse=True)[1]
        return slates

    def event_means(self, values: Floats) -> Floats:
        """The mean, for each event, of one value per forecast."""
        return run_means(values, self.sizes)

    def for_each_event(self, combine: Callable[[Question, Floats, Ints], Floats]) -> Reports:
        """`combine` is given a batch's question, its reports, and how many each event has."""
        return Reports(
            [
                Batch(question, events, combine(question, batch.reports, self.sizes[events]))
                for (question, events), batch in zip(self.alike, self.reports.batches, strict=True)
            ]
        )

    def batched(self, forecasts: Sequence[Report]) -> Reports:
        """One forecast for each event, in the batches of `means`."""
        numbers = np.arange(len(self.events))
        return Reports(
            [Batch(q, at, np.array([forecasts[e] for e in numbers[at]])) for q, at in self.alike]
        )

    @cached_property
    def means(self) -> Reports:
        return self.for_each_event(lambda question, reports, sizes: run_means(reports, sizes))

    @property
    def medians(self) -> Reports:
        return self.for_each_event(
            lambda question, reports, sizes: question.from_medians(_medians(reports, sizes))
        )

    def blended(self, parts: Floats) -> Reports:
        """Each event's reports combined, given each report's part in that."""
        batches = []
        for (question, events), (_, at, reports) in zip(
            self.alike, self.reports.batches, strict=True
        ):
            blends = run_sums((reports.T * parts[at]).T, self.sizes[events])
            batches.append(Batch(question, events, question.from_means(blends)))
        return Reports(batches)

    @property
    def even_loss(self) -> float:
        """The score of always giving the default report, which for chances is an even one."""
        evens = self.means.map(lambda question, means: np.full_like(means, question.default_report))
        return float(evens.losses(self.outcomes).mean())


def _medians(values: Floats, sizes: Ints) -> Floats:
    below, middle, _ = run_middles(values, sizes)
    medians: Floats = np.where(sizes % 2, middle.T, (below + middle).T / 2).T
    return medians
