"""Every format of the log. A new one needs its own file and a line in `FORMATS`."""

from collections.abc import Callable
from typing import NamedTuple

from truecast.core.errors import InputError
from truecast.pool.log import format_1, format_2, format_3, format_4, format_5, format_6, format_7
from truecast.pool.log.entries import Action, Body, Entry

#: The keys that chain an entry to the one before. They are the same in every format.
ENVELOPE = ("number", "previous", "time")


class Format(NamedTuple):
    #: Is given the envelope too.
    read: Callable[[Body], Action]
    #: Gives every key but the envelope's. `verify` expects exactly these.
    write: Callable[[Action], Body]


FORMATS = {
    1: Format(format_1.read, format_1.write),
    2: Format(format_2.read, format_2.write),
    3: Format(format_3.read, format_3.write),
    4: Format(format_4.read, format_4.write),
    5: Format(format_5.read, format_5.write),
    6: Format(format_6.read, format_6.write),
    7: Format(format_7.read, format_7.write),
}


def newest_format() -> int:
    """The format that new entries are written in."""
    return max(FORMATS)


def known_format(what: object, number: object) -> int:
    if type(number) is not int or number not in FORMATS:
        raise InputError(
            f"{what} is in format {number!r:.20}, and this release of truecast reads up to format "
            f"{newest_format()}. Upgrade truecast"
        )
    return number


def read_entry(body: Body, own_hash: str, secret: str | None = None) -> Entry:
    number = known_format("the entry", body.get("format", 1))
    return Entry(body["number"], body["time"], number, FORMATS[number].read(body), own_hash, secret)


def write_entry(action: Action, number: int, previous: str, time: str) -> Body:
    writer = FORMATS[newest_format()]
    body = writer.write(action) | {"number": number, "previous": previous, "time": time}
    # The log cannot be edited, so an entry that would lose part of its action must not reach it.
    assert writer.read(body) == action, f"format {newest_format()} cannot record {action}"
    return body
