"""Plays a hiring strategy many times over, and adds up what it bought and how it did."""

from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from truecast.backtesting.replay.played import AtLock, Played, Purchases, Runs, play, scored_blend
from truecast.backtesting.replay.playing import is_long
from truecast.core.arrays import Floats, Ints
from truecast.engine.calendar import Calendar
from truecast.engine.engine import Engine
from truecast.mechanisms.draws import Draw, first_seats
from truecast.mechanisms.mechanism import Slate
from truecast.mechanisms.prices import Prices
from truecast.mechanisms.registry import make_strategy
from truecast.mechanisms.strategy import Heard, Strategy
from truecast.mechanisms.tuning import Tuner

if TYPE_CHECKING:
    from truecast.backtesting.replay.compiled_hires import CompiledMarket

HIRING_REPLICATES = 256
#: Recorded terms held at once. Past it, the replicates are played in batches.
_OPEN_CELLS = 50_000_000


class Market:
    """Plays hiring strategies through a record, at its prices if it has any."""

    def __init__(self, calendar: Calendar, prices: Prices | None, seed: int) -> None:
        self.calendar, self.record, self.seed = calendar, calendar.record, seed
        self._prices, self.error_cost = prices, prices.error_cost if prices else None
        #: For each forecast.
        self._fees = prices.of(self.record.forecasters)[self.record.authors] if prices else None

    @cached_property
    def _compiled(self) -> "CompiledMarket | None":
        # The compiled loop scores a panel's forecast as a squared distance.
        if not (is_long(self.record, HIRING_REPLICATES) and self.record.has_squared_loss):
            return None
        from truecast.backtesting.replay.compiled_hires import CompiledMarket

        losses, max_losses = self.record.losses, self.record.reports.max_losses()
        priced = self._prices and self._fees is not None and self._prices.surcharges(self._fees)
        scored = priced.scored(losses, max_losses) if priced else losses / max_losses
        market = CompiledMarket(self.calendar, scored, self._fees, self.seed)
        return market if market.threads else None

    def by_rule(self, tuner: Tuner, tick: Callable[[float], None]) -> Played:
        if self._compiled:
            from truecast.mechanisms.compiled.registry import settings_of, twin_of

            if twin := twin_of(tuner.rule):
                settings = settings_of(tuner, self.record.sizes)
                return self._played(self._compiled.play(twin, settings, HIRING_REPLICATES, tick))
        return self.hiring(partial(make_strategy, tuner), tick)

    def _by_luck(self, seats: int) -> Played:
        if not self._compiled:
            return self.hiring(lambda replicates: _AtRandom(seats), lambda done: None)
        from truecast.mechanisms.compiled.comparisons import AT_RANDOM
        from truecast.mechanisms.compiled.registry import without_rates

        settings = without_rates(seats)
        return self._played(
            self._compiled.play(AT_RANDOM, settings, HIRING_REPLICATES, lambda done: None)
        )

    def hiring(self, make: Callable[[int], Strategy], tick: Callable[[float], None]) -> Played:
        """`make` is given the number of replicates."""
        horizon, most_open = len(self.record.events), self.calendar.most_open_forecasts()
        batch = HIRING_REPLICATES
        while batch > 1 and batch * most_open > _OPEN_CELLS:
            batch //= 2
        generator = np.random.default_rng(self.seed)
        draw = Draw(lambda count: generator.random((count, batch)))
        record, runs, faded = self.record, np.zeros(HIRING_REPLICATES), set[int]()
        # Means over the replicates: each event's loss, and whether each forecast was bought.
        losses, bought = np.zeros(horizon), np.zeros(len(record.authors))
        for finished in range(0, HIRING_REPLICATES, batch):
            engine = Engine(make(batch), self._prices, consensus=False, standings=False)
            for step in play(self.calendar, engine, draw):
                if isinstance(step, AtLock):
                    assert step.hires
                    drawn, loss, hired = self._hires_on(step.event, step.hires)
                    runs[finished : finished + batch] += drawn
                    losses[step.event] += loss
                    bought[record.spans[step.event]] += hired
                else:
                    faded.update(step.faded)
                    tick((finished + batch * step.settled / horizon) / HIRING_REPLICATES)
        for totals in (losses, bought):
            totals *= batch / HIRING_REPLICATES
        fees = (
            None if self._fees is None else record.sizes * record.event_means(bought * self._fees)
        )
        per_event = float(bought.sum()) / horizon
        return self._played(Runs(losses, fees, per_event, runs / horizon, sorted(faded)))

    def _hires_on(self, event: int, heard: Heard) -> tuple[Floats, float, Floats]:
        """The loss in each replicate, its mean, and each position's chance of being hired."""
        record, span, (chances, holders) = self.record, self.record.spans[event], heard
        assert holders is not None
        if len(holders) == 1:  # The means are then known without this draw's luck.
            return record.losses[span][holders[0]], float(record.losses[span] @ chances), chances
        question = record.questions[event]
        means = question.scaled(record.reports.within(span))[holders].mean(axis=0)
        losses = question.loss(question.from_means(means), record.outcomes[event])
        hires = np.bincount(holders[first_seats(holders)], minlength=len(chances))
        return losses, losses.mean(), hires / len(losses)

    def _played(self, runs: Runs) -> Played:
        low, high = np.percentile(runs.scores, [10, 90]).tolist()
        purchases = Purchases(
            bought=round(runs.bought, 9),  # So that one hire for each event comes to 1.
            fees=runs.fees,
            spread=(low, high),
        )
        return Played(runs.losses, purchases=purchases, faded=runs.faded)

    def at_random(self, seats: int) -> Played:
        """Seats drawn from equal shares. For one seat, or a squared loss, the means are exact."""
        record, sizes = self.record, self.record.sizes
        purchases = self._buying(np.minimum(seats, sizes))
        if seats > 1 and not record.has_squared_loss:
            return Played(self._by_luck(seats).losses, purchases=purchases)
        one, everyone = record.event_means(record.losses), scored_blend(record, record.means).losses
        # Each gets seats // n, and the odd ones go to a sample drawn without replacement.
        odd = seats % sizes
        kept = odd * (sizes - odd) / (seats**2 * np.maximum(sizes - 1, 1))
        losses = kept * one + (1 - kept) * everyone
        return Played(losses, purchases=purchases)

    def with_spread(self, seats: int) -> Played:
        """`at_random`, and how one run of it varies."""
        exact = self.at_random(seats)
        runs = self._by_luck(seats)
        assert exact.purchases and runs.purchases
        return exact._replace(purchases=exact.purchases._replace(spread=runs.purchases.spread))

    def everything(self) -> Purchases:
        return self._buying(self.record.sizes)

    def _buying(self, counts: Ints) -> Purchases:
        fees = None if self._fees is None else counts * self.record.event_means(self._fees)
        return Purchases(float(counts.mean()), fees)


class _AtRandom:
    """A strategy that never learns."""

    def __init__(self, seats: int) -> None:
        self._seats = seats

    def join(self, count: int) -> None:
        pass

    def weights(self) -> Floats:
        return np.ones((1, 1))

    def chances(self, present: Ints) -> Floats:
        return np.full((len(present), 1), 1 / len(present))

    def lock(self, slate: Slate, draw: Draw) -> dict[Any, Heard]:
        equal = {event: self.chances(each.present) for event, each in slate.items()}
        return {event: Heard(x[:, 0], draw.seats(x, self._seats)) for event, x in equal.items()}

    def settle(self, event: Hashable, losses: Floats, side: int = 0) -> None:
        pass
