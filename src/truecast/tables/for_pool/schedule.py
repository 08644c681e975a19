"""When each imported event closed, locked and resolved. The pool's own deadlines come first."""

from collections.abc import Iterator

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import listed
from truecast.tables.events.calendar import locks_and_resolutions
from truecast.tables.for_pool.known import KnownPool
from truecast.tables.reports.lateness import ZONE_REACH, Lateness
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.table import first_true
from truecast.tables.values.forecasts import Forecasts
from truecast.tables.values.times import NEVER, NO_TIME


class Schedule:
    """Arrays are by event, with `NEVER` where there is no time. It adds to the table's warnings."""

    def __init__(self, table: ParsedTable, pool: KnownPool, forecasts: Forecasts) -> None:
        self._table, events, size, now = table, table.events, len(table.events), pool.now
        known = {
            at: pool.events[name] for at, name in enumerate(events.names) if name in pool.events
        }
        self.is_known, has_outcome = events.flags(known), ~table.outcomes.is_open
        is_forecast = events.flags(forecasts.events)
        # The new events that a backtest would score must have the times that a backtest requires.
        scored = np.flatnonzero(is_forecast & table.outcomes.is_resolved & ~self.is_known)
        in_order, _ = locks_and_resolutions(events, scored, table.outcomes, table.notes.warnings)

        #: False if the table counts rounds, which say in what order things happened but not when.
        self.is_dated = "counted" not in table.times.examples
        self._pool_deadlines, locked = np.full((2, size), NEVER)
        for event, each in known.items() if self.is_dated else ():
            self._pool_deadlines[event], locked[event] = each.deadline, each.locked_at
        self._is_open = self.is_known & (locked == NEVER)
        planned, due = events.times_or_never("locks_at"), events.times_or_never("due_at")
        due = np.where(due == NEVER, planned, due)
        self._moved = self.is_known & (due != NEVER) & (due != self._pool_deadlines) & self.is_dated
        deadlines = np.where(due == self._pool_deadlines, NEVER, self._pool_deadlines)
        can_enter = (self._is_open | ~self.is_known)[forecasts.events]
        Lateness(table, forecasts.take(can_enter), deadlines).check()
        planned = np.where(
            self._moved & (self._pool_deadlines != NEVER), self._pool_deadlines, planned
        )

        self.opens = events.times_or_never("opens_at")
        self.deadlines = np.where(self.is_known, self._pool_deadlines, due)
        self.resolutions = np.where(has_outcome, events.times_or_never("resolves_at"), NEVER)
        locks = np.minimum(planned, self.resolutions)
        #: The last moment at which a forecast counts.
        self.cutoffs = np.minimum.reduce([locks, self.deadlines, locked])
        self.will_lock = has_outcome | (is_forecast & (planned <= now) & self.is_dated)
        self.locks = np.where(
            self.is_known & self.is_dated,
            np.minimum(np.minimum(locks, self._pool_deadlines), now),
            locks,
        )

        #: The order of locks and resolutions. Events with one turn to lock form a slate.
        self.lock_turns = self.locks
        if not table.roles.has_locks:
            # The pool's open events were all open together, so none is known before another locks.
            self.lock_turns = np.where(self.is_known, -1, in_order)
        later = np.maximum(self.resolutions, self.lock_turns)
        self.resolve_turns = np.where(self.resolutions == NEVER, self.lock_turns, later)
        table.notes.warnings += self._on_rounds()
        table.notes.warnings += self._on_deadlines(forecasts)

    def moments(self, times: Ints) -> list[int | None]:
        absent = (NEVER, NO_TIME)
        return [time if self.is_dated and time not in absent else None for time in times.tolist()]

    def _on_rounds(self) -> Iterator[str]:
        """Plain numbers may be rounds, or a spreadsheet's dates that lost their format."""
        if self.is_dated:
            return
        roles, remedy = self._table.roles, "as 2025-03-14 18:00"
        problem = (
            f"such as {self._table.times.examples['counted']} are plain numbers, and not dates"
        )
        if roles.options.get("over_time") if roles.headings else roles.purpose != "results":
            need = "this pool scores over time" if roles.headings else "a deadline needs a date"
            raise InputError(
                f"{roles.table.source}: times {problem}, but {need}. Write them {remedy}"
            )
        yield (
            f"Times {problem}. They give the order of things, but set no deadline and are held "
            f"to none of the pool's. If they stand for dates, write them {remedy}."
        )

    def _on_deadlines(self, forecasts: Forecasts) -> Iterator[str]:
        table, times = self._table.roles.table, self._table.times
        if moved := self._table.events.names_of(np.flatnonzero(self._moved & self._is_open)):
            yield (
                f"The table's lock time for {listed(moved, 3)} is not the pool's deadline, which "
                "stays as it is. To move a deadline, use `amend`."
            )
        forecasts = forecasts.take(
            (self._is_open & (self._pool_deadlines != NEVER))[forecasts.events]
        )
        made, due = times.submitted[forecasts.rows], self._pool_deadlines[forecasts.events]
        if (first := first_true(made > due)) is not None:
            yield (
                "Forecasts made after the pool's deadline, and so left out: "
                f"{(made > due).sum():,}, as at {table.place(forecasts.rows[first])}."
            )
        is_close = (due - ZONE_REACH < made) & (made < due + ZONE_REACH)
        if "unzoned" in times.examples and is_close.any():
            yield (
                f"Times such as {times.examples['unzoned']} name no zone, and were read as UTC. "
                f"Forecasts so near a deadline that their zone could decide it: "
                f"{is_close.sum():,}. Name it with {named('zone')}."
            )
