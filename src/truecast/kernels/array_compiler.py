"""Compiles a function that is written on NumPy arrays, and that also runs as it is."""

from functools import cache
from typing import Any

import numpy as np
from numba.extending import overload

from truecast.kernels import matrices
from truecast.kernels.compiler import compiled
from truecast.kernels.formula import Formula


@cache
def compiled_on_arrays(function: Formula) -> Formula:
    """It may allocate, and may call an `array_formula` or the functions in `matrices`."""
    return compiled(function, allocates=True)


def _weighted_rows(matrix: Any, rows: Any, weights: Any) -> Any:
    def loop(matrix: Any, rows: Any, weights: Any) -> Any:
        total = np.zeros(matrix.shape[1])
        for position in range(len(rows)):
            row, weight = matrix[rows[position]], weights[position]
            for column in range(len(total)):
                total[column] += weight * row[column]
        return total

    return loop


def _add_at(row: Any, positions: Any, amounts: Any) -> Any:
    def loop(row: Any, positions: Any, amounts: Any) -> Any:
        for number in range(len(positions)):
            row[positions[number]] += amounts[number]

    return loop


def _subtract_outer(matrix: Any, vector: Any) -> Any:
    def loop(matrix: Any, vector: Any) -> Any:
        for number in range(len(vector)):
            row, factor = matrix[number], vector[number]
            for column in range(len(vector)):
                row[column] -= factor * vector[column]

    return loop


overload(matrices.weighted_rows)(_weighted_rows)
overload(matrices.add_at)(_add_at)
overload(matrices.subtract_outer)(_subtract_outer)
