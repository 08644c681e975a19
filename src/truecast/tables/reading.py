"""Takes a table through each step of reading, to a `Record`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.progress import Progress, no_progress
from truecast.questions.yes_no import YES_NO
from truecast.tables import at_the_lock, misread_warnings, ordering
from truecast.tables.cells import CellReader
from truecast.tables.doubts import find_doubts
from truecast.tables.events import NOT_GIVEN, VOIDED, TableEvents, yes_no_outcomes
from truecast.tables.forecasts import Asked, Forecasts, Said, read_forecasts
from truecast.tables.layout import assign_roles
from truecast.tables.loading import Loaded, load
from truecast.tables.open_events import open_events
from truecast.tables.option_outcomes import OptionOutcomes
from truecast.tables.option_reports import OptionReports
from truecast.tables.options import FORECAST_TIMES, ReadingOptions, event_times
from truecast.tables.record import DROP_REASONS, Record
from truecast.tables.revisions import Revisions
from truecast.tables.table import Column, Table
from truecast.tables.timelines import Timelines
from truecast.tables.times import NO_TIME, TimeReader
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
    doubts = [*find_doubts(record, reader.roles, options), *dict.fromkeys(reader.notes.doubts)]
    progress("Checking", 1, 1)
    warnings = [*record.warnings, *(doubt.warning for doubt in doubts)]
    return replace(record, warnings=warnings, doubts=doubts)


class _Reader:
    def __init__(self, loaded: Loaded, options: ReadingOptions, forecasting: bool) -> None:
        self.roles = assign_roles(loaded, options, needs_outcomes=not forecasting)
        self.options, self.table, self.only_listed = options, loaded.table, loaded.only_listed
        self.is_part = bool(loaded.filtered or loaded.only_listed)
        self.cells, self.forecasting = CellReader(options), forecasting
        self.notes = at_the_lock.Notes(list(self.roles.notes))
        self.notes.dropped.update(ragged_row=self.table.ragged_rows, filtered=loaded.filtered)
        self.clock = TimeReader(self.cells, options.get("date_order"))
        self.times = self._read_times()
        self.events = TableEvents(self.roles, options, self.times, self.notes.warnings)

    def record(self) -> Record:
        notes, times = self.notes, self._row_times()
        (names, forecasts, blanks, _), asked = self._said(times)
        outcomes = self._outcomes(asked)
        forecasts = self._on_wanted_events(forecasts, outcomes)
        is_open = (outcomes == NOT_GIVEN)[forecasts.events]
        waiting = forecasts.take(is_open)
        forecasts = notes.drop(forecasts, is_open, "unresolved_event")

        locks, resolutions = self.events.calendar(np.unique(forecasts.events))
        notes.warnings += withdrawal_warnings(self.roles, self.options, self.cells, times)
        revisions = Revisions(self.roles, self.options, times, self.events.names, names)
        timelines = None
        if self.options.get("over_time") and not self.forecasting:
            timelines = Timelines(forecasts, revisions, self.events, locks)
            notes.warnings += timelines.warnings()
        forecasts = at_the_lock.standing(forecasts, blanks, revisions, locks, notes)
        waiting = at_the_lock.standing_on_open(
            waiting, blanks, revisions, self.events, notes, forecasting=self.forecasting
        )
        dropped = {why: notes.dropped[why] for why in DROP_REASONS if notes.dropped[why]}
        if not len(forecasts.rows) and not (self.forecasting and len(waiting.rows)):
            raise self._nothing_left(dropped)

        has_ids = self.roles.columns["event"]
        keys = [] if has_ids else ordering.by_content(forecasts, asked, outcomes, resolutions)
        events = ordering.events_in_order(forecasts, locks, keys)
        event_ranks = np.empty(len(self.events.names), dtype=np.int64)
        event_ranks[events] = np.arange(len(events))
        joining = ordering.joining_order(forecasts, waiting, locks, len(names))
        numbers = np.argsort(joining)
        authors, ranks = numbers[forecasts.authors], event_ranks[forecasts.events]
        order = np.argsort(ranks * len(names) + authors)
        starts = np.searchsorted(ranks[order], np.arange(len(events) + 1))
        scored = [self.events.names[event] for event in events]
        questions = list(map(asked.question, events.tolist()))
        notes.warnings += filter(None, [self.clock.warning()])
        notes.warnings += islice(misread_warnings.odd_events(scored), 3)
        waiting = waiting._replace(authors=numbers[waiting.authors])
        timed = timelines.scoresheet(asked, outcomes, joining) if timelines else None
        return Record(
            source=self.table.source,
            events=scored,
            questions=questions,
            outcomes=outcomes[events],
            locks=locks[events],
            resolutions=resolutions[events],
            dated=self.clock.dated and self.roles.has_locks,
            knows_resolutions=bool(self.roles.columns["resolves_at"]),
            forecasters=[names[author] for author in joining[: authors.max(initial=-1) + 1]],
            starts=starts,
            authors=authors[order],
            reports=ordering.in_batches(forecasts.reports[order], questions, starts, asked),
            open=open_events(waiting, self.events, asked),
            dropped=dropped,
            warnings=notes.warnings,
            timed=timed,
        )

    def _said(self, times: RowTimes) -> tuple[Said, Asked]:
        roles, notes = self.roles, self.notes
        policy, event_of = self.options.get("similar_names"), self.events.of_row[roles.asked]
        said = read_forecasts(roles, policy, self.cells, event_of)
        answered = np.bincount(said.forecasts.rows[said.forecasts.are_real])
        notes.dropped["missing_probability"] = len(self.table) - int(np.count_nonzero(answered))
        notes.warnings += self._unused_times()
        are_columns = roles.shape == "wide" and not roles.has_options
        notes.warnings += misread_warnings.odd_forecasters(said.names, are_columns=are_columns)
        asked = Asked([YES_NO] * len(self.events.names), {})
        if roles.has_options:
            gathered = OptionReports(roles, self.events, said, times, self.cells).gather()
            said, asked = gathered.said, gathered.asked
            notes.dropped["duplicate"] += gathered.duplicates
            notes.warnings += gathered.warnings
            notes.doubts += gathered.doubts
        if self.cells.odds and YES_NO in asked.questions:
            notes.warnings.append(misread_warnings.margin_kept())
        return said, asked

    def _outcomes(self, asked: Asked) -> Ints:
        if not self.roles.has_options:
            return self.events.per_event("outcome", partial(yes_no_outcomes, self.cells))
        reader = OptionOutcomes(self.roles, self.events, asked.questions, self.cells)
        return self.events.per_event("outcome", reader.read)

    def _unused_times(self) -> Iterator[str]:
        for table in filter(None, (self.table, self.roles.outcomes)):
            roles = (*event_times(self.options), *(FORECAST_TIMES if table is self.table else ()))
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
                forecasts = self.notes.drop(forecasts, unlisted, "filtered")
        self.events.check_join(forecasts.events, outcomes, is_part=self.is_part)
        is_void = outcomes == VOIDED
        for reason, events in (("dropped_event", self.events.excluded), ("void_event", is_void)):
            forecasts = self.notes.drop(forecasts, events[forecasts.events], reason)
        return forecasts

    def _nothing_left(self, dropped: dict[str, int]) -> InputError:
        reasons = "; ".join(f"{n:,} dropped: {DROP_REASONS[key]}" for key, n in dropped.items())
        if "unresolved_event" in dropped:
            reasons += ". For events with no outcome yet, use `truecast forecast`"
        return InputError(f"{self.table.source} has no forecast left to score. {reasons}")

    def _read_times(self) -> dict[Column, Ints]:
        """One table's columns are read together, since they write dates in one order."""
        columns: dict[Table, list[Column]] = defaultdict(list)
        for role in (*event_times(self.options), *FORECAST_TIMES):
            for table, column in self.roles.columns[role]:
                columns[table].append(column)
        return {
            column: times
            for table in columns
            for column, times in zip(
                columns[table], self.clock.read(table, columns[table]), strict=True
            )
        }

    def _row_times(self) -> RowTimes:
        found = (self.roles.columns[role] for role in FORECAST_TIMES)
        return RowTimes._make(
            self.times[each[0].column] if each else np.full(len(self.table), NO_TIME)
            for each in found
        )
