"""What the tables say about each event: its name, its outcome, and when it locked and resolved."""

from collections.abc import Callable, Mapping

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.questions.question import VOID, Question
from truecast.tables.cells import CellReader, option_for
from truecast.tables.layout import Located, Roles
from truecast.tables.names import number_rows
from truecast.tables.options import ReadingOptions, texts
from truecast.tables.table import Column, Table, first_true
from truecast.tables.times import NO_TIME

EVENT_TIMES = ("locks_at", "resolves_at")
#: Outcomes are read as whole numbers, as times are, so one value marks an absence of either.
NOT_GIVEN = NO_TIME


def outcome_number(question: Question, outcome: str | None) -> int:
    """Its position among the question's outcomes. A void comes after them."""
    return NOT_GIVEN if outcome is None else [*question.outcomes, VOID].index(outcome)


class TableEvents:
    """Every event that either table names, scored or not. Arrays are by an event's number."""

    def __init__(
        self, roles: Roles, options: ReadingOptions, times: Mapping[int, Ints], warnings: list[str]
    ) -> None:
        """`times` holds each time column's values, under its identity. `warnings` is added to."""
        self._roles, self._table, self._times, self._warnings = roles, roles.table, times, warnings
        #: `of_row` holds each row's event, under the identity of its table.
        self.names, self.of_row = self._numbered(options)
        unwanted = texts(options.get("drop_event"))
        self.excluded = np.isin(np.array(self.names, dtype=object), unwanted)
        if unknown := set(unwanted) - set(self.names):
            raise InputError(f"--drop-event names {min(unknown)!r}, but there is no such event")

    def _numbered(self, options: ReadingOptions) -> tuple[list[str], dict[int, Ints]]:
        if located := self._roles.columns["event"]:
            return number_rows("event", located, options.get("similar_names"))
        rows = np.arange(len(self._table))
        return [self._table.place(row) for row in rows], {id(self._table): rows}

    def outcomes(self, question: Question, cells: CellReader) -> Ints:
        """As `outcome_number` gives them."""

        def number(text: str) -> int:
            return outcome_number(question, cells.outcome(question, text))

        return self._per_event(
            "outcome", lambda table, column: table.parse(column, number, np.int64)
        )

    def check_join(self, forecast_events: Ints) -> None:
        """Compares the events that were forecast with those in a second table of outcomes."""
        table = self._roles.outcomes
        if table is None:
            return
        listed, asked = np.unique(self.of_row[id(table)]), np.unique(forecast_events)
        unlisted, unasked = np.setdiff1d(asked, listed), np.setdiff1d(listed, asked)
        if len(asked) and len(unlisted) == len(asked):
            raise InputError(
                f"no event in {self._table.source}, such as {self.names[asked[0]]!r}, is in "
                f"{table.source}, whose events are like {self.names[listed[0]]!r}. "
                "Ids are compared as text: write them alike, or check --event"
            )
        for events, problem in (
            (unlisted, "Events with forecasts but no row among the outcomes"),
            (unasked, "Events among the outcomes that nobody forecast"),
        ):
            if len(events):
                example = self.names[events[0]]
                self._warnings.append(f"{problem}: {len(events):,}, such as {example!r}.")
        if table.ragged_rows:
            self._warnings.append(f"Ragged rows left out of the outcomes: {table.ragged_rows:,}.")

    def calendar(self, scored: Ints) -> tuple[Ints, Ints]:
        """When each event locked and resolved. Only the scored ones need have times."""
        locks, resolutions = (self._required_times(role, scored) for role in EVENT_TIMES)
        if locks is not None and resolutions is not None:
            if early := np.count_nonzero(resolutions[scored] < locks[scored]):
                self._warnings.append(
                    f"Events that resolved before their lock time, and so lock then: {early:,}."
                )
            return np.minimum(locks, resolutions), resolutions
        if locks is not None:
            return locks, locks
        if resolutions is not None:
            locks, assumed = resolutions, "each event is taken to lock when it resolved"
        else:
            locks = self._first_rows()
            assumed = (
                "events follow one another in the order of the file, each resolving before the next"
            )
        if len(scored):
            self._warnings.append(
                f"There are no lock times (--locks-at), so {assumed}. This may overstate learning."
            )
        return locks, locks

    def planned_locks(self) -> Ints:
        """As they were given, for events that need have none. Failing that, the file's order."""
        return (
            self._given_times("locks_at") if self._roles.columns["locks_at"] else self._first_rows()
        )

    def _first_rows(self) -> Ints:
        first_rows = np.full(len(self.names), len(self._table))
        np.minimum.at(first_rows, self.of_row[id(self._table)], np.arange(len(self._table)))
        return first_rows

    def _given_times(self, role: str) -> Ints:
        return self._per_event(role, lambda table, column: self._times[id(column)])

    def _per_event(self, role: str, read: Callable[[Table, Column], Ints]) -> Ints:
        """The one value that all of an event's rows, in either table, agree on."""
        result = np.full(len(self.names), NOT_GIVEN)
        # Where each event's value came from, to quote in a conflict.
        sources, source_rows = np.full((2, len(result)), -1)
        located = self._roles.columns[role]
        for number, (table, column) in enumerate(located):
            values = read(table, column)
            events = self.of_row[id(table)]
            rows = np.flatnonzero((values != NOT_GIVEN) & ~self.excluded[events])
            firsts = rows[np.unique(events[rows], return_index=True)[1]]
            firsts = firsts[sources[events[firsts]] < 0]
            result[events[firsts]] = values[firsts]
            sources[events[firsts]], source_rows[events[firsts]] = number, firsts
            if (clash := first_true(values[rows] != result[events[rows]])) is not None:
                row = rows[clash]
                name, earlier = self.names[events[row]], source_rows[events[row]]
                other_table, other = located[sources[events[row]]]
                what = "outcomes" if role == "outcome" else "times"
                table.refuse(
                    row,
                    column,
                    f"event {name!r} has two different {what}: "
                    f"{column.text(row)!r} here, and {other.text(earlier)!r} in "
                    f"{other_table.source}, {other_table.place(earlier)}. Correct one, or leave "
                    f"the event out with --drop-event{option_for(name)}",
                )
        return result

    def _required_times(self, role: str, scored: Ints) -> Ints | None:
        if not self._roles.columns[role]:
            return None
        times = self._given_times(role)
        if (undated := first_true(times[scored] == NOT_GIVEN)) is not None:
            event = scored[undated]
            name = self.names[event]
            table, column = self._listing(self._roles.columns[role], event)
            table.refuse(
                int(np.argmax(self.of_row[id(table)] == event)),
                column,
                f"event {name!r} has an outcome but no time here. Fill it in, leave the event out "
                f"with --drop-event{option_for(name)}, or --ignore the column",
            )
        return times

    def _listing(self, located: list[Located], event: int) -> Located:
        def lists(table: Table) -> bool:
            return bool((self.of_row[id(table)] == event).any())

        return next((found for found in located if lists(found.table)), located[0])
