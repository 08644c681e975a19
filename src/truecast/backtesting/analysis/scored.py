"""A strategy's score, and how it compares with the baseline that it would replace."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from truecast.backtesting.replay.played import Played, Purchases
from truecast.core.arrays import Floats
from truecast.engine.record import Record
from truecast.questions.reports import Reports
from truecast.reporting.glossary import BASELINES
from truecast.scoring.intervals import ROUNDING, mean_interval, paired, within

CONSENSUS, MEAN, MEDIAN, RANDOM_HIRE = "consensus", "mean", "median", "random-hire"


class InMoney(NamedTuple):
    """For an event: what its error costs the buyer, plus the fees."""

    total_cost: float
    total_cost_difference: float | None = None
    total_cost_interval: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Scored:
    name: str
    #: The name with any parameters that the user gave, which tells apart two runs of one rule.
    label: str
    played: Played
    parameters: dict[str, float]
    truthful: bool | None = None
    baseline: str | None = None
    #: For each event, this strategy's loss less its baseline's.
    differences: Floats | None = None
    interval: tuple[float, float] | None = None
    #: Only for a strategy that buys forecasts, and a buyer who has put a price on error.
    error_cost: float | None = None
    money: InMoney | None = None

    @property
    def baseline_in_words(self) -> str:
        return (
            f"the {BASELINES[self.baseline].name}"
            if self.baseline in BASELINES
            else "random hiring"
        )

    @property
    def forecasts(self) -> Reports:
        assert self.played.forecasts is not None
        return self.played.forecasts

    @property
    def purchases(self) -> Purchases:
        assert self.played.purchases
        return self.played.purchases

    @property
    def total_costs(self) -> Floats:
        assert self.error_cost and self.purchases.fees is not None
        return self.error_cost * self.played.losses + self.purchases.fees

    @property
    def error(self) -> float:
        return float(self.played.losses.mean())

    @property
    def difference(self) -> float | None:
        return None if self.differences is None else float(self.differences.mean())

    @property
    def gain_percent(self) -> float | None:
        return self.as_gain(self.difference or 0.0)

    def as_gain(self, difference: float) -> float | None:
        return percent_saved(difference, self.error - (self.difference or 0.0))

    def to_dict(self) -> dict[str, Any]:
        row = {
            "name": self.name,
            "parameters": dict(self.parameters),
            "brier": self.error,
            "truthful": self.truthful,
            "baseline": self.baseline,
            "difference": self.difference,
            "interval": self.interval and list(self.interval),
        }
        return row | self.spending() if self.played.purchases else row

    def spending(self) -> dict[str, Any]:
        """The keys that a strategy has because it buys forecasts."""
        bought, spread = self.purchases.bought, self.purchases.spread
        figures: dict[str, Any] = {"bought": bought, "cost": self.purchases.cost, "spread": spread}
        figures |= self.money._asdict() if self.money else {}
        return {key: list(x) if isinstance(x, tuple) else x for key, x in figures.items()}


def percent_saved(difference: float, baseline: float) -> float | None:
    """Of the baseline's error. None if it had none to save."""
    if not difference:
        return 0.0
    return -100 * difference / baseline if baseline > max(ROUNDING, ROUNDING * difference) else None


def against(record: Record, baseline: Scored, scored: Scored) -> Scored:
    differences = paired(scored.played.losses, baseline.played.losses)
    interval = within(mean_interval(differences, record.slates), record.max_loss)
    money = None
    if scored.money and baseline.money:
        own, other = scored.total_costs, baseline.total_costs
        unit = float(max(own.max(), other.max())) or 1  # So rounding is judged in proportion.
        gaps = paired(own / unit, other / unit)
        bounds = within(mean_interval(gaps, record.slates), 1)
        in_money = bounds and (unit * bounds[0], unit * bounds[1])
        money = InMoney(scored.money.total_cost, unit * float(gaps.mean()), in_money)
    return replace(
        scored, baseline=baseline.name, differences=differences, interval=interval, money=money
    )


def priced(scored: Scored, error_cost: float | None) -> Scored:
    if error_cost is None:
        return scored
    scored = replace(scored, error_cost=error_cost)
    return replace(scored, money=InMoney(float(scored.total_costs.mean())))
