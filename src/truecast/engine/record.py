"""A clean history: the scored events in the order they locked, with one report per forecaster."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from truecast.core.arrays import (
    Flags,
    Floats,
    Ints,
    distinct,
    ranges,
    run_lengths,
    run_means,
    run_starts,
    run_sums,
)
from truecast.engine.events import Answers
from truecast.questions.number import Number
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
    "missing_probability": "the row holds no forecast",
    "incomplete": "it lacks one of the event's levels",
    "other_output": "the row is of another type, or for another level",
    "ragged_row": "the row was ragged",
    "not_hired": "its author was not hired",
}


OVERDUE_DAYS = 30
Stage: TypeAlias = Literal["closing", "closed", "undated", "overdue"]


class OpenEvent(NamedTuple):
    """It has forecasts and no outcome."""

    name: str
    question: Question
    #: Numbered as in the record. Those past its `forecasters` have answered only open events.
    authors: Ints
    reports: Floats
    #: When each report was made, by its author, where the table gives a date.
    made: dict[int, int]
    #: As the record's `locks`, if the table says.
    locks: int | None
    #: A closed one is past its lock time. An overdue one has been for `OVERDUE_DAYS`.
    stage: Stage

    @property
    def answers(self) -> Answers:
        return Answers(self.question, self.authors, self.reports)


class Doubt(NamedTuple):
    """A sign that a table was not read as it was meant."""

    finding: str
    remedy: str
    beside_advice: bool = True
    #: Only if it stops the run: the options that most likely put it right, which may be none.
    mend: Mapping[str, object] | None = None

    @property
    def warning(self) -> str:
        return f"{self.finding} {self.remedy}"


class Compared(NamedTuple):
    """The forecasts of someone who is no input, but is compared with the consensus."""

    name: str
    #: Their places in the record, in rising order.
    events: Ints
    reports: Reports


class Point(NamedTuple):
    """Where an event lies among others about the same thing, such as one store's sales."""

    series: str
    #: The time that it is about, in microseconds since 1970. None if the table does not say.
    time: int | None


class HubRound(NamedTuple):
    """What it takes to write forecasts of a hub's latest round as one of its models would."""

    name: str
    task_ids: list[str]
    #: Under each event's name, its value of each.
    events: Mapping[str, Sequence[str]]
    output_type: str
    takes_whole_numbers: bool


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
    compared: Sequence[Compared] = ()
    #: By event, if any is a number.
    points: Sequence[Point] = ()
    latest_round: HubRound | None = None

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

    @property
    def parts_of_worst(self) -> Floats:
        return self.reports.gathered(
            [q.parts_of_worst(said, self.outcomes[at], n) for q, at, said, n in self.by_batch()]
        )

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

    @cached_property
    def numbers(self) -> list[Number]:
        """One question from each batch of them, open events' too."""
        questions = [*(each for each, _ in self.alike), *(each.question for each in self.open)]
        return list({x.batch_key: x for x in questions if isinstance(x, Number)}.values())

    @property
    def baseline(self) -> str:
        return Number.baseline if self.numbers else Question.baseline

    @property
    def has_options(self) -> bool:
        return any(len(question.fields) > 1 for question, _ in self.alike)

    @cached_property
    def slates(self) -> Ints:
        """Each event's slate, numbered from 0. Events that lock together share one."""
        slates: Ints = np.unique(self.locks, return_inverse=True)[1]
        return slates

    def answers(self, event: int) -> Answers:
        span = self.spans[event]
        return Answers(self.questions[event], self.authors[span], self.reports.within(span))

    def with_only(self, wanted: Flags) -> "Record":
        """To be played, as if there had been no other forecast. It is not for ranks."""
        forecasts = np.flatnonzero(wanted)
        event_of, authors = self.event_of[forecasts], self.authors[forecasts]
        first_slates = np.full(len(self.forecasters), len(self.events))
        np.minimum.at(first_slates, authors, self.slates[event_of])
        joining = np.argsort(first_slates, kind="stable")[: len(distinct(authors))]
        numbers = np.empty_like(first_slates)
        numbers[joining] = np.arange(len(joining))
        forecasts = forecasts[np.argsort(event_of * len(numbers) + numbers[authors], kind="stable")]
        events, sizes = distinct(event_of), run_lengths(event_of)
        questions, batches = [self.questions[event] for event in events.tolist()], []
        for question, alike in scored_alike(questions):
            at = (
                alike
                if isinstance(alike, slice)
                else ranges(run_starts(sizes)[alike], sizes[alike])
            )
            batches.append(Batch(question, at, self.reports.take(forecasts[at]).batches[0].reports))
        return replace(
            self,
            events=[self.events[event] for event in events.tolist()],
            questions=questions,
            outcomes=self.outcomes[events],
            locks=self.locks[events],
            resolutions=self.resolutions[events],
            forecasters=[self.forecasters[each] for each in joining.tolist()],
            starts=np.append(0, np.cumsum(sizes)),
            authors=numbers[self.authors[forecasts]],
            reports=Reports(batches),
            open=[],
            compared=(),
        )

    def event_means(self, values: Floats) -> Floats:
        """The mean, for each event, of one value per forecast."""
        return run_means(values, self.sizes)

    def by_batch(self) -> Iterator[tuple[Question, Positions, Floats, Ints]]:
        """Each one's question, its events, its reports, and how many of those each event has."""
        for (question, events), batch in zip(self.alike, self.reports.batches, strict=True):
            yield question, events, batch.reports, self.sizes[events]

    def batched(self, forecasts: Sequence[Report]) -> Reports:
        """One forecast for each event, in the batches of `means`."""
        numbers = np.arange(len(self.events))
        return Reports(
            [Batch(q, at, np.array([forecasts[e] for e in numbers[at]])) for q, at in self.alike]
        )

    @cached_property
    def means(self) -> Reports:
        return Reports([Batch(q, at, q.means(said, n)) for q, at, said, n in self.by_batch()])

    @cached_property
    def medians(self) -> Reports:
        return Reports([Batch(q, at, q.medians(said, n)) for q, at, said, n in self.by_batch()])

    @property
    def baselines(self) -> Reports:
        return self.medians if self.baseline == "median" else self.means

    def blended(self, parts: Floats) -> Reports:
        """Each event's reports combined, given each report's part in that."""
        batches = []
        for (question, events, reports, sizes), batch in zip(
            self.by_batch(), self.reports.batches, strict=True
        ):
            blends = run_sums((question.tamed(reports, sizes).T * parts[batch.at]).T, sizes)
            batches.append(Batch(question, events, question.from_means(blends)))
        return Reports(batches)

    @cached_property
    def unanswered_losses(self) -> Floats:
        """What each event costs someone who has no forecast of it."""
        return self.baselines.gathered(
            [q.unanswered_losses(said, self.outcomes[at], n) for q, at, said, n in self.by_batch()]
        )

    @cached_property
    def loss_limits(self) -> Floats:
        return self.baselines.gathered(
            [q.loss_limits(said, self.outcomes[at], n) for q, at, said, n in self.by_batch()]
        )

    @property
    def even_loss(self) -> float:
        """Of chances, if every option were always given the same."""
        return float(self.unanswered_losses.mean())
