"""Keeps compiled code on disk. It only saves time, so no fault in it may stop a run."""

import hashlib
import pickle
from contextlib import suppress
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps


class _Checksummed(CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code can still unpickle, and would then crash or give a wrong result."""

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        pickled = dumps(super().reduce(compiled))
        return hashlib.sha256(pickled).digest(), pickled

    def rebuild(self, context: Any, stored: tuple[bytes, bytes]) -> Any:
        checksum, pickled = stored
        if hashlib.sha256(pickled).digest() != checksum:
            return None
        return super().rebuild(context, pickle.loads(pickled))


class _Optional(FunctionCache):  # type: ignore[misc]
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()  # So that what is compiled next can take its place.
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # It reads the index too, which may still be damaged.
            super().save_overload(signature, compiled)


def keep_on_disk(dispatcher: Any) -> None:
    """In place of numba's `cache=True`, which has no way to choose the cache's class."""
    with suppress(RuntimeError):  # Neither the installation nor the user's folder can be written.
        dispatcher._cache = _Optional(dispatcher.py_func)  # noqa: SLF001
