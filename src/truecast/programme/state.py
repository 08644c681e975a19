"""What the log amounts to. It applies recorded terms, and chooses none."""

from collections import deque
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, assert_never

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.core.text import folded
from truecast.learners.registry import choose
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.mechanism import Mechanism
from truecast.mechanisms.prices import Prices
from truecast.mechanisms.prizes import Tally
from truecast.mechanisms.registry import make_mechanism
from truecast.mechanisms.terms import Figures, Terms
from truecast.mechanisms.tuning import Tuner
from truecast.programme.events import Event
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
from truecast.questions.question import VOID, Report

RECENT_SETTLEMENTS = 20
_TRAIL_SAMPLES = 120
_RECENT_LOCKS = 10


class Settlement(NamedTuple):
    """How an event moved credit. The lists run over `present`."""

    event: str
    present: list[int]
    reports: dict[str, Report]
    #: Their losses, with any fees that count. Empty if it was void.
    scored: list[float]
    #: What a panel's sole hire would be scored against.
    par: float | None
    stakes: list[float]
    changes: list[float]
    levies: list[float]
    weights: list[float]
    total_credit: int


class PoolState:
    def __init__(self, kept_settlements: int | None = RECENT_SETTLEMENTS) -> None:
        #: The number, hash, time and format of the latest entry.
        self.entries, self.head, self.time, self.format = 0, "", "", 0
        self.learner, self.horizon, self.over_time = "", 0, False
        self.prices: Prices | None = None
        self.names: list[str] = []
        self.numbers: dict[str, int] = {}
        self.events: dict[str, Event] = {}
        self.unresolved: dict[str, Event] = {}
        #: Each name in use, under its kind and its folded spelling.
        self.spellings: dict[tuple[str, str], str] = {}
        self.chains: list[Chain] = []
        self.credit = Credit()
        self.consensus = PoolConsensus()
        self.tally = Tally()
        #: Set by a correction. Who is a member and who may report are still right; amounts of
        #: credit, scores and the consensus are not, until the log is replayed.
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

    def scored(
        self, event: Event, outcome: str, losses: Floats | None = None
    ) -> tuple[Floats | None, int]:
        """What the mechanism is told: the scores of those present, and the side that happened.

        `losses` stand in for those of the reports, which may still be sealed.
        """
        if outcome == VOID:
            return None, 0
        names, question = [self.names[number] for number in self.present(event)], event.question
        if losses is None:
            losses = question.loss_if(event.said_by(names), outcome)
        if self.prices:
            losses = self.prices.scored(losses, self.prices.of(names))
        return losses, question.side(question.outcomes.index(outcome))

    def due(self, event: Event, outcome: str, losses: Floats | None = None) -> Floats:
        """What each of those present would be paid, their own stake included."""
        return self.credit.due(event.name, *self.scored(event, outcome, losses))[:, 0]

    def apply(self, entry: Entry, final_outcomes: Mapping[str, str] | None = None) -> None:
        """`final_outcomes`, if given, holds every correction in the log, to use at resolution."""
        match action := entry.action:
            case Reported():
                self._seal(action, entry)
            case Created():
                self.learner, self.horizon = action.learner, action.horizon
                self.over_time, self.prices = action.over_time, action.prices
                self._add_chain(action.chain, entry)
            case Renewed():
                self._add_chain(action, entry)
            case Joined():
                self.enrol(action.forecasters)
                self.credit.join(len(action.forecasters))
                self.tally.join(len(action.forecasters))
                if not self.mechanism.hires:
                    self.consensus.enrol(action.forecasters)
            case Left():
                self.credit.leave(self.numbers[action.forecaster])
                self._release_leavers()
            case Opened():
                self._open(action, entry.time)
            case Locked():
                self._lock(action, entry)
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

    def _open(self, opened: Opened, time: str) -> None:
        event = Event(
            opened.event,
            opened.question,
            opened.deadline,
            opened.available,
            opened.default_forecast,
            time,
        )
        self.add_event(event)
        if drawn := opened.drawn:
            chain, *later = self.chains
            chain = chain._replace(last_link=drawn.link, links_left=chain.links_left - 1)
            self.chains = [chain, *later] if chain.links_left else later
            event.hires, event.seats = drawn.hires, drawn.figures.get("seats")
            event.cost = float(self.prices.of(drawn.hires).sum()) if self.prices else None
            self.credit.hold({event.name: self._terms(event.available, drawn.hires, drawn.figures)})

    def _seal(self, reported: Reported, entry: Entry) -> None:
        event, name = self.events[reported.event], reported.forecaster
        if self.over_time and name in event.seals:
            event.earlier_seals.setdefault(name, []).append(event.seals[name])
        event.seals[name] = Seal(
            entry.number, reported.commitment, reported.received_at, entry.secret
        )
        event.n_reports = len(event.seals)

    def _lock(self, locked: Locked, entry: Entry) -> None:
        for name, openings in locked.reports.items():
            event = self.events[name]
            event.reports = {forecaster: each.report for forecaster, each in openings.items()}
            for who in openings if self.over_time else ():
                seals = event.seals_of(who)
                event.timelines[who] = [
                    (seal.received_at, opening.report)
                    for seal, opening in zip(seals, locked.openings_of(name, who), strict=True)
                ]
            event.status, event.lock_entry, event.locked_at = "locked", entry.number, entry.time
            event.seals, event.earlier_seals = {}, {}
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
        if event.heard and outcome != VOID:
            score = event.relative_over_time if self.over_time else event.relative_at_lock
            authors = np.array([self.numbers[name] for name in event.heard])
            self.tally.add(authors, score(outcome), np.full(len(authors), len(authors)))
        event.status, event.outcome = "resolved", outcome
        event.seals, event.earlier_seals, event.reports, event.timelines = {}, {}, {}, {}
        self._release_leavers()

    def _settle(self, event: Event, outcome: str) -> None:
        present, stakes = self.present(event), self.credit.stakes_on(event.name)[:, 0]
        pars = self.credit.terms[event.name].figures().get("pars")
        scored, side = self.scored(event, outcome)
        before = self.credit.free[present, 0]
        paid = self.mechanism.settle(self.credit, event.name, scored, side)[:, 0]
        weights = self.credit.weights()[:, 0]
        self.settlements.append(
            Settlement(
                event=event.name,
                present=present,
                reports=event.reports,
                scored=[] if scored is None else scored.tolist(),
                par=pars and pars[side],
                stakes=stakes.tolist(),
                changes=(paid - stakes).tolist(),
                levies=(self.credit.free[present, 0] - (before + paid)).tolist(),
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
