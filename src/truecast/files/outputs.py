"""The files that users ask for: where they may go, and how tables are written."""

import csv
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TextIO

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import for_spreadsheet
from truecast.files.sqlite import connect, error_name

#: What only a database can be: in use, waiting to recover from a crash, or damaged.
_DATABASE_ERRORS = ("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CORRUPT")


def check_writable(path: str | PathLike[str] | None, *precious: object) -> None:
    """Refuse, before any long work, an output that has no folder or would replace another file.

    No pool may be replaced, nor any path among `precious`.
    """
    if path is None:
        return
    target = Path(path)
    check_has_folder(target)
    if target.is_file() and _is_database(target):
        raise InputError(f"writing {target} would replace a pool. Choose another name")
    for other in (Path(x) for x in precious if isinstance(x, str | PathLike)):
        if target.resolve() == other.resolve() or (
            target.exists() and other.exists() and target.samefile(other)
        ):
            raise InputError(f"writing {target} would replace {other}. Choose another name")


def check_has_folder(target: Path) -> None:
    if target.is_dir() or not target.parent.is_dir():
        problem = "it is a folder" if target.is_dir() else f"there is no folder {target.parent}"
        raise InputError(f"cannot write {target}: {problem}")


def _is_database(path: Path) -> bool:
    # Through SQLite, because closing the file any other way would drop this process's locks on it.
    try:
        with closing(connect(path, "ro")) as database:
            return bool(database.execute("PRAGMA schema_version").fetchone()[0])
    except sqlite3.Error as error:
        if error_name(error).startswith(_DATABASE_ERRORS):
            return True
        if error_name(error) in ("SQLITE_NOTADB", "SQLITE_CANTOPEN"):
            return False
        raise InputError(f"cannot check what {path} holds ({error}). Choose another name") from None


def no_csv(option: str) -> InputError:
    return InputError(
        f"{named('excel', True)} changes how CSV is saved, so name a file with {named(option)}. "
        "Reading an Excel file needs no option"
    )


def check_csv_ending(path: str | PathLike[str]) -> None:
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl"):
        raise InputError(f"this table is written as CSV, so give {path} the ending .csv")


def write_csv(
    path: str | PathLike[str], header: Sequence[str], rows: Iterable[Sequence[object]], excel: bool
) -> None:
    check_csv_ending(path)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv_to(file, header, rows, excel)


def csv_to(
    file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]], excel: bool
) -> None:
    if excel:  # Excel needs the mark to know that this is UTF-8, but it trips up many programs.
        file.write("\N{BYTE ORDER MARK}")
    writer = csv.writer(file)
    writer.writerow(header)
    for row in rows:
        writer.writerow(for_spreadsheet(x) if isinstance(x, str) else x for x in row)
