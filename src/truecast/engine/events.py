"""What the engine is told of an event, what it says in reply, and what it keeps meanwhile."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from truecast.consensus.family import Combined
from truecast.core.arrays import Floats, Ints
from truecast.questions.question import Question, Report
from truecast.questions.registry import question_from_dict, question_to_dict
from truecast.scoring.over_time import Span, Spells, Timeline, score_over_time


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


class Forecast(NamedTuple):
    #: The reports weighted by credit or, if the event has hires, by seats.
    blend: Report
    #: None if the event has hires, or the engine or the question has no consensus.
    combined: Combined | None

    @property
    def consensus(self) -> Report:
        return self.combined.consensus if self.combined else self.blend


class Scores(NamedTuple):
    """How an event's forecasters did, as the standings count it."""

    forecasters: Ints
    losses: Floats
    #: Each loss, less the mean of them all.
    relative: Floats


@dataclass(slots=True)
class Pending:
    """An event that has hires or has locked, and awaits its outcome."""

    question: Question
    #: Those who can win or lose. None if it has no stakes.
    present: Ints | None = None
    #: Each one's part of the seats, in the first replicate. None if everyone is heard.
    seats: Floats | None = None
    answers: Answers | None = None
    #: The blend and the consensus's working at the lock, which it will learn from.
    lesson: tuple[Report, Floats] | None = None

    def seats_of(self, forecasters: Ints) -> Floats:
        assert self.present is not None and self.seats is not None
        return self.seats[self.present.searchsorted(forecasters)]

    def losses(self, encoded: float) -> Floats:
        """Of those who answered."""
        assert self.answers, "only an event that has locked can be scored"
        losses: Floats = self.question.loss(self.answers.reports, encoded)
        return losses

    def for_all_present(self, losses: Floats) -> Floats:
        """`losses`, with 0 for anyone who was not hired, since no terms read theirs."""
        assert self.present is not None and self.answers
        if len(losses) == len(self.present):
            return losses
        padded = np.zeros(len(self.present))
        padded[self.present.searchsorted(self.answers.forecasters)] = losses
        return padded

    def scores(self, losses: Floats, encoded: float) -> Scores | None:
        """None if nobody answered."""
        assert self.answers
        if self.answers.timeline:
            authors, made, ended, reports, span = self.answers.timeline
            spells = Spells(authors, made, ended, self.question.loss(reports, encoded))
            timed = score_over_time(spells, span)
            return Scores(timed.authors, timed.losses, timed.relative)
        if not len(losses):
            return None
        return Scores(self.answers.forecasters, losses, losses - losses.sum() / len(losses))

    def to_dict(self) -> dict[str, Any]:
        return {
            "question": question_to_dict(self.question),
            "answers": self.answers and self.answers[1:],
            **{name: getattr(self, name) for name in ("present", "seats", "lesson")},
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Pending":
        question, answers = question_from_dict(saved["question"]), None
        if saved["answers"]:
            forecasters, reports, timeline = saved["answers"]
            timeline = timeline and Timeline._make([*timeline[:-1], Span(*timeline[-1])])
            answers = Answers(question, forecasters, reports, timeline)
        return cls(question, saved["present"], saved["seats"], answers, saved["lesson"])
