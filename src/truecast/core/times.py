"""Dates and times as people write them. One that could mean two things is refused."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import Any, Literal, TypeAlias
from zoneinfo import ZoneInfo, available_timezones

from truecast.core.errors import InputError
from truecast.core.numbers import plain_number
from truecast.core.text import nearest, quoted

DateOrder: TypeAlias = Literal["day-first", "month-first"]

#: 20250314, perhaps with the time. No other plain number is a date.
COMPACT_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?")
DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
FURTHEST_ZONE = timedelta(hours=14)

#: Narrower than `fromisoformat`, which would take the offset in 2025-03-14+01:00 for the time.
_ISO = re.compile(
    r"\d{4}(?:-\d\d-\d\d|-?W\d\d-?\d|\d{4}(?=T))"
    r"(?:[ T]\d\d:?\d\d(?::?\d\d(?:[.,]\d+)?)?(?:Z|[+-](?:0\d|1[0-4])(?::?\d\d)?)?)?",
    re.ASCII,
)
_YEAR_FIRST = re.compile(r"\d{4}[/.-]\d\d?[/.-]\d\d?")
#: After any weekday or time of day, as in Tue 18:30 20250304.
_STARTS_WITH_YEAR = re.compile(r"\D*(?:\d\d?(?::\d\d)+\D+)?\d{4}")
#: Hours from UTC, for the abbreviations that have one meaning. CST, IST and BST have several.
_ZONES = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
_ZONES |= {"EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONES |= {"WET": 0, "WEST": 1, "SAST": 2, "MSK": 3, "HKT": 8, "SGT": 8, "AWST": 8, "KST": 9}
_ZONES |= {"AKST": -9, "AKDT": -8, "HST": -10, "UTC": 0, "GMT": 0}
#: After a year: 18.30, 18.30.15 or 18-30-15, which dateutil would take for a date or a zone.
_CLOCK_WITHOUT_COLONS = re.compile(
    r"((?:\d{4}|\d[/.-]\d\d)[ ,T]+)(\d\d?\.\d\d(?:\.\d\d)?|\d\d-\d\d-\d\d)(?![\d.])"
)
_OFFSET_FROM_UTC = re.compile(
    r"\(?(?<![a-z])(?:UTC|GMT)\s*([+\-−])\s*(\d\d?)(?::?(\d\d))?\)?(?: \([a-z ]+\))?$",
    re.IGNORECASE,
)
#: dateutil would reverse the sign in CET+1, drop the offset in UTC +2 x, and take the one in
#: 2025-03-14+01:00 for the time.
_MISREAD_OFFSET = re.compile(
    r":\d\d.*(?<![-a-z])(?:[a-z]{3,5}|Z\s*)[+-]\d\d?(?::?\d\d)?$|(?:UTC|GMT)\s*[+-]"
    r"|^[^:]*-\d\d ?\+",
    re.IGNORECASE,
)
_NAME_AFTER_OFFSET = re.compile(r"(:\d\d\S* ?[+-]\d\d:?\d\d) \(?[A-Z]{3,5}\)?$")
_NAME_IN_BRACKETS = re.compile(r"\(([A-Z]{3,5})\)$")
_EPOCH, _EPOCH_WITHOUT_ZONE = datetime(1970, 1, 1, tzinfo=UTC), datetime(1970, 1, 1)
_MICROSECOND, _MIDNIGHT = timedelta(microseconds=1), _EPOCH.time()
_TIME_OF_DAY = re.compile(r":|\dT\d|\d ?[ap]\.?m\b|\d{12}|\d \d\dh", re.IGNORECASE)


def read_time(given: str | date, order: DateOrder | None = None) -> datetime:
    """It has a zone only if one is given. A date alone is the midnight that starts it."""
    if isinstance(given, datetime) and given == given:  # pandas' NaT is a datetime.
        return given
    text = str(given).strip()
    try:
        if _ISO.fullmatch(text):
            return datetime.fromisoformat(text)
        return _in_any_spelling(text, order)
    except InputError as error:
        problem = str(error)
    except (ValueError, ArithmeticError):
        problem = (
            "is not a date with a year, month and day, and if it has a zone, one with a single "
            "meaning"
        )
    raise InputError(
        f"{quoted(text)} {problem}. Write it like 2025-03-14 or 2025-03-14 18:30+01:00"
    )


def names_a_day(text: str, time: datetime) -> bool:
    """Whether what was read as that time is a date alone."""
    return time.time() == _MIDNIGHT and not _TIME_OF_DAY.search(with_colons(text))


def end_of_day(start: datetime) -> datetime:
    return start.replace(hour=23, minute=59, second=59, microsecond=999_999)


@cache
def zone_names() -> frozenset[str]:
    return frozenset(available_timezones() | {"UTC"})


def read_zone(given: str | tzinfo | None) -> tzinfo | None:
    """As Europe/Berlin, or as a time may end: +01:00, UTC+1 or PST."""
    return given if given is None or isinstance(given, tzinfo) else _zone_called(str(given))


@lru_cache(100)
def _zone_called(given: str) -> tzinfo:
    key = given.strip().replace(" ", "_").casefold()
    if key == "utc":
        return UTC
    if name := next((x for x in zone_names() if x.casefold() == key), None):
        return ZoneInfo(name)
    with suppress(InputError):
        if zone := read_time(f"2000-01-01 12:00 {given}").tzinfo:
            return zone
    places = {name.rpartition("/")[2]: name for name in sorted(zone_names()) if "/" in name}
    close = nearest(key.rpartition("/")[2], places)
    example = f". Did you mean {places[close]}?" if close else ", such as Europe/Berlin or +01:00"
    raise InputError(f"{quoted(given)} is not a time zone{example}")


def to_microseconds(time: datetime, zone: tzinfo | None = None) -> int:
    """Since 1970. A time with no zone is taken to be in the one given, or else in UTC."""
    if zone and not time.tzinfo:
        time = time.replace(tzinfo=zone)
    return (time - (_EPOCH if time.tzinfo else _EPOCH_WITHOUT_ZONE)) // _MICROSECOND


def from_microseconds(count: int) -> datetime:
    try:
        return _EPOCH + count * _MICROSECOND
    except OverflowError:
        raise InputError("a time must fall in the years 1 to 9999, in UTC") from None


def now_in_microseconds() -> int:
    return to_microseconds(datetime.now(UTC))


def in_words(time: datetime) -> str:
    """As Fri 14 Mar 2025, 18:30 CET. A zone's name that would not read back gets its offset."""
    zone, hours = time.tzname() or "UTC", (time.utcoffset() or timedelta()) / timedelta(hours=1)
    if _ZONES.get(zone) != hours:
        digits = f"{time:%z}"
        offset = f"UTC{digits[:3]}:{digits[3:5]}".removesuffix(":00")
        zone = f"{offset} ({zone})" if zone.isalpha() else offset
    return f"{time:%a} {time.day} {time:%b} {time.year:04}, {time:%H:%M} {zone}"


