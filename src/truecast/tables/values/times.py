"""A table's columns of times: the order of their dates, and whether all are on one clock."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import compress
from typing import get_args

import numpy as np

from truecast.core.arrays import Flags, Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import quoted
from truecast.core.times import (
    DAY_AND_MONTH,
    DateOrder,
    end_of_day,
    names_a_day,
    now_in_microseconds,
    read_time,
    read_zone,
    to_microseconds,
    with_colons,
)
from truecast.tables.cells import Clock, time_in
from truecast.tables.columns.roles import Roles
from truecast.tables.options import EVENT_TIMES, FORECAST_TIMES, time_roles
from truecast.tables.table import Column, Table

NO_TIME, NEVER = np.iinfo(np.int64).min, np.iinfo(np.int64).max
DAY = 86_400 * 10**6
_DELAY = re.compile(
    r"(\d{1,5}(?:\.\d+)?) ?(?:(w)(?:eeks?)?|(d)(?:ays?)?|(h)(?:ours?)?|(m)in(?:utes?)?)?"
)
#: A platform ends forecasts at the lock itself, so a withdrawal's date must move with it.
_ENDINGS = *EVENT_TIMES, "due_at", "withdrawn_at"
_LENGTHS = 7 * DAY, DAY, DAY // 24, DAY // 1440


class TableTimes:
    """In microseconds since 1970, or in millionths where times are plain numbers."""

    def __init__(self, roles: Roles, earlier: "TableTimes | None" = None) -> None:
        """The columns that `earlier` has read in the same zone are not read again."""
        self._cells, self._known_after = roles.cells, roles.options.get("known_after")
        self.zone = read_zone(roles.options.get("zone"))
        self._days_end = roles.options.get("date_means") == "end"
        #: The first text that was read on each clock. One with no zone is read as UTC.
        self.examples: dict[Clock, str] = {}
        self._by_table: dict[Table, list[Column]] = defaultdict(list)
        for role in time_roles(roles.options):
            for table, column in roles.columns[role]:
                self._by_table[table].append(column)
        self._order, self.of_column = roles.options.get("date_order"), dict[Column, Ints]()
        self.orders: dict[Column, DateOrder] = {}
        if earlier and earlier.zone == self.zone:
            self.examples, self.orders = earlier.examples.copy(), earlier.orders.copy()
            self.of_column = earlier.of_column.copy()
        for table, columns in self._by_table.items():
            if unread := [column for column in columns if column not in self.of_column]:
                order = self._order or _evident_order(table, columns)
                self.of_column |= {x: self._column(table, x, order) for x in unread}
        #: When each row's forecast was made, and taken back.
        self.submitted, self.withdrawn = (
            self.reader(role)(*found[0])
            if (found := roles.columns[role])
            else np.full(len(roles.table), NO_TIME)
            for role in FORECAST_TIMES
        )

    def reader(self, role: str) -> Callable[[Table, Column], Ints]:
        return self._at_days_end if self._days_end and role in _ENDINGS else self.of

    def _at_days_end(self, table: Table, column: Column) -> Ints:
        times, ends = self.of(table, column), np.full(len(column.texts), NO_TIME)
        for at, text in enumerate(days_in(table, column) if self.dated else ()):
            with suppress(InputError):  # It is missing, or is Unix time.
                if names_a_day(text, start := read_time(text, self.orders[column])):
                    ends[at] = to_microseconds(end_of_day(start), self.zone)
        moved: Ints = np.maximum(times, ends[column.codes])
        return moved

    def of(self, table: Table, column: Column) -> Ints:
        """The columns of a span are not read until it turns out that they are needed."""
        if column not in self.of_column:
            order = self._order or _evident_order(table, [*self._by_table[table], column])
            self.of_column[column] = self._column(table, column, order)
        return self.of_column[column]

    def delay(self) -> int | None:
        """How long after its time an outcome is known."""
        if (given := self._known_after) is None:
            return None
        text = f"{given / timedelta(days=1):f}d" if isinstance(given, timedelta) else str(given)
        if found := _DELAY.fullmatch(text.strip().casefold()):
            number, *units = found.groups()
            if not float(number) or any(units) == self.dated:
                return round(float(number) * next(compress(_LENGTHS, units), 10**6))
        what = "a time such as 6d, 12h or 2w" if self.dated else "a plain number, as the times are"
        raise InputError(f"{named('known_after')} must be {what}, not {quoted(text)}")

    def withdrawn_before(self, rows: Ints, limits: Ints) -> Flags:
        """Strictly, since a platform may end every forecast at the lock itself."""
        times = self.withdrawn[rows]
        withdrawn: Flags = (times != NO_TIME) & (times < limits)
        return withdrawn

    def now(self) -> int:
        """A withdrawal after this time is only planned.

        If the forecasts are dated in the future, withdrawals are not compared with the clock.
        """
        now = now_in_microseconds()
        return now if self.submitted.max() < now + DAY else NEVER

    @property
    def dated(self) -> bool:
        """False when there are no times, or they are plain numbers, such as rounds."""
        return bool(self.examples) and "counted" not in self.examples

    def warnings(self) -> Iterator[str]:
        if {"zoned", "unzoned"} <= self.examples.keys():
            yield (
                f"Some times have a zone and some, such as {self.examples['unzoned']}, do not. "
                f"Those without were read as UTC. If that is wrong, give {named('zone')}."
            )

    def _column(self, table: Table, column: Column, order: DateOrder) -> Ints:
        self.orders[column] = order

        def read(text: str) -> int:
            if self._cells.is_missing(text):
                return NO_TIME
            try:
                time, clock = time_in(text, order, self.zone)
            except InputError as error:
                raise InputError(_unreadable(text, column, str(error))) from None
            if clock not in self.examples:
                if self.examples and "counted" in (clock, *self.examples):
                    mixed = " and ".join(map(repr, [*self.examples.values(), text]))
                    raise InputError(
                        f"{mixed} mix dates with plain numbers. Write every time as a date"
                    )
                self.examples[clock] = text
            return time

        times = table.parse(column, read, np.int64)
        if "counted" in self.examples:
            table.check_separators([column])
        return times


def days_in(table: Table, column: Column) -> list[str]:
    """Its texts, blank where one has a time of day. A frame holds a date as its midnight."""
    texts = [x.removesuffix(" 00:00:00") for x in column.texts]
    is_typed = table.may_be_typed.any() and not any(":" in text for text in texts)
    return [text * (":" not in text) for text in (texts if is_typed else column.texts)]


def _unreadable(text: str, column: Column, problem: str) -> str:
    if re.search(r"\d", text):  # Marking it as missing would let a late forecast count.
        return problem
    if not any(re.search(r"\d", each) for each in column.texts):
        return (
            f"{quoted(text)} is not a date, and nothing in the column is. Name one that holds times"
        )
    return f"{problem}. If it means that there is no time, add {named('missing', text)}"


def _evident_order(table: Table, columns: Sequence[Column]) -> DateOrder:
    """A number above 12 can only be a day. Without one, the user must say."""
    evidence: dict[str, tuple[Column, str]] = {}
    leading, short_years = set(), set()
    for column in columns:
        for text in column.texts:
            starts_with_year = text[4:5] == "-" and text[:4].isdigit()
            if not starts_with_year and (match := DAY_AND_MONTH.search(with_colons(text))):
                first, second = int(match[1]), int(match[3])
                if len(match[4]) == 2 and int(match[4]) <= 31:
                    leading.add(first)
                    short_years.add(match[4])
                if first != second:
                    kind = "day-first" if first > 12 else "month-first" if second > 12 else "either"
                    if len(match[4]) == 2 and match[2] == "-":
                        kind = "either"  # 24-03-14 may even start with the year.
                    evidence.setdefault(kind, (column, text))
    day_first, month_first = (named("date_order", order) for order in get_args(DateOrder))
    if "day-first" in evidence and "month-first" in evidence:
        (column, text), (_, other) = evidence["month-first"], evidence["day-first"]
        problem = (
            f"{text!r} is month-first but {other!r} is day-first. Write all dates in one order, "
            "best as 2025-03-14"
        )
        table.refuse_text(text, column, problem)
    if "day-first" in evidence and len(leading) < len(short_years):
        column, text = evidence["day-first"]
        problem = (
            f"{text!r} may start with the year, since the last number varies more than the first. "
            f"Write years with four digits, or if the year does come last, add {day_first}"
        )
        table.refuse_text(text, column, problem)
    if evidence.keys() == {"either"}:
        column, text = evidence["either"]
        problem = (
            f"{text!r} could be day-first or month-first, and no date in the file settles it. If "
            f"the year comes last, add {day_first} to read 03/04 as 3 April, or {month_first} for "
            "March 4"
        )
        table.refuse_text(text, column, problem)
    return "month-first" if "month-first" in evidence else "day-first"
