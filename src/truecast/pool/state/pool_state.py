"""What the log amounts to: an engine, and the names, terms and seals that it does not know.

It gives the engine the terms that were recorded, and chooses none.
"""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, TypeAlias, assert_never

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.core.text import folded
from truecast.engine.engine import Engine
from truecast.engine.events import Answers, Request
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.mechanism import Mechanism
from truecast.mechanisms.prices import Prices
from truecast.mechanisms.registry import make_strategy
from truecast.mechanisms.terms import Figures, Terms
from truecast.mechanisms.tuning import Tuner, as_recorded
from truecast.pool.log.entries import (
    Amended,
    Corrected,
    Created,
    Entry,
    Joined,
    Judged,
    Left,
    Locked,
    Opened,
    Opening,
    Priced,
    Renewed,
    Reported,
    Resolved,
    Withdrawn,
)
from truecast.pool.state.archive import Archive, BeforeSettling, Responses, Settlement
from truecast.pool.state.events import Event, Ruling
from truecast.pool.state.sealed import Chain, Seal
from truecast.pool.state.trail import Trail
from truecast.questions.number import Number
from truecast.questions.question import Outcome, Report

_RECENT_LOCKS = 10

#: One call of the engine's, which can be made again without the log.
Move: TypeAlias = partial[Any]


