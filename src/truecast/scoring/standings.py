"""Who leads. A backtest, a pool and the site all add up scores and rank them here."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.scoring.intervals import ENOUGH_EVENTS

RANK_BY = ("relative", "total")


class Totals:
    """Each forecaster's sums over the scored events."""

    def __init__(self, count: int = 0) -> None:
        self.sums: Floats = np.zeros((5, count))

    def join(self, count: int) -> None:
        self.sums = np.hstack([self.sums, np.zeros((len(self.sums), count))])

    def add(
        self,
        authors: Ints,
        losses: Floats,
        relative: Floats,
        sizes: Ints | int,
        max_loss: Floats | float,
    ) -> None:
        """Each score comes with the number of forecasters on its event."""
        won = (1 - relative / max_loss) / sizes
        terms: Any = 1.0, 1.0 * (sizes > 1), losses, relative, won
        for sums, term in zip(self.sums, terms, strict=True):
            np.add.at(sums, authors, term)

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
    def mean_losses(self) -> Floats:
        means: Floats = self.sums[2] / np.maximum(self.events, 1)
        return means

    @property
    def relative(self) -> Floats:
        """Their losses, less the mean loss of all who answered the same event."""
        relative: Floats = self.sums[3]
        return relative

    @property
    def mean_relative(self) -> Floats:
        return self.relative / np.maximum(self.compared, 1)

    @property
    def events_won(self) -> Floats:
        """Their parts of events, each of which is divided by score among those who answered."""
        won: Floats = self.sums[4]
        return won


class Ranking(NamedTuple):
    #: Everyone's number: the ranked, then those with too few compared events, then the rest.
    order: list[int]
    #: By number. Those who are level share a rank.
    ranks: list[int | None]
    #: How many compared events a rank takes.
    min_events: int


def rank(
    totals: Totals, names: Sequence[str], rank_by: str = "relative", min_events: int | None = None
) -> Ranking:
    counts = totals.compared
    if min_events is None:
        min_events = min(ENOUGH_EVENTS, max(1, math.ceil(counts.max(initial=0) / 2)))
    # Rounded, so that the order in which losses were added cannot break a tie.
    scores = totals.relative.round(9) if rank_by == "total" else totals.mean_relative.round(12)
    is_ranked = counts >= min_events
    places = np.searchsorted(np.sort(scores[is_ranked]), scores) + 1
    order = sorted(
        range(len(names)), key=lambda f: (not is_ranked[f], not counts[f], scores[f], names[f])
    )
    ranks = [int(place) if has else None for place, has in zip(places, is_ranked, strict=True)]
    return Ranking(order, ranks, min_events)
