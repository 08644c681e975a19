"""Checks on callers' input, made once at the edge so that the formulas inside can be bare."""

import math
import numbers
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.core.text import in_a_sentence

_Value = TypeVar("_Value")


def whole_number(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Counts may be written as floats such as 1e6."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        count = int(value)
        if low <= count <= high:
            return count
    span = f"of at least {low}" if high == math.inf else f"from {low} to {int(high):,}"
    raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def finite_array(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be numeric, not {values!r:.60}") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, not {array[~np.isfinite(array)][0]}")
    return array


def unit_array(name: str, values: ArrayLike, length: int | None = None) -> Floats:
    """Numbers in [0, 1]; with `length`, exactly one for each expert."""
    array = finite_array(name, values)
    if length is not None and array.shape != (length,):
        raise InputError(f"{name} must hold {length} numbers, one per expert, not {values!r:.60}")
    if array.min(initial=0) < 0 or array.max(initial=1) > 1:
        outside = (array < 0) | (array > 1)
        raise InputError(f"{name} must lie in [0, 1], not {array[outside][0]:g}")
    return array


def unit_number(name: str, value: Any) -> float:
    if type(value) is float and 0 <= value <= 1:  # An array would cost fifty times as much.
        return value
    array = unit_array(name, value)
    if array.ndim:
        raise InputError(f"{name} must be a single number, not {value!r:.60}")
    return float(array)


def one_of(name: str, value: _Value, allowed: Collection[str]) -> _Value:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be {in_a_sentence(list(allowed), 'or')}, not {value!r}")
    return value


def check_shapes(reports: tuple[int, ...], outcomes: tuple[int, ...]) -> None:
    problem = f"reports of shape {reports} do not match outcomes of {outcomes}"
    try:
        np.broadcast_shapes(reports, outcomes)
    except ValueError:
        raise InputError(problem) from None
    flat, other = sorted([reports, outcomes], key=len)
    if len(flat) == 1 and flat != (1,) and other == (*flat, 1):
        raise InputError(
            f"{problem}: every report would be scored on every outcome. Flatten the column with "
            "numpy.ravel"
        )


def in_order_of(leader: Any, other: Any) -> Any:
    """`other`, reordered along each axis on which two pandas objects have the same unique labels.

    Axes are paired from the last, as in broadcasting. Anything without labels is left alone.
    """
    ours, theirs = getattr(leader, "axes", []), getattr(other, "axes", [])
    for axis, wanted in zip(reversed(range(len(theirs))), reversed(ours), strict=False):
        labels = theirs[axis]
        if len(labels) == len(wanted) and labels.is_unique and wanted.is_unique:
            positions = labels.get_indexer(wanted.to_flat_index())
            if (positions >= 0).all():
                other = other.take(positions, axis=axis)
    return other


def by_rows_of(leader: Any, other: Any) -> Any:
    """`in_order_of`, where `other` has one value for each of a frame's rows."""
    is_frame = len(getattr(leader, "axes", [])) == 2
    return in_order_of(leader.T if is_frame else leader, other)
