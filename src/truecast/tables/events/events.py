"""What the tables say about each event: its name, its outcome, and when it locked and resolved."""

from collections.abc import Callable, Mapping
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named, named_with_few
from truecast.core.text import listed, quoted
from truecast.questions.question import VOID, Question
from truecast.questions.yes_no import YES_NO
from truecast.tables.columns.layout import WORDING, Roles
from truecast.tables.diagnostics.remedies import unreadable_outcomes
from truecast.tables.options import EVENT_TIMES, ReadingOptions, texts
from truecast.tables.table import Column, Located, Table, first_true
from truecast.tables.values.cells import CellReader
from truecast.tables.values.names import number_rows, refuse_blank
from truecast.tables.values.times import NO_TIME

#: Outcomes are read as whole numbers, as times are, so one value marks an absence of either.
NOT_GIVEN = NO_TIME
VOIDED = -1
_PLURALS = {
    "outcome": "outcomes",
    "kind": "kinds",
    "bins": "sets of edges",
    "title": "titles",
    "details": "details",
}


def outcome_number(question: Question, text: str, cells: CellReader) -> int:
    """Its position among the question's outcomes, or `VOIDED`, or `NOT_GIVEN`."""
    outcome = cells.outcome(question, text)
    if outcome is None:
        return NOT_GIVEN
    return VOIDED if outcome == VOID else question.outcomes.index(outcome)


def yes_no_outcomes(cells: CellReader, table: Table, column: Column) -> Ints:
    try:
        numbers: Ints = np.array([outcome_number(YES_NO, text, cells) for text in column.texts])
    except InputError:
        raise unreadable_outcomes(table, column, cells) from None
    return numbers[column.codes]


