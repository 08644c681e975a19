"""The types of arrays, and even samples of them."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]


def spread_evenly(length: int, most: int) -> Ints:
    """At most so many positions, the first and the last among them."""
    return np.unique(np.linspace(0, length - 1, most).round().astype(np.int64))
