"""Which events count in ranks and prizes, by when they locked."""

from datetime import date, tzinfo
from typing import NamedTuple, TypeAlias

import numpy as np

from truecast.core.arrays import Flags, Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.times import DateOrder, end_of_day, names_a_day, read_time, to_microseconds
from truecast.scoring.contest import Contest

Limit: TypeAlias = date | str | float | None


class Period(NamedTuple):
    """Both ends are included."""

    since: int | None = None
    until: int | None = None

    @classmethod
    def checked(cls, since: int | None, until: int | None) -> "Period":
        if since is not None and until is not None and since > until:
            raise InputError(f"the period ends before it starts. Swap or correct {named('until')}")
        return cls(since, until)

    def covers(self, locks: Ints) -> Flags:
        limits = np.iinfo(np.int64)
        since = limits.min if self.since is None else self.since
        return (since <= locks) & (locks <= (limits.max if self.until is None else self.until))

    def for_a_prize(self, contest: Contest) -> Flags:
        """Nobody answered imported history for a prize, so that counts only if it is asked for."""
        return self.covers(contest.locks) & ~(contest.is_history & (self.since is None))


def read_limit(
    end: str, given: Limit, order: DateOrder | None = None, zone: tzinfo | None = None
) -> int | None:
    """`end` is "since" or "until". A date alone stands for the whole of that day."""
    if given is None or given == "":
        return None
    try:
        moment = read_time(given if isinstance(given, date) else str(given), order)
    except InputError as error:
        raise InputError(f"{named(end)}: {error}") from None
    is_whole_day = end == "until" and names_a_day(str(given), moment)
    return to_microseconds(end_of_day(moment) if is_whole_day else moment, zone)
