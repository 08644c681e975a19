"""Dates and times, however they are spelled, as microseconds since 1970 in UTC."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from dateutil import parser

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import plain_number, quoted
from truecast.tables.cells import CellReader
from truecast.tables.options import DateOrder
from truecast.tables.table import Column, Table, first_true

NO_TIME = np.iinfo(np.int64).min

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d(?::?\d\d)?)?)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_YEAR_FIRST = re.compile(r"\d{4}[/.-]\d\d?[/.-]\d\d?")
#: Hours from UTC, for the abbreviations that have one meaning. CST, IST and BST have several.
_ZONES = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
_ZONES |= {"EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_OFFSET_FROM_UTC = re.compile(
    r"\(?(?<![a-z])(?:UTC|GMT)\s*([+\-−])\s*(\d\d?)(?::?(\d\d))?\)?(?: \([a-z ]+\))?$",
    re.IGNORECASE,
)
#: dateutil would reverse the sign in CET+1, and drop the offset in UTC +2 x.
_NAME_AND_OFFSET = re.compile(
    r":\d\d\b.*?(?:[a-z]{3}|\b(?:UTC|GMT|Z)\s*)[+-]\d|(?:UTC|GMT)\s*[+-]", re.IGNORECASE
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_Kind: TypeAlias = Literal["zoned", "unzoned", "counted"]


class _FixedCentury(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """dateutil's own century moves with today's date."""
        return year if century_specified or year >= 100 else _full_year(f"{year:02}")


_CENTURY = _FixedCentury()


class TimeReader:
    """Reads all the time columns of one backtest, so that they are on the same clock."""

    def __init__(self, cells: CellReader, order: DateOrder | None) -> None:
        self._cells, self._order = cells, order
        self._examples: dict[_Kind, str] = {}

    @property
    def dated(self) -> bool:
        """False when times are plain numbers, such as rounds."""
        return bool(self._examples) and "counted" not in self._examples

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
        values = np.full(len(column.texts), NO_TIME)
        standard = []
        for code, text in enumerate(column.texts):
            if self._cells.is_missing(text):
                continue
            kind: _Kind
            if match := _ISO.fullmatch(text):
                kind = "zoned" if match[1] else "unzoned"
                standard.append(code)
            else:
                try:
                    values[code], kind = _one_time(text, order)
                except (ValueError, OverflowError):
                    table.refuse_text(text, column, _unreadable(text))
            if kind not in self._examples:
                self._examples[kind] = text
                if "counted" in self._examples and len(self._examples) > 1:
                    mixed = " and ".join(map(repr, self._examples.values()))
                    problem = f"{mixed} mix dates with plain numbers. Write every time as a date"
                    table.refuse_text(text, column, problem)
        texts = np.asarray(column.texts, dtype=object)[standard]
        parsed = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        if (position := first_true(parsed.isna())) is not None:
            table.refuse_text(texts[position], column, _unreadable(texts[position]))
        values[standard] = parsed.as_unit("us").asi8
        return values[column.codes]


def looks_like_dates(texts: Sequence[str]) -> bool:
    sample = [text for text in texts[:6] if text]
    try:
        kinds = [
            _one_time(text, "day-first")[1] for text in sample if not _DAY_AND_MONTH.match(text)
        ]
    except (ValueError, OverflowError):
        return False
    return bool(sample) and "counted" not in kinds


def _unreadable(text: str) -> str:
    problem = (
        f"{quoted(text)} is not a date with a year, month and day, and if it has a zone, one with "
        "a single meaning. Write it like 2025-03-14 or 2025-03-14 18:30+01:00"
    )
    if any(map(str.isdigit, text)):  # With no time, a late forecast would count.
        return problem
    return f"{problem}. If it means that there is no time, add {named('missing', text)}"


def _evident_order(table: Table, columns: Sequence[Column]) -> DateOrder:
    """A number above 12 can only be a day. Without one, the user must say."""
    evidence: dict[str, tuple[Column, str]] = {}
    leading, short_years = set(), set()
    for column in columns:
        for text in column.texts:
            starts_with_year = text[4:5] == "-" and text[:4].isdigit()
            if not starts_with_year and (match := _DAY_AND_MONTH.search(text)):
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


def _one_time(text: str, order: DateOrder) -> tuple[int, _Kind]:
    compact_date = re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?", text)
    if (number := plain_number(text)) and not compact_date:
        value = float(number)
        if abs(value) < 1e8:
            return round(value * 1e6), "counted"
        # Unix time, in whichever of s, ms, µs and ns puts it between 1973 and 5138.
        unit = next((unit for unit in (1, 1e3, 1e6) if abs(value) < 1e11 * unit), 1e9)
        return round(value * (1e6 / unit)), "zoned"

    def year_first(match: re.Match[str]) -> str:
        day, month = (match[1], match[3]) if order == "day-first" else (match[3], match[1])
        return f"{_full_year(match[4])}-{month}-{day}"

    text = _DAY_AND_MONTH.sub(year_first, text)
    if date := _YEAR_FIRST.search(text):  # dateutil would swap an impossible month with the day.
        year, month, day = map(int, re.split(r"\D", date[0]))
        text = text.replace(date[0], f"{datetime(year, month, day):%Y-%m-%d}")
    moment = _parsed(text)
    kind: _Kind = "zoned" if moment.tzinfo else "unzoned"
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1), kind


def _full_year(year: str) -> int:
    return int(year) if len(year) == 4 else datetime.strptime(year, "%y").year


def _parsed(text: str) -> datetime:
    if offset := _OFFSET_FROM_UTC.search(text):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        moment = _parsed(text[: offset.start()])
        if moment.tzinfo:
            raise InputError(text)
        return moment.replace(tzinfo=timezone(ahead if offset[1] == "+" else -ahead))
    # A missing part is filled from the default, so two defaults show that one was missing.
    moment, again = (
        parser.parse(text, _CENTURY, default=datetime(year, month, month), tzinfos=_zone)
        for year, month in ((2000, 1), (2004, 3))
    )
    if moment != again or _NAME_AND_OFFSET.search(text):
        raise InputError(text)
    return moment


def _zone(name: str | None, seconds: int | None) -> timezone | None:
    """In place of dateutil's own choice, which takes a name for this machine's zone if it can."""
    if seconds is not None:
        return timezone(timedelta(seconds=seconds))
    if name and name not in _ZONES:
        raise InputError(name)
    return timezone(timedelta(hours=_ZONES[name])) if name else None
