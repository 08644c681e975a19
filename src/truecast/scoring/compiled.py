"""The compiled forms of `crowd.crowd_errors` and of the gains in `merit`, for chances.

Each goes through the moments of one forecast after another, in vectors. So it needs no list of
cells, which over time grows with the square of the crowd.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints, run_lengths, run_starts
from truecast.core.cores import cores
from truecast.kernels.compiler import compiled
from truecast.kernels.formula import Formula, where
from truecast.questions.choice import Choice
from truecast.questions.question import SquaredLoss
from truecast.scoring.contest import Contest


class _Events(NamedTuple):
    """A contest as flat arrays."""

    #: By event: where its forecasts, its moments and its points begin, and the points' length.
    starts: Ints
    bounds: Ints
    places: Ints
    widths: Ints
    #: Each event's outcome, and then its reports.
    points: Floats
    #: By forecast, from its event's first moment. A loop over a signed index is not vectorised.
    first: NDArray[np.uint64]
    last: NDArray[np.uint64]

    @classmethod
    def of(cls, contest: Contest) -> "_Events":
        moments, event_of, parts = contest.moments, contest.event_of, list[Floats]()
        places, widths = np.zeros((2, len(contest.events)), dtype=np.int64)
        for question, at, reports in contest.reports.batches:
            assert isinstance(question, SquaredLoss)
            sizes = run_lengths(event_of[at])
            events = event_of[at][firsts := run_starts(sizes)]
            outcomes = question.outcome_points(contest.outcomes[events])
            widths[events] = outcomes.shape[1]
            places[events] = sum(map(len, parts)) + run_starts(sizes + 1) * outcomes.shape[1]
            parts.append(np.insert(question.points(reports), firsts, outcomes, axis=0).ravel())
        first, last = (
            (each - moments.bounds[event_of]).view(np.uint64)
            for each in (moments.first, moments.last)
        )
        return cls(
            contest.starts, moments.bounds, places, widths, np.concatenate(parts), first, last
        )


def crowd_errors(contest: Contest, others_median: Formula) -> Floats:
    loop, events, moments = _crowd_loop(others_median), _Events.of(contest), contest.moments
    are_choices = np.array([isinstance(question, Choice) for question in contest.questions])
    errors = np.zeros(len(contest.authors))

    def score(numbers: Ints) -> None:
        loop(numbers, *events, are_choices, moments.counts, moments.contested, errors)

    with ThreadPoolExecutor(cores()) as threads:
        list(threads.map(score, np.array_split(np.arange(len(are_choices)), 8 * cores())))
    return errors


@cache
def _crowd_loop(others_median: Formula) -> Formula:
    import_module("truecast.kernels.lanes")  # It defines `where`.

    def crowd_loop(*arrays: Any) -> None:
        numbers, starts, bounds, places, widths, flat, firsts, lasts = arrays[:8]
        are_choices, all_counts, all_parts, errors = arrays[8:]
        for event in numbers:
            start, size, width = starts[event], starts[event + 1] - starts[event], widths[event]
            points = flat[places[event] :][: (size + 1) * width].reshape(size + 1, width)
            first, last, length = firsts[start:], lasts[start:], bounds[event + 1] - bounds[event]
            counts, parts = all_counts[bounds[event] :], all_parts[bounds[event] :]
            middles, to_go = np.zeros((width, 3, length)), np.empty(length, np.int64)
            for axis in range(width):
                low, mid, high = middles[axis, 0], middles[axis, 1], middles[axis, 2]
                for t in range(length):
                    to_go[t] = counts[t] // 2 + 1
                # From the lowest up, each overwrites the places that have not been passed.
                for forecast in np.argsort(points[1:, axis]):
                    own = points[1 + forecast, axis]
                    for t in range(first[forecast], last[forecast]):
                        low[t] = where(to_go[t] >= 2, own, low[t])
                        mid[t] = where(to_go[t] >= 1, own, mid[t])
                        high[t] = where(to_go[t] >= 0, own, high[t])
                        to_go[t] -= 1
            crowd, sums, whole = np.empty((width, length)), np.zeros(length), points[0].sum()
            for forecast in range(size):
                own_moments, error = range(first[forecast], last[forecast]), 0.0
                for axis in range(width):
                    own, row = points[1 + forecast, axis], crowd[axis]
                    low, mid, high = middles[axis, 0], middles[axis, 1], middles[axis, 2]
                    for t in own_moments:
                        row[t] = others_median(own, low[t], mid[t], high[t], counts[t] & 1 == 1)
                    if are_choices[event]:
                        for t in own_moments:
                            sums[t] = row[t] + where(axis > 0, sums[t], 0.0)
                for axis in range(width):
                    row, truth = crowd[axis], points[0, axis]
                    if are_choices[event]:  # A choice's medians are scaled to add up to 1.
                        for t in own_moments:
                            row[t] = whole * where(sums[t] > 0, row[t] / sums[t], 1 / width)
                    for t in own_moments:
                        error += parts[t] * (row[t] - truth) ** 2
                errors[start + forecast] = error

    return compiled(crowd_loop, allocates=True, any_order=True)


def gains_in(contest: Contest, stakes: Floats) -> Callable[[int, Floats], Floats]:
    return partial(_gains_loop(), *_Events.of(contest), stakes)


@cache
def _gains_loop() -> Formula:
    def gains_loop(*arrays: Any) -> Floats:
        starts, bounds, places, widths, flat, firsts, lasts, all_stakes, event, bankrolls = arrays
        start, size, width = starts[event], len(bankrolls), widths[event]
        points = flat[places[event] :][: (size + 1) * width].reshape(size + 1, width)
        first, last, length = firsts[start:], lasts[start:], bounds[event + 1] - bounds[event]
        gains, stakes = np.zeros(size), np.empty(length)
        for axis in range(width):  # A squared distance is a sum over the coordinates.
            everyone, backed = np.zeros(length), np.zeros(length)
            for forecast in range(size):
                own, miss = bankrolls[forecast], points[1 + forecast, axis] - points[0, axis]
                for t in range(first[forecast], last[forecast]):
                    everyone[t] += own
                    backed[t] += own * miss
            for t in range(length):
                stakes[t] = all_stakes[bounds[event] + t] / everyone[t]
            for forecast in range(size):
                own, miss = bankrolls[forecast], points[1 + forecast, axis] - points[0, axis]
                gain = 0.0
                for t in range(first[forecast], last[forecast]):
                    others = everyone[t] - own
                    their_miss = (backed[t] - own * miss) / (others if others else 1.0)
                    gain += stakes[t] * others * (their_miss**2 - miss**2)
                gains[forecast] += gain
        return gains

    return compiled(gains_loop, allocates=True, any_order=True)
