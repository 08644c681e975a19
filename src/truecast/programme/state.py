"""What the log amounts to. It applies recorded terms, and chooses none."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, assert_never

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.core.text import folded
from truecast.learners.registry import choose
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.mechanism import Mechanism
from truecast.mechanisms.registry import make_mechanism
from truecast.mechanisms.terms import Figures, Terms
from truecast.mechanisms.tuning import Tuner
from truecast.programme.log.entries import (
    Corrected,
    Created,
    Entry,
    Joined,
    Left,
    Locked,
    Opened,
    Renewed,
    Reported,
    Resolved,
)
from truecast.programme.pool_consensus import PoolConsensus
from truecast.programme.sealed import Chain, Seal
from truecast.questions.question import VOID, Question, Report

Status: TypeAlias = Literal["open", "locked", "resolved"]

RECENT_SETTLEMENTS = 20
_TRAIL_SAMPLES = 120
_RECENT_LOCKS = 10


@dataclass
class Event:
    name: str
    question: Question
    deadline: str | None
    #: None for every member.
    available: tuple[str, ...] | None
    default_forecast: Report
    #: Empty if everyone is heard.
    hires: tuple[str, ...] = ()
    status: Status = "open"
    #: Until the lock.
    seals: dict[str, Seal] = field(default_factory=dict)
    #: From the lock until the event resolves.
    reports: dict[str, Report] = field(default_factory=dict)
    n_reports: int = 0
    lock_entry: int | None = None
    forecast: Report | None = None
    consensus: Report | None = None
    outcome: str | None = None
    corrected: bool = False


class Settlement(NamedTuple):
    """How an event moved credit. The lists run over `present`."""

    event: str
    present: list[int]
    reports: dict[str, Report]
    stakes: list[float]
    changes: list[float]
    weights: list[float]
    total_credit: int


class PoolState:
    def __init__(self, kept_settlements: int | None = RECENT_SETTLEMENTS) -> None:
        #: The number, hash, time and format of the latest entry.
        self.entries, self.head, self.time, self.format = 0, "", "", 0
        self.learner, self.horizon = "", 0
        self.names: list[str] = []
        self.numbers: dict[str, int] = {}
        self.events: dict[str, Event] = {}
        self.unresolved: dict[str, Event] = {}
        #: Each name in use, under its kind and its folded spelling.
        self.spellings: dict[tuple[str, str], str] = {}
        self.chains: list[Chain] = []
        self.credit = Credit()
        self.consensus = PoolConsensus()
        #: Set by a correction. Who is a member and who may report are still right; amounts of
        #: credit and the consensus are not, until the log is replayed.
        self.credit_is_outdated = False
        self.recent_lock_figures: deque[Figures] = deque(maxlen=_RECENT_LOCKS)
        self.settled = 0
        self.settlements: deque[Settlement] = deque(maxlen=kept_settlements)
        #: (events settled, weights), at every `trail_stride` events. It is thinned as it grows.
        self.trail: list[tuple[int, list[float]]] = []
        self.trail_stride = 1

    @cached_property
    def mechanism(self) -> Mechanism:
        return make_mechanism(Tuner(choose(self.learner), self.horizon))

    def is_member(self, name: str) -> bool:
        return name in self.numbers and bool(self.credit.members[self.numbers[name]])

    def roster(self, names: Iterable[str] | None) -> Ints:
        """The numbers of these forecasters, or of every member, in the order they joined."""
        if names is None:
            return np.flatnonzero(self.credit.members)
        return np.array(sorted(self.numbers[name] for name in names), dtype=np.int64)

    def present(self, event: Event) -> list[int]:
        """The numbers of those who can win or lose, on an event that has stakes."""
        numbers: list[int] = self.credit.terms[event.name].present.tolist()
        return numbers

    def has_stakes(self, event: Event) -> bool:
        return event.name in self.credit.terms

    def scored_reports(self, event: Event) -> Floats:
        """Of those present. Anyone without a report is taken to have given the default."""
        names = (self.names[number] for number in self.present(event))
        said = [event.reports.get(name, event.default_forecast) for name in names]
        return np.array(said, float).reshape(-1, *np.shape(event.default_forecast))

    def losses(self, event: Event, outcome: str) -> Floats | None:
        if outcome == VOID:
            return None
        losses: Floats = event.question.loss_if(self.scored_reports(event), outcome)
        return losses

    def apply(self, entry: Entry, final_outcomes: Mapping[str, str] | None = None) -> None:
        """`final_outcomes`, if given, holds every correction in the log, to use at resolution."""
        match action := entry.action:
            case Reported():
                event = self.events[action.event]
                seal = Seal(entry.number, action.commitment, action.received_at, entry.secret)
                event.seals[action.forecaster] = seal
                event.n_reports = len(event.seals)
            case Created():
                self.learner, self.horizon = action.learner, action.horizon
                self._add_chain(action.chain, entry)
            case Renewed():
                self._add_chain(action, entry)
            case Joined():
                self.enrol(action.forecasters)
                self.credit.join(len(action.forecasters))
                if not self.mechanism.hires:
                    self.consensus.enrol(action.forecasters)
            case Left():
                self.credit.leave(self.numbers[action.forecaster])
                self._release_leavers()
            case Opened():
                self._open(action)
            case Locked():
                self._lock(action, entry.number)
            case Resolved():
                self._resolve(
                    action.event, (final_outcomes or {}).get(action.event, action.outcome)
                )
            case Corrected():
                event = self.events[action.event]
                event.outcome, event.corrected = action.outcome, True
                self.credit_is_outdated = final_outcomes is None
            case _:
                assert_never(action)
        self.entries, self.head = entry.number, entry.hash
        self.time, self.format = entry.time, entry.format

    def enrol(self, names: Iterable[str]) -> None:
        for name in names:
            self.numbers[name], self.spellings["forecaster", folded(name)] = len(self.names), name
            self.names.append(name)

    def add_event(self, event: Event) -> None:
        self.events[event.name], self.spellings["event", folded(event.name)] = event, event.name
        if event.status != "resolved":
            self.unresolved[event.name] = event

    def _add_chain(self, announced: Renewed, entry: Entry) -> None:
        self.chains.append(Chain(entry.number, announced.anchor, announced.links, entry.secret))

    def _release_leavers(self) -> None:
        waiting = (self.numbers[name] for each in self.unresolved.values() for name in each.seals)
        self.credit.release_leavers(waiting)

    def _terms(self, names: Iterable[str] | None, hires: Iterable[str], figures: Figures) -> Terms:
        present = self.roster(names)
        hired = [present.tolist().index(self.numbers[name]) for name in hires]
        return self.mechanism.terms_type.from_figures(present, hired, figures)

    def _open(self, opened: Opened) -> None:
        event = Event(
            opened.event,
            opened.question,
            opened.deadline,
            opened.available,
            opened.default_forecast,
        )
        self.add_event(event)
        if drawn := opened.drawn:
            chain, *later = self.chains
            chain = chain._replace(last_link=drawn.link, links_left=chain.links_left - 1)
            self.chains = [chain, *later] if chain.links_left else later
            event.hires = drawn.hires
            self.credit.hold({event.name: self._terms(event.available, drawn.hires, drawn.figures)})

    def _lock(self, locked: Locked, number: int) -> None:
        for name, openings in locked.reports.items():
            event = self.events[name]
            event.reports = {forecaster: each.report for forecaster, each in openings.items()}
            event.status, event.lock_entry, event.seals = "locked", number, {}
            event.forecast, event.consensus = locked.forecasts[name], locked.consensus.get(name)
            if self._teaches_consensus(event):
                ballot = self.consensus.ballot_of(event.question, event.reports, self._blend(event))
                self.consensus.lock(name, ballot)
        if slate := locked.figures:
            self.credit.hold({e: self._terms(locked.reports[e], (), slate[e]) for e in slate})
            self.recent_lock_figures.append(next(iter(slate.values())))

    def _teaches_consensus(self, event: Event) -> bool:
        return bool(event.reports) and not self.mechanism.hires

    def _blend(self, event: Event) -> Report:
        """The published forecast, unless a correction has since changed the credit behind it."""
        present = self.roster(event.reports)
        said = np.array([event.reports[self.names[number]] for number in present], float)
        return event.question.blend(
            self.mechanism.chances(self.credit.weights(), present)[:, 0], said
        )

    def _resolve(self, name: str, outcome: str) -> None:
        event = self.unresolved.pop(name)
        if self.has_stakes(event):
            self._settle(event, outcome)
        if self._teaches_consensus(event):
            happened = None if outcome == VOID else event.question.outcomes.index(outcome)
            self.consensus.settle(name, happened)
        event.status, event.outcome = "resolved", outcome
        event.seals, event.reports = {}, {}
        self._release_leavers()

    def _settle(self, event: Event, outcome: str) -> None:
        present, stakes = self.present(event), self.credit.stakes_on(event.name)[:, 0]
        paid = self.credit.settle(event.name, self.losses(event, outcome))[:, 0]
        weights = self.credit.weights()[:, 0]
        self.settlements.append(
            Settlement(
                event=event.name,
                present=present,
                reports=event.reports,
                stakes=stakes.tolist(),
                changes=(paid - stakes).tolist(),
                weights=weights[present].tolist(),
                total_credit=len(self.names),
            )
        )
        self.settled += 1
        if self.settled % self.trail_stride == 0:
            self.trail.append((self.settled, weights.round(6).tolist()))
        if len(self.trail) == _TRAIL_SAMPLES:
            self.trail, self.trail_stride = self.trail[1::2], 2 * self.trail_stride


def replay(
    entries: Iterable[Entry],
    final_outcomes: Mapping[str, str],
    kept_settlements: int | None = RECENT_SETTLEMENTS,
) -> PoolState:
    """The state after a whole log, as if each corrected outcome had been right at first."""
    state = PoolState(kept_settlements)
    for entry in entries:
        state.apply(entry, final_outcomes)
    return state
