"""Opens an SQLite file that already exists."""

import os
import sqlite3
from pathlib import Path, PurePath
from typing import Literal, TypeAlias
from urllib.parse import quote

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


def error_name(error: sqlite3.Error) -> str:
    """Such as SQLITE_BUSY. It is empty when Python raised the error, and not SQLite."""
    return getattr(error, "sqlite_errorname", "")
