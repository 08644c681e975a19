"""Columns of times: the order of their dates, and whether they are all on one clock."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.numbers import plain_number
from truecast.core.option_names import named
from truecast.core.text import quoted
from truecast.core.times import (
    COMPACT_DATE,
    DAY_AND_MONTH,
    DateOrder,
    read_time,
    to_microseconds,
    with_colons,
)
from truecast.tables.table import Column, Table
from truecast.tables.values.cells import CellReader

NO_TIME, NEVER = np.iinfo(np.int64).min, np.iinfo(np.int64).max

#: A time is a date with a zone, a date without one, or a plain number such as a round.
_Clock: TypeAlias = Literal["zoned", "unzoned", "counted"]


class TimeReader:
    """Reads all the time columns of one backtest, so that they are on the same clock."""

    def __init__(self, cells: CellReader, order: DateOrder | None) -> None:
        self._cells, self._order = cells, order
        self._examples: dict[_Clock, str] = {}

    @property
    def dated(self) -> bool:
        """False when times are plain numbers, such as rounds."""
        return bool(self._examples) and not self.plain_number

    @property
    def plain_number(self) -> str | None:
        return self._examples.get("counted")

    @property
    def unzoned(self) -> str | None:
        """A time that was read as UTC because it names no zone."""
        return self._examples.get("unzoned")

    def warning(self) -> str | None:
        if {"zoned", "unzoned"} <= self._examples.keys():
            return (
                f"Some times have a zone and some, such as {self._examples['unzoned']}, do not. "
                "Those without were read as UTC."
            )
        return None

    def read(self, table: Table, columns: Sequence[Column]) -> list[Ints]:
        order = self._order or _evident_order(table, columns)
        return [self._column(table, column, order) for column in columns]

    def _column(self, table: Table, column: Column, order: DateOrder) -> Ints:
        def read(text: str) -> int:
            if self._cells.is_missing(text):
                return NO_TIME
            try:
                time, clock = _read_cell(text, order)
            except InputError as error:
                raise InputError(_unreadable(text, column, str(error))) from None
            if clock not in self._examples:
                self._examples[clock] = text
                if "counted" in self._examples and len(self._examples) > 1:
                    mixed = " and ".join(map(repr, self._examples.values()))
                    raise InputError(
                        f"{mixed} mix dates with plain numbers. Write every time as a date"
                    )
            return time

        times = table.parse(column, read, np.int64)
        if self.plain_number:
            table.check_separators([column])
        return times


def _read_cell(text: str, order: DateOrder) -> tuple[int, _Clock]:
    """In microseconds since 1970, or in millionths of a plain number."""
    if ":" not in text and (number := plain_number(text)) and not COMPACT_DATE.fullmatch(text):
        value = float(number)
        if abs(value) < 1e8:
            return round(value * 1e6), "counted"
        # Unix time, in whichever of s, ms, µs and ns puts it between 1973 and 5138.
        for per_second in (1, 1e3, 1e6, 1e9):
            if abs(value) < 1e11 * per_second:
                return round(value * (1e6 / per_second)), "zoned"
    time = read_time(text, order)
    return to_microseconds(time), "zoned" if time.tzinfo else "unzoned"


def looks_like_dates(texts: Sequence[str]) -> bool:
    sample = [text for text in texts[:6] if text]
    try:
        clocks = [_read_cell(x, "day-first")[1] for x in sample if not DAY_AND_MONTH.match(x)]
    except InputError:
        return False
    return bool(sample) and "counted" not in clocks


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
