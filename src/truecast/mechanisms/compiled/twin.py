"""What a twin is given, and the steps that it must supply."""

from typing import NamedTuple

from truecast.core.arrays import Floats, Ints
from truecast.kernels.formula import Extras, Formula, Row, State, formula


class Settings(NamedTuple):
    #: By the number present.
    etas: Floats
    gammas: Floats
    extras: Extras
    alpha: float
    seats: int


class Books(NamedTuple):
    """What a twin remembers, and may change."""

    #: [row, forecaster], for all who will ever join.
    accounts: State
    #: A few numbers that are nobody's in particular.
    learned: Row
    #: A place for each forecaster, which any step may overwrite.
    scratch: Row
    stream: Row


class Event(NamedTuple):
    present: Ints
    #: What each of those present is scored on. Only `settle` may read these two.
    losses: Floats
    side: int
    n_sides: int
    #: How many forecasters have joined, and how many events were unsettled at this one's lock.
    joined: int
    unsettled: int
    #: By position, for `lock` to fill: the part in the forecast or the chance at each seat, and the
    #: number of seats that were drawn.
    chances: Row
    seats: Row
    #: Kept until the event resolves: two numbers for each position, and one for each side.
    stakes: Row
    terms: Row
    pars: Row


@formula
def nothing(*arguments: object) -> None:
    """The step that a twin has no use for."""


class Twin(NamedTuple):
    #: These three take (books, event, settings). A slate's events all lock before any is held.
    lock: Formula
    hold: Formula = nothing
    settle: Formula = nothing
    #: Takes (books, the number who had joined, the number now).
    join: Formula = nothing
    #: Takes (books, forecaster, the number who have joined). None if nothing asks for weights.
    weight: Formula | None = None
    #: Whether `accounts` holds credit, as `credit` lays it out.
    on_credit: bool = False
    account_rows: int = 2
    learned: tuple[float, ...] = (0.0,)
