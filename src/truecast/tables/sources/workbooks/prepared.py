"""What each format hands to `sheets`, and the steps that they share."""

import io
import re
import zipfile
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple, TypeAlias

from truecast.core.errors import InputError
from truecast.tables.sources.limits import check_shape

#: A row and a column, counted from 0.
Cell: TypeAlias = tuple[int, int]

#: Blank cells that cost too little to object to.
_HARMLESS_CELLS = 2_000_000


class Prepared(NamedTuple):
    #: The workbook for calamine to read.
    data: bytes
    #: By sheet, the corners of the merged ranges that calamine does not report.
    merged: Mapping[str, Sequence[tuple[Cell, Cell]]] = {}
    #: By sheet, texts to use in place of calamine's values.
    shown: Mapping[str, Mapping[Cell, str]] = {}


def shows_percent(number_format: str) -> bool:
    """A per cent sign that is quoted or escaped is only a label, and does not scale the number."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def as_percent(number: str) -> str:
    return f"{Decimal(repr(float(number))).scaleb(2):f}%"


def with_parts(archive: zipfile.ZipFile, changed: Mapping[str, bytes]) -> bytes:
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as target:
        for name in dict.fromkeys(archive.namelist()):
            target.writestr(name, changed[name] if name in changed else part(archive, name))
    return copy.getvalue()


def part(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than the size that it claims, which is the one that met the limit."""
    with archive.open(name) as stream:
        return stream.read(archive.getinfo(name).file_size)


def check_extent(sheet: str, rows: Collection[int], columns: Collection[int]) -> None:
    """Given the rows and columns that hold anything, counted from 0."""
    if not rows:
        return
    height, width = max(rows) - min(rows) + 1, max(columns) - min(columns) + 1
    if height * width > 4 * len(rows) * len(columns) + _HARMLESS_CELLS:
        raise InputError(
            f"{sheet} reaches to row {max(rows) + 1:,} and column {max(columns) + 1:,}, far past "
            "the rest of its cells. Press Ctrl+End to find the stray ones, and delete them"
        )
    check_shape(sheet, height, width)
