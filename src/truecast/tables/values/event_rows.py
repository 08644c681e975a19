"""Which event each row is about, and the one value on which an event's rows must agree."""

from collections.abc import Callable, Collection, Hashable
from copy import copy
from typing import Any, NoReturn

import numpy as np

from truecast.core.arrays import Flags, Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named, named_with_few
from truecast.core.text import listed, quoted
from truecast.tables.columns.roles import Roles
from truecast.tables.options import EVENT_TIMES, RANGE_ENDS, WORDING, texts
from truecast.tables.table import Column, Located, Table, first_true
from truecast.tables.values.names import number_rows, refuse_blank
from truecast.tables.values.times import NEVER, NO_TIME, TableTimes

#: In place of an event's time, or of the number that stands for one of its values.
NOT_GIVEN = NO_TIME
_PLURALS = {
    "outcome": "outcomes",
    "kind": "kinds",
    "bins": "sets of edges",
    "title": "titles",
    "details": "details",
    "weight": "weights",
    "levels": "sets of levels",
    "scale": "scales",
    "unit": "units",
    **dict.fromkeys(["range", *RANGE_ENDS], "ranges"),
    "imported": "marks of being imported",
}


class Numbering:
    """Gives each distinct value a number, so that values of any type can be compared in arrays."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}

    def number(self, value: Hashable) -> int:
        return NOT_GIVEN if value is None else self._numbers.setdefault(value, len(self._numbers))

    def values(self, numbers: Ints) -> list[Any]:
        values = dict(enumerate(self._numbers))
        return list(map(values.get, numbers.tolist()))


class EventRows:
    """Every event that either table names, scored or not. Arrays are by an event's number."""

    def __init__(self, roles: Roles) -> None:
        self.roles, self.times = roles, TableTimes(roles)
        #: `of_row` holds each row's event, for each table.
        self.names, self.of_row = self._numbered()
        unwanted = set(texts(roles.options.get("drop_event")))
        self.excluded = np.array([name in unwanted for name in self.names])
        if unknown := sorted(unwanted - set(self.names)):
            raise InputError(
                f"{named('drop_event')} names {listed(unknown)}, but there is no such event. "
                f"Their ids are like {quoted(self.names[0])}"
            )

    def __len__(self) -> int:
        return len(self.names)

    def _numbered(self) -> tuple[list[str], dict[Table, Ints]]:
        located = self.roles.columns["event"]
        for table, column in located:
            if "" in column.texts:
                refuse_blank("event", table, column.first_row(""), column)
        if located:
            return number_rows(located, self.roles.options.get("similar_names"))
        table = self.roles.event_table
        return list(map(table.place, range(len(table)))), {table: np.arange(len(table))}

    def with_times_of(self, roles: Roles) -> "EventRows":
        """The same events, if their times were in other columns or were read in another way."""
        other = copy(self)
        other.roles, other.times = roles, TableTimes(roles, self.times)
        return other

    def names_of(self, events: Ints) -> list[str]:
        return [self.names[event] for event in events.tolist()]

    def flags(self, events: Collection[int] | Ints) -> Flags:
        """True for these events."""
        flags = np.zeros(len(self), dtype=bool)
        flags[events if isinstance(events, np.ndarray) else list(events)] = True
        return flags

    def label(self, name: str, role: str) -> str:
        """For a message, a row of the event's. If possible, it has the role's column filled in."""
        for table, column in (*self.roles.columns[role], *self.roles.columns["event"]):
            is_theirs = self.of_row[table] == self.names.index(name)
            if (row := first_true(is_theirs & column.rows_where(bool))) is not None:
                return table.row_label(row)
        return self.roles.table.source

    def given_times(self, role: str) -> Ints:
        times = self.per_event(role, self.times.reader(role))
        if role != "resolves_at" or (delay := self.times.delay()) is None:
            return times
        # The time is then what the event is about, which may be before its lock.
        locks = self.given_times("locks_at")
        times = times if self.roles.columns[role] else locks
        return np.where(times == NOT_GIVEN, times, np.maximum(times + delay, locks))

    def times_or_never(self, role: str) -> Ints:
        times = self.given_times(role)
        return np.where(times == NOT_GIVEN, NEVER, times)

    def given_values(self, role: str, read: Callable[[str], Hashable]) -> list[Any]:
        """What `read` makes of each event's cells, or None where they are all missing."""
        numbering, is_missing = Numbering(), self.roles.cells.is_missing

        def number(text: str) -> int:
            return NOT_GIVEN if is_missing(text) else numbering.number(read(text))

        numbers = self.per_event(role, lambda table, column: table.parse(column, number, np.int64))
        return numbering.values(numbers)

    def per_event(self, role: str, read: Callable[[Table, Column], Ints]) -> Ints:
        """The one value that all of an event's rows, in either table, agree on."""
        result = np.full(len(self.names), NOT_GIVEN)
        # Where each event's value came from, to quote in a conflict.
        sources, source_rows = np.full((2, len(result)), -1)
        located = self.roles.columns[role]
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
        names = self.names_of(clashing)
        remedies = [f"The same goes for {listed(names[1:], 5)}"] if len(names) > 1 else []
        if role in WORDING:
            remedies.append("If they are two questions, give each an id of its own")
        if self.roles.shape != "form":
            remedies.append(
                f"If it takes several columns to name an event, give each with {named('event')}"
            )
        if role == "outcome" and self.roles.shape != "form":
            remedies.append(self._if_marks())
        if role in EVENT_TIMES and table is self.roles.table:
            remedies.append(f"If these say when forecasts were made, use {named('submitted_at')}")
        drop = named_with_few("drop_event", names)
        return ". ".join([*remedies, f"Otherwise correct the table, or leave out with {drop}"])

    def _if_marks(self) -> str:
        if not self.roles.has_options:
            return f"If a row is one option's, name the column of options with {named('option')}"
        return (
            "If the outcomes mark the option that happened, read only the marked rows with "
            f"{named('where')}, and give their column of options with {named('outcome')}"
        )
