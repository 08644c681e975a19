"""What a table holds once it is parsed, and what is to be said about it."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Flags, Floats, Ints, distinct, run_lengths, run_starts
from truecast.engine.record import DROP_REASONS, Doubt
from truecast.questions.question import Question
from truecast.questions.reports import Batch, Reports, scored_alike
from truecast.scoring.contest import Contest
from truecast.tables.columns.roles import Roles
from truecast.tables.events.outcomes import Outcomes, check_join
from truecast.tables.events.weights import event_weights, imported_history
from truecast.tables.values.event_rows import EventRows
from truecast.tables.values.forecasts import Forecasts, TableForecasts
from truecast.tables.values.times import TableTimes


class Notes:
    """What is to be said about a table, as the steps of reading find it."""

    def __init__(self, roles: Roles, cells: TableForecasts) -> None:
        """It starts with the rows that were set aside before any forecast was."""
        table, forecasts = roles.table, cells.forecasts
        self.warnings: list[str] = []
        self.doubts: list[Doubt] = []
        self.dropped = Counter(ragged_row=table.ragged_rows, filtered=roles.tables.filtered)
        self.dropped["other_output"] = roles.tables.other_outputs
        if roles.headings:
            answered = distinct(forecasts.rows[forecasts.are_real])
            self.dropped["missing_probability"] = len(table) - len(answered)

    def drop(self, forecasts: Forecasts, unwanted: Flags, reason: str) -> Forecasts:
        if not unwanted.any():
            return forecasts
        self.dropped[reason] += int((unwanted & forecasts.are_real).sum())
        return forecasts.take(~unwanted)

    def dropped_in_order(self) -> dict[str, int]:
        return {why: self.dropped[why] for why in DROP_REASONS if self.dropped[why]}


class ParsedTable(NamedTuple):
    events: EventRows
    #: By event.
    questions: list[Question]
    outcomes: Outcomes
    #: Every report and withdrawal, whether or not it counts.
    written: TableForecasts
    notes: Notes

    @property
    def roles(self) -> Roles:
        return self.events.roles

    @property
    def times(self) -> TableTimes:
        return self.events.times

    def on_wanted_events(self) -> Forecasts:
        forecasts, events, tables = self.written.forecasts, self.events, self.roles.tables
        if tables.only_listed and tables.outcomes:
            unlisted = ~events.flags(events.of_row[tables.outcomes])[forecasts.events]
            if not unlisted.all():  # `check_join` explains that.
                forecasts = self.notes.drop(forecasts, unlisted, "filtered")
        self.notes.warnings += check_join(events, forecasts.events, self.outcomes)
        return self.notes.drop(forecasts, events.excluded[forecasts.events], "dropped_event")

    def on_resolved_events(self, forecasts: Forecasts) -> Forecasts:
        outcomes, drop = self.outcomes, self.notes.drop
        forecasts = drop(forecasts, outcomes.is_void[forecasts.events], "void_event")
        return drop(forecasts, outcomes.is_open[forecasts.events], "unresolved_event")

    def batched(self, numbers: Floats, events: Ints, starts: Ints) -> Reports:
        """`numbers` are the reports of `Forecasts`. Those of `events[i]` begin at `starts[i]`."""
        batches, sizes = [], np.diff(starts)
        for question, at in scored_alike([self.questions[event] for event in events.tolist()]):
            if not isinstance(at, slice):
                at = np.flatnonzero(np.isin(np.arange(len(events)), at).repeat(sizes))
            batches.append(Batch(question, at, self.written.reports(question, numbers[at])))
        return Reports(batches)

    def contest(self, forecasts: Forecasts, locks: Ints, joining: Ints) -> Contest:
        """`forecasts` are by event, in the order of the `locks`, and then by author and time.

        `joining` has the authors in the order that the record numbers them.
        """
        sizes = run_lengths(forecasts.events)
        events, starts = forecasts.events[run_starts(sizes)], np.append(0, np.cumsum(sizes))
        return Contest(
            [self.written.forecasters[author] for author in joining.tolist()],
            self.events.names_of(events) if self.roles.columns["event"] else [""] * len(events),
            [self.questions[event] for event in events.tolist()],
            self.outcomes.encoded(events, self.questions),
            locks[events],
            event_weights(self.events, events),
            imported_history(self.events, events),
            starts,
            np.argsort(joining)[forecasts.authors],
            self.batched(forecasts.reports, events, starts),
        )

    def in_time(self, forecasts: Forecasts, cutoffs: Ints) -> Forecasts:
        """`cutoffs` has the last moment at which a forecast counts, by event."""
        return forecasts.take(self.times.submitted[forecasts.rows] <= cutoffs[forecasts.events])
