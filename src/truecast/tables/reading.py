"""Chooses the forecasts that count, and orders them as a `Record`. The rest get a reason."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.progress import Progress, no_progress
from truecast.questions.question import VOID
from truecast.questions.yes_no import YES_NO
from truecast.tables import misread_warnings
from truecast.tables.cells import CellReader
from truecast.tables.doubts import find_doubts
from truecast.tables.events import NOT_GIVEN, TableEvents, outcome_number
from truecast.tables.forecasts import Forecasts, Said, read_forecasts
from truecast.tables.layout import assign_roles
from truecast.tables.loading import Loaded, load
from truecast.tables.open_events import open_events, open_warnings
from truecast.tables.options import EVENT_TIMES, FORECAST_TIMES, ReadingOptions
from truecast.tables.record import DROP_REASONS, Doubt, Record
from truecast.tables.revisions import Revisions
from truecast.tables.table import Column, Table
from truecast.tables.times import NEVER, NO_TIME, TimeReader
from truecast.tables.withdrawals import RowTimes, withdrawal_warnings


def read_record(
    source: Any,
    options: ReadingOptions,
    progress: Progress = no_progress,
    *,
    forecasting: bool = False,
) -> Record:
    """When `forecasting`, the open events are the point, and there need be no outcome at all."""
    loaded = load(source, options, progress)
    progress("Checking", 0, 1)
    reader = _Reader(loaded, options, forecasting)
    record = reader.record()
    doubts = [*find_doubts(record, reader.roles, options), *dict.fromkeys(reader.doubts)]
    progress("Checking", 1, 1)
    warnings = [*record.warnings, *(doubt.warning for doubt in doubts)]
    return replace(record, warnings=warnings, doubts=doubts)


class _Reader:
    def __init__(self, loaded: Loaded, options: ReadingOptions, forecasting: bool) -> None:
        self.roles = assign_roles(loaded, options, needs_outcomes=not forecasting)
        self.options, self.table, self.only_listed = options, loaded.table, loaded.only_listed
        self.is_part = bool(loaded.filtered or loaded.only_listed)
        self.question, self.cells, self.forecasting = YES_NO, CellReader(options), forecasting
        self.warnings = list(self.roles.notes)
        self.doubts: list[Doubt] = []
        self.dropped = Counter(ragged_row=self.table.ragged_rows, filtered=loaded.filtered)
        self.clock = TimeReader(self.cells, options.get("date_order"))
        self.times = self._read_times()
        self.has_locks = any(self.roles.columns[role] for role in EVENT_TIMES)
        self.events = TableEvents(self.roles, options, self.times, self.warnings)

    def record(self) -> Record:
        names, forecasts, blanks = self._said()
        outcomes = self.events.outcomes(self.question, self.cells)
        forecasts = self._on_wanted_events(forecasts, outcomes)
        is_open = (outcomes == NOT_GIVEN)[forecasts.events]
        waiting = forecasts.take(is_open)
        forecasts = self._drop(forecasts, is_open, "unresolved_event")

        locks, resolutions = self.events.calendar(np.unique(forecasts.events))
        times = RowTimes(*map(self._row_times, FORECAST_TIMES))
        self.warnings += withdrawal_warnings(self.roles, self.options, self.cells, times)
        revisions = Revisions(self.roles, self.options, times, self.events.names, names)
        forecasts = self._standing(forecasts, blanks, revisions, locks)
        waiting = self._standing_on_open(waiting, blanks, revisions)
        dropped = {reason: self.dropped[reason] for reason in DROP_REASONS if self.dropped[reason]}
        if not len(forecasts.rows) and not (self.forecasting and len(waiting.rows)):
            raise self._nothing_left(dropped)

        events = self._in_order(forecasts, locks, resolutions, outcomes)
        event_ranks = np.empty(len(self.events.names), dtype=np.int64)
        event_ranks[events] = np.arange(len(events))
        # Those who answered only open events join after the rest, and those with no forecast never.
        first_locks = np.full(len(names), NEVER)
        first_locks[waiting.authors] = NEVER - 1
        np.minimum.at(first_locks, forecasts.authors, locks[forecasts.events])
        joining = np.argsort(first_locks, kind="stable")
        numbers = np.argsort(joining)
        authors, ranks = numbers[forecasts.authors], event_ranks[forecasts.events]
        order = np.argsort(ranks * len(names) + authors)
        self.warnings += filter(None, [self.clock.warning()])
        scored = [self.events.names[event] for event in events]
        self.warnings += islice(misread_warnings.odd_events(scored), 3)
        return Record(
            source=self.table.source,
            events=scored,
            question=self.question,
            outcomes=outcomes[events],
            locks=locks[events],
            resolutions=resolutions[events],
            dated=self.clock.dated and self.has_locks,
            knows_resolutions=bool(self.roles.columns["resolves_at"]),
            forecasters=[names[author] for author in joining[: authors.max(initial=-1) + 1]],
            starts=np.searchsorted(ranks[order], np.arange(len(events) + 1)),
            authors=authors[order],
            reports=forecasts.reports[order],
            open=open_events(waiting._replace(authors=numbers[waiting.authors]), self.events),
            dropped=dropped,
            warnings=self.warnings,
        )

    def _said(self) -> Said:
        policy, event_of = self.options.get("similar_names"), self.events.of_row[self.roles.asked]
        said = read_forecasts(self.roles, policy, self.cells, event_of)
        answered = np.bincount(said.forecasts.rows[said.forecasts.are_real])
        self.dropped["missing_probability"] = len(self.table) - int(np.count_nonzero(answered))
        self.warnings += self._unused_times()
        is_wide = self.roles.shape == "wide"
        self.warnings += misread_warnings.odd_forecasters(said.names, are_columns=is_wide)
        if self.cells.odds:
            self.warnings.append(misread_warnings.margin_kept())
        return said

    def _unused_times(self) -> Iterator[str]:
        for table in filter(None, (self.table, self.roles.outcomes)):
            roles = (*EVENT_TIMES, *FORECAST_TIMES) if table is self.table else EVENT_TIMES
            yield from misread_warnings.unused_times(
                [column for owner, column in self.roles.unused if owner is table],
                self.events.of_row.get(table),
                [role for role in roles if not self.roles.columns[role]],
                self.cells,
            )

    def _on_wanted_events(self, forecasts: Forecasts, outcomes: Ints) -> Forecasts:
        if self.only_listed and self.roles.outcomes:
            unlisted = ~self.events.listed_in(self.roles.outcomes)[forecasts.events]
            if not unlisted.all():  # The next check says what that means.
                forecasts = self._drop(forecasts, unlisted, "filtered")
        self.events.check_join(forecasts.events, outcomes, is_part=self.is_part)
        is_void = outcomes == outcome_number(self.question, VOID)
        for reason, events in (("dropped_event", self.events.excluded), ("void_event", is_void)):
            forecasts = self._drop(forecasts, events[forecasts.events], reason)
        return forecasts

    def _nothing_left(self, dropped: dict[str, int]) -> InputError:
        reasons = "; ".join(f"{n:,} dropped: {DROP_REASONS[key]}" for key, n in dropped.items())
        if "unresolved_event" in dropped:
            reasons += ". For events with no outcome yet, use `truecast forecast`"
        return InputError(f"{self.table.source} has no forecast left to score. {reasons}")

    def _drop(self, forecasts: Forecasts, unwanted: NDArray[np.bool_], reason: str) -> Forecasts:
        if not unwanted.any():
            return forecasts
        self.dropped[reason] += int((unwanted & forecasts.are_real).sum())
        return forecasts.take(~unwanted)

    def _read_times(self) -> dict[Column, Ints]:
        """One table's columns are read together, since they write dates in one order."""
        columns: dict[Table, list[Column]] = defaultdict(list)
        for role in (*EVENT_TIMES, *FORECAST_TIMES):
            for table, column in self.roles.columns[role]:
                columns[table].append(column)
        return {
            column: times
            for table in columns
            for column, times in zip(
                columns[table], self.clock.read(table, columns[table]), strict=True
            )
        }

    def _row_times(self, role: str) -> Ints:
        located = self.roles.columns[role]
        return self.times[located[0].column] if located else np.full(len(self.table), NO_TIME)

    def _standing(
        self, forecasts: Forecasts, blanks: Forecasts, revisions: Revisions, locks: Ints
    ) -> Forecasts:
        """Each forecaster's last word at the lock."""
        times, submitted = revisions.times, revisions.times.submitted
        if not self.has_locks:
            locks = np.full(len(locks), NEVER)
        forecasts = self._drop(
            forecasts, submitted[forecasts.rows] > locks[forecasts.events], "after_lock"
        )
        undated = np.count_nonzero(submitted[forecasts.rows] == NO_TIME)
        if undated and self.roles.columns["submitted_at"]:
            self.warnings.append(f"Forecasts with no time, taken as made in time: {undated:,}.")
        forecasts, dropped, doubts = revisions.latest(forecasts)
        self.dropped.update(dropped)
        self.doubts += doubts
        withdrawn = times.withdrawn_before(
            forecasts, locks if self.has_locks else np.minimum(locks, times.now())
        )
        if withdrawn.any() and not self.has_locks:
            self.warnings.append(
                "With no lock times, a forecast that ended only after its event closed counts as "
                "taken back too."
            )
        forecasts = self._drop(forecasts, withdrawn, "withdrawn")
        in_time = blanks.take(submitted[blanks.rows] <= locks[blanks.events])
        self.warnings += revisions.overtaken(forecasts, in_time)
        return forecasts

    def _standing_on_open(
        self, waiting: Forecasts, blanks: Forecasts, revisions: Revisions
    ) -> Forecasts:
        """A doubt about an open event does not stop a backtest, which does not score it."""
        try:
            waiting, dropped, doubts = revisions.latest(waiting)
        except InputError as doubt:
            if self.forecasting:
                raise
            self.warnings.append(f"The open events get no forecast. {doubt}.")
            return waiting.take(np.zeros(0, dtype=np.int64))
        locks = np.full(len(self.events.names), revisions.times.now())
        if len(waiting.rows) and self.roles.columns["locks_at"]:
            planned = self.events.planned_locks()
            locks = np.where(planned == NOT_GIVEN, locks, np.minimum(planned, locks))
        withdrawn = revisions.times.withdrawn_before(waiting, locks)
        waiting = waiting.take(~withdrawn)
        if self.forecasting:
            self.doubts += doubts
            if taken_back := withdrawn.sum() + dropped.get("withdrawn", 0):
                self.warnings.append(
                    f"Forecasts on open events that were taken back: {taken_back:,}."
                )
            self.warnings += revisions.overtaken(waiting, blanks)
            self.warnings += open_warnings(
                waiting, self.events, self.roles, revisions.times.submitted
            )
        return waiting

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
