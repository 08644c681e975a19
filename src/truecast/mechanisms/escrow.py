"""The credit that is staked on unresolved events."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints

_PAGE = 128


class Deposit(NamedTuple):
    #: Positions in the flattened [forecaster, replicate] array, which joining does not move.
    cells: Ints
    amounts: Floats


class Escrow:
    """Adds up the stakes themselves, because a running total drifts as they come and go.

    Deposits are filed in pages whose sums are cached, so that thousands may be open at once. The
    order of additions is fixed by the tickets alone: when the total is read changes no bit of it.
    """

    def __init__(self) -> None:
        self.next_ticket = 0
        self.tickets: dict[Hashable, int] = {}
        self._pages: dict[int, dict[Hashable, Deposit]] = {}
        self._sums: dict[int, Floats] = {}
        self._full_pages_sum: Floats | None = None
        self._cells = 0

    def deposit(self, event: Hashable, deposit: Deposit) -> None:
        page = self.next_ticket // _PAGE
        self.tickets[event] = self.next_ticket
        self._pages.setdefault(page, {})[event] = deposit
        self.next_ticket += 1
        if page in self._sums:
            self._sums[page][deposit.cells] += deposit.amounts
        if self.next_ticket % _PAGE == 0:
            self._full_pages_sum = None

    def __getitem__(self, event: Hashable) -> Deposit:
        return self._pages[self.tickets[event] // _PAGE][event]

    def withdraw(self, event: Hashable) -> None:
        page = self.tickets.pop(event) // _PAGE
        del self._pages[page][event]
        if not self._pages[page]:
            del self._pages[page]
        self._sums.pop(page, None)
        if page < self.next_ticket // _PAGE:
            self._full_pages_sum = None

    def resize(self, cells: int) -> None:
        self._cells, self._sums, self._full_pages_sum = cells, {}, None

    def total(self) -> Floats:
        filling = self.next_ticket // _PAGE
        if self._full_pages_sum is None:
            self._full_pages_sum = np.zeros(self._cells)
            for page in self._pages:
                if page < filling:
                    self._full_pages_sum += self._sum(page)
        return self._full_pages_sum + (self._sum(filling) if filling in self._pages else 0)

    def _sum(self, page: int) -> Floats:
        if page not in self._sums:
            cells, amounts = map(np.concatenate, zip(*self._pages[page].values(), strict=True))
            sums = np.bincount(cells, amounts, minlength=self._cells)
            self._sums[page] = sums.astype(np.float64, copy=False)
        return self._sums[page]
