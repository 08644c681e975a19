"""One date or time, however it is spelled, as microseconds since 1970 in UTC."""

import re
from datetime import UTC, datetime, timedelta, timezone
from typing import Literal, TypeAlias

from dateutil import parser

from truecast.core.errors import InputError
from truecast.core.text import plain_number
from truecast.tables.options import DateOrder

DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_YEAR_FIRST = re.compile(r"\d{4}[/.-]\d\d?[/.-]\d\d?")
#: Hours from UTC, for the abbreviations that have one meaning. CST, IST and BST have several.
_ZONES = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
_ZONES |= {"EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONES |= {"WET": 0, "WEST": 1, "SAST": 2, "MSK": 3, "HKT": 8, "SGT": 8, "AWST": 8, "KST": 9}
_ZONES |= {"AKST": -9, "AKDT": -8, "HST": -10}
_FURTHEST_ZONE = timedelta(hours=14)
#: After a year: 18.30, 18.30.15 or 18-30-15, which dateutil would take for a date or a zone.
_CLOCK_WITHOUT_COLONS = re.compile(
    r"((?:\d{4}|\d[/.-]\d\d)[ ,T]+)(\d\d?\.\d\d(?:\.\d\d)?|\d\d-\d\d-\d\d)(?![\d.])"
)
_OFFSET_FROM_UTC = re.compile(
    r"\(?(?<![a-z])(?:UTC|GMT)\s*([+\-−])\s*(\d\d?)(?::?(\d\d))?\)?(?: \([a-z ]+\))?$",
    re.IGNORECASE,
)
#: dateutil would reverse the sign in CET+1, and drop the offset in UTC +2 x.
_NAME_AND_OFFSET = re.compile(
    r":\d\d.*(?<![-a-z])(?:[a-z]{3,5}|Z\s*)[+-]\d\d?(?::?\d\d)?$|(?:UTC|GMT)\s*[+-]", re.IGNORECASE
)
_NAME_AFTER_OFFSET = re.compile(r"(:\d\d\S* ?[+-]\d\d:?\d\d) \(?[A-Z]{3,5}\)?$")
_NAME_IN_BRACKETS = re.compile(r"\(([A-Z]{3,5})\)$")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Kind: TypeAlias = Literal["zoned", "unzoned", "counted"]


class _FixedCentury(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """dateutil's own century moves with today's date."""
        return year if century_specified or year >= 100 else _full_year(f"{year:02}")


_CENTURY = _FixedCentury()


def read_moment(text: str, order: DateOrder) -> tuple[int, Kind]:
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

    text = DAY_AND_MONTH.sub(year_first, with_colons(text))
    if date := _YEAR_FIRST.search(text):  # dateutil would swap an impossible month with the day.
        year, month, day = map(int, re.split(r"\D", date[0]))
        text = text.replace(date[0], f"{datetime(year, month, day):%Y-%m-%d}")
    moment = _parsed(text)
    if abs(moment.utcoffset() or timedelta()) > _FURTHEST_ZONE:  # As in the span 18:00-20:00.
        raise InputError(text)
    kind: Kind = "zoned" if moment.tzinfo else "unzoned"
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1), kind


def with_colons(text: str) -> str:
    return _CLOCK_WITHOUT_COLONS.sub(lambda m: m[1] + re.sub(r"[.-]", ":", m[2]), text)


def _full_year(year: str) -> int:
    return int(year) if len(year) == 4 else datetime.strptime(year, "%y").year


def _parsed(text: str) -> datetime:
    if offset := _OFFSET_FROM_UTC.search(text):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        moment = _parsed(text[: offset.start()])
        if moment.tzinfo:
            raise InputError(text)
        return moment.replace(tzinfo=timezone(ahead if offset[1] == "+" else -ahead))
    text = _NAME_IN_BRACKETS.sub(r"\1", _NAME_AFTER_OFFSET.sub(r"\1", text))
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