def with_colons(text: str) -> str:
    return _CLOCK_WITHOUT_COLONS.sub(lambda m: m[1] + re.sub(r"[.-]", ":", m[2]), text)


def _in_any_spelling(text: str, order: DateOrder | None) -> datetime:
    if plain_number(text) and not COMPACT_DATE.fullmatch(text):
        raise ValueError(text)
    text = DAY_AND_MONTH.sub(lambda match: _year_first(match, order), with_colons(text))
    if found := _YEAR_FIRST.search(text):  # dateutil would swap an impossible month with the day.
        text = text.replace(found[0], date(*map(int, re.split(r"\D", found[0]))).isoformat())
    time = _parsed(text)
    if abs(time.utcoffset() or timedelta()) > FURTHEST_ZONE:  # As in the span 18:00-20:00.
        raise ValueError(text)
    return time


def _year_first(match: re.Match[str], order: DateOrder | None) -> str:
    first, second, year = int(match[1]), int(match[3]), match[4]
    if order is None and len(year) == 2:
        raise InputError("has a year of two digits, which could come first or last")
    if order is None and first != second and max(first, second) <= 12:
        raise InputError("could be day-first or month-first")
    is_day_first = order == "day-first" if order else first > 12
    day, month = (first, second) if is_day_first else (second, first)
    return f"{_full_year(year):04}-{month}-{day}"


def _full_year(year: str) -> int:
    return int(year) if len(year) == 4 else datetime.strptime(year, "%y").year


def _parsed(text: str) -> datetime:
    if offset := _OFFSET_FROM_UTC.search(text):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        time = _parsed(text[: offset.start()])
        if time.tzinfo:
            raise ValueError(text)
        return time.replace(tzinfo=timezone(ahead if offset[1] == "+" else -ahead))
    text = _NAME_IN_BRACKETS.sub(r"\1", _NAME_AFTER_OFFSET.sub(r"\1", text))
    parse: Callable[..., datetime] = _dateutil_parser().parse
    # dateutil fills a missing part from the default, and guesses the order of 03 04 2025. So it is
    # asked twice, with other defaults and the other order.
    may_swap = not (_STARTS_WITH_YEAR.match(text) or _YEAR_FIRST.search(text))
    time = parse(text, datetime(2000, 1, 1), tzinfos=_zone)
    again = parse(text, datetime(2004, 3, 3), tzinfos=_zone, dayfirst=may_swap)
    if time != again or _MISREAD_OFFSET.search(text):
        raise ValueError(text)
    return time


@cache
def _dateutil_parser() -> Any:
    from dateutil import parser

    class FixedCentury(parser.parserinfo):
        def convertyear(self, year: int, century_specified: bool = False) -> int:
            """dateutil's own century moves with today's date."""
            return year if century_specified or year >= 100 else _full_year(f"{year:02}")

    return parser.parser(FixedCentury())


def _zone(name: str | None, seconds: int | None) -> timezone | None:
    """In place of dateutil's own choice, which takes a name for this machine's zone if it can."""
    if seconds is not None:
        return timezone(timedelta(seconds=seconds))
    if name and name not in _ZONES:
        raise InputError(f"is not a date with one meaning, since {name} is no single time zone")
    return timezone(timedelta(hours=_ZONES[name])) if name else None
