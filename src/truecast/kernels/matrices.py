"""Steps on large arrays. `array_compiler` gives each a loop, which copies nothing."""

import numpy as np

from truecast.core.arrays import Floats, Ints


def weighted_rows(matrix: Floats, rows: Ints, weights: Floats) -> Floats:
    """The sum of those rows, each times its weight."""
    total: Floats = weights @ matrix[rows]
    return total


def add_at(row: Floats, positions: Ints, amounts: Floats) -> None:
    """No position may come twice."""
    row[positions] += amounts


def subtract_outer(matrix: Floats, vector: Floats) -> None:
    """Take vector × vectorᵀ from the matrix, in place."""
    matrix -= np.outer(vector, vector)
