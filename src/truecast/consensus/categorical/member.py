"""What a member is shown, and what it must do."""

from typing import Any, NamedTuple, TypeAlias

from truecast.core.arrays import Floats, Ints
from truecast.kernels.formula import Formula, array_formula

#: The arrays and constants that a member's formulas are given.
Memory: TypeAlias = tuple[Any, ...]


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


@array_formula
def _learn_nothing(memory: Memory, ballot: Ballot, forecast: Floats, outcome: int) -> None:
    return


class Member:
    """All that it remembers is in attributes that are arrays, which is what a snapshot keeps."""

    def __init__(self, forecast: Formula, learn: Formula = _learn_nothing) -> None:
        """Each is an `array_formula`, so that a long backtest can compile it.

        `forecast(memory, ballot)` changes nothing. `learn(memory, ballot, forecast, outcome)` is
        given what this member said at the lock, and changes the memory's arrays in place.
        """
        self.forecast, self.learn = forecast, learn

    @property
    def memory(self) -> Memory:
        return ()

    def join(self, count: int) -> None:
        return
