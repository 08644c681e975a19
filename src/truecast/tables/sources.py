"""Opens a file or a data frame as a `Table`, with the reader that its kind needs."""

import io
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer

from truecast.core.errors import InputError
from truecast.core.progress import Progress, no_progress
from truecast.tables import frames, json_lines, workbooks
from truecast.tables.delimited import read_delimited
from truecast.tables.rows import Expectations, PlacedRow, TextRows, in_batches, tabulate
from truecast.tables.table import Table, as_text

MAX_BYTES = 10**9
MAX_WORKBOOK_BYTES = 10**8

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class Sheet(NamedTuple):
    """Which sheet of a workbook to read, and the option that names it, for messages."""

    name: str | None = None
    option: str = "--sheet"


def open_table(
    source: Any, expected: Expectations, sheet: Sheet, progress: Progress = no_progress
) -> Table:
    """`source` is a path, or a pandas or polars frame."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if sheet.name is not None and not (path and path.suffix.lower() in workbooks.SUFFIXES):
        raise InputError(f"{sheet.option} applies only to an Excel or OpenDocument file")
    try:
        if path:
            table = _open_file(path, expected, sheet, progress)
        else:
            table = frames.read_frame("the data frame", source)
    except UnicodeError:
        raise InputError(
            f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8, "
            "or give it the ending of its format, such as .xlsx or .parquet"
        ) from None
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror or error}") from None
    if not len(table):
        raise InputError(f"{table.source} has no rows below its header")
    return table


def _open_file(path: Path, expected: Expectations, sheet: Sheet, progress: Progress) -> Table:
    suffix, size = path.suffix.lower(), path.stat().st_size
    limit = MAX_WORKBOOK_BYTES if suffix in workbooks.SUFFIXES else MAX_BYTES
    if size > limit:
        raise InputError(
            f"{path} is {size / 1e6:,.0f} MB, past the limit of {limit / 1e6:,.0f} MB. "
            "Leave out unused columns, split it by period, or save it as Parquet"
        )
    if suffix in workbooks.SUFFIXES:
        return tabulate(_workbook_rows(path, sheet), expected)
    if suffix in frames.PARQUET_SUFFIXES:
        return frames.read_parquet(path)
    data = path.read_bytes()
    lines = io.TextIOWrapper(io.BytesIO(data), _encoding(data), newline="")
    if suffix in json_lines.SUFFIXES:
        return json_lines.read_json_lines(str(path), lines)

    def batches() -> Iterator[list[PlacedRow]]:
        for batch in in_batches(read_delimited(str(path), lines, expected.names)):
            yield batch
            progress("Reading", lines.buffer.tell(), len(data))

    return tabulate(TextRows(str(path), "line", batches()), expected)


def _workbook_rows(path: Path, sheet: Sheet) -> TextRows:
    name, cells = workbooks.read_sheet(path, sheet.name, sheet.option)
    rows = ((place, list(map(as_text, row))) for place, row in enumerate(cells, start=1))
    return TextRows(f"{path}, sheet {name!r}", "row", in_batches(rows))


def _encoding(data: bytes) -> str:
    # The library's own ranking goes by how natural the text looks, and garbles short UTF-8.
    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    encoding = min((match.encoding for match in found), key=_ENCODINGS.index, default="utf_8")
    return "utf_8_sig" if encoding == "utf_8" else encoding
