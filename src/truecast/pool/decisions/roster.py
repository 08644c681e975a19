"""Who joins and who leaves."""

from collections.abc import Iterable

from truecast.core.errors import InputError
from truecast.core.text import folded
from truecast.pool.decisions.finding import Conflict, find_forecaster, refuse_lookalike
from truecast.pool.log.entries import Joined, Left
from truecast.pool.names import clean_name
from truecast.pool.state.pool_state import PoolState

MAX_FORECASTERS = 2000


def join(state: PoolState, forecasters: Iterable[str]) -> Joined | None:
    newcomers: dict[str, str] = {}
    for name in (clean_name("a forecaster's name", text) for text in forecasters):
        refuse_lookalike(name, state.spellings.get(("forecaster", folded(name))))
        refuse_lookalike(name, newcomers.get(folded(name)))
        if name not in state.numbers:
            newcomers[folded(name)] = name
        elif not state.is_member(name):
            raise Conflict(f"{name!r} has left, and cannot rejoin: that would reset their credit")
    if len(state.names) + len(newcomers) > MAX_FORECASTERS:
        raise InputError(f"a pool can hold {MAX_FORECASTERS:,} forecasters, leavers included")
    if state.prices:
        try:
            state.prices.of([*state.names, *newcomers.values()])
        except InputError as error:
            raise InputError(f"{error}. A pool's price list is fixed when it is created") from None
    return Joined(tuple(newcomers.values())) if newcomers else None


def leave(state: PoolState, forecaster: str) -> Left | None:
    name = find_forecaster(state, forecaster)
    if not state.is_member(name):
        return None
    if state.credit.members.sum() == 1:
        raise Conflict(f"{name!r} is the last member, and cannot leave")
    return Left(name)
