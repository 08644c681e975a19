"""Lets other processes know that a server has a pool, even while it is idle.

The server holds a read lock on an empty file beside the pool. SQLite takes it, the same way on
every system, and the system drops it if the server dies.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from truecast.files.sqlite import connect, error_name
from truecast.pool.decisions import Conflict


def _marker(pool: Path) -> Path:
    """It is never deleted, since another server could be about to lock it."""
    return pool.resolve().with_name(f".{pool.resolve().name}-serving")


@contextmanager
def served(pool: Path) -> Iterator[None]:
    with ExitStack() as held:
        # A pool in a folder that cannot be written to can still be served for reading.
        with suppress(OSError):
            _marker(pool).touch()
        if _marker(pool).exists():
            held.enter_context(_locked(pool, "BEGIN", f"{pool} is being replaced. Try again soon"))
        yield


@contextmanager
def not_served(pool: Path) -> Iterator[None]:
    with ExitStack() as held:
        if _marker(pool).exists():
            problem = f"a server is running on {pool}. Stop it first. Nothing was changed"
            held.enter_context(_locked(pool, "BEGIN EXCLUSIVE", problem))
        yield


@contextmanager
def _locked(pool: Path, begin: str, problem: str) -> Iterator[None]:
    with ExitStack() as held:
        try:
            connection = held.enter_context(closing(connect(_marker(pool), "rw")))
            connection.execute(begin)
            connection.execute("PRAGMA schema_version").fetchall()
        except sqlite3.Error as error:
            if error_name(error).startswith("SQLITE_BUSY"):
                raise Conflict(problem) from None
            raise OSError(f"cannot use {_marker(pool)}: {error}") from error
        yield
