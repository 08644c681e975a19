"""Chooses the forecasts that count, and orders them as a `Record`. The rest get a reason."""

from collections import Counter
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.progress import Progress, no_progress
from truecast.questions.question import VOID
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import CellReader
from truecast.tables.events import EVENT_TIMES, NOT_GIVEN, TableEvents, outcome_number
from truecast.tables.forecasts import Forecasts, read_forecasts
from truecast.tables.layout import Roles, assign_roles, open_tables
from truecast.tables.misread_warnings import odd_events, tiny_percentages
from truecast.tables.open_events import open_events, open_warnings
from truecast.tables.options import ReadingOptions
from truecast.tables.record import DROP_REASONS, Record
from truecast.tables.revisions import Revisions
from truecast.tables.times import NO_TIME, TimeReader

_NEVER = np.iinfo(np.int64).max


def read_record(
    source: Any,
    options: ReadingOptions,
    progress: Progress = no_progress,
    *,
    forecasting: bool = False,
) -> Record:
    """When `forecasting`, the open events are the point, and there need be no outcome at all."""
    tables = open_tables(source, options, progress)
    roles = assign_roles(*tables, options, needs_outcomes=not forecasting)
    progress("Checking", 0, 1)
    record = _Reader(roles, options, forecasting).record()
    progress("Checking", 1, 1)
    return record


