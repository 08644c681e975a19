"""The types of arrays, and a few things that are asked of many."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Flags: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

#: How many values to work on at once. More would only leave the processor's cache.
_BLOCK = 2**17


def distinct(numbers: Ints) -> Ints:
    """As `np.unique` for the numbers of events or forecasters, but without sorting them."""
    return np.flatnonzero(np.bincount(numbers))


def stable_order(numbers: Ints, limit: int) -> Ints:
    """For numbers from 0 to `limit`. NumPy sorts two bytes by counting, several times as fast."""
    return np.argsort(numbers.astype(np.min_scalar_type(limit)), kind="stable")


def run_lengths(numbers: Ints | Floats) -> Ints:
    """How long each run of equal neighbours is."""
    is_edge = np.ones(len(numbers) + 1, dtype=bool)
    is_edge[1:-1] = numbers[1:] != numbers[:-1]
    (edges,) = is_edge.nonzero()
    return edges[1:] - edges[:-1]


def run_starts(sizes: Ints) -> Ints:
    """Where each run begins, if runs of these sizes are laid end to end."""
    starts: Ints = sizes.cumsum() - sizes
    return starts


def ranges(firsts: Ints, sizes: Ints) -> Ints:
    """From each first, so many numbers in a row."""
    numbers: Ints = np.arange(sizes.sum()) + (firsts - run_starts(sizes)).repeat(sizes)
    return numbers


def run_sums(values: Floats, sizes: Ints) -> Floats:
    sums: Floats = np.add.reduceat(values, run_starts(sizes))
    return sums


def run_means(values: Floats, sizes: Ints) -> Floats:
    means: Floats = (run_sums(values, sizes).T / sizes).T
    return means


def equal_runs(sizes: Ints, width: int = 1) -> Iterator[tuple[Ints, Ints]]:
    """Some runs of one size, and their positions [run, place]. A position holds `width` values."""
    firsts = run_starts(sizes)
    for size in distinct(sizes).tolist():
        runs, step = np.flatnonzero(sizes == size), 1 + _BLOCK // (size * width)
        for start in range(0, len(runs), step):
            some = runs[start : start + step]
            yield some, firsts[some, None] + np.arange(size)


def run_middles(values: Floats, sizes: Ints) -> Floats:
    """[3, run, ...]: the value at n // 2 in each run once it is sorted, and its two neighbours."""
    middles = np.empty((3, len(sizes), *values.shape[1:]))
    for runs, at in equal_runs(sizes):  # Many short sorts take far less time than one long one.
        size = at.shape[1]
        places = [max(0, size // 2 - 1), size // 2, min(size - 1, size // 2 + 1)]
        middles[:, runs] = np.sort(values[at], axis=1)[:, places].swapaxes(0, 1)
    return middles


def run_medians(values: Floats, sizes: Ints) -> Floats:
    medians = np.empty((len(sizes), *values.shape[1:]))
    for runs, at in equal_runs(sizes, values[:1].size):
        medians[runs] = row_medians(values[at])
    return medians


def row_medians(values: Floats) -> Floats:
    """Along the second axis. It takes a fraction of the time of `np.median`."""
    ordered, size = np.sort(values, axis=1), values.shape[1]
    medians: Floats = (ordered[:, (size - 1) // 2] + ordered[:, size // 2]) / 2
    return medians


def spread_evenly(length: int, most: int) -> Ints:
    """At most so many positions, the first and the last among them."""
    return np.unique(np.linspace(0, length - 1, most).round().astype(np.int64))
