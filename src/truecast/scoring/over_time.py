"""Scores each forecast for as long as it stood, against the others that stood beside it."""

from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints


class Span(NamedTuple):
    opens: int
    #: The scheduled lock. It fixes the divisor, or exaggerating an early end would pay.
    due: int
    #: When it really locked. The count stops at the earlier of the two.
    locks: int


class Spells(NamedTuple):
    """One event's forecasts, by author and then in the order that they were made."""

    authors: Ints
    made: Ints
    #: When each was replaced or taken back. One that stood at the lock ends after it.
    ended: Ints
    losses: Floats


class Timeline(NamedTuple):
    """`Spells` whose outcome is not known yet, with the span over which they count."""

    authors: Ints
    made: Ints
    ended: Ints
    reports: Floats
    span: Span


class Scores(NamedTuple):
    """For each author, in order."""

    authors: Ints
    relative: Floats
    #: Their mean loss while they had a forecast standing.
    losses: Floats
    #: The part of the span for which they had one.
    covered: Floats
    #: The position among the spells of the one that stood longest.
    longest: Ints


def ends_of(authors: Ints, made: Ints) -> Ints:
    """When each forecast was replaced, given them in the order of `Spells`."""
    return np.where(np.diff(authors, append=-1) == 0, np.roll(made, -1), np.iinfo(np.int64).max)


def score_over_time(spells: Spells, span: Span) -> Scores:
    """(1/D) ∫ (own loss − the mean loss of those standing) dt, while one's own is standing."""
    authors, places = np.unique(spells.authors, return_inverse=True)
    starts, ends, length = _within(spells, span)
    times, steps = np.unique(np.append(starts, ends), return_inverse=True)
    first, last = steps.reshape(2, -1)

    def standing(values: Floats) -> Floats:
        changes = np.bincount(first, values, len(times)) - np.bincount(last, values, len(times))
        return np.cumsum(changes)[:-1]

    crowd = standing(spells.losses) / np.maximum(standing(np.ones(len(places))), 1)
    crowd_so_far = np.append(0, np.cumsum(crowd * (np.diff(times) / length)))
    parts = (ends - starts) / length
    own, covered = _sums(places, spells.losses * parts), _sums(places, parts)
    relative = own - _sums(places, crowd_so_far[last] - crowd_so_far[first])
    longest = np.lexsort((parts, places))[np.cumsum(np.bincount(places)) - 1]
    losses = np.divide(own, covered, out=spells.losses[longest], where=covered > 0)
    return Scores(authors, relative, losses, covered, longest)


def _sums(places: Ints, values: Floats) -> Floats:
    return np.bincount(places, values).astype(np.float64, copy=False)


def _within(spells: Spells, span: Span) -> tuple[Ints, Ints, int]:
    """Each one's start and end, and the span's length. With none, the last forecasts fill it."""
    if span.due <= span.opens:
        ends = (spells.ended > span.locks).astype(np.int64)
        return np.zeros_like(ends), ends, 1
    stops = min(span.due, span.locks)
    starts = np.clip(spells.made, span.opens, max(stops, span.opens))
    return starts, np.maximum(starts, np.minimum(spells.ended, stops)), span.due - span.opens
