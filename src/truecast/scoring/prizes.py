"""Divides a pot of money by the forecasters' relative scores."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from typing_extensions import TypedDict

from truecast.core.arrays import Floats
from truecast.core.checks import one_of
from truecast.core.errors import InputError
from truecast.core.money import as_money, read_cents, to_the_cent
from truecast.core.option_names import named
from truecast.scoring.standings import Totals

Pot: TypeAlias = float | str | Decimal


def _squared(totals: Totals) -> Floats:
    # Rounded, so that an error in the last digits cannot win the whole pot.
    claims: Floats = np.maximum(0, -totals.relative.round(12)) ** 2
    return claims if claims.any() else np.sign(totals.events).astype(np.float64)


class PrizeRule(NamedTuple):
    claims: Callable[[Totals], Floats]
    truthful: bool
    pays: str
    rewards: str


PRIZE_RULES = {
    "shared": PrizeRule(
        lambda totals: totals.events_won,
        truthful=True,
        pays="Each event gets an equal part, and those who answered it divide that by their "
        "relative scores.",
        rewards="Honest forecasts earn the most, but the rule is flat: it mostly pays for taking "
        "part, however briefly.",
    ),
    "squared": PrizeRule(
        _squared,
        truthful=False,
        pays="It pays in proportion to the square of how far one's total beat the others, or "
        "equally if nobody did.",
        rewards="That favours the leaders, and so it rewards gambling: an exaggerated forecast can "
        "earn more than an honest one.",
    ),
}
_AMONG_HIRES = (
    "This pool hires, so only the hires are scored, and a sole hire has nobody to beat. Outcomes "
    "decide who is hired later, so honest forecasts are not promised to earn the most."
)


class PrizeTerms(TypedDict):
    pot: float
    rule: str
    truthful: bool
    text: str


class Prize(NamedTuple):
    cents: int
    rule: str

    @classmethod
    def checked(cls, pot: Pot, rule: str) -> "Prize":
        one_of(named("prize_rule").strip("`"), rule, PRIZE_RULES)
        try:
            cents = read_cents(str(pot))
        except InputError as error:
            raise InputError(f"the prize: {error}") from None
        if not cents:
            raise InputError("the prize must be more than 0")
        return cls(cents, rule)

    def to_dict(self, *, among_hires: bool = False) -> PrizeTerms:
        rule = PRIZE_RULES[self.rule]
        total = f"The prizes add up to {as_money(self.cents)}, by the {self.rule} rule."
        return {
            "pot": self.cents / 100,
            "rule": self.rule,
            "truthful": rule.truthful and not among_hires,
            "text": f"{total} {rule.pays} {_AMONG_HIRES if among_hires else rule.rewards}",
        }

    def divided(self, totals: Totals, names: Sequence[str]) -> list[int]:
        """In cents. Of equal remainders, the first in the alphabet gets an odd cent."""
        order = sorted(range(len(names)), key=names.__getitem__)
        claims = list(map(Fraction, PRIZE_RULES[self.rule].claims(totals)[order].tolist()))
        rate = self.cents / sum(claims, Fraction())
        paid = dict(zip(order, to_the_cent([rate * claim for claim in claims]), strict=True))
        return [paid[number] for number in range(len(names))]
