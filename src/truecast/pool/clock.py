"""Times as the log writes them."""

from datetime import UTC, datetime, timedelta

from truecast.core.errors import InputError


def stamp(moment: datetime | str) -> str:
    """A time in the one spelling whose alphabetical order is its order in time."""
    try:
        parsed = datetime.fromisoformat(moment.strip()) if isinstance(moment, str) else moment
        in_utc = parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError, AttributeError, TypeError):
        raise InputError(
            f"{moment!r} is not a time like 2027-03-14T18:30+01:00. With no zone, it means UTC"
        ) from None
    return in_utc.isoformat(timespec="microseconds").replace("+00:00", "Z")


def from_microseconds(count: int) -> str:
    try:
        return stamp(datetime.fromtimestamp(0, UTC) + count * timedelta.resolution)
    except OverflowError:
        raise InputError("a time must fall in the years 1 to 9999, in UTC") from None


def now() -> str:
    return stamp(datetime.now(UTC))


def now_plus(span: timedelta) -> str:
    return stamp(datetime.fromisoformat(now()) + span)


def strictly_after(previous: str, time: str) -> str:
    """`time`, unless the clock stood still or went back."""
    if time > previous:
        return time
    return stamp(datetime.fromisoformat(previous) + timedelta(microseconds=1))


def moment(time: str | None) -> str:
    """As people read it."""
    return f"{time[:10]} {time[11:19].removesuffix(':00')} UTC" if time else ""


def seconds_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()


def microseconds(time: str) -> int:
    return (datetime.fromisoformat(time) - datetime.fromtimestamp(0, UTC)) // timedelta.resolution
