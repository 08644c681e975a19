"""What a member is shown, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from truecast.core.arrays import Floats, Ints
from truecast.kernels.formula import Formula

#: Gives a function as it is, or compiled. A member passes its arithmetic through one.
Build: TypeAlias = Callable[[Formula], Formula]


class Ballot(NamedTuple):
    """What is known at an event's lock. Every forecast is a distribution over its outcomes."""

    #: The numbers of those who reported, in the order they joined.
    present: Ints
    #: [position, outcome]
    reports: Floats
    #: The credit's blend of the reports.
    blend: Floats
    corners: Floats
    mean: Floats


class Member(ABC):
    """All that it remembers is in attributes that are arrays, which is what a snapshot keeps."""

    @abstractmethod
    def forecast(self, ballot: Ballot) -> Floats:
        """It changes nothing."""

    def join(self, count: int) -> None:
        return

    def learn(self, ballot: Ballot, forecast: Floats, outcome: int) -> None:
        """`forecast` is the one that this member gave at the lock."""
        return
