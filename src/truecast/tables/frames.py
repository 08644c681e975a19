"""Tables that already have columns: pandas and polars frames, and Parquet files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from truecast.core.errors import InputError
from truecast.core.extras import import_extra
from truecast.tables.builder import check_size
from truecast.tables.table import Column, Table, as_text

PARQUET_SUFFIXES = {".parquet", ".pq"}


def read_parquet(path: Path) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        shape = parquet.read_metadata(path)
        check_size(str(path), shape.num_rows, shape.num_columns)
        return read_frame(str(path), pd.read_parquet(path, dtype_backend="numpy_nullable"))
    except parquet.core.pa.ArrowException as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None


def read_frame(source: str, frame: Any) -> Table:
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
        texts = ["" if gap else as_text(x) for x, gap in zip(distinct, absent, strict=True)]
        columns.append(Column.of(str(name), texts, codes))
    table = Table(source, columns, np.arange(1, len(frame) + 1), unit="row")
    return _without_blank_rows(table)


def _without_blank_rows(table: Table) -> Table:
    filled = np.zeros(len(table), dtype=bool)
    for column in table.columns:
        filled |= (np.asarray(column.texts) != "")[column.codes]
    columns = [column._replace(codes=column.codes[filled]) for column in table.columns]
    return replace(table, columns=columns, places=table.places[filled])
