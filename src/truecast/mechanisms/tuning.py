"""A rule's rates on a real calendar, where the number of forecasters changes between events."""

from collections.abc import Iterable
from functools import cached_property

from truecast.learners.registry import ChosenRule, choose
from truecast.learners.rule import Rates

#: Chosen on four public data sets: the textbook √(ln K/T) barely moves weights at real horizons.
DEFAULT_ETA = 0.25
DEFAULT_ALPHA = 0.001
#: The number of events that a hiring rule is tuned for, where nobody knows how many will come.
DEFAULT_HORIZON = 1000


def with_levy(chosen: ChosenRule, alpha: float = DEFAULT_ALPHA) -> ChosenRule:
    """For a rule that takes one unasked, unless it was given its own."""
    unasked = {"alpha": alpha} if chosen.rule.takes_levy and chosen.rule.levies_in_a_pool else {}
    return chosen._replace(given=unasked | chosen.given)


def as_recorded(learner: str) -> ChosenRule:
    """A pool's log names its levy, unless it has none."""
    return with_levy(choose(learner), 0)


class Tuner:
    """A bandit is tuned for the horizon and for those present. A blend or a panel takes one η."""

    def __init__(self, chosen: ChosenRule, horizon: int, blend_eta: float = DEFAULT_ETA) -> None:
        self.rule, self._given = with_levy(chosen)
        self._horizon, self._eta = (
            horizon,
            self.rule.pool_eta or (blend_eta if self.rule.tuning else 0.0),
        )
        self.is_fixed = not self.rule.bandit or self.rule.pool_eta is not None
        self.alpha = self._given.get("alpha", 0.0)
        self.seats = int(self._given.get("seats", 1))
        #: By the number present: the horizon that was tuned for, and the rates.
        self._known: dict[int, tuple[int, Rates]] = {}

    @cached_property
    def fixed_rates(self) -> Rates:
        """A rule with no tuning sets its own η, round by round, unless it was given one."""
        return self.rule.override(Rates(self._eta), self._given)

    def rates(self, n_present: int) -> Rates:
        return self._tuned(n_present)[1]

    def _tuned(self, n_present: int) -> tuple[int, Rates]:
        if self.is_fixed:
            return self._horizon, self.fixed_rates
        if n_present < 2:
            return self._horizon, Rates(alpha=self.alpha)
        if n_present not in self._known:
            horizon = self._horizon
            if self.rule.unset_rates(self._given):
                horizon = max(horizon, self.rule.shortest_horizon(n_present))
            self._known[n_present] = horizon, self.rule.rates(n_present, horizon, self._given)
        return self._known[n_present]

    def warnings(self, attendances: Iterable[int]) -> list[str]:
        """About events with these numbers present. Raises if the rates are invalid for one."""
        longest = max(self._tuned(n_present)[0] for n_present in attendances)
        if longest == self._horizon:
            return []
        return [
            f"{self.rule.name}: a horizon of {self._horizon:,} is too short for its tuning to be "
            f"valid, so it is tuned for up to {longest:,} events."
        ]


def to_record(chosen: ChosenRule, horizon: int = DEFAULT_HORIZON) -> str:
    """With its fixed rates spelled out, so that a later release may have other defaults."""
    tuner = Tuner(chosen, horizon)
    rates = tuner.rates(2)
    return str(ChosenRule(chosen.rule, chosen.rule.describe(rates)) if tuner.is_fixed else chosen)
