"""Opens an SQLite file that already exists, and knows what a crash leaves beside one."""

import os
import sqlite3
from pathlib import Path, PurePath
from typing import Literal, TypeAlias
from urllib.parse import quote

from truecast.core.errors import InputError

Mode: TypeAlias = Literal["ro", "rw"]


def address(path: PurePath, mode: Mode) -> str:
    """Escapes the whole path, slashes too, so that SQLite hands it to the system as it is.

    `Path.as_uri` would make the server of a Windows share into a host, which SQLite refuses.
    """
    return f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"


def connect(path: Path, mode: Mode) -> sqlite3.Connection:
    """Any thread may use the connection. It never waits, and begins no transaction by itself."""
    return sqlite3.connect(
        address(path.resolve(), mode),
        uri=True,
        timeout=0,
        isolation_level=None,
        check_same_thread=False,
    )


def journal_of(path: Path) -> Path:
    """After a crash, SQLite plays this into whatever file then has the path."""
    return path.with_name(f"{path.name}-journal")


def refuse_stray_journal(path: Path) -> None:
    if journal_of(path).exists() and not path.exists():
        raise InputError(
            f"{journal_of(path)} is left from a crash, and would damage a new {path.name}. Keep it "
            "beside the pool that had that name, or delete it if that pool is gone"
        )


def error_name(error: sqlite3.Error) -> str:
    """Such as SQLITE_BUSY. It is empty when Python raised the error, and not SQLite."""
    return getattr(error, "sqlite_errorname", "")
