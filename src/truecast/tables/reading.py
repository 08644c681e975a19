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
from truecast.tables.options import ReadingOptions
from truecast.tables.record import DROP_REASONS, Record
from truecast.tables.table import first_true
from truecast.tables.times import NO_TIME, TimeReader


def read_record(source: Any, options: ReadingOptions, progress: Progress = no_progress) -> Record:
    roles = assign_roles(*open_tables(source, options, progress), options)
    progress("Checking", 0, 1)
    record = _Reader(roles, options).record()
    progress("Checking", 1, 1)
    return record


class _Reader:
    def __init__(self, roles: Roles, options: ReadingOptions) -> None:
        self.roles, self.options, self.table = roles, options, roles.table
        self.question, self.cells = YES_NO, CellReader(options)
        self.warnings = list(roles.notes)
        self.dropped = Counter(ragged_row=self.table.ragged_rows)
        self.clock = TimeReader(self.cells, options.get("date_order"))
        self.times = self._read_times()
        self.events = TableEvents(roles, options, self.times, self.warnings)

    def record(self) -> Record:
        event_of_row = self.events.of_row[id(self.table)]
        names, forecasts = read_forecasts(self.roles, self.options, self.cells, event_of_row)
        answered_rows = int(np.count_nonzero(np.bincount(forecasts.rows)))
        self.dropped["missing_probability"] = len(self.table) - answered_rows
        if self.options.get("percent"):
            self.warnings += tiny_percentages(forecasts.authors, forecasts.reports, names)
        outcomes = self.events.outcomes(self.question, self.cells)
        self.events.check_join(forecasts.events)
        for reason, events in (
            ("dropped_event", self.events.excluded),
            ("void_event", outcomes == outcome_number(self.question, VOID)),
            ("unresolved_event", outcomes == NOT_GIVEN),
        ):
            forecasts = self._drop(forecasts, events[forecasts.events], reason)
        locks, resolutions = self.events.calendar(np.unique(forecasts.events))
        forecasts = self._latest(forecasts, locks, names)
        dropped = {reason: self.dropped[reason] for reason in DROP_REASONS if self.dropped[reason]}
        if not len(forecasts.rows):
            reasons = "; ".join(f"{n:,} dropped: {DROP_REASONS[key]}" for key, n in dropped.items())
            raise InputError(f"{self.table.source} has no forecast left to score. {reasons}")

        events = self._in_order(forecasts, locks, resolutions, outcomes)
        event_ranks = np.empty(len(self.events.names), dtype=np.int64)
        event_ranks[events] = np.arange(len(events))
        first_locks = np.full(len(names), np.iinfo(np.int64).max)
        np.minimum.at(first_locks, forecasts.authors, locks[forecasts.events])
        joining = np.argsort(first_locks, kind="stable")
        authors, ranks = np.argsort(joining)[forecasts.authors], event_ranks[forecasts.events]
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
            forecasters=[names[author] for author in joining[: authors.max() + 1]],
            starts=np.searchsorted(ranks[order], np.arange(len(events) + 1)),
            authors=authors[order],
            reports=forecasts.reports[order],
            dropped=dropped,
            warnings=self.warnings,
        )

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

    def _latest(self, forecasts: Forecasts, locks: Ints, names: list[str]) -> Forecasts:
        """Each forecaster's last word on each event, at or before its lock."""
        submitted = np.full(len(self.table), NO_TIME)
        for _, column in self.roles.columns["submitted_at"]:
            submitted = self.times[id(column)]
            if any(self.roles.columns[role] for role in EVENT_TIMES):
                late = submitted[forecasts.rows] > locks[forecasts.events]
                forecasts = self._drop(forecasts, late, "after_lock")
            if undated := np.count_nonzero(submitted[forecasts.rows] == NO_TIME):
                self.warnings.append(f"Forecasts with no time, taken as made in time: {undated:,}.")
        if not len(forecasts.rows):
            return forecasts
        pairs, times = forecasts.events * len(names) + forecasts.authors, submitted[forecasts.rows]
        rows = -forecasts.rows if self.options.get("repeats") == "first" else forecasts.rows
        order = np.lexsort((rows, times, pairs))
        forecasts, pairs, times = forecasts.take(order), pairs[order], times[order]
        is_last = np.append(pairs[1:] != pairs[:-1], True)
        last = np.flatnonzero(is_last)[np.cumsum(is_last) - is_last]
        unordered = ~is_last & ((times == times[last]) | (times == NO_TIME))
        same = forecasts.reports == forecasts.reports[last]
        clash = first_true(unordered & ~same)
        if clash is not None and self.options.get("repeats") is None:
            one, other = sorted(forecasts.rows[[clash, last[clash]]])
            raise InputError(
                f"{self.table.source}, {self.table.place(one)} and {self.table.place(other)}: "
                f"{names[forecasts.authors[clash]]!r} has two different forecasts for event "
                f"{self.events.names[forecasts.events[clash]]!r}, with no time to order them. "
                "Name a column of times with --submitted-at, or choose by position in the file "
                "with --repeats first or --repeats last"
            )
        self.dropped["duplicate"] = int((unordered & same).sum())
        self.dropped["superseded"] = int((~is_last).sum()) - self.dropped["duplicate"]
        return forecasts.take(is_last)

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
