"""Checks on callers' input, made once at the edge so that the formulas inside can be bare."""

import importlib
import math
import numbers
import os
import sqlite3
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
#: Told what is being done, how much of it is done, and how much there is.
Progress: TypeAlias = Callable[[str, float, float], None]
_Choice = TypeVar("_Choice")


class InputError(ValueError):
    """The caller's input cannot be used. The message says why, and how to put it right."""


def no_progress(task: str, done: float, total: float) -> None:
    """The `Progress` of a caller who is not watching."""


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
    outside = (array < 0) | (array > 1)
    if outside.any():
        raise InputError(f"{name} must lie in [0, 1], not {array[outside][0]:g}")
    return array


def unit_number(name: str, value: Any) -> float:
    array = unit_array(name, value)
    if array.ndim:
        raise InputError(f"{name} must be a single number, not {value!r:.60}")
    return float(array)


def one_of(name: str, value: _Choice, allowed: Collection[str]) -> _Choice:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be {' or '.join(allowed)}, not {value!r}")
    return value


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"this needs {module}, which comes with the '{extra}' extra. "
            f'In the truecast checkout, run: pip install ".[{extra}]"'
        ) from None


def check_writable(path: str | os.PathLike[str] | None, *precious: object) -> None:
    """Refuse, before any long work, an output that has no folder or would replace another file."""
    if path is None:
        return
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        problem = "it is a folder" if target.is_dir() else f"there is no folder {target.parent}"
        raise InputError(f"cannot write {target}: {problem}")
    if target.is_file() and _is_database(target):
        raise InputError(f"writing {target} would replace a pool. Choose another name")
    for other in (Path(x) for x in precious if isinstance(x, str | os.PathLike)):
        if target.resolve() == other.resolve() or (
            target.exists() and other.exists() and target.samefile(other)
        ):
            raise InputError(f"writing {target} would replace {other}. Choose another name")


def _is_database(path: Path) -> bool:
    # Through SQLite, because closing the file any other way would drop this process's locks on it.
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", 0, uri=True)) as db:
            return bool(db.execute("PRAGMA schema_version").fetchone()[0])
    except sqlite3.Error as error:
        return error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CANTOPEN")
