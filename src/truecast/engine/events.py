"""What the engine is told of an event, what it says in reply, and what it keeps meanwhile."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from truecast.consensus.family import Combined
from truecast.core.arrays import Flags, Floats, Ints, ranges
from truecast.mechanisms.prices import Surcharges
from truecast.questions.question import Outcome, Question, Report
from truecast.questions.registry import question_from_dict, question_to_dict
from truecast.questions.reports import Batch, Reports, scored_alike
from truecast.scoring.contest import Contest
from truecast.scoring.over_time import Span, Spells, Timeline


class Request(NamedTuple):
    """An event for which someone is to be hired."""

    question: Question
    #: Those who may be, in rising order.
    forecasters: Ints


class Answers(NamedTuple):
    """The reports that stand when an event locks. If it has hires, each needs one."""

    question: Question
    #: Their authors, in rising order.
    forecasters: Ints
    reports: Floats
    #: With one, the standings count every revision for as long as it stood.
    timeline: Timeline | None = None
    #: Marks the hires who gave none, and are scored on a default. None if there are none.
    silent: Flags | None = None

    @classmethod
    def from_given(
        cls, question: Question, forecasters: Ints, given: Sequence[Report | None], default: Report
    ) -> "Answers":
        """Anyone with no report is silent, and is scored on the default."""
        silent = np.array([report is None for report in given], dtype=bool)
        default = np.zeros(question.shape) if default is None else default
        said = np.array([default if report is None else report for report in given], dtype=float)
        reports = said.reshape(len(given), *question.shape)
        return cls(question, forecasters, reports, silent=silent if silent.any() else None)

    @property
    def stated(self) -> "Answers":
        """Only what was really said, which is all that a forecast may go by."""
        return self if self.silent is None else self.among(~self.silent)

    def without(self, forecaster: int) -> "Answers":
        return self.among(self.forecasters != forecaster)

    def among(self, wanted: Flags) -> "Answers":
        return Answers(self.question, self.forecasters[wanted], self.reports[wanted])

    @property
    def scores_anyone(self) -> bool:
        return bool(self.timeline or len(self.forecasters))

    @classmethod
    def restored(cls, question: Question, rest: Sequence[Any]) -> "Answers":
        """From the other fields, after JSON has made lists of their tuples."""
        forecasters, reports, timeline, silent = rest
        timeline = timeline and Timeline._make([*timeline[:-1], Span(*timeline[-1])])
        return cls(question, forecasters, reports, timeline, silent)


class Forecast(NamedTuple):
    #: The reports weighted by credit or, if the event has hires, by seats.
    blend: Report
    #: None if the engine or the question has no consensus.
    combined: Combined | None

    @property
    def consensus(self) -> Report:
        return self.combined.consensus if self.combined else self.blend


class ScoredEvent(NamedTuple):
    """An event on which someone is scored."""

    answers: Answers
    outcome: Outcome
    name: str = ""
    locks: int = 0
    is_history: bool = False


def contest_of(forecasters: list[str], events: Sequence[ScoredEvent]) -> Contest:
    """The events are in the order of their locks, and all have timelines or none has."""
    questions = [each.answers.question for each in events]
    timelines = [each.answers.timeline for each in events if each.answers.timeline]
    authors = [x.authors for x in timelines] or [each.answers.forecasters for each in events]
    said = [x.reports for x in timelines] or [each.answers.reports for each in events]
    sizes, batches, spells = np.array(list(map(len, authors)), dtype=np.int64), [], None
    starts = np.append(0, np.cumsum(sizes))
    for question, at in scored_alike(questions):
        if isinstance(at, slice):
            batches.append(Batch(question, at, np.concatenate(said)))
        else:
            reports = np.concatenate([said[event] for event in at.tolist()])
            batches.append(Batch(question, ranges(starts[at], sizes[at]), reports))
    if timelines:
        _, made, ended, _, spans = zip(*timelines, strict=True)
        spans_by_field = Span(*np.array(spans).T)
        spells = Spells.within(spans_by_field, sizes, np.concatenate(made), np.concatenate(ended))
    return Contest(
        forecasters,
        [each.name for each in events],
        questions,
        np.array([each.answers.question.encode(each.outcome) for each in events]),
        np.array([each.locks for each in events], dtype=np.int64),
        np.ones(len(events)),
        np.array([each.is_history for each in events], dtype=bool),
        starts,
        np.concatenate([starts[:0], *authors]),
        Reports(batches),
        spells,
    )


@dataclass(slots=True)
class Pending:
    """An event that has hires or has locked, and awaits its outcome."""

    question: Question
    #: Those who can win or lose. None if it has no stakes.
    present: Ints | None = None
    #: Each one's part of the seats, in the first replicate. None if everyone is heard.
    seats: Floats | None = None
    #: Over those present, at the prices of the draw.
    surcharges: Surcharges | None = None
    answers: Answers | None = None
    #: The blend and the consensus's working at the lock, which it will learn from.
    lesson: tuple[Report, Floats] | None = None

    def seats_of(self, forecasters: Ints) -> Floats:
        """As parts of those that they hold between them."""
        assert self.present is not None and self.seats is not None
        seats = self.seats[self.present.searchsorted(forecasters)]
        parts: Floats = seats / seats.sum()
        return parts

    def scored(self, encoded: float, losses: Floats | None = None) -> Floats:
        """What the mechanism is told of all present. `losses` may stand in for theirs."""
        worst = self.question.max_loss
        if losses is None:
            assert self.answers, "only an event that has locked can be scored"
            reports = self.answers.reports
            own, worsts = self.question.bounded_losses(
                reports, np.array([encoded]), np.array([len(reports)])
            )
            losses, worst = self._for_all_present(own), worsts[0]
        return self.surcharges.scored(losses, worst) if self.surcharges else losses / worst

    def _for_all_present(self, losses: Floats) -> Floats:
        """`losses`, with 0 for anyone who was not hired, since no terms read theirs."""
        assert self.present is not None and self.answers
        if len(losses) == len(self.present):
            return losses
        padded = np.zeros(len(self.present))
        padded[self.present.searchsorted(self.answers.forecasters)] = losses
        return padded

    def to_dict(self) -> dict[str, Any]:
        return {
            "question": question_to_dict(self.question),
            "answers": self.answers and self.answers[1:],
            **{name: getattr(self, name) for name in ("present", "seats", "surcharges", "lesson")},
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Pending":
        question = question_from_dict(saved["question"])
        answers = saved["answers"] and Answers.restored(question, saved["answers"])
        surcharges = saved["surcharges"] and Surcharges(*saved["surcharges"])
        return cls(question, saved["present"], saved["seats"], surcharges, answers, saved["lesson"])
