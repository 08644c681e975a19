"""Keeps users' text plain text, in terminals, pictures and spreadsheets."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TextIO

from truecast.checks import InputError

_FORMULA_START = re.compile(r"'*[=+\-@\t\r]")


def folded(name: str) -> str:
    """A name without its case, width, spacing, invisible characters and any final `.,;`."""
    bare = "".join(unicodedata.normalize("NFKC", name).casefold().split())
    if not bare.isprintable():
        bare = "".join(each for each in bare if unicodedata.category(each) not in ("Cc", "Cf"))
    return bare.rstrip(".,;") or bare  # Only an invisible name folds to nothing.


def printable(text: str) -> str:
    """With control characters spelled out, since a terminal would obey them."""
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode()
        for character in text
    )


def for_spreadsheet(text: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA_START.match(text) else text


def from_spreadsheet(text: str) -> str:
    """The inverse of `for_spreadsheet`."""
    return text.removeprefix("'") if _FORMULA_START.match(text) else text


def write_csv(
    path: str | PathLike[str], header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl"):
        raise InputError(f"this table is written as CSV, so give {path} the ending .csv")
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv_to(file, header, rows)


def csv_to(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(file)
    writer.writerow(header)
    for row in rows:
        writer.writerow(for_spreadsheet(x) if isinstance(x, str) else x for x in row)
