"""Splits many lines of a CSV file at once, in C, where that gives what the `csv` module would."""

import csv
import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

#: Past this, the cost of each column outweighs what its few cells save.
_MOST_COLUMNS = 1000
#: Arrow's own allocator reserves a gigabyte of addresses, which counts against `ulimit -v`.
_POOL = pa.system_memory_pool()


class Block(NamedTuple):
    """Rows of one width, each on a line of its own."""

    places: range
    #: For each column, its distinct texts in order of appearance, and each row's position there.
    texts: list[list[str]]
    codes: list[NDArray[np.int32]]
    lines: str
    delimiter: str

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        lines = io.StringIO(self.lines, newline="")
        return zip(self.places, csv_rows(lines, self.delimiter), strict=True)


def csv_rows(lines: Any, delimiter: str) -> Any:
    """The reader that defines how a file is split."""
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def split_block(lines: str, delimiter: str, width: int, first_place: int) -> Block | None:
    """None unless every line is one whole row of that width."""
    has_quotes = '"' in lines
    # Arrow would drop a byte-order mark, and takes a quotation mark after a space for text.
    if width > _MOST_COLUMNS or lines.startswith("\ufeff") or (has_quotes and ' "' in lines):
        return None
    names = list(map(str, range(width)))
    # A quotation mark that never closes then shows, as a cell with a line break in it.
    ended = lines if lines.endswith(("\n", "\r")) else lines + "\n"
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(ended.encode()),
            pa.csv.ReadOptions(column_names=names),
            pa.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=has_quotes, ignore_empty_lines=False
            ),
            pa.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string())),
            ),
            memory_pool=_POOL,
        )
    except pa.ArrowInvalid:
        return None
    whole = table.unify_dictionaries(_POOL).combine_chunks(_POOL)
    columns = [column.chunk(0) for column in whole.columns]
    texts = [column.dictionary.to_numpy(zero_copy_only=False).tolist() for column in columns]
    if not all(map(_are_short_and_on_one_line, texts)):
        return None
    codes = [column.indices.to_numpy() for column in columns]
    return Block(range(first_place, first_place + len(table)), texts, codes, lines, delimiter)


def _are_short_and_on_one_line(texts: list[str]) -> bool:
    joined = "".join(texts)
    return (
        "\n" not in joined and "\r" not in joined and max(map(len, texts)) <= csv.field_size_limit()
    )
