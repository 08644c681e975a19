"""Opens CSV, Excel, Parquet, JSON Lines and data frames as a `Table`."""

import csv
import io
import json
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from truecast.core.errors import InputError
from truecast.core.extras import import_extra
from truecast.core.progress import Progress, no_progress
from truecast.tables import workbooks
from truecast.tables.rows import HEADER_WITHIN, Builder, Row, RowReader, check_size
from truecast.tables.table import Column, Table

MAX_BYTES = 10**9
MAX_WORKBOOK_BYTES = 10**8

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True, kw_only=True)
class Opener(RowReader):
    sheet: str | None = None
    #: The option that names the sheet, for messages.
    sheet_option: str = "--sheet"
    progress: Progress = no_progress

    def open(self, source: Any) -> Table:
        is_path = isinstance(source, str | os.PathLike)
        if self.sheet is not None and not (
            is_path and Path(source).suffix.lower() in workbooks.SUFFIXES
        ):
            raise InputError(f"{self.sheet_option} applies only to an Excel or OpenDocument file")
        try:
            table = self._file(Path(source)) if is_path else _frame("the data frame", source)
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

    def _file(self, path: Path) -> Table:
        suffix, size = path.suffix.lower(), path.stat().st_size
        limit = MAX_WORKBOOK_BYTES if suffix in workbooks.SUFFIXES else MAX_BYTES
        if size > limit:
            raise InputError(
                f"{path} is {size / 1e6:,.0f} MB, past the limit of {limit / 1e6:,.0f} MB. "
                "Leave out unused columns, split it by period, or save it as Parquet"
            )
        if suffix in workbooks.SUFFIXES:
            return self._workbook(path)
        if suffix in {".parquet", ".pq"}:
            return _parquet(path)
        data = path.read_bytes()
        # The library's own ranking goes by how natural the text looks, and garbles short UTF-8.
        found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
        encoding = min((match.encoding for match in found), key=_ENCODINGS.index, default="utf_8")
        del found  # It holds decoded copies of the file.
        lines = io.TextIOWrapper(io.BytesIO(data), encoding.replace("_8", "_8_sig"), newline="")
        if suffix in {".jsonl", ".ndjson", ".json"}:
            return _json_lines(str(path), lines)
        return self._delimited(str(path), lines, len(data))

    def _delimited(self, source: str, lines: "io.TextIOWrapper[io.BytesIO]", size: int) -> Table:
        def tell(done: int) -> None:
            self.progress("Reading", done, size)

        top = list(islice(lines, HEADER_WITHIN))
        # A comma comes last: in a tie it is more likely a decimal mark than the others are text.
        delimiter = max(
            "\t;,", key=lambda mark: self.find_header(list(_rows(source, top, mark)))[0]
        )

        rows = _rows(source, chain(top, lines), delimiter, whole=True)
        table = self.tabulate(source, rows, "line", lambda: tell(lines.buffer.tell()))
        tell(size)
        return table

    def _workbook(self, path: Path) -> Table:
        name, cells = workbooks.read_sheet(path, self.sheet, self.sheet_option)
        rows = ((n, list(map(_as_text, row))) for n, row in enumerate(cells, start=1))
        return self.tabulate(f"{path}, sheet {name!r}", rows, "row")


def _rows(source: str, lines: Iterable[str], delimiter: str, whole: bool = False) -> Iterator[Row]:
    ended, place = False, 1

    def end() -> Iterator[str]:
        nonlocal ended
        ended = whole
        yield from ()

    reader = csv.reader(chain(lines, end()), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if ended:  # Only inside quotes does the reader look past the last line for a row.
                raise csv.Error("the file ends inside a value")
            yield place, cells
            place = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {place}: {error}. Look for a quotation mark that never closes"
        ) from None


def _as_text(value: object) -> str:
    """A typed cell, as it would be written in a CSV file. Spreadsheets hold the id 7 as 7.0."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0") if value == value else ""
    return "" if value is None else str(value)


def _json_lines(source: str, lines: Iterable[str]) -> Table:
    names: dict[str, None] = {}
    records = []
    for place, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{source}, line {place}: JSON Lines needs one whole object per line")
        names.update(dict.fromkeys(record))
        records.append((place, [_as_text(record.get(name)) for name in names]))
    if not names:
        raise InputError(f"{source} is empty")
    builder = Builder(source, list(names))
    for place, cells in records:
        builder.add([place], [cells + [""] * (len(names) - len(cells))])
    return builder.table()


def _parquet(path: Path) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        shape = parquet.read_metadata(path)
        check_size(str(path), shape.num_rows, shape.num_columns)
        return _frame(str(path), pd.read_parquet(path, dtype_backend="numpy_nullable"))
    except parquet.core.pa.ArrowException as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None


def _frame(source: str, frame: Any) -> Table:
    if hasattr(frame, "get_columns"):  # Polars. Its to_pandas would need pyarrow.
        check_size(source, *frame.shape)
        frame = pd.DataFrame(
            {
                series.name: series.to_numpy()
                if series.dtype.is_float()
                else pd.Series(series.to_list(), dtype=object)
                for series in frame.get_columns()
            }
        )
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"expected a path, or a pandas or polars DataFrame, not {type(frame).__name__}"
        )
    check_size(source, *frame.shape)
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for name, series in frame.items():
        try:
            codes, distinct = pd.factorize(series.array, use_na_sentinel=False)
        except (TypeError, NotImplementedError):  # Lists or dicts, in a column nobody can use.
            codes, distinct = pd.factorize(series.map(str).array)
        absent = pd.isna(distinct)
        texts = ["" if gap else _as_text(x) for x, gap in zip(distinct, absent, strict=True)]
        columns.append(Column.of(str(name), texts, codes))
    table = Table(source, columns, np.arange(1, len(frame) + 1), unit="row")
    return _without_blank_rows(table)


def _without_blank_rows(table: Table) -> Table:
    filled = np.zeros(len(table), dtype=bool)
    for column in table.columns:
        filled |= (np.asarray(column.texts) != "")[column.codes]
    columns = [column._replace(codes=column.codes[filled]) for column in table.columns]
    return replace(table, columns=columns, places=table.places[filled])
