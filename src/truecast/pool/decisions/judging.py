"""The period of ranks and prizes, and whether twins are one entrant."""

from dataclasses import replace

from truecast.pool import clock
from truecast.pool.log.entries import Judged
from truecast.pool.state.pool_state import PoolState
from truecast.scoring.judging import Rules
from truecast.scoring.period import Limit, Period, read_limit


def with_changes(judged: Judged, since: Limit, until: Limit, twins: str | None) -> Judged:
    """None leaves a term as it is, and an empty text removes it."""
    changes = {} if twins is None else {"twins": Rules(twins or None).checked().twins}
    for end, given in (("since", since), ("until", until)):
        if given is not None:
            time = read_limit(end, given)
            changes[end] = None if time is None else clock.from_microseconds(time)
    period_of(changed := replace(judged, **changes))
    return changed


def period_of(judged: Judged) -> Period:
    ends = judged.since, judged.until
    return Period.checked(*(clock.microseconds(end) if end else None for end in ends))


def judge(state: PoolState, wanted: Judged) -> Judged | None:
    checked = with_changes(Judged(), wanted.since, wanted.until, wanted.twins)
    return None if checked == state.judged else checked
