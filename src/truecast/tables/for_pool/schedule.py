"""When each imported event closed, locked and resolved. The pool's own deadlines come first."""

from collections.abc import Iterator, Mapping

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.text import listed
from truecast.tables.contents import Contents
from truecast.tables.events.events import NOT_GIVEN
from truecast.tables.for_pool.known import KnownEvent
from truecast.tables.reports.forecasts import Forecasts
from truecast.tables.table import first_true
from truecast.tables.values.times import NEVER, NO_TIME

#: The furthest that any zone is from UTC, in microseconds.
_WIDEST_ZONE = 14 * 3600 * 10**6


class Schedule:
    """Arrays are by event, with `NEVER` where there is no time."""

    def __init__(
        self,
        contents: Contents,
        known: Mapping[int, KnownEvent],
        outcomes: Ints,
        forecasts: Forecasts,
        now: int,
    ) -> None:
        self._contents, size = contents, len(outcomes)
        self.is_known, has_outcome = np.isin(np.arange(size), list(known)), outcomes != NOT_GIVEN
        is_forecast = np.bincount(forecasts.events, minlength=size) > 0
        # Those that a backtest would score need the times that it would need.
        in_order, _ = contents.events.calendar(
            np.flatnonzero(is_forecast & (outcomes >= 0) & ~self.is_known)
        )

        #: False if the table counts rounds, which say in what order things happened but not when.
        self.is_dated = not contents.clock.plain_number
        self._theirs, locked = np.full((2, size), NEVER)
        for event, each in known.items() if self.is_dated else ():
            self._theirs[event], locked[event] = each.deadline, each.locked_at
        self._is_open = self.is_known & (locked == NEVER)
        planned, due = self._given("locks_at"), self._given("due_at")
        due = np.where(due == NEVER, planned, due)
        self._moved = self.is_known & (due != NEVER) & (due != self._theirs) & self.is_dated
        planned = np.where(self._moved & (self._theirs != NEVER), self._theirs, planned)

        self.opens, self.deadlines = (
            self._given("opens_at"),
            np.where(self.is_known, self._theirs, due),
        )
        self.resolutions = np.where(has_outcome, self._given("resolves_at"), NEVER)
        locks = np.minimum(planned, self.resolutions)
        #: The last moment at which a forecast counts.
        self.cutoffs = np.minimum.reduce([locks, self.deadlines, locked])
        self.will_lock = has_outcome | (is_forecast & (planned <= now) & self.is_dated)
        self.locks = np.where(
            self.is_known & self.is_dated, np.minimum(np.minimum(locks, self._theirs), now), locks
        )

        #: The order of locks and resolutions. Events with one turn to lock form a slate.
        self.lock_turns = self.locks
        if not contents.roles.has_locks:
            # The pool's open events were all open together, so none is known before another locks.
            self.lock_turns = np.where(self.is_known, -1, in_order)
        later = np.maximum(self.resolutions, self.lock_turns)
        self.resolve_turns = np.where(self.resolutions == NEVER, self.lock_turns, later)

    def _given(self, role: str) -> Ints:
        times = self._contents.events.given_times(role)
        return np.where(times == NOT_GIVEN, NEVER, times)

    def moments(self, times: Ints) -> list[int | None]:
        absent = (NEVER, NO_TIME)
        return [time if self.is_dated and time not in absent else None for time in times.tolist()]

    def warnings(self, forecasts: Forecasts) -> Iterator[str]:
        contents, names = self._contents, self._contents.events.names
        if moved := [names[event] for event in np.flatnonzero(self._moved & self._is_open)]:
            yield (
                f"The table's lock time for {listed(moved, 3)} is not the pool's deadline, which "
                "stays as it is. To move a deadline, use `amend`."
            )
        forecasts = forecasts.take((self._is_open & (self._theirs != NEVER))[forecasts.events])
        made, due = contents.row_times.submitted[forecasts.rows], self._theirs[forecasts.events]
        if (first := first_true(made > due)) is not None:
            yield (
                "Forecasts made after the pool's deadline, and so left out: "
                f"{(made > due).sum():,}, as at {contents.table.place(forecasts.rows[first])}."
            )
        is_close = (due - _WIDEST_ZONE < made) & (made < due + _WIDEST_ZONE)
        if contents.clock.unzoned and is_close.any():
            yield (
                f"Times such as {contents.clock.unzoned} name no zone, and were read as UTC. "
                f"Forecasts so near a deadline that their zone could decide it: {is_close.sum():,}."
            )
