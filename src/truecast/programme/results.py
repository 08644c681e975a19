"""What commands and queries return: the same JSON in Python, on the command line and over HTTP.

Each is built afresh, and shares nothing with the pool's state.
"""

# pydantic, which describes these in OpenAPI, needs this TypedDict before Python 3.12.
from typing import Literal, TypeAlias

from typing_extensions import TypedDict

from truecast.programme.state import Status

#: The probability of yes, or each option's.
Chances: TypeAlias = float | dict[str, float]


class Receipt(TypedDict):
    """What every action returns. `changed` is false if it had already been done."""

    changed: bool
    head: str
    warnings: list[str]


class EventRow(TypedDict):
    """An event. `reports` counts them; none is shown before the lock.

    `forecast` is the credit's blend, or the hire's report. A blended event gets a `consensus` too.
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
    """`weight` is the forecaster's part of all credit. `credit` includes what is `staked`."""

    forecaster: str
    weight: float
    credit: float
    staked: float
    status: Literal["member", "leaving"]


class Standings(TypedDict):
    learner: str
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
    weight_before: float
    weight_after: float
    reason: str


class History(TypedDict):
    forecaster: str
    events: list[HistoryRow]


class NewToken(TypedDict):
    """`forecaster` is null for the operator."""

    forecaster: str | None
    token: str


class Exported(TypedDict):
    """`option` names the column for a backtest's `--option`, if any event has options."""

    rows: int
    learner: str
    option: str | None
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
