"""Compiles a driver around one rule's formulas, and keeps the result on disk."""

import hashlib
import inspect
import threading
from functools import cache
from pathlib import Path

import numba
from numba.extending import register_jitable

from truecast.kernels import formula
from truecast.kernels.formula import Formula

# Reference counting would cost more than a round does, and no formula allocates.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_REGISTERING = threading.Lock()


@cache
def _source_digest(folder: Path) -> bytes:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).digest()


def compiled(driver: Formula, *variant: object) -> Formula:
    """Compile a closure on first call. `variant` lists all that it closes over.

    numba's cache watches only the driver's own file. So the name under which the code is kept
    also covers the variant and the source of every formula that could be inlined.
    """
    with _REGISTERING:
        while formula.unregistered:
            register_jitable(forceinline=True, **_OPTIONS)(formula.unregistered.pop())
    kernels = Path(__file__).parent
    folders = {kernels, kernels.parent, kernels.parent / "learners"}
    digest = hashlib.sha256()
    for part in variant:
        if inspect.isfunction(part):
            folders.add(Path(inspect.getfile(part)).parent)
            part = f"{part.__module__}.{part.__qualname__}"
        digest.update(repr(part).encode())
    digest.update(b"".join(sorted(map(_source_digest, folders))))
    driver.__qualname__ = f"{driver.__name__}_{digest.hexdigest()[:16]}"
    dispatcher: Formula
    try:
        dispatcher = numba.njit(driver, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:  # Neither the installation nor the user's cache folder can be written.
        dispatcher = numba.njit(driver, nogil=True, **_OPTIONS)
    return dispatcher
