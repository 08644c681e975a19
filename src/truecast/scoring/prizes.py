"""Divides a pot of money by the forecasters' relative scores."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from typing_extensions import TypedDict

from truecast.core.arrays import Floats, Ints
from truecast.core.checks import one_of
from truecast.core.errors import InputError
from truecast.core.money import as_money, read_cents, to_the_cent
from truecast.core.option_names import named

Pot: TypeAlias = float | str | Decimal


class Tally:
    """Each forecaster's sums over the scored events."""

    def __init__(self) -> None:
        self.sums: Floats = np.zeros((4, 0))

    def join(self, count: int) -> None:
        self.sums = np.hstack([self.sums, np.zeros((4, count))])

    def add(self, authors: Ints, relative: Floats, sizes: Ints) -> None:
        """Each score comes with the number of forecasters on its event."""
        terms = np.ones(len(authors)), sizes > 1, relative, (1 - relative) / sizes
        self.sums += [np.bincount(authors, each, self.sums.shape[1]) for each in terms]

    @property
    def events(self) -> Ints:
        events: Ints = self.sums[0].astype(np.int64)
        return events

    @property
    def compared(self) -> Ints:
        """Those of their events that someone else answered too."""
        compared: Ints = self.sums[1].astype(np.int64)
        return compared

    @property
    def totals(self) -> Floats:
        """Of their relative scores."""
        totals: Floats = self.sums[2]
        return totals

    @property
    def means(self) -> Floats:
        return self.totals / np.maximum(self.compared, 1)

    @property
    def events_won(self) -> Floats:
        """Their parts of events, each of which is divided by score among those who answered."""
        won: Floats = self.sums[3]
        return won


def _squared(tally: Tally) -> Floats:
    # Rounded, so that an error in the last digits cannot win the whole pot.
    claims: Floats = np.maximum(0, -tally.totals.round(12)) ** 2
    return claims if claims.any() else np.sign(tally.events).astype(np.float64)


class PrizeRule(NamedTuple):
    claims: Callable[[Tally], Floats]
    truthful: bool
    pays: str
    rewards: str


PRIZE_RULES = {
    "shared": PrizeRule(
        lambda tally: tally.events_won,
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

    def divided(self, tally: Tally, names: Sequence[str]) -> list[int]:
        """In cents. Of equal remainders, the first in the alphabet gets an odd cent."""
        order = sorted(range(len(names)), key=names.__getitem__)
        claims = list(map(Fraction, PRIZE_RULES[self.rule].claims(tally)[order].tolist()))
        rate = self.cents / sum(claims, Fraction())
        paid = dict(zip(order, to_the_cent([rate * claim for claim in claims]), strict=True))
        return [paid[number] for number in range(len(names))]