class _Reader:
    def __init__(self, roles: Roles, options: ReadingOptions, forecasting: bool) -> None:
        self.roles, self.options, self.table = roles, options, roles.table
        self.question, self.cells, self.forecasting = YES_NO, CellReader(options), forecasting
        self.warnings = list(roles.notes)
        self.dropped = Counter(ragged_row=self.table.ragged_rows)
        self.clock = TimeReader(self.cells, options.get("date_order"))
        self.times = self._read_times()
        self.events = TableEvents(roles, options, self.times, self.warnings)

    def record(self) -> Record:
        names, forecasts = self._forecasts()
        outcomes = self.events.outcomes(self.question, self.cells)
        self.events.check_join(forecasts.events)
        is_void = outcomes == outcome_number(self.question, VOID)
        for reason, events in (("dropped_event", self.events.excluded), ("void_event", is_void)):
            forecasts = self._drop(forecasts, events[forecasts.events], reason)
        is_open = (outcomes == NOT_GIVEN)[forecasts.events]
        waiting = forecasts.take(is_open)
        forecasts = self._drop(forecasts, is_open, "unresolved_event")

        locks, resolutions = self.events.calendar(np.unique(forecasts.events))
        revisions = self._revisions(names)
        forecasts = self._in_time(forecasts, revisions.submitted, locks)
        forecasts, self.dropped["duplicate"], self.dropped["superseded"] = revisions.latest(
            forecasts
        )
        waiting = self._latest_on_open(waiting, revisions)
        if self.forecasting:
            self.warnings += open_warnings(waiting, self.events, self.roles, revisions.submitted)
        dropped = {reason: self.dropped[reason] for reason in DROP_REASONS if self.dropped[reason]}
        if not len(forecasts.rows) and not (self.forecasting and len(waiting.rows)):
            raise self._nothing_left(dropped)

        events = self._in_order(forecasts, locks, resolutions, outcomes)
        event_ranks = np.empty(len(self.events.names), dtype=np.int64)
        event_ranks[events] = np.arange(len(events))
        # Those who answered only open events join after the rest, and those with no forecast never.
        first_locks = np.full(len(names), _NEVER)
        first_locks[waiting.authors] = _NEVER - 1
        np.minimum.at(first_locks, forecasts.authors, locks[forecasts.events])
        joining = np.argsort(first_locks, kind="stable")
        numbers = np.argsort(joining)
        authors, ranks = numbers[forecasts.authors], event_ranks[forecasts.events]
        order = np.argsort(ranks * len(names) + authors)
        self.warnings += filter(None, [self.clock.warning()])
        scored = [self.events.names[event] for event in events]
        self.warnings += islice(odd_events(scored), 3)
        return Record(
            source=self.table.source,
            events=scored,
            question=self.question,
            outcomes=outcomes[events],
            locks=locks[events],
            resolutions=resolutions[events],
            dated=self.clock.dated and any(self.roles.columns[r] for r in EVENT_TIMES),
            knows_resolutions=bool(self.roles.columns["resolves_at"]),
            forecasters=[names[author] for author in joining[: authors.max(initial=-1) + 1]],
            starts=np.searchsorted(ranks[order], np.arange(len(events) + 1)),
            authors=authors[order],
            reports=forecasts.reports[order],
            open=open_events(waiting._replace(authors=numbers[waiting.authors]), self.events),
            dropped=dropped,
            warnings=self.warnings,
        )

    def _forecasts(self) -> tuple[list[str], Forecasts]:
        event_of_row = self.events.of_row[id(self.table)]
        names, forecasts = read_forecasts(self.roles, self.options, self.cells, event_of_row)
        answered_rows = int(np.count_nonzero(np.bincount(forecasts.rows)))
        self.dropped["missing_probability"] = len(self.table) - answered_rows
        if self.options.get("percent"):
            self.warnings += tiny_percentages(forecasts.authors, forecasts.reports, names)
        return names, forecasts

    def _nothing_left(self, dropped: dict[str, int]) -> InputError:
        reasons = "; ".join(f"{n:,} dropped: {DROP_REASONS[key]}" for key, n in dropped.items())
        if "unresolved_event" in dropped:
            reasons += ". For events with no outcome yet, use `truecast forecast`"
        return InputError(f"{self.table.source} has no forecast left to score. {reasons}")

    def _drop(self, forecasts: Forecasts, unwanted: NDArray[np.bool_], reason: str) -> Forecasts:
        self.dropped[reason] += int(unwanted.sum())
        return forecasts.take(~unwanted) if unwanted.any() else forecasts

    def _read_times(self) -> dict[int, Ints]:
        """Each time column's values, under the column's identity."""
        times: dict[int, Ints] = {}
        for table in filter(None, (self.table, self.roles.outcomes)):
            columns = [
                column
                for role in (*EVENT_TIMES, "submitted_at")
                for owner, column in self.roles.columns[role]
                if owner is table
            ]
            times.update(zip(map(id, columns), self.clock.read(table, columns), strict=True))
        return times

    def _revisions(self, names: list[str]) -> Revisions:
        submitted = np.full(len(self.table), NO_TIME)
        for _, column in self.roles.columns["submitted_at"]:
            submitted = self.times[id(column)]
        repeats = self.options.get("repeats")
        return Revisions(self.table, submitted, repeats, self.events.names, names)

    def _in_time(self, forecasts: Forecasts, submitted: Ints, locks: Ints) -> Forecasts:
        """Those made at or before their event's lock."""
        if not self.roles.columns["submitted_at"]:
            return forecasts
        if any(self.roles.columns[role] for role in EVENT_TIMES):
            late = submitted[forecasts.rows] > locks[forecasts.events]
            forecasts = self._drop(forecasts, late, "after_lock")
        if undated := np.count_nonzero(submitted[forecasts.rows] == NO_TIME):
            self.warnings.append(f"Forecasts with no time, taken as made in time: {undated:,}.")
        return forecasts

    def _latest_on_open(self, waiting: Forecasts, revisions: Revisions) -> Forecasts:
        """A doubt about an open event does not stop a backtest, which does not score it."""
        try:
            return revisions.latest(waiting).forecasts
        except InputError as doubt:
            if self.forecasting:
                raise
            self.warnings.append(f"The open events get no forecast. {doubt}.")
            return waiting.take(np.zeros(0, dtype=np.int64))

    def _in_order(
        self, forecasts: Forecasts, locks: Ints, resolutions: Ints, outcomes: Ints
    ) -> Ints:
        """The scored events by lock and then id. Without ids their content breaks the tie."""
        events = np.unique(forecasts.events)
        keys: list[NDArray[Any]] = [events]
        if not self.roles.columns["event"]:
            # A number made from who said what, so that shuffling the rows changes nothing. The
            # outcome breaks only the last tie: draws must not be ordered by what is still unknown.
            marks = np.sqrt(forecasts.authors + 2.0) * (1 + forecasts.reports)
            content = np.bincount(forecasts.events, marks)[events]
            keys = [outcomes[events], resolutions[events], content]
        ordered: Ints = events[np.lexsort((*keys, locks[events]))]
        return ordered
