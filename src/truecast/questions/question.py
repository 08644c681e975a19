"""What a kind of question must say: how its reports and outcomes are read, blended and scored."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints, run_means, run_medians
from truecast.core.errors import InputError

#: What one forecaster says about one event: a number, or a list with one for each of `fields`.
Report: TypeAlias = Any
#: What happened, in a form that JSON can hold, such as an option's name or a number.
Outcome: TypeAlias = Any
#: Many outcomes, each as its question's `encode` gives it. They may be whole numbers or floats.
Encoded: TypeAlias = NDArray[Any]

#: The outcome of an event that was called off. It scores nobody, whatever the question.
VOID = "void"
_VOID_SPELLINGS = {VOID, "voided", "annulled", "cancelled", "canceled", "ambiguous"}


def is_void(text: str) -> bool:
    return text.strip().casefold() in _VOID_SPELLINGS


class UnknownOutcome(InputError):
    """The text is no outcome of the question."""


class Frame(NamedTuple):
    """How credit, skill and prizes see some events whose loss has no limit."""

    #: It scores what `place` gives, from 0 to 1.
    question: "Question"
    #: Takes reports or outcomes, and how many of them each event has.
    place: Callable[[Floats, Ints | int], Floats]
    #: By event, the error that a loss of 1 stands for.
    worst: Floats


@dataclass(frozen=True)
class Question(ABC):
    """One event's kind, with anything particular to the event as the subclass's fields."""

    kind: ClassVar[str]
    #: Its name in `consensus.registry`. With none, the consensus is the credit's blend.
    family: ClassVar[str | None] = None
    #: The simple way to combine reports, which others are compared with: "mean" or "median".
    baseline: ClassVar[str] = "mean"
    #: Two reports count as the same, in the search for twins, if `comparable` differs by no more.
    same_within: ClassVar[float] = 0.0

    # Reading what people give.

    @property
    @abstractmethod
    def fields(self) -> tuple[str, ...]:
        """A label for each number in a report, as a form asks for them."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one report, as an array."""
        return (len(self.fields),) if len(self.fields) > 1 else ()

    @abstractmethod
    def read_report(self, text: str) -> Report:
        """A report as it is typed in a shell or a form."""

    @abstractmethod
    def checked_report(self, name: str, value: object) -> Report:
        """A report from Python or JSON. An error calls it `name`."""

    def accepted(self, name: str, given: object) -> Report:
        """A report that was typed, or given in Python or JSON."""
        return (
            self.read_report(given) if isinstance(given, str) else self.checked_report(name, given)
        )

    @property
    @abstractmethod
    def default_report(self) -> Report:
        """What stands in for a hire who does not answer. None if nothing can."""

    @abstractmethod
    def outcome_named(self, word: str) -> Outcome | None:
        """The outcome that a word in lower case stands for, if any."""

    @abstractmethod
    def unknown_outcome(self, text: str) -> UnknownOutcome:
        """The error for a text that is no outcome."""

    def read_outcome(self, text: str) -> Outcome:
        """An outcome, or `VOID`. Tables and live pools both read outcomes here."""
        word = text.strip().casefold()
        if (outcome := self.outcome_named(word)) is not None:
            return outcome
        if is_void(word):
            return VOID
        raise self.unknown_outcome(text)

    def can_have(self, outcome: Outcome) -> bool:
        """Whether it is an outcome in the very form that `read_outcome` gives."""
        return bool(self.outcome_named(str(outcome)) == outcome)

    def published(self, report: Report) -> Any:
        """A report or a forecast as the public JSON has it."""
        if np.ndim(report):
            return dict(zip(self.fields, map(float, report), strict=True))
        return float(report)

    # Holding many events in arrays.

    @property
    def batch_key(self) -> Hashable:
        """Questions with the same key are scored alike, so their reports can share an array."""
        return self

    def encode(self, outcome: Outcome) -> float:
        return float(outcome)

    def decode(self, encoded: float) -> Outcome:
        return float(encoded)

    def certain(self, encoded: Any) -> Floats:
        """The report that is exactly right, for one outcome or an array of them."""
        certain: Floats = np.multiply.outer(encoded, np.ones(self.shape))
        return certain

    # Combining. `sizes` cuts an array of reports into runs, one for each event.

    def scaled(self, reports: Any) -> Any:
        """As they are averaged. `from_means` and `from_medians` turn the result back."""
        return reports

    def tamed(self, reports: Floats, sizes: Ints) -> Floats:
        """`scaled`, with any wild report pulled in so that it cannot carry off a blend."""
        return reports

    def means(self, reports: Floats, sizes: Ints) -> Floats:
        return self.from_means(run_means(self.scaled(reports), sizes))

    def medians(self, reports: Floats, sizes: Ints) -> Floats:
        return self.from_medians(run_medians(self.scaled(reports), sizes))

    def simply_combined(self, reports: Floats, baseline: str | None = None) -> Report:
        """One event's reports, by the kind's own baseline unless another is named."""
        combine = self.medians if (baseline or self.baseline) == "median" else self.means
        return combine(reports, np.array([len(reports)]))[0].tolist()

    def blend(self, weights: Floats, reports: Floats) -> Report:
        """The weighted mean of several reports, given weights that sum to 1."""
        return self.from_means(weights @ self.tamed(reports, np.array([len(reports)]))).tolist()

    def from_means(self, means: Floats) -> Floats:
        """Reports, from weighted means that rounding may have carried past a limit."""
        return means

    def from_medians(self, medians: Floats) -> Floats:
        """Reports, from the medians of each field."""
        return medians

    def crowds(self, reports: Floats, others_medians: Callable[[Floats], Floats]) -> Floats:
        """For each report, the median forecast of the others, given that of any numbers."""
        return self.from_medians(others_medians(self.scaled(reports)))

    # Scoring.

    @abstractmethod
    def loss(self, reports: Any, encoded: Any) -> Any:
        """From 0 to `max_loss`, and least in expectation for an honest report.

        It takes one report and encoded outcome, or arrays of them.
        """

    @property
    def max_loss(self) -> float:
        """Credit and prizes go by the loss as a part of this. If it is infinite, see `frame`."""
        return 1.0

    def frame(self, reports: Floats, sizes: Ints) -> Frame | None:
        """Only for a kind whose loss has no limit."""
        return None

    def bounded_losses(
        self, reports: Floats, encoded: Encoded, sizes: Ints
    ) -> tuple[Floats, Floats]:
        """Each report's loss as credit counts it, and each event's worst, in units of error."""
        if not (frame := self.frame(reports, sizes)):
            return self.loss(reports, encoded.repeat(sizes)), np.full(len(sizes), self.max_loss)
        placed = frame.place(reports, sizes), frame.place(encoded, 1).repeat(sizes)
        return frame.question.loss(*placed) * frame.worst.repeat(sizes), frame.worst

    def parts_of_worst(self, reports: Floats, encoded: Encoded, sizes: Ints) -> Floats:
        """Each report's loss as credit counts it, from 0 to 1."""
        losses, worst = self.bounded_losses(reports, encoded, sizes)
        return losses / worst.repeat(sizes)

    def loss_limits(self, reports: Floats, encoded: Encoded, sizes: Ints) -> Floats:
        """The most that each event counts against a buyer, so that no one report decides all."""
        return np.full(len(sizes), self.max_loss)

    def unanswered_losses(self, reports: Floats, encoded: Encoded, sizes: Ints) -> Floats:
        """What each event costs a buyer who bought none of its reports."""
        losses: Floats = self.loss(np.full((len(sizes), *self.shape), self.default_report), encoded)
        return losses

    def comparable(self, reports: Floats, sizes: Ints) -> Floats:
        """In the units of `same_within`."""
        return reports

    def distances(self, reports: Floats, others: Floats) -> Floats:
        """How far apart each pair of reports is, where 1 is as far as can be."""
        distances: Floats = np.abs(reports - others).reshape(len(reports), -1).mean(axis=1)
        return distances / self.max_loss

    def distance(self, one: Report, other: Report) -> float:
        return float(self.distances(np.array([one]), np.array(other))[0])

    def loss_if(self, reports: Any, outcome: Outcome) -> Any:
        return self.loss(reports, self.encode(outcome))

    @property
    def n_sides(self) -> int:
        """2 if it can only go one way or the other, and otherwise 1."""
        return 1

    def side(self, encoded: float) -> int:
        """Which way it went. Apart from the losses, a mechanism learns only this of an outcome."""
        return 0

    def luck(self, forecasts: Floats, baseline: Floats) -> Floats:
        """The standard deviation of each difference in loss, if the baseline were the truth.

        It is 0 where a report does not say enough to draw an outcome from.
        """
        return np.zeros(len(forecasts))


@dataclass(frozen=True)
class SquaredLoss(Question):
    """A kind whose loss is the squared distance from a report's point to the outcome's.

    That gives shortcuts: the best blend in hindsight, and a panel's loss in compiled code or
    without drawing it. Other kinds go without the first, and take the long way for the rest.
    """

    @abstractmethod
    def points(self, reports: Floats) -> Floats:
        """An array of reports as [report, coordinate]. It is linear."""

    @abstractmethod
    def outcome_points(self, encoded: Encoded) -> Floats:
        """An array of outcomes as [outcome, coordinate]."""

    def distances(self, reports: Floats, others: Floats) -> Floats:
        distances: Floats = np.linalg.norm(self.points(reports - others), axis=1)
        return distances / math.sqrt(self.max_loss)
