"""What a table holds, before anything is settled about which of its forecasts count."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from truecast.core.arrays import Ints
from truecast.questions.question import Question
from truecast.questions.yes_no import YES_NO
from truecast.tables.columns.layout import Roles
from truecast.tables.diagnostics import misread_warnings
from truecast.tables.events.events import TableEvents, yes_no_outcomes
from truecast.tables.events.option_outcomes import OptionOutcomes
from truecast.tables.loading import Loaded
from truecast.tables.options import FORECAST_TIMES, ReadingOptions, event_times
from truecast.tables.reports import at_the_lock
from truecast.tables.reports.forecasts import Asked, Forecasts, Said, read_forecasts
from truecast.tables.reports.option_reports import OptionReports
from truecast.tables.reports.revisions import Revisions
from truecast.tables.reports.withdrawals import RowTimes, withdrawal_warnings
from truecast.tables.table import Column, Table
from truecast.tables.values.cells import CellReader
from truecast.tables.values.times import NO_TIME, TimeReader


class Contents:
    def __init__(self, loaded: Loaded, roles: Roles, options: ReadingOptions) -> None:
        self.roles, self.options, self.table = roles, options, loaded.table
        self._only_listed = loaded.only_listed
        self._is_part = bool(loaded.filtered or loaded.only_listed)
        self.cells, self.notes = CellReader(options), at_the_lock.Notes(list(roles.notes))
        self.notes.dropped.update(ragged_row=self.table.ragged_rows, filtered=loaded.filtered)
        self.clock = TimeReader(self.cells, options.get("date_order"))
        self._times = self._read_times()
        self.events = TableEvents(roles, options, self._times, self.notes.warnings)
        self.row_times = self._row_times()

    def said(self, known: Mapping[int, Question]) -> tuple[Said, Asked]:
        """`known` has the events whose questions are already fixed, by their numbers."""
        roles, notes = self.roles, self.notes
        policy, event_of = self.options.get("similar_names"), self.events.of_row[roles.asked]
        said = read_forecasts(roles, policy, self.cells, event_of)
        answered = np.bincount(said.forecasts.rows[said.forecasts.are_real])
        notes.dropped["missing_probability"] = len(self.table) - int(np.count_nonzero(answered))
        notes.warnings += self._unused_times()
        are_columns = roles.shape == "wide" and not roles.has_options
        notes.warnings += misread_warnings.odd_forecasters(said.names, are_columns=are_columns)
        asked = Asked([known.get(event, YES_NO) for event in range(len(self.events.names))], {})
        if roles.has_options:
            gathered = OptionReports(
                roles, self.events, said, self.row_times, self.cells, known
            ).gather()
            said, asked = gathered.said, gathered.asked
            notes.dropped["duplicate"] += gathered.duplicates
            notes.warnings += gathered.warnings
            notes.doubts += gathered.doubts
        if self.cells.odds and YES_NO in asked.questions:
            notes.warnings.append(misread_warnings.margin_kept())
        return said, asked

    def revisions(self, said: Said) -> Revisions:
        times = self.row_times
        self.notes.warnings += withdrawal_warnings(self.roles, self.options, self.cells, times)
        return Revisions(self.roles, self.options, times, self.events.names, said.names)

    def outcomes(self, asked: Asked) -> Ints:
        if not self.roles.has_options and set(asked.questions) == {YES_NO}:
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

    def on_wanted_events(self, forecasts: Forecasts, outcomes: Ints) -> Forecasts:
        if self._only_listed and self.roles.outcomes:
            unlisted = ~self.events.listed_in(self.roles.outcomes)[forecasts.events]
            if not unlisted.all():  # The next check says what that means.
                forecasts = self.notes.drop(forecasts, unlisted, "filtered")
        self.events.check_join(forecasts.events, outcomes, is_part=self._is_part)
        return self.notes.drop(forecasts, self.events.excluded[forecasts.events], "dropped_event")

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
            self._times[each[0].column] if each else np.full(len(self.table), NO_TIME)
            for each in found
        )