class PoolState:
    def __init__(self, archive: Archive | None = None) -> None:
        #: The number, hash, time and format of the latest entry.
        self.entries, self.head, self.time, self.format = 0, "", "", 0
        self.learner, self.horizon, self.over_time = "", 0, False
        self.lock_at_deadline = self.counts_unanswered = False
        self.prices: Prices | None = None
        self.judged = Judged()
        #: The hash of the latest entry that could change anyone's rank or prize, in any period.
        self.scores_changed_at = ""
        self.names: list[str] = []
        self.numbers: dict[str, int] = {}
        self.events: dict[str, Event] = {}
        self.unresolved: dict[str, Event] = {}
        #: Each name in use, under its kind and its folded spelling.
        self.spellings: dict[tuple[str, str], str] = {}
        self.chains: list[Chain] = []
        #: Set by a correction. Who is a member and who may report are still right; amounts of
        #: credit, scores and the consensus are not, until the log is replayed.
        self.credit_is_outdated = False
        self.recent_lock_figures: deque[Figures] = deque(maxlen=_RECENT_LOCKS)
        self.trail, self.archive = Trail(), archive

    @cached_property
    def engine(self) -> Engine:
        """All that depends on outcomes, and so changes with a correction."""
        return Engine(make_strategy(Tuner(as_recorded(self.learner), self.horizon)), self.prices)

    @property
    def mechanism(self) -> Mechanism:
        return self.engine.mechanism

    @property
    def credit(self) -> Credit:
        return self.engine.credit

    @property
    def ranks_version(self) -> tuple[str, Judged]:
        """Ranks and prizes stay the same for as long as this does."""
        return self.scores_changed_at, self.judged

    @property
    def has_numbers(self) -> bool:
        return any(isinstance(event.question, Number) for event in self.events.values())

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

    def responses(self, event: Event) -> Responses:
        """Between the lock and the resolution."""
        authors = self.roster(event.heard)
        given = [event.reports.get(self.names[number]) for number in authors.tolist()]
        said = Answers.from_given(event.question, authors, given, event.default_forecast).reports
        return Responses(authors, said, np.array([x is not None for x in given], dtype=bool))

    def answers(self, event: Event, reports: Mapping[str, Report]) -> Answers:
        """What the engine is given, if the event locks with these reports."""
        authors = self.roster(event.hires or reports)
        given = [reports.get(self.names[number]) for number in authors.tolist()]
        return Answers.from_given(event.question, authors, given, event.default_forecast)

    def make(self, move: Move) -> Any:
        """Every change to the engine comes through here, so that `RewindingState` can keep it."""
        return move(self.engine)

    def apply(self, entry: Entry, final_outcomes: Mapping[str, Outcome] | None = None) -> None:
        """`final_outcomes`, if given, holds every correction in the log, to use at resolution."""
        match action := entry.action:
            case Reported():
                self._seal(action, entry)
            case Created():
                self._create(action, entry)
            case Renewed():
                self._add_chain(action, entry)
            case Joined():
                self._join(action.forecasters)
            case Left():
                self.make(partial(Engine.leave, forecaster=self.numbers[action.forecaster]))
                self._release_leavers()
            case Priced():
                self.prices = Prices.with_fee(
                    self.prices, self.names, action.forecaster, action.fee
                )
                self.make(partial(Engine.reprice, prices=self.prices, names=tuple(self.names)))
            case Opened():
                self._open(action, entry)
            case Amended():
                self._amend(action)
            case Withdrawn():
                self._withdraw(action, entry)
            case Locked():
                self._lock(action, entry)
            case Resolved():
                self._note_ruling(action, entry)
                event = self.events[action.event]
                event.is_history = action.imported and event.imported_at == entry.time
                self._resolve(
                    action.event, (final_outcomes or {}).get(action.event, action.outcome)
                )
            case Corrected():
                self._note_ruling(action, entry)
                self.events[action.event].outcome = action.outcome
                self.credit_is_outdated = final_outcomes is None
            case Judged():
                self.judged = action
            case _:
                assert_never(action)
        if isinstance(action, Created | Joined | Resolved | Corrected):
            self.scores_changed_at = entry.hash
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

    def _create(self, created: Created, entry: Entry) -> None:
        self.learner, self.horizon = created.learner, created.horizon
        self.over_time, self.prices = created.over_time, created.prices
        self.lock_at_deadline = created.lock_at_deadline
        self.counts_unanswered = created.counts_unanswered
        self._add_chain(created.chain, entry)
        if created.weights:
            names, weights = zip(*sorted(created.weights.items()), strict=True)
            self._join(names, np.array(weights))

    def _join(self, names: Sequence[str], weights: Floats | None = None) -> None:
        self.enrol(names)
        # By name, as a backtest takes those who join together.
        self.make(partial(Engine.join, names=names, weights=weights, by_name=True))

    def _add_chain(self, announced: Renewed, entry: Entry) -> None:
        self.chains.append(Chain(entry.number, announced.anchor, announced.links, entry.secret))

    def _release_leavers(self) -> None:
        if self.credit.leaving:
            sealed = (name for event in self.unresolved.values() for name in event.seals)
            waiting = [self.numbers[name] for name in sealed]
            self.make(partial(Engine.release_leavers, still_to_stake=waiting))

    def _terms(self, names: Iterable[str] | None, hires: Iterable[str], figures: Figures) -> Terms:
        present = self.roster(names)
        hired = [present.tolist().index(self.numbers[name]) for name in hires]
        return self.mechanism.terms_type.from_figures(present, hired, figures)

    def _open(self, opened: Opened, entry: Entry) -> None:
        event = Event(
            opened.event,
            opened.question,
            opened.deadline,
            opened.available,
            opened.default_forecast,
            entry.happened_at,
            opened.title,
            opened.details,
            imported_at=entry.time if opened.imported else None,
        )
        self.add_event(event)
        if drawn := opened.drawn:
            chain, *later = self.chains
            chain = chain._replace(last_link=drawn.link, links_left=chain.links_left - 1)
            self.chains = [chain, *later] if chain.links_left else later
            event.hires, event.seats = drawn.hires, drawn.figures.get("seats")
            if self.prices:
                event.fees = {name: self.prices.fees[name] for name in drawn.hires}
            terms = self._terms(event.available, drawn.hires, drawn.figures)
            slate = {event.name: Request(event.question, terms.present)}
            self.make(partial(Engine.hire, slate=slate, agreed={event.name: terms}))

    def _amend(self, amended: Amended) -> None:
        event = self.events[amended.event]
        if event.title and event.title != amended.title:
            event.earlier_titles.append(event.title)
        event.title, event.details = amended.title, amended.details
        event.deadline, event.amended = amended.deadline, True

    def _seal(self, reported: Reported, entry: Entry) -> None:
        event, name = self.events[reported.event], reported.forecaster
        if self.over_time and name in event.seals:
            event.earlier_seals.setdefault(name, []).append(event.seals[name])
        event.seals[name] = Seal.of(entry, reported)
        event.times_reported[name] = event.times_reported.get(name, 0) + 1
        event.n_reports = len(event.seals)
        self._note_submission(reported, entry)

    def _note_submission(self, action: Reported | Withdrawn, entry: Entry) -> None:
        if self.archive:
            author = self.numbers[action.forecaster]
            self.archive.note_submission(action.event, author, entry.number)

    def _withdraw(self, withdrawn: Withdrawn, entry: Entry) -> None:
        event, name = self.events[withdrawn.event], withdrawn.forecaster
        seal = event.seals.pop(name)._replace(withdrawn_at=withdrawn.received_at)
        if self.over_time:
            event.earlier_seals.setdefault(name, []).append(seal)
        event.withdrawn_at[name], event.n_reports = withdrawn.received_at, len(event.seals)
        self._note_submission(withdrawn, entry)
        self._release_leavers()

    def _lock(self, locked: Locked, entry: Entry) -> None:
        slate = {}
        for name, openings in locked.reports.items():
            event = self.events[name]
            event.reports = {forecaster: each.report for forecaster, each in openings.items()}
            for who in locked.authors(name) if self.over_time else ():
                event.timelines[who] = _timeline(event.seals_of(who), locked.openings_of(name, who))
            event.status, event.lock_entry = "locked", entry.number
            event.locked_at, event.has_original_lock = entry.happened_at, bool(entry.original_time)
            event.forget_seals()
            event.forecast, event.consensus = locked.forecasts[name], locked.consensus.get(name)
            timeline = event.timeline(self.numbers) if self.over_time else None
            event.answers = self.answers(event, event.reports)._replace(timeline=timeline)
            slate[name] = event.answers
        agreed = {e: self._terms(locked.reports[e], (), x) for e, x in locked.figures.items()}
        self.make(partial(Engine.lock, slate=slate, agreed=agreed))
        if locked.figures:
            self.recent_lock_figures.append(next(iter(locked.figures.values())))

    def _note_ruling(self, action: Resolved | Corrected, entry: Entry) -> None:
        ruling = Ruling(entry.number, entry.happened_at, action.outcome, action.amount)
        self.events[action.event].rulings.append(ruling)

    def _resolve(self, name: str, outcome: Outcome) -> None:
        event, before = self.unresolved.pop(name), None
        if has_stakes := self.has_stakes(event):
            before = BeforeSettling.of(self.engine, event, outcome) if self.archive else None
            self.trail.start(self.credit)
        scores = self.make(partial(Engine.resolve, event=name, outcome=outcome))
        if has_stakes:
            self.trail.step(self.credit)
        if self.archive:
            losses = scores.losses if scores else None
            edges = np.where(scores.cover > 0, scores.edges, np.nan) if scores else None
            moved = before and before.transfers(self.credit)
            settlement = Settlement(outcome, self.responses(event), losses, edges, moved)
            self.archive.settlements[name] = settlement
        event.status, event.outcome = "resolved", outcome
        event.reports, event.timelines = {}, {}
        event.forget_seals()
        self._release_leavers()


def _timeline(seals: list[Seal], openings: list[Opening]) -> list[tuple[str, Report | None]]:
    timeline: list[tuple[str, Report | None]] = []
    for seal, opening in zip(seals, openings, strict=True):
        timeline.append((seal.received_at, opening.report))
        if seal.withdrawn_at:
            timeline.append((seal.withdrawn_at, None))
    return timeline


def replay(
    entries: Iterable[Entry], final_outcomes: Mapping[str, Outcome], archive: Archive | None = None
) -> PoolState:
    """The state after a whole log, as if each corrected outcome had been right at first."""
    state = PoolState(archive)
    for entry in entries:
        state.apply(entry, final_outcomes)
    return state
