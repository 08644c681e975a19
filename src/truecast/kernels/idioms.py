"""Gives ordinary Python a meaning on lanes, so that a user's formula needs only `where`."""

import math
import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_cast, overload

from truecast.kernels import formula
from truecast.kernels.formula import Real, where
from truecast.kernels.lanes import INLINED, LANES, Lanes, define, llvm, parts_of

#: Past this, `formula.exp` gives nonsense, where the true value is about to underflow or overflow.
_EXP_RANGE = 708.0


@lower_cast(Lanes, Lanes)  # type: ignore[untyped-decorator]
def _truth_as_number(context: Any, builder: Any, source: Any, target: Any, mask: Any) -> Any:
    real = context.get_value_type(LANES).element
    return cgutils.pack_array(builder, [builder.uitofp(x, real) for x in parts_of(builder, mask)])


define(operator.ne, "mrr", lambda builder, left, right: builder.fcmp_unordered("!=", left, right))
define(operator.or_, "mmm", lambda builder, left, right: builder.or_(left, right))
define(operator.pow, "rrr", llvm("pow"))
define(abs, "rr", llvm("fabs"))
define(min, "rrr", llvm("minnum"))
define(max, "rrr", llvm("maxnum"))
for _library in (math, np):
    define(_library.sqrt, "rr", llvm("sqrt"))
    define(_library.log, "rr", llvm("log"))


def _exp(x: Any) -> Any:
    def on_lanes(x: Real) -> Real:
        inside = formula.exp(where(abs(x) > _EXP_RANGE, 0.0, x))
        return where(x < -_EXP_RANGE, 0.0, where(x > _EXP_RANGE, math.inf, inside))

    return on_lanes if x is LANES else None


def _as_index(expert: Any) -> Any:
    return (lambda expert: expert) if expert is LANES else (lambda expert: int(expert))


def _is_row_and_lanes(index: Any) -> bool:
    return isinstance(index, types.BaseTuple) and len(index) == 2 and index[1] is LANES


def _get(row: Any, index: Any) -> Any:
    def each_lanes_own(row: Any, index: Real) -> Real:
        value = row[0]
        for i in range(1, len(row)):
            value = where(index == i, row[i], value)
        return value

    if _is_row_and_lanes(index):
        return lambda row, index: row[index[0]][index[1]]
    return each_lanes_own if index is LANES else None


def _set(row: Any, index: Any, value: Any) -> Any:
    def each_lanes_own(row: Any, index: Real, value: Real) -> None:
        for i in range(len(row)):
            row[i] = where(index == i, value, row[i])

    def in_a_row(row: Any, index: Any, value: Real) -> None:
        row[index[0]][index[1]] = value

    if _is_row_and_lanes(index):
        return in_a_row
    return each_lanes_own if index is LANES else None


_OPTIONS = INLINED | {"boundscheck": True}
for _function, _meaning in (
    (math.exp, _exp),
    (np.exp, _exp),
    (formula.as_index, _as_index),
    (operator.getitem, _get),
    (operator.setitem, _set),
):
    overload(_function, strict=False, jit_options=_OPTIONS)(_meaning)
