"""Hires a few forecasters for each event, and scores them against each other or against par.

Most of a loss comes from how hard the event was. Taking that away shows skill far sooner.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.kernels.formula import formula
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.draws import Draw
from truecast.mechanisms.mechanism import Mechanism, Offer, Slate, mean_chances, shares
from truecast.mechanisms.seats import Seats
from truecast.mechanisms.tuning import Tuner

#: Each par starts from one imagined event with this loss.
FIRST_PAR = 0.25
#: The classes of event that have a par each, by the number of sides and then by the side.
_CLASSES = {2: [0, 1], 1: [2]}


@formula
def wager_fraction(eta: float, unsettled: int, seats: int, n_present: int) -> float:
    """It shrinks with the number of unsettled events for which one can expect to be hired."""
    return eta / max(1, unsettled * min(1, seats / n_present))


class Panel(Mechanism):
    terms_type = Seats
    hires = True

    def __init__(self, tuner: Tuner) -> None:
        super().__init__(tuner)
        #: For each class, the number of settled events, and their hires' losses in each replicate.
        self._counts, self._totals = np.ones((3, 1)), np.full((3, 1), FIRST_PAR)

    def chances(self, weights: Floats, present: Ints) -> Floats:
        return shares(weights, present)

    def offers(self, credit: Credit, slate: Slate, draw: Draw) -> dict[Any, Offer]:
        weights, unsettled, offers = credit.weights(), credit.unsettled + len(slate), {}
        eta, seats, pars = self.tuner.fixed_rates.eta, self.tuner.seats, self._totals / self._counts
        for event, (present, n_sides) in slate.items():
            held = self.chances(weights, present)
            fraction = wager_fraction(eta, unsettled, seats, len(present))
            terms = Seats(present, draw.seats(held, seats), fraction, pars[_CLASSES[n_sides]])
            offers[event] = Offer(terms, mean_chances(held))
        return offers

    def settle(self, credit: Credit, event: Hashable, losses: Floats | None, side: int) -> Floats:
        if losses is not None:
            terms = credit.terms[event]
            assert isinstance(terms, Seats)
            is_its_class = np.arange(3)[:, None] == _CLASSES[len(terms.pars)][side]
            self._counts = self._counts + is_its_class
            self._totals = self._totals + is_its_class * losses[terms.seated].mean(axis=0)
        return super().settle(credit, event, losses, side)

    def learned(self) -> Any:
        return [self._counts.tolist(), self._totals.tolist()]

    def restore(self, learned: Any) -> None:
        self._counts, self._totals = map(np.array, learned)
