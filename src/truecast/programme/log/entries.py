"""What the log can say. An entry of any format is read into one of these actions.

A field that an older format lacks needs a default, or a value that its reader supplies.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from truecast.mechanisms.prices import Prices
from truecast.mechanisms.terms import Figures
from truecast.questions.question import Question, Report

#: An entry as JSON.
Body: TypeAlias = dict[str, Any]


class Opening(NamedTuple):
    """What a commitment was made from. It is secret until the lock."""

    report: Report
    salt: str


#: By event, and then by forecaster. It leaves out those that have none.
Revisions: TypeAlias = Mapping[str, Mapping[str, Sequence[Opening]]]


@dataclass(frozen=True)
class Renewed:
    """Announces a chain of draws."""

    anchor: str
    links: int


@dataclass(frozen=True)
class Created:
    learner: str
    horizon: int
    chain: Renewed
    over_time: bool = False
    prices: Prices | None = None


@dataclass(frozen=True)
class Joined:
    forecasters: tuple[str, ...]


@dataclass(frozen=True)
class Left:
    forecaster: str


@dataclass(frozen=True)
class Drawn:
    """Who was hired for an event, with what chance at each seat, and on what terms."""

    link: str
    hires: tuple[str, ...]
    chances: tuple[float, ...]
    figures: Figures


@dataclass(frozen=True)
class Opened:
    event: str
    question: Question
    deadline: str | None
    #: None for every member.
    available: tuple[str, ...] | None
    default_forecast: Report
    drawn: Drawn | None = None


@dataclass(frozen=True)
class Reported:
    event: str
    forecaster: str
    commitment: str
    #: When it arrived, which decides whether it was in time. It may be written later.
    received_at: str


@dataclass(frozen=True)
class Locked:
    """Each mapping is by event."""

    reports: Mapping[str, Mapping[str, Opening]]
    forecasts: Mapping[str, Report]
    #: The terms of the events that did not get theirs on opening.
    figures: Mapping[str, Figures]
    #: Empty in a pool that hires.
    consensus: Mapping[str, Report] = field(default_factory=dict)
    #: In a pool that scores over time, the reports that were replaced, earliest first.
    revisions: Revisions = field(default_factory=dict)

    def openings_of(self, event: str, forecaster: str) -> list[Opening]:
        """All that are revealed, earliest first."""
        return [*self.revisions.get(event, {}).get(forecaster, ()), self.reports[event][forecaster]]


@dataclass(frozen=True)
class Resolved:
    event: str
    outcome: str
    payouts: Mapping[str, float]


@dataclass(frozen=True)
class Corrected:
    event: str
    outcome: str


Action: TypeAlias = (
    Created | Renewed | Joined | Left | Opened | Reported | Locked | Resolved | Corrected
)


class Entry(NamedTuple):
    number: int
    time: str
    format: int
    action: Action
    hash: str
    #: The JSON of the seed or opening that the pool's file keeps beside it. A public log has none.
    secret: str | None = None
