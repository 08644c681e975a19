"""A panel's terms: everyone available wagers, and those who were not hired are scored at par."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints
from truecast.learners.payouts import payout
from truecast.mechanisms.escrow import Deposit
from truecast.mechanisms.terms import Figures, Terms


def _ratio(part: Floats, whole: Floats) -> Floats:
    """An empty pot pays nothing."""
    ratio: Floats = part / np.where(whole > 0, whole, 1)
    return ratio


@dataclass(frozen=True, eq=False)
class Seats(Terms):
    """Only what can be lost is deposited.

    Among several hires, par is their own mean loss, so the others can neither win nor lose. A sole
    hire is scored against the recorded par, and the others take the opposite side.
    """

    #: The position in each seat, [seat, replicate].
    seated: Ints
    #: Of each one's free credit.
    fraction: float
    #: For each side that the event may take, [side, replicate]. All are above 0.
    pars: Floats

    @property
    def holders(self) -> Ints:
        return self.seated

    @cached_property
    def _is_hired(self) -> NDArray[np.bool_]:
        is_hired = np.zeros((len(self.present), self.seated.shape[1]), dtype=bool)
        np.put_along_axis(is_hired, self.seated, True, axis=0)
        return is_hired

    @cached_property
    def _is_exposed(self) -> NDArray[np.bool_]:
        is_exposed: NDArray[np.bool_] = self._is_hired | (self.seated[0] == self.seated[-1])
        return is_exposed

    def deposit(self, free: Floats, free_before_slate: Floats) -> Deposit:
        wagers, replicates = self.fraction * free[self.present], free.shape[1]
        hires_part = _ratio((wagers * self._is_hired).sum(axis=0), wagers.sum(axis=0))
        at_risk = wagers * np.where(self._is_hired, 1.0, hires_part * self.pars.max(axis=0))
        cells = self.present[:, None] * replicates + np.arange(replicates)
        return Deposit(cells[self._is_exposed], at_risk[self._is_exposed])

    def payouts(self, deposited: Floats, losses: Floats | None, side: int) -> Floats:
        stakes = np.zeros(self._is_exposed.shape)
        stakes[self._is_exposed] = deposited
        if losses is None:
            return stakes
        wagers = stakes * self._is_hired
        hires_loss = losses @ _ratio(wagers, wagers.sum(axis=0))
        # The pot's mean loss is par + hires_part · (loss − par), and `deposit` holds that part.
        won = (stakes - wagers) * ((hires_loss - self.pars[side]) / self.pars.max(axis=0))
        paid = payout(wagers, losses[:, None], hires_loss) - self._is_hired * won.sum(axis=0)
        # Only among subnormal numbers can rounding take more than was staked.
        payouts: Floats = np.maximum(paid + (stakes - wagers) + won, 0)
        return payouts

    def figures(self) -> Figures:
        seats, pars = list(self.seats.values()), self.pars[:, 0].tolist()
        return {"seats": seats, "fraction": self.fraction, "pars": pars}

    @classmethod
    def from_figures(cls, present: Ints, hired: Sequence[int], figures: Figures) -> Self:
        seated, pars = np.repeat(hired, figures["seats"]), np.array(figures["pars"])
        return cls(present, seated[:, None], figures["fraction"], pars[:, None])
