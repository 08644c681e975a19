"""Sources that name their own columns: pandas and polars frames, Parquet and JSON."""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import IO, Any

import numpy as np
import pandas as pd

from truecast.core.errors import InputError
from truecast.tables.sources.limits import check_bytes, check_rows, check_shape
from truecast.tables.sources.rows import Builder, Empty
from truecast.tables.table import Column, Table, as_text


def read_parquet(source: str, file: IO[bytes], max_rows: int | None) -> Table:
    from pyarrow import ArrowException, parquet

    try:
        shape = parquet.read_metadata(file)
        check_shape(source, shape.num_rows, shape.num_columns)
        check_rows(source, shape.num_rows, max_rows)
        groups = map(shape.row_group, range(shape.num_row_groups))
        check_bytes(source, sum(group.total_byte_size for group in groups))
        return read_frame(source, pd.read_parquet(file, dtype_backend="numpy_nullable"))
    except ArrowException as error:
        raise InputError(f"{source} cannot be read as Parquet: {error}") from None


def read_frame(source: str, frame: Any) -> Table:
    if hasattr(frame, "get_columns"):  # Polars. Its to_pandas rounds long ids beside gaps.
        check_shape(source, *frame.shape)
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
    check_shape(source, *frame.shape)
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for name, series in frame.items():
        try:
            codes, distinct = pd.factorize(series.array, use_na_sentinel=False)
        except (TypeError, NotImplementedError):  # Lists or dicts, in a column nobody can use.
            codes, distinct = pd.factorize(series.map(str).array)
        absent = pd.isna(distinct)
        texts = ["" if gap else as_text(x) for x, gap in zip(distinct, absent, strict=True)]
        columns.append(Column.of(str(name), texts, codes))
    table = Table(source, columns, np.arange(1, len(frame) + 1), unit="row")
    return _without_blank_rows(table)


def _without_blank_rows(table: Table) -> Table:
    filled = np.zeros(len(table), dtype=bool)
    for column in table.columns:
        filled |= column.rows_where(bool)
    return table if filled.all() else table.take(filled)


def read_json(source: str, lines: IO[str]) -> Table:
    """An array of objects, or an object on each line."""
    top = ""
    while not top.strip() and (line := lines.readline()):
        top += line
    if not top.lstrip().startswith("["):
        return _of_objects(source, "line", _json_lines(chain(io.StringIO(top, newline=""), lines)))
    text = top + lines.read()
    try:
        records = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{source}, line {error.lineno}: not valid JSON. {error.msg}") from None
    except ValueError:  # Python refuses whole numbers of thousands of digits.
        raise InputError(f"{source} holds a number too long to read") from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to be a table") from None
    return _of_objects(source, "row", enumerate(records, start=1))


def _json_lines(lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    for place, line in enumerate(lines, start=1):
        if line.strip():
            try:
                yield place, json.loads(line)
            except (ValueError, RecursionError):
                yield place, None


def _of_objects(source: str, unit: str, objects: Iterable[tuple[int, Any]]) -> Table:
    names: dict[str, None] = {}
    records: list[tuple[int, list[str]]] = []
    for place, record in objects:
        if not isinstance(record, dict):
            raise InputError(
                f"{source}, {unit} {place}: JSON needs an array of objects, or one whole object "
                "per line"
            )
        names.update(dict.fromkeys(record))
        check_shape(source, len(records) + 1, len(names))
        records.append((place, [as_text(record.get(name)) for name in names]))
    if not names:
        raise Empty(f"{source} is empty")
    builder = Builder(source, list(names))
    for place, cells in records:
        builder.add([place], [cells + [""] * (len(names) - len(cells))])
    return replace(builder.table(), unit=unit)
