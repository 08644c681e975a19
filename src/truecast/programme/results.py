"""What commands and queries return: the same JSON in Python, on the command line and over HTTP.

Each is built afresh, and shares nothing with the pool's state.
"""

# pydantic, which describes these in OpenAPI, needs this TypedDict before Python 3.12.
from typing import Literal, TypeAlias

from typing_extensions import TypedDict

from truecast.mechanisms.prizes import PrizeTerms
from truecast.programme.events import Status

#: The probability of yes, or each option's.
Chances: TypeAlias = float | dict[str, float]


class Receipt(TypedDict):
    """What every action returns. `changed` is false if it had already been done."""

    changed: bool
    head: str
    warnings: list[str]


class EventRow(TypedDict):
    """An event. `reports` counts them; none is shown before the lock.

    `forecast` is the credit's blend, or the hires' mean. A blended event gets a `consensus` too.
    `hire` is the first of `hires`. On a panel each holds some `seats`, and with prices they `cost`
    the sum of their fees.
    `kind` is yes/no, choice, ordered or numeric, and `bins` has a numeric event's edges.
    """

    event: str
    kind: str
    options: list[str] | None
    bins: list[float] | None
    status: Status
    deadline: str | None
    available: list[str] | None
    default_forecast: Chances
    hire: str | None
    hires: list[str]
    seats: dict[str, int] | None
    cost: float | None
    forecast: Chances | None
    consensus: Chances | None
    outcome: str | None
    reports: int
    corrected: bool


class EventReceipt(Receipt, EventRow):
    """An action's receipt, with the event as it now stands."""


class Events(TypedDict):
    events: list[EventRow]


class SlateReceipt(Receipt, Events):
    """A lock's receipt, with each of its events."""


class StandingRow(TypedDict):
    """`weight` is the forecaster's part of all credit. `credit` includes what is `staked`.

    The relative score is as in a backtest, over their resolved `events`. `hired` counts the events
    that they were drawn for, and with prices, `fees` is what those came to.
    """

    forecaster: str
    weight: float
    credit: float
    staked: float
    status: Literal["member", "leaving"]
    events: int
    relative_brier: float | None
    total_relative_brier: float
    hired: int
    fees: float | None


class Standings(TypedDict):
    learner: str
    over_time: bool
    forecasters: list[StandingRow]
    entries: int
    head: str


class StakeRow(EventRow):
    """`if_outcome` has the least and the most that the credit could change by, for each outcome.

    `if_yes` and `if_no` repeat them, and are null for an event with options.
    """

    may_report: bool
    reported: bool
    report: Chances | None
    stake: float
    if_yes: list[float] | None
    if_no: list[float] | None
    if_outcome: dict[str, list[float]]


class Stakes(TypedDict):
    forecaster: str
    events: list[StakeRow]


class HistoryRow(TypedDict):
    event: str
    outcome: str | None
    corrected: bool
    report: Chances | None
    loss: float | None
    stake: float
    change: float
    levy: float
    weight_before: float
    weight_after: float
    reason: str


class History(TypedDict):
    forecaster: str
    events: list[HistoryRow]


class PrizeRow(TypedDict):
    forecaster: str
    events: int
    total_relative_brier: float
    prize: float


class Prizes(PrizeTerms):
    """How the pot would be divided over the resolved `events`, largest prize first."""

    events: int
    prizes: list[PrizeRow]
    head: str
    warnings: list[str]


class NewToken(TypedDict):
    """`forecaster` is null for the operator."""

    forecaster: str | None
    token: str


class Exported(TypedDict):
    """`option` names the column for a backtest's `--option`, if any event has options."""

    rows: int
    learner: str
    option: str | None
    over_time: bool
    warnings: list[str]


class LogWritten(TypedDict):
    entries: int
    head: str


class Verified(TypedDict):
    entries: int
    head: str
    draws: int
    payouts: int
    warnings: list[str]
