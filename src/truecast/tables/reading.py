"""Turns the user's tables into a `Record`. Every row is used or counted under a reason."""

from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints
from truecast.core.errors import InputError
from truecast.core.progress import Progress, no_progress
from truecast.core.text import plain_number
from truecast.questions.question import VOID
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import CellReader, option_for
from truecast.tables.layout import Located, Roles, assign_roles, open_tables
from truecast.tables.misread_warnings import odd_events
from truecast.tables.names import number_names
from truecast.tables.options import ReadingOptions, texts
from truecast.tables.record import DROP_REASONS, Record
from truecast.tables.table import Column, Table, first_true
from truecast.tables.times import NO_TIME, TimeReader

MAX_FORECASTS = 20_000_000
MAX_FORECASTERS = 20_000
_EVENT_TIMES = ("locks_at", "resolves_at")
#: Outcomes are read as whole numbers, as times are, so one value marks an absence of either.
_NOT_GIVEN = NO_TIME


class _Forecasts(NamedTuple):
    rows: Ints
    events: Ints
    authors: Ints
    reports: Floats

    def take(self, chosen: NDArray[Any]) -> "_Forecasts":
        return _Forecasts._make(part[chosen] for part in self)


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
        #: While reading, an outcome is its position here.
        self.outcome_names = [*self.question.outcomes, VOID]
        self.warnings = list(roles.notes)
        self.dropped = Counter(ragged_row=self.table.ragged_rows)
        self.clock = TimeReader(self.cells, options.get("date_order"))
        self.times = self._read_times()
        self.event_names, self.event_of_row = self._number_events()
        unwanted = texts(options.get("drop_event"))
        self.excluded = np.isin(np.array(self.event_names, dtype=object), unwanted)
        if unknown := set(unwanted) - set(self.event_names):
            raise InputError(f"--drop-event names {min(unknown)!r}, but there is no such event")

    def record(self) -> Record:
        names, forecasts = self._forecasts()
        self._check_scale(forecasts, names)
        outcomes = self._per_event("outcome")
        self._check_join(forecasts)
        for reason, events in (
            ("dropped_event", self.excluded),
            ("void_event", outcomes == self.outcome_names.index(VOID)),
            ("unresolved_event", outcomes == _NOT_GIVEN),
        ):
            forecasts = self._drop(forecasts, events[forecasts.events], reason)
        locks, resolutions = self._calendar(np.unique(forecasts.events))
        forecasts = self._latest(forecasts, locks, names)
        dropped = {reason: self.dropped[reason] for reason in DROP_REASONS if self.dropped[reason]}
        if not len(forecasts.rows):
            reasons = "; ".join(f"{n:,} dropped: {DROP_REASONS[key]}" for key, n in dropped.items())
            raise InputError(f"{self.table.source} has no forecast left to score. {reasons}")

        events = self._in_order(forecasts, locks, resolutions, outcomes)
        event_ranks = np.empty(len(self.event_names), dtype=np.int64)
        event_ranks[events] = np.arange(len(events))
        first_locks = np.full(len(names), np.iinfo(np.int64).max)
        np.minimum.at(first_locks, forecasts.authors, locks[forecasts.events])
        joining = np.argsort(first_locks, kind="stable")
        authors, ranks = np.argsort(joining)[forecasts.authors], event_ranks[forecasts.events]
        order = np.argsort(ranks * len(names) + authors)
        self.warnings += filter(None, [self.clock.warning()])
        scored = [self.event_names[event] for event in events]
        self.warnings += islice(odd_events(scored), 3)
        return Record(
            source=self.table.source,
            events=scored,
            question=self.question,
            outcomes=outcomes[events],
            locks=locks[events],
            resolutions=resolutions[events],
            dated=self.clock.dated and any(self.roles.columns[r] for r in _EVENT_TIMES),
            knows_resolutions=bool(self.roles.columns["resolves_at"]),
            forecasters=[names[author] for author in joining[: authors.max() + 1]],
            starts=np.searchsorted(ranks[order], np.arange(len(events) + 1)),
            authors=authors[order],
            reports=forecasts.reports[order],
            dropped=dropped,
            warnings=self.warnings,
        )

    def _drop(self, forecasts: _Forecasts, unwanted: NDArray[np.bool_], reason: str) -> _Forecasts:
        self.dropped[reason] += int(unwanted.sum())
        return forecasts.take(~unwanted) if unwanted.any() else forecasts

    def _read_times(self) -> dict[int, Ints]:
        """Each time column's values, under the column's identity."""
        times: dict[int, Ints] = {}
        for table in filter(None, (self.table, self.roles.outcomes)):
            columns = [
                column
                for role in (*_EVENT_TIMES, "submitted_at")
                for owner, column in self.roles.columns[role]
                if owner is table
            ]
            times.update(zip(map(id, columns), self.clock.read(table, columns), strict=True))
        return times

    def _number(self, role: str) -> tuple[list[str], dict[int, Ints]]:
        """The names in a role's columns, and every row's number, under its table's identity."""
        located = self.roles.columns[role]
        for table, column in located:
            if (row := first_true((np.asarray(column.texts) == "")[column.codes])) is not None:
                table.refuse(row, column, f"the {role} is blank. Fill it in, or delete the row")

        def locate(text: str) -> str:
            table, column = next(found for found in located if text in list(found.column.texts))
            row = int(np.argmax(column.codes == list(column.texts).index(text)))
            return table.cell_label(row, column)

        written = (text for _, column in located for text in column.texts)
        names, numbers = number_names(written, self.options.get("similar_names"), locate)
        return names, {
            id(table): np.array([numbers[text] for text in column.texts])[column.codes]
            for table, column in located
        }

    def _number_events(self) -> tuple[list[str], dict[int, Ints]]:
        if self.roles.columns["event"]:
            return self._number("event")
        rows = np.arange(len(self.table))
        return [self.table.place(row) for row in rows], {id(self.table): rows}

    def _forecasts(self) -> tuple[list[str], _Forecasts]:
        table, wide = self.table, self.roles.wide
        if wide:
            written, header = [column.name for column in wide], table.header_label()
            names, numbers = number_names(
                written, self.options.get("similar_names"), lambda text: header
            )
            grid = np.column_stack([self._probabilities(column) for column in wide])
            rows, columns = np.nonzero(~np.isnan(grid))
            authors = np.array([numbers[text] for text in written])[columns]
            reports = grid[rows, columns]
        else:
            names, numbered = self._number("forecaster")
            column = self.roles.columns["probability"][0].column
            reports = self._probabilities(column)
            rows = np.flatnonzero(~np.isnan(reports))
            authors, reports = numbered[id(table)][rows], reports[rows]
        self.dropped["missing_probability"] = len(table) - int(np.count_nonzero(np.bincount(rows)))
        if len(rows) > MAX_FORECASTS or len(names) > MAX_FORECASTERS:
            raise InputError(
                f"{table.source} has {len(rows):,} forecasts by {len(names):,} forecasters, past "
                f"the limit of {MAX_FORECASTS:,} by {MAX_FORECASTERS:,}. Split it"
            )
        return names, _Forecasts(rows, self.event_of_row[id(table)][rows], authors, reports)

    def _probabilities(self, column: Column) -> Floats:
        reports = self.table.parse(column, self.cells.probability)
        bare = {text for text in column.texts if plain_number(text)} - {"0"}
        if (
            bare == {"1"}
            and not self.options.get("percent")
            and any("%" in x for x in column.texts)
        ):
            problem = (
                "a bare 1 among percentages could be 1% or 100%. Write which, or add --percent"
            )
            self.table.refuse_text(list(column.texts).index("1"), column, problem)
        return reports

    def _check_scale(self, forecasts: _Forecasts, names: list[str]) -> None:
        highest = np.zeros(len(names))
        np.maximum.at(highest, forecasts.authors, forecasts.reports)
        low = [repr(names[author]) for author in np.flatnonzero((highest > 0) & (highest <= 0.01))]
        if self.options.get("percent") and low:
            who = ", ".join(low[:5]) + (" and others" if len(low) > 5 else "")
            self.warnings.append(
                f"With --percent, no forecast by {who} is above 1%. If those numbers run from 0 to "
                "1, the scores are wrong."
            )

    def _outcome_number(self, text: str) -> int:
        outcome = self.cells.outcome(self.question, text)
        return _NOT_GIVEN if outcome is None else self.outcome_names.index(outcome)

    def _per_event(self, role: str) -> Ints:
        """The one value that all of an event's rows, in either table, agree on."""
        result = np.full(len(self.event_names), _NOT_GIVEN)
        # Where each event's value came from, to quote in a conflict.
        sources, source_rows = np.full((2, len(result)), -1)
        located = self.roles.columns[role]
        for number, (table, column) in enumerate(located):
            is_outcome = role == "outcome"
            values = (
                table.parse(column, self._outcome_number, np.int64)
                if is_outcome
                else self.times[id(column)]
            )
            events = self.event_of_row[id(table)]
            rows = np.flatnonzero((values != _NOT_GIVEN) & ~self.excluded[events])
            firsts = rows[np.unique(events[rows], return_index=True)[1]]
            firsts = firsts[sources[events[firsts]] < 0]
            result[events[firsts]] = values[firsts]
            sources[events[firsts]], source_rows[events[firsts]] = number, firsts
            if (clash := first_true(values[rows] != result[events[rows]])) is not None:
                row = rows[clash]
                name, earlier = self.event_names[events[row]], source_rows[events[row]]
                other_table, other = located[sources[events[row]]]
                table.refuse(
                    row,
                    column,
                    f"event {name!r} has two different {'outcomes' if is_outcome else 'times'}: "
                    f"{column.text(row)!r} here, and {other.text(earlier)!r} in "
                    f"{other_table.source}, {other_table.place(earlier)}. Correct one, or leave "
                    f"the event out with --drop-event{option_for(name)}",
                )
        return result

    def _check_join(self, forecasts: _Forecasts) -> None:
        table = self.roles.outcomes
        if table is None:
            return
        listed, asked = np.unique(self.event_of_row[id(table)]), np.unique(forecasts.events)
        unlisted, unasked = np.setdiff1d(asked, listed), np.setdiff1d(listed, asked)
        if len(asked) and len(unlisted) == len(asked):
            raise InputError(
                f"no event in {self.table.source}, such as {self.event_names[asked[0]]!r}, is in "
                f"{table.source}, whose events are like {self.event_names[listed[0]]!r}. "
                "Ids are compared as text: write them alike, or check --event"
            )
        for events, problem in (
            (unlisted, "Events with forecasts but no row among the outcomes"),
            (unasked, "Events among the outcomes that nobody forecast"),
        ):
            if len(events):
                example = self.event_names[events[0]]
                self.warnings.append(f"{problem}: {len(events):,}, such as {example!r}.")
        if table.ragged_rows:
            self.warnings.append(f"Ragged rows left out of the outcomes: {table.ragged_rows:,}.")

    def _required_times(self, role: str, scored: Ints) -> Ints | None:
        if not self.roles.columns[role]:
            return None
        times = self._per_event(role)
        if (undated := first_true(times[scored] == _NOT_GIVEN)) is not None:
            event = scored[undated]
            name = self.event_names[event]
            table, column = self._listing(self.roles.columns[role], event)
            table.refuse(
                int(np.argmax(self.event_of_row[id(table)] == event)),
                column,
                f"event {name!r} has an outcome but no time here. Fill it in, leave the event out "
                f"with --drop-event{option_for(name)}, or --ignore the column",
            )
        return times

    def _listing(self, located: list[Located], event: int) -> Located:
        def lists(table: Table) -> bool:
            return bool((self.event_of_row[id(table)] == event).any())

        return next((found for found in located if lists(found.table)), located[0])

    def _calendar(self, scored: Ints) -> tuple[Ints, Ints]:
        locks, resolutions = (self._required_times(role, scored) for role in _EVENT_TIMES)
        if locks is not None and resolutions is not None:
            if early := np.count_nonzero(resolutions[scored] < locks[scored]):
                self.warnings.append(
                    f"Events that resolved before their lock time, and so lock then: {early:,}."
                )
            return np.minimum(locks, resolutions), resolutions
        if locks is not None:
            return locks, locks
        if resolutions is not None:
            self.warnings.append(
                "There are no lock times (--locks-at), so each event is taken to lock when it "
                "resolved. This may overstate learning."
            )
            return resolutions, resolutions
        self.warnings.append(
            "There are no lock times (--locks-at), so events follow one another in the order of "
            "the file, each resolving before the next. This may overstate learning."
        )
        first_rows = np.full(len(self.event_names), len(self.table))
        np.minimum.at(first_rows, self.event_of_row[id(self.table)], np.arange(len(self.table)))
        return first_rows, first_rows

    def _latest(self, forecasts: _Forecasts, locks: Ints, names: list[str]) -> _Forecasts:
        """Each forecaster's last word on each event, at or before its lock."""
        submitted = np.full(len(self.table), NO_TIME)
        for _, column in self.roles.columns["submitted_at"]:
            submitted = self.times[id(column)]
            if any(self.roles.columns[role] for role in _EVENT_TIMES):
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
                f"{self.event_names[forecasts.events[clash]]!r}, with no time to order them. "
                "Name a column of times with --submitted-at, or choose by position in the file "
                "with --repeats first or --repeats last"
            )
        self.dropped["duplicate"] = int((unordered & same).sum())
        self.dropped["superseded"] = int((~is_last).sum()) - self.dropped["duplicate"]
        return forecasts.take(is_last)

    def _in_order(
        self, forecasts: _Forecasts, locks: Ints, resolutions: Ints, outcomes: Ints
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