class TableEvents:
    """Every event that either table names, scored or not. Arrays are by an event's number."""

    def __init__(
        self,
        roles: Roles,
        options: ReadingOptions,
        times: Mapping[Column, Ints],
        warnings: list[str],
    ) -> None:
        """`times` holds each time column's values. `warnings` is added to."""
        self._roles, self._table, self._times, self._warnings = roles, roles.asked, times, warnings
        #: `of_row` holds each row's event, for each table.
        self.names, self.of_row = self._numbered(options)
        unwanted = set(texts(options.get("drop_event")))
        self.excluded = np.array([name in unwanted for name in self.names])
        if unknown := sorted(unwanted - set(self.names)):
            raise InputError(
                f"{named('drop_event')} names {listed(unknown)}, but there is no such event. "
                f"Their ids are like {quoted(self.names[0])}"
            )

    def _numbered(self, options: ReadingOptions) -> tuple[list[str], dict[Table, Ints]]:
        located = self._roles.columns["event"]
        for table, column in located:
            if "" in column.texts:
                refuse_blank("event", table, column.first_row(""), column)
        if located:
            return number_rows(located, options.get("similar_names"))
        rows = np.arange(len(self._table))
        return [self._table.place(row) for row in rows], {self._table: rows}

    def listed_in(self, table: Table) -> NDArray[np.bool_]:
        return np.bincount(self.of_row[table], minlength=len(self.names)) > 0

    def check_join(self, forecast_events: Ints, outcomes: Ints, *, is_part: bool) -> None:
        """Compares the events that were forecast with those in a second table of outcomes."""
        table = self._roles.outcomes
        if table is None:
            return
        known, asked = np.unique(self.of_row[table]), np.unique(forecast_events)
        unlisted = np.setdiff1d(asked, known)
        unasked = np.setdiff1d(known, asked)
        if len(asked) and len(unlisted) == len(asked):
            raise InputError(
                f"no event in {self._table.source}, such as {self.names[asked[0]]!r}, is in "
                f"{table.source}, whose events are like {self.names[known[0]]!r}. "
                f"Ids are compared as text: write them alike, or check {named('event')}"
                + (
                    f". Or the rows that {named('where')} left have no event in common"
                    if is_part
                    else ""
                )
            )
        for events, problem in (
            (
                unlisted[outcomes[unlisted] == NOT_GIVEN],
                "Events with forecasts but no row among the outcomes",
            ),
            (unasked[:0] if is_part else unasked, "Events among the outcomes that nobody forecast"),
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
                f"There are no lock times ({named('locks_at')}), so {assumed}. This may overstate "
                "learning."
            )
        return locks, locks

    def planned_locks(self) -> Ints:
        """As they were given, for events that need have none. Failing that, the file's order."""
        return (
            self.given_times("locks_at") if self._roles.columns["locks_at"] else self._first_rows()
        )

    def _first_rows(self) -> Ints:
        first_rows = np.full(len(self.names), len(self._table))
        np.minimum.at(first_rows, self.of_row[self._table], np.arange(len(self._table)))
        return first_rows

    def given_times(self, role: str) -> Ints:
        return self.per_event(role, lambda table, column: self._times[column])

    def per_event(self, role: str, read: Callable[[Table, Column], Ints]) -> Ints:
        """The one value that all of an event's rows, in either table, agree on."""
        result = np.full(len(self.names), NOT_GIVEN)
        # Where each event's value came from, to quote in a conflict.
        sources, source_rows = np.full((2, len(result)), -1)
        located = self._roles.columns[role]
        for number, (table, column) in enumerate(located):
            values = read(table, column)
            events = self.of_row[table]
            rows = np.flatnonzero((values != NOT_GIVEN) & ~self.excluded[events])
            theirs = events[rows]
            firsts = np.full(len(result), len(table))
            np.minimum.at(firsts, theirs, rows)
            firsts = firsts[(firsts < len(table)) & (sources < 0)]
            result[events[firsts]] = values[firsts]
            sources[events[firsts]], source_rows[events[firsts]] = number, firsts
            differs = values[rows] != result[theirs]
            if (clash := first_true(differs)) is not None:
                row = rows[clash]
                earlier = located[sources[events[row]]], source_rows[events[row]]
                self.refuse_clash(role, Located(table, column), row, *earlier, theirs[differs])
        return result

    def refuse_clash(
        self, role: str, here: Located, row: int, there: Located, earlier: int, clashing: Ints
    ) -> NoReturn:
        (table, column), name = here, self.names[self.of_row[here.table][row]]
        remedy = self._to_settle(role, table, np.unique(clashing))
        table.refuse(
            row,
            column,
            f"event {quoted(name)} has two different {_PLURALS.get(role, 'times')}: "
            f"{quoted(column.text(row))} here, and {quoted(there.column.text(earlier))} in "
            f"{there.table.row_label(earlier)}. {remedy}",
        )

    def _to_settle(self, role: str, table: Table, clashing: Ints) -> str:
        """Many clashes are seldom slips."""
        names = [self.names[event] for event in clashing]
        remedies = [f"The same goes for {listed(names[1:], 5)}"] if len(names) > 1 else []
        if role in WORDING:
            remedies.append("If they are two questions, give each an id of its own")
        if self._roles.shape != "form":
            remedies.append(
                f"If it takes several columns to name an event, give each with {named('event')}"
            )
        if role == "outcome" and self._roles.shape != "form":
            remedies.append(self._if_marks())
        if role in EVENT_TIMES and table is self._roles.table:
            remedies.append(f"If these say when forecasts were made, use {named('submitted_at')}")
        drop = named_with_few("drop_event", names)
        return ". ".join([*remedies, f"Otherwise correct the table, or leave out with {drop}"])

    def _if_marks(self) -> str:
        if not self._roles.has_options:
            return f"If a row is one option's, name the column of options with {named('option')}"
        return (
            "If the outcomes mark the option that happened, read only the marked rows with "
            f"{named('where')}, and give their column of options with {named('outcome')}"
        )

    def _required_times(self, role: str, scored: Ints) -> Ints | None:
        if not self._roles.columns[role]:
            return None
        times = self.given_times(role)
        if len(undated := scored[times[scored] == NOT_GIVEN]):
            names = [self.names[event] for event in undated]
            table, column = self._listing(self._roles.columns[role], undated[0])
            table.refuse(
                int(np.argmax(self.of_row[table] == undated[0])),
                column,
                f"there is an outcome but no time for event {listed(names, 6)}. Fill it in, or "
                f"leave out with {named_with_few('drop_event', names)}",
            )
        return times

    def _listing(self, located: list[Located], event: int) -> Located:
        def lists(table: Table) -> bool:
            return bool((self.of_row[table] == event).any())

        return next((found for found in located if lists(found.table)), located[0])
