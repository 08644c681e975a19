"""Plays an import on a copy of the state, by the decisions that live actions go through."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import Any

from truecast.core.errors import InputError
from truecast.core.progress import Progress
from truecast.pool import clock, decisions
from truecast.pool.log.entries import Action, Importable
from truecast.pool.state.pool_state import PoolState
from truecast.pool.storage.database import StoredEntry
from truecast.pool.storage.sealing import sealed_report, unsealed
from truecast.pool.storage.stored_log import as_row, read_row
from truecast.tables.for_pool.imported_events import Statement, TableEvent, TableImport


def _stamped(microseconds: int | None) -> str | None:
    return None if microseconds is None else clock.from_microseconds(microseconds)


class Rehearsal:
    """Afterwards, `rows` are ready to append, and `state` is what they lead to."""

    def __init__(self, state: PoolState, table: TableImport, time: str) -> None:
        self.state, self.time, self._table = state, time, table
        self.rows: list[StoredEntry] = []
        self.joined, self.opened = list[str](), list[str]()
        self.locked, self.resolved = list[str](), list[str]()
        self.reports = self.revised = self.withdrawn = 0

    def play(self, events: Sequence[TableEvent], progress: Progress) -> None:
        """In a backtest's order: an outcome is known at a lock only if it came strictly earlier."""
        self._check_newcomers(events)
        in_turn = sorted(events, key=attrgetter("lock_turn"))
        resolving = sorted(
            (each for each in in_turn if each.outcome is not None), key=attrgetter("resolve_turn")
        )
        resolving.reverse()
        done, total = 0, sum(len(event.statements) + 1 for event in events)
        locking = (event for event in in_turn if event.will_lock)
        for turn, together in groupby(locking, attrgetter("lock_turn")):
            while resolving and resolving[-1].resolve_turn < turn:
                self._resolve(resolving.pop())
            slate = list(together)
            for entered in self._enter(slate, slate[0].locks):
                progress("Importing", done := done + entered, total)
            self._lock(slate)
        while resolving:
            self._resolve(resolving.pop())
        for entered in self._enter([event for event in in_turn if not event.will_lock], None):
            progress("Importing", done := done + entered, total)

    def _check_newcomers(self, events: Sequence[TableEvent]) -> None:
        """Before any long work, and one at a time, so that a fault has its line."""
        newcomers = self._newcomers(events)
        for name, row in newcomers.items():
            with self._at(self._table.row_label, row):
                decisions.join(self.state, [name])
        decisions.join(self.state, newcomers)

    def _newcomers(self, events: Iterable[TableEvent]) -> dict[str, int]:
        """Each with a row of theirs."""
        known = self.state.numbers
        said = (each for event in events for each in event.statements)
        return {each.forecaster: each.row for each in said if each.forecaster not in known}

    def _enter(self, events: Sequence[TableEvent], time: int | None) -> Iterator[int]:
        """Opens the events and takes their reports. Yields the work done on each."""
        if joined := decisions.join(self.state, sorted(self._newcomers(events))):
            self._add(joined, _stamped(time))
            self.joined += joined.forecasters
        for event in events:
            if event.name not in self.state.events:
                self._open(event)
            # With no time of its own, it is taken to have been in time.
            latest = min(self.time, _stamped(event.cutoff) or self.time)
            for statement in event.statements:
                with self._at(self._table.row_label, statement.row):
                    self._submit(event, statement, latest)
            yield len(event.statements) + 1

    def _open(self, event: TableEvent) -> None:
        times = event.opens, *(each.time for each in event.statements[:1])
        opens = next((time for time in times if time is not None), None)
        with self._at(self._table.event_label, event.name, "title"):
            if opens is not None and event.deadline is not None and opens > event.deadline:
                raise InputError(
                    f"event {event.name!r} opens after it was to lock. Correct its times"
                )
            opened = decisions.open_event(
                self.state,
                event.name,
                event.question,
                deadline=_stamped(event.deadline),
                title=event.title,
                details=event.details,
            )
            self._add(opened, _stamped(opens))
        self.opened.append(event.name)

    def _submit(self, event: TableEvent, statement: Statement, latest: str) -> None:
        name, made = statement.forecaster, _stamped(statement.time)
        if statement.report is None:
            self._add(decisions.withdraw(self.state, event.name, name, made or latest), made)
            self.withdrawn += 1
            return
        self.reports += 1
        self.revised += name in self.state.events[event.name].seals
        said = event.question.checked_report("the report", statement.report)
        reported, opening = sealed_report(self.state, event.name, name, said, made or latest)
        self._add(reported, made, opening)

    def _lock(self, slate: Sequence[TableEvent]) -> None:
        events = [self.state.events[event.name] for event in slate]
        times = {_stamped(event.locks) for event in slate}
        time = None
        if None not in times:
            # An export must not make a report look late that the lock took in.
            times |= {seal.received_at for event in events for seal in event.seals.values()}
            time = max(filter(None, times))
        self._add(unsealed(self.state, events), time)
        self.locked += (event.name for event in events)

    def _resolve(self, event: TableEvent) -> None:
        assert event.outcome is not None
        with self._at(self._table.event_label, event.name, "outcome"):
            resolved = decisions.resolve(self.state, event.name, event.outcome)
            self._add(resolved, _stamped(event.locks if event.resolves is None else event.resolves))
        self.resolved.append(event.name)

    def _add(self, action: Action | None, original_time: str | None, secret: Any = None) -> None:
        assert isinstance(action, Importable)
        marked, state = replace(action, imported=True, original_time=original_time), self.state
        self.rows.append(row := as_row(marked, secret, state.entries + 1, state.head, self.time))
        state.apply(read_row(row))

    @contextmanager
    def _at(self, label: Callable[..., str], *place: object) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(f"{label(*place)}: {error}") from None
