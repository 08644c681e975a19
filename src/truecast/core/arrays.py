"""The types of arrays, and a few things that are asked of many."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Flags: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]


def distinct(numbers: Ints) -> Ints:
    """As `np.unique` for the numbers of events or forecasters, but without sorting them."""
    return np.flatnonzero(np.bincount(numbers))


def spread_evenly(length: int, most: int) -> Ints:
    """At most so many positions, the first and the last among them."""
    return np.unique(np.linspace(0, length - 1, most).round().astype(np.int64))
