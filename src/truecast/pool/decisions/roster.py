"""A pool's first entry, which fixes its rules and founders, and who joins, leaves or costs what."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from truecast.core.checks import whole_number
from truecast.core.errors import InputError
from truecast.core.names import MAX_FORECASTERS, clean_name
from truecast.core.option_names import named
from truecast.core.text import folded, quoted
from truecast.learners.rule import MAX_HORIZON
from truecast.mechanisms.prices import Prices
from truecast.mechanisms.registry import check_runnable
from truecast.mechanisms.tuning import as_recorded, to_record
from truecast.pool.decisions.asking import renew
from truecast.pool.decisions.finding import Conflict, find_forecaster, refuse_lookalike
from truecast.pool.log.entries import Created, Joined, Left, Priced
from truecast.pool.state.pool_state import PoolState


def join(
    state: PoolState, forecasters: Iterable[str], priced: Collection[str] = ()
) -> Joined | None:
    """Those in `priced` will be on the price list by the time that they join."""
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
            state.prices.of([x for x in (*state.names, *newcomers.values()) if x not in priced])
        except InputError as error:
            raise InputError(f"{error}. Add a vendor by setting their price") from None
    return Joined(tuple(newcomers.values())) if newcomers else None


def leave(state: PoolState, forecaster: str) -> Left | None:
    name = find_forecaster(state, forecaster)
    if not state.is_member(name):
        return None
    if state.credit.members.sum() == 1:
        raise Conflict(f"{name!r} is the last member, and cannot leave")
    return Left(name)


def price(state: PoolState, forecaster: str, fee: float) -> Priced | None:
    name, listed = clean_name("a forecaster's name", forecaster), state.prices and state.prices.fees
    if not state.mechanism.hires:
        raise Conflict("this pool hears from everyone, so it has no use for prices")
    spellings = {folded(other): other for other in (*(listed or ()), *state.names)}
    if name not in (listed or ()):
        refuse_lookalike(name, spellings.get(folded(name)))
    if name in state.numbers and not state.is_member(name):
        raise Conflict(f"{name!r} has left, and cannot be hired again")
    prices = _within_the_limit(Prices.with_fee(state.prices, state.names, name, fee))
    return None if prices == state.prices else Priced(name, prices.fees[name])


def _within_the_limit(prices: Prices) -> Prices:
    if len(prices.fees) > MAX_FORECASTERS:
        raise InputError(f"a pool's price list can hold {MAX_FORECASTERS:,} forecasters")
    return prices


class Settings(NamedTuple):
    """What an operator asks for. `Created` has each under the same name."""

    learner: str
    horizon: int
    over_time: bool
    prices: Prices | None
    lock_at_deadline: bool
    weights: Mapping[str, float] | None

    @classmethod
    def of(cls, created: Created) -> "Settings":
        return cls._make(getattr(created, name) for name in cls._fields)


def create(settings: Settings, anchor: str) -> Created:
    chosen, prices = as_recorded(settings.learner), settings.prices
    horizon = whole_number("horizon", settings.horizon, 1, MAX_HORIZON)
    check_runnable(chosen, live=True)
    if prices and not chosen.rule.bandit:
        raise InputError(
            f"{chosen.rule.name} hears from everyone, so it has no use for {named('prices')}. To "
            f"hire, add {named('learner', 'panel:seats=2')}"
        )
    return Created(
        to_record(chosen, horizon),
        horizon,
        renew(anchor),
        over_time=bool(settings.over_time),
        prices=prices and _within_the_limit(prices),
        lock_at_deadline=bool(settings.lock_at_deadline),
        weights=None if settings.weights is None else _founders(settings.weights, prices),
        counts_unanswered=False,
    )


def _founders(weights: Mapping[str, float], prices: Prices | None) -> dict[str, float]:
    empty = PoolState()
    empty.prices = prices
    join(empty, weights)  # They must be able to join as anyone does.
    founders = {clean_name("a forecaster's name", name): float(weights[name]) for name in weights}
    for name, weight in founders.items():
        if not 0 <= weight < math.inf:
            raise InputError(f"the weight of {quoted(name)} must be 0 or more, not {weight:g}")
    if not 0 < sum(founders.values()) < math.inf:
        raise InputError(f"{named('weights')} must give someone a weight above 0")
    return founders
