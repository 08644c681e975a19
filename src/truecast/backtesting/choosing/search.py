"""The best set of each size, on the events that have resolved so far."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from truecast.backtesting.choosing.set_errors import SetErrors
from truecast.core.arrays import Floats, Ints, distinct, ranges
from truecast.engine.calendar import Calendar
from truecast.scoring.sets import ALIKE, Members, best_of

#: With no more sets of a size than this, every one is tried.
_ALL_TRIED = 2000
#: Only those who answered one of so many of the last events, or the last slate, can be chosen.
LATELY = 50


class Buyer(NamedTuple):
    #: By forecaster, and 0 if there are no prices.
    fees: Floats
    error_cost: float | None
    budget: float | None

    def affords(self, fees: Floats) -> Floats:
        """As a cost: 0 for what is within the budget, and infinite for what is not."""
        limit = math.inf if self.budget is None else self.budget * (1 + ALIKE)
        return np.where(fees <= limit, 0.0, math.inf)

    def costs(self, errors: Floats, fees: Floats) -> Floats:
        """In units of error."""
        return errors + fees / (self.error_cost or math.inf) + self.affords(fees)


def still_answering(calendar: Calendar, known: int) -> Ints:
    """Those who can be chosen, once so many events have resolved."""
    record, resolved = calendar.record, calendar.resolving[:known]
    last_slate = resolved[record.slates[resolved] == record.slates[resolved.max()]]
    lately = np.append(resolved[-LATELY:], last_slate)
    return distinct(record.authors[ranges(record.starts[lately], record.sizes[lately])])


class _Found(NamedTuple):
    cost: float
    members: Members


class Search:
    """It is given, and gives, forecasters by their numbers in the record."""

    def __init__(self, calendar: Calendar, buyer: Buyer) -> None:
        names = calendar.record.forecasters
        self._by_name = np.array(sorted(range(len(names)), key=names.__getitem__))
        self._members, self._calendar = np.argsort(self._by_name), calendar
        self._errors = SetErrors(calendar, self._members)
        self._buyer, self._fees = buyer, buyer.fees[self._by_name]

    def best_sets(self, known: int, largest: int) -> Iterator[Ints]:
        """From a size of 1 on. Where there is none of a size to be had, the smaller one stands."""
        candidates, best = np.sort(self._members[still_answering(self._calendar, known)]), Members()
        for size in range(1, largest + 1):
            if len(best) == size - 1 < len(candidates):
                found = self._best_set(best, candidates, known)
                best = found.members if found.cost < math.inf else best
            yield self._by_name[list(best)]

    def _best_set(self, smaller: Members, candidates: Ints, known: int) -> _Found:
        size = len(smaller) + 1
        if math.comb(len(candidates), size) <= _ALL_TRIED:
            bases = list(combinations(candidates[:-1].tolist(), size - 1))
            return self._one_more(bases, candidates, known)
        found = self._one_more([smaller], candidates, known)
        if found.cost == math.inf:  # The budget may still hold a set of cheaper members.
            cheapest = np.sort(
                candidates[np.argsort(self._fees[candidates], kind="stable")[: size - 1]]
            )
            found = self._one_more([tuple(cheapest.tolist())], candidates, known)
        while found.cost < math.inf:
            swapped = self._one_more(list(combinations(found.members, size - 1)), candidates, known)
            if swapped.members == found.members or swapped.cost >= found.cost * (1 - ALIKE):
                return swapped
            found = swapped
        return found

    def _one_more(self, bases: Sequence[Members], candidates: Ints, known: int) -> _Found:
        """The best of all that add a candidate to a base."""
        held = np.array(bases, dtype=np.int64)
        fees = self._fees[held].sum(axis=1, keepdims=True) + self._fees[candidates]
        costs = self._buyer.costs(self._errors.extended(bases, known)[:, candidates], fees)
        costs[(held[..., None] == candidates).any(axis=1)] = math.inf
        if costs.min() == math.inf:
            return _Found(math.inf, ())

        def members(place: int) -> Members:
            base, added = divmod(place, len(candidates))
            return tuple(sorted([*bases[base], int(candidates[added])]))

        place = best_of(costs.ravel(), fees.ravel(), members)
        return _Found(float(costs.flat[place]), members(place))
