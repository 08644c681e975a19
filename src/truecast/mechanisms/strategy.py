"""The truthful ways to run a pool: blending by wagers, and hiring against a bond."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.kernels.weights import explore
from truecast.learners.registry import Choice
from truecast.learners.rule import Rates
from truecast.mechanisms.credit import Bond, Credit, shares

#: Chosen on four public data sets: the textbook √(ln K/T) barely moves weights at real horizons.
DEFAULT_ETA = 0.25
MAX_BOND = 0.5

#: Events that lock together, each with the numbers of the forecasters present.
Slate: TypeAlias = Mapping[Any, Ints]
#: Given chances [position, replicate], the position hired in each replicate.
Draw: TypeAlias = Callable[[Floats], Ints]


class Strategy(Protocol):
    """What the backtest and the audit drive."""

    def join(self, count: int) -> None: ...

    def weights(self) -> Floats: ...

    def chances(self, present: Ints) -> Floats:
        """How the next event would blend, or hire among, those present: [position, replicate]."""

    def lock(self, slate: Slate, draw: Draw, seen: Callable[[Any, Floats], None]) -> None:
        """Commit to the slate's events in turn, telling `seen` each event and its chances."""

    def settle(self, event: Hashable, losses: Floats) -> None: ...


def drawn_by(uniforms: Floats, chances: Floats) -> Ints:
    """The position in whose stretch of [0, 1) each replicate's uniform number falls."""
    positions: Ints = (np.cumsum(chances[:-1], axis=0) <= uniforms).sum(axis=0)
    return positions


def stake_fraction(eta: float, unsettled: float) -> float:
    """`unsettled` counts the slate too, so no slate stakes over half of anyone's credit."""
    return min(eta, 1 / (2 * unsettled))


class Tuner:
    """A hiring rule's rates for however many forecasters turn up."""

    def __init__(self, choice: Choice, horizon: int) -> None:
        self.rule, self._given = choice
        self._horizon = horizon
        #: The horizon that was tuned for, if the real one was too short to give valid rates.
        self.stretched_to = 0
        self.used: dict[int, Rates] = {}

    def rates(self, n_present: int) -> Rates:
        if n_present < 2:
            return Rates()
        if n_present not in self.used:
            horizon = max(self._horizon, self.rule.shortest_horizon(n_present))
            if horizon > self._horizon and len(self._given) < len(self.rule.parameters):
                self.stretched_to = max(self.stretched_to, horizon)
            self.used[n_present] = self.rule.rates(n_present, horizon, self._given)
        return self.used[n_present]

    def warning(self) -> str | None:
        if not self.stretched_to:
            return None
        return (
            f"{self.rule.name}: a horizon of {self._horizon:,} is too short for its tuning to be "
            f"valid, so it is tuned for up to {self.stretched_to:,} events."
        )


class _OnCredit:
    credit: Credit

    def join(self, count: int) -> None:
        self.credit.join(count)

    def weights(self) -> Floats:
        return self.credit.weights()

    def chances(self, present: Ints) -> Floats:
        return shares(self.weights(), present)

    def settle(self, event: Hashable, losses: Floats) -> None:
        self.credit.settle(event, losses)


class Blending(_OnCredit):
    """WSU as a literal wager. With one event at a time and everyone present, it is WSU."""

    def __init__(self, eta: float, credit: Credit | None = None) -> None:
        self.eta, self.credit = eta, credit or Credit()

    def fraction(self, slate_size: int) -> float:
        return stake_fraction(self.eta, self.credit.unsettled + slate_size)

    def lock(self, slate: Slate, draw: Draw, seen: Callable[[Any, Floats], None]) -> None:
        weights = self.weights()
        for event, present in slate.items():
            seen(event, shares(weights, present))
        self.credit.stake(slate, self.fraction(len(slate)))


class Hiring(_OnCredit):
    """A truthful bandit rule, whose hire posts what a loss of 1 would cost as a bond."""

    def __init__(self, tuner: Tuner, credit: Credit) -> None:
        self.tuner, self.credit = tuner, credit

    def chances(self, present: Ints) -> Floats:
        return self._explore(shares(self.weights(), present))

    def _explore(self, held: Floats) -> Floats:
        chances: Floats = explore(held, len(held), self.tuner.rates(len(held)).gamma)
        return chances

    def offer(self, held: Floats, draw: Draw) -> tuple[Floats, Bond]:
        """Given the shares of those present: everyone's chances, and the terms of the one drawn."""
        assert self.tuner.rule.hiring
        bond, claim = self.tuner.rule.hiring
        chances, replicates = self._explore(held), np.arange(held.shape[1])
        hire = draw(chances)
        claims = np.array(claim(held))
        claims[hire, replicates] = 0
        total = claims.sum(axis=0)
        if len(held) == 1:
            return chances, Bond(hire, total, claims)
        rate = bond(held[hire, replicates], total, len(held), *self.tuner.rates(len(held)))[0]
        claims /= np.where(total > 0, total, 1)
        return chances, Bond(hire, np.minimum(rate * total, MAX_BOND), claims)

    def lock(self, slate: Slate, draw: Draw, seen: Callable[[Any, Floats], None]) -> None:
        weights = self.weights()  # Posting a bond does not change them.
        for event, present in slate.items():
            chances, bond = self.offer(shares(weights, present), draw)
            seen(event, chances)
            self.credit.post_bond(event, present, bond)
