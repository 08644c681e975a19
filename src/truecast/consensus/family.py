"""What a family of consensus is shown, and what it must do."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from truecast.core.arrays import Floats, Ints
from truecast.questions.question import Question, Report


class Votes(NamedTuple):
    """What is known at an event's lock."""

    question: Question
    #: The numbers of those who reported, in rising order.
    present: Ints
    reports: Floats
    #: The credit's blend of the reports.
    blend: Report


class Combined(NamedTuple):
    consensus: Report
    #: Each member's forecast, in the order of `Family.member_names`.
    members: Floats
    #: What `learn` must be given back.
    working: Floats


class Pull(NamedTuple):
    """A part of the way from the baseline to the consensus."""

    #: To be added to a report.
    shift: Floats
    #: It completes "so much comes from ...".
    cause: str


class Family(ABC):
    """Forecasters are numbered in the order that they join."""

    member_names: ClassVar[tuple[str, ...]]

    @abstractmethod
    def join(self, count: int) -> None: ...

    @abstractmethod
    def forecast(self, votes: Votes) -> Combined:
        """It changes nothing."""

    def pulls(self, votes: Votes) -> list[Pull]:
        """Why the forecast is not the baseline. The shifts add up to the difference."""
        return []

    def step(self) -> None:
        """Some of its events are about to lock. A family that learns in steps takes one now."""
        return

    @abstractmethod
    def learn(self, votes: Votes, working: Floats, encoded: Any) -> None:
        """From an event's outcome, and what `forecast` gave at its lock."""

    @abstractmethod
    def learned(self) -> list[Floats]:
        """All that it remembers. The arrays are its own, not copies."""

    @abstractmethod
    def restore(self, learned: list[Floats]) -> None: ...
