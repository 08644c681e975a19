"""What a kind of question must say: how its reports and outcomes are read, blended and scored."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError

#: What one forecaster says about one event, in a form that JSON can hold. Its question decides it.
Report: TypeAlias = Any

#: The outcome of an event that was called off. It scores nobody, whatever the question.
VOID = "void"
_VOID_SPELLINGS = {VOID, "voided", "annulled", "cancelled", "canceled", "ambiguous"}


class UnknownOutcome(InputError):
    """The text names none of the question's outcomes."""


@dataclass(frozen=True)
class Question(ABC):
    """One event's kind, with anything particular to the event as the subclass's fields."""

    kind: ClassVar[str]

    @property
    @abstractmethod
    def outcomes(self) -> tuple[str, ...]:
        """The names of what can happen. Arrays hold an outcome as its position here."""

    @abstractmethod
    def outcome_named(self, word: str) -> str | None:
        """The outcome that a word in lower case stands for, if any."""

    @abstractmethod
    def unknown_outcome(self, text: str) -> UnknownOutcome:
        """The error for a text that names no outcome."""

    @abstractmethod
    def read_report(self, text: str) -> Report:
        """A report as it is typed in a shell or a form."""

    @abstractmethod
    def checked_report(self, name: str, value: object) -> Report:
        """A report from Python or JSON. An error calls it `name`."""

    @abstractmethod
    def published(self, report: Report) -> Any:
        """A report or a forecast as the public JSON has it."""

    @abstractmethod
    def blend(self, weights: Floats, reports: Floats) -> Report:
        """One forecast from several reports, given weights that sum to 1."""

    @abstractmethod
    def loss(self, reports: Any, outcomes: Any) -> Any:
        """Strictly proper, and in [0, 1]. It takes one report and outcome, or arrays of them."""

    @abstractmethod
    def points(self, reports: Floats) -> Floats:
        """An array of reports as [report, coordinate], in the space of `corners`."""

    @property
    @abstractmethod
    def corners(self) -> Floats:
        """Each outcome as a point, [outcome, coordinate].

        A report is the mean of these under its distribution, and its loss is the squared distance
        from there to the corner that happens.
        """

    @abstractmethod
    def distributions(self, reports: Any) -> Floats:
        """One report or an array of them, with a last axis of each outcome's probability."""

    @abstractmethod
    def reports_from(self, distributions: Floats) -> Floats:
        """The inverse of `distributions`."""

    @property
    def even(self) -> Report:
        """The report that gives every outcome the same chance."""
        return self.reports_from(np.full(len(self.outcomes), 1 / len(self.outcomes))).tolist()

    @property
    def n_sides(self) -> int:
        return 2 if len(self.outcomes) == 2 else 1

    def side(self, outcome: int) -> int:
        """Two outcomes count as no and yes, 0 and 1, by the alphabet and not by their listing.

        With more, they all count alike.
        """
        if self.n_sides == 1:
            return 0
        return int(self.outcomes[outcome].casefold() > self.outcomes[1 - outcome].casefold())

    def certain(self, outcomes: Any) -> Floats:
        """The report that is sure of an outcome, for one position or an array of them."""
        certain: Floats = self.reports_from(np.eye(len(self.outcomes)))[outcomes]
        return certain

    def accepted(self, name: str, given: object) -> Report:
        """A report that was typed, or given in Python or JSON."""
        return (
            self.read_report(given) if isinstance(given, str) else self.checked_report(name, given)
        )

    def read_outcome(self, text: str) -> str:
        """One of `outcomes`, or `VOID`. Tables and live pools both read outcomes here."""
        word = text.strip().casefold()
        if outcome := self.outcome_named(word):
            return outcome
        if word in _VOID_SPELLINGS:
            return VOID
        raise self.unknown_outcome(text)

    def loss_if(self, reports: Any, outcome: str) -> Any:
        """The loss, for an outcome given by its name."""
        return self.loss(reports, self.outcomes.index(outcome))
