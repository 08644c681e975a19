"""The compiled twins of `crowd.crowd_errors` and of the gains in `merit`, for chances.

Each takes one event, and goes through the moments of one forecast after another. So it needs no
list of cells, which over time grows with the square of the crowd.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.core.cores import cores
from truecast.kernels.compiler import compiled
from truecast.kernels.formula import Formula
from truecast.questions.choice import Choice
from truecast.questions.question import SquaredLoss
from truecast.scoring.contest import Contest


class _Event(NamedTuple):
    forecasts: slice
    moments: slice
    #: [coordinate, forecast], and [coordinate].
    points: Floats
    outcome: Floats
    #: By forecast, counted from the event's first moment.
    first: Ints
    last: Ints


def _event(contest: Contest, event: int) -> _Event:
    question, moments = contest.questions[event], contest.moments
    assert isinstance(question, SquaredLoss)
    forecasts = slice(*contest.starts[event : event + 2].tolist())
    own = slice(*moments.bounds[event : event + 2].tolist())
    return _Event(
        forecasts,
        own,
        np.ascontiguousarray(question.points(contest.reports.within(forecasts)).T),
        question.outcome_points(contest.outcomes[event : event + 1])[0],
        moments.first[forecasts] - own.start,
        moments.last[forecasts] - own.start,
    )


def crowd_errors(contest: Contest, others_median: Formula) -> Floats:
    loop, moments, errors = (
        _crowd_loop(others_median),
        contest.moments,
        np.zeros(contest.starts[-1]),
    )

    def score(events: Ints) -> None:
        for event in events.tolist():
            forecasts, own, *arrays = _event(contest, event)
            order, is_choice = arrays[0].argsort(), isinstance(contest.questions[event], Choice)
            counts, parts = moments.counts[own], moments.contested[own]
            loop(*arrays, order, counts, parts, is_choice, errors[forecasts])

    with ThreadPoolExecutor(cores()) as threads:
        list(threads.map(score, np.array_split(np.arange(len(contest.events)), 8 * cores())))
    return errors


@cache
def _crowd_loop(others_median: Formula) -> Formula:
    import_module("truecast.kernels.lanes")  # It defines `where`.

    def crowd_loop(
        points: Floats,
        outcome: Floats,
        first: Ints,
        last: Ints,
        order: Ints,
        counts: Ints,
        parts: Floats,
        is_choice: bool,
        errors: Floats,
    ) -> None:
        width, length = len(points), len(parts)
        middles, to_go = np.zeros((width, 3, length)), np.empty(length, np.int64)
        for axis in range(width):
            for t in range(length):
                to_go[t] = counts[t] // 2 + 1
            low, mid, high = middles[axis, 0], middles[axis, 1], middles[axis, 2]
            for forecast in order[axis]:  # Each overwrites the places that are not yet passed.
                own = points[axis, forecast]
                for t in range(np.uint64(first[forecast]), np.uint64(last[forecast])):
                    low[t] = own if to_go[t] >= 2 else low[t]
                    mid[t] = own if to_go[t] >= 1 else mid[t]
                    high[t] = own if to_go[t] >= 0 else high[t]
                    to_go[t] -= 1
        crowd, sums, whole = np.empty((width, length)), np.empty(length), outcome.sum()
        for forecast in range(len(errors)):
            start, stop, error = np.uint64(first[forecast]), np.uint64(last[forecast]), 0.0
            for axis in range(width):
                own, row = points[axis, forecast], crowd[axis]
                low, mid, high = middles[axis, 0], middles[axis, 1], middles[axis, 2]
                for t in range(start, stop):
                    row[t] = others_median(own, low[t], mid[t], high[t], counts[t] & 1 == 1)
            if is_choice:  # A choice's medians are scaled to add up to 1.
                for t in range(start, stop):
                    sums[t] = 0.0
                for axis in range(width):
                    for t in range(start, stop):
                        sums[t] += crowd[axis, t]
                for axis in range(width):
                    for t in range(start, stop):
                        crowd[axis, t] = whole * (
                            crowd[axis, t] / sums[t] if sums[t] else 1 / width
                        )
            for axis in range(width):
                row, truth = crowd[axis], outcome[axis]
                for t in range(start, stop):
                    error += parts[t] * (row[t] - truth) ** 2
            errors[forecast] = error

    return compiled(crowd_loop, allocates=True)


def gains_in(contest: Contest, stakes: Floats) -> Callable[[int, Floats], Floats]:
    loop = _gains_loop()

    def gains_on(event: int, bankrolls: Floats) -> Floats:
        _, own, *arrays = _event(contest, event)
        loop(*arrays, bankrolls, stakes[own], gains := np.zeros(len(bankrolls)))
        return gains

    return gains_on


@cache
def _gains_loop() -> Formula:
    def gains_loop(
        points: Floats,
        outcome: Floats,
        first: Ints,
        last: Ints,
        bankrolls: Floats,
        stakes: Floats,
        gains: Floats,
    ) -> None:
        everyone, terms = np.zeros(len(stakes)), np.empty(len(stakes))
        for axis in range(len(points)):  # A squared distance is a sum over the coordinates.
            backed = np.zeros(len(stakes))
            for forecast in range(len(gains)):
                own, miss = bankrolls[forecast], points[axis, forecast] - outcome[axis]
                for t in range(np.uint64(first[forecast]), np.uint64(last[forecast])):
                    everyone[t] += own if axis == 0 else 0.0
                    backed[t] += own * miss
            for forecast in range(len(gains)):
                own, miss = bankrolls[forecast], points[axis, forecast] - outcome[axis]
                start, stop, gain = np.uint64(first[forecast]), np.uint64(last[forecast]), 0.0
                for t in range(start, stop):
                    others = everyone[t] - own
                    their_miss = (backed[t] - own * miss) / (others if others else 1.0)
                    terms[t] = stakes[t] * others / everyone[t] * (their_miss**2 - miss**2)
                for t in range(start, stop):
                    gain += terms[t]
                gains[forecast] += gain

    return compiled(gains_loop, allocates=True)
