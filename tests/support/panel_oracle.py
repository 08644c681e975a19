"""A panel as the manual describes it, for one run: every wager in full, with par filled in."""

from itertools import pairwise, permutations
from math import factorial

import numpy as np


def seats_at(shares, order, uniform, m):
    """How many of the points (uniform + j)/m fall in each one's stretch."""
    seats, start = [0] * len(shares), 0.0
    for who in order:
        seats[who] = sum(start <= (uniform + j) / m < start + shares[who] for j in range(m))
        start += shares[who]
    return seats


def every_draw(shares, m):
    """Each order, a number from each stretch of [0, 1) that gives one panel, and their chance."""
    for order in permutations(range(len(shares))):
        cuts = np.unique([0, 1, *(m * np.cumsum(np.array(shares)[list(order)]) % 1)])
        for low, high in pairwise(cuts):
            if high - low > 1e-9:
                yield order, (low + high) / 2, (high - low) / factorial(len(shares))


class Ledger:
    def __init__(self, n, m, eta=0.9, alpha=0.0):
        self.free, self.m, self.eta, self.alpha = np.ones(n), m, eta, alpha
        self.losses = {"no": [0.25], "yes": [0.25], "many": [0.25]}
        self.open = {}

    def weights(self):
        held = self.free.copy()
        for who, _, _, escrow, _ in self.open.values():
            held[who] += escrow
        return held / held.sum()

    def shares(self, who):
        return self.weights()[who] + (1 - self.weights()[who].sum()) / len(who)

    def draw(self, event, who, seats, classes=("no", "yes"), slate_left=1):
        unsettled, seats = len(self.open) + slate_left, np.array(seats)
        wagers = self.free[who] * self.eta / max(1, unsettled * min(1, self.m / len(who)))
        pars = {name: np.mean(self.losses[name]) for name in classes}
        escrow = wagers * (seats > 0)
        if np.count_nonzero(seats) == 1:
            others = wagers * wagers[seats.argmax()] / wagers.sum() * max(pars.values())
            escrow = np.where(seats > 0, wagers, others)
        self.free[who] -= escrow
        self.open[event] = who, seats, wagers, escrow, pars

    def settle(self, event, losses, outcome_class):
        who, seats, wagers, escrow, pars = self.open.pop(event)
        self.free[who] += escrow
        if losses is None:
            return
        hired, par = seats > 0, pars[outcome_class]
        if hired.sum() > 1:
            par = np.average(losses[hired], weights=wagers[hired])
        scored = np.where(hired, losses, par)
        self.free[who] += wagers * (np.average(scored, weights=wagers) - scored)
        self.losses[outcome_class].append(seats @ losses / self.m)
        self.free += self.alpha * (self.free.mean() - self.free)
