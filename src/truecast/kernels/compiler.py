"""Compiles a driver around one rule's formulas, and keeps the result on disk."""

import hashlib
import inspect
import linecache
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numba
from numba.extending import register_jitable

from truecast.kernels import formula
from truecast.kernels.formula import Formula

_REGISTERING = threading.Lock()


def compiled(driver: Formula, *, allocates: bool = False) -> Formula:
    """Compile a closure on its first call, or load it from an earlier run."""
    with _REGISTERING:
        while formula.unregistered:
            function, makes_arrays = formula.unregistered.pop()
            register_jitable(forceinline=True, error_model="numpy", _nrt=makes_arrays)(function)
    # numba's cache watches only the driver's own file, so the name must cover everything else.
    driver.__qualname__ = f"{driver.__name__}_{fingerprint(driver)}"
    # Reference counting would cost more than a learner's round does, so it is off unless needed.
    options = {"error_model": "numpy", "_nrt": allocates}
    dispatcher: Formula
    try:
        dispatcher = numba.njit(driver, cache=True, nogil=True, **options)
    except RuntimeError:  # Neither the installation nor the user's cache folder can be written.
        dispatcher = numba.njit(driver, nogil=True, **options)
    return dispatcher


def fingerprint(driver: Formula) -> str:
    """Changes with any formula or constant that would be compiled in, wherever its file is."""
    # The primitives get their compiled meaning from this folder without being named by a formula.
    kernels = [_source_digest(str(path)) for path in sorted(Path(__file__).parent.glob("*.py"))]
    described = "\n".join([*kernels, *_ingredients(driver, set())])
    return hashlib.sha256(described.encode()).hexdigest()[:16]


def _ingredients(value: object, seen: set[object]) -> Iterator[str]:
    if isinstance(value, int | float | str):
        yield repr(value)
    elif isinstance(value, tuple):
        for part in value:
            yield from _ingredients(part, seen)
    elif inspect.isfunction(value):
        yield f"{value.__module__}.{value.__qualname__}"
        if value not in seen:
            seen.add(value)
            yield _source_digest(value.__code__.co_filename)
            yield from _ingredients(tuple(_referred_to(value)), seen)


def _referred_to(function: Formula) -> Iterator[object]:
    """What a function closes over, the globals it names, and what it may read from a module."""
    names = function.__code__.co_names
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    for value in (*enclosed, *map(function.__globals__.get, names)):
        yield from map(vars(value).get, names) if inspect.ismodule(value) else [value]


@cache
def _source_digest(file: str) -> str:
    return hashlib.sha256("".join(linecache.getlines(file)).encode()).hexdigest()
