"""Terms under which everyone present wagers against the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from truecast.core.arrays import Floats, Ints
from truecast.learners.payouts import payout
from truecast.mechanisms.escrow import Deposit
from truecast.mechanisms.terms import Figures, Terms


def wager_payouts(stakes: Floats, losses: Floats) -> Floats:
    """An empty pot pays nothing."""
    pot = stakes.sum()
    paid: Floats = payout(stakes, losses, (stakes / pot) @ losses if pot > 0 else 0.0)
    return paid


@dataclass(frozen=True, eq=False)
class Wagers(Terms):
    """Nothing is drawn, so there is only one replicate."""

    #: Of each one's free credit before the slate, so that the order of its events does not matter.
    fraction: float

    def deposit(self, free: Floats, free_before_slate: Floats) -> Deposit:
        return Deposit(self.present, self.fraction * free_before_slate[:, 0][self.present])

    def payouts(self, deposited: Floats, losses: Floats | None, side: int) -> Floats:
        return (deposited if losses is None else wager_payouts(deposited, losses))[:, None]

    def figures(self) -> Figures:
        return {"fraction": self.fraction}

    @classmethod
    def from_figures(cls, present: Ints, hired: Sequence[int], figures: Figures) -> Self:
        return cls(present, figures["fraction"])
