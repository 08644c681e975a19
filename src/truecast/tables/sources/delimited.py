"""CSV and TSV, with commas, semicolons or tabs."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.csv

from truecast.core.errors import InputError
from truecast.tables.sources.limits import check_shape
from truecast.tables.sources.rows import (
    HEADER_WITHIN,
    Block,
    PlacedRow,
    RowBatch,
    find_header,
    in_batches,
)

#: In characters. The `csv` module reads the first stretch, which has the header, and any odd block.
_FIRST_STRETCH, _BLOCK = 2**17, 2**22
#: Past this, the cost of each column outweighs what its few cells save.
_MOST_COLUMNS = 1000
#: Arrow's own allocator reserves a gigabyte of addresses, which counts against `ulimit -v`.
_POOL = pa.system_memory_pool()
_TO_MEND_A_QUOTE = 'Remove it, or put the cell in quotation marks and double those inside: "12"" x"'


def read_delimited(
    source: str, lines: TextIO, expected: Collection[str], warnings: list[str]
) -> tuple[str, Iterator[RowBatch]]:
    """The delimiter, and the rows. Reading those may add to `warnings`."""
    top = list(islice(lines, HEADER_WITHIN))
    if any("\0" in line for line in top[:1]):
        raise UnicodeError("no text has a null character")
    widths: dict[str, int] = {}

    def fit(delimiter: str) -> tuple[int, int, int]:
        """How good a header the delimiter gives: by its names, then its width, then how early."""
        rows = list(_tried(source, top, delimiter))
        header = find_header(rows, expected)
        if header is None:
            return 0, 0, 0
        widths[delimiter] = len(rows[header.position])
        # With no names to look for, width would mislead: decimal commas split 0,1;0,2 into three
        # cells, and the real delimiter into two. So any split at all then counts the same.
        width = header.filled_cells if expected else min(header.filled_cells, 2)
        return header.names_found, width, -header.position

    # The first of equals wins, and the comma is last because it may be a decimal mark.
    delimiter = max("\t;,", key=fit)
    splitter = _Splitter(source, lines, delimiter, widths.get(delimiter, 0), warnings)
    return delimiter, splitter.batches(top)


def _tried(source: str, lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    try:
        for cells in _csv_rows(lines, delimiter):
            check_shape(source, 1, len(cells))
            yield cells
    except csv.Error:  # To the wrong delimiter, a wide row is one overlong cell.
        return


class _Splitter:
    def __init__(
        self, source: str, lines: TextIO, delimiter: str, width: int, warnings: list[str]
    ) -> None:
        self._warnings = warnings
        self._source, self._lines, self._delimiter, self._width = source, lines, delimiter, width
        #: The number of the next row's first line.
        self._place = 1

    def batches(self, top: list[str]) -> Iterator[RowBatch]:
        yield from in_batches(self._rows("".join(top) + self._whole_lines(_FIRST_STRETCH)))
        while text := self._whole_lines(_BLOCK):
            if block := split_block(text, self._delimiter, self._width, self._place):
                self._place = block.places.stop
                yield block
            else:
                yield from in_batches(self._rows(text))

    def _whole_lines(self, characters: int) -> str:
        return self._lines.read(characters) + self._lines.readline()

    def _rows(self, text: str) -> Iterator[PlacedRow]:
        """Those that start in the text. The last may go on into the file's next lines."""
        own, first, past_the_end = io.StringIO(text, newline="").readlines(), self._place, False
        size = len(own)

        def further() -> Iterator[str]:
            nonlocal past_the_end
            for line in self._lines:
                own.append(line)
                yield line
            past_the_end = True

        reader = _csv_rows(chain(own[:], further()), self._delimiter)
        try:
            while reader.line_num < size:
                cells, last = next(reader), first + reader.line_num - 1
                # Only inside quotes does the reader look past the last line to finish a row.
                if past_the_end:
                    raise self._refusal(f"a quotation mark never closes. {_TO_MEND_A_QUOTE}")
                if last > self._place:
                    self._check_quotes(own[self._place - first : reader.line_num], last)
                yield self._place, cells
                self._place = last + 1
        except csv.Error:
            remedy = "Shorten it, or delete its column"
            if first + reader.line_num - 1 > self._place:
                remedy = "Look for a quotation mark that never closes"
            raise self._refusal(
                f"a cell is past the limit of {csv.field_size_limit():,} characters. {remedy}"
            ) from None

    def _check_quotes(self, lines: list[str], last: int) -> None:
        """Of a row on several lines. Two stray marks can make valid CSV, so that is not refused."""
        if not _is_valid(lines, self._delimiter):
            raise self._refusal(
                f"a quotation mark opens here and closes inside a cell on line {last}, which "
                f"would swallow the rows between. {_TO_MEND_A_QUOTE}"
            )
        if {x.count(self._delimiter) + 1 for x in lines} == {self._width} and not self._warnings:
            self._warnings.append(
                f"{self._source}, lines {self._place} to {last}: quotation marks make these one "
                "row. If they are several, remove the marks."
            )

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"{self._source}, line {self._place}: {problem}")


def _is_valid(lines: Iterable[str], delimiter: str) -> bool:
    """Whether every quoted cell ends at its closing mark, as RFC 4180 has it."""
    padding = re.compile(f'" +(?={delimiter}|\\s*$)')
    try:
        list(_csv_rows((padding.sub('"', line) for line in lines), delimiter, strict=True))
    except csv.Error:
        return False
    return True


def _csv_rows(lines: Any, delimiter: str, *, strict: bool = False) -> Any:
    """The reader that defines how a file is split."""
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def split_block(lines: str, delimiter: str, width: int, first_place: int) -> Block | None:
    """Splits in C, if that gives what `_csv_rows` would and each line is a row of that width."""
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
    places = range(first_place, first_place + len(table))

    def rows() -> Iterator[PlacedRow]:
        yield from zip(places, _csv_rows(io.StringIO(lines, newline=""), delimiter), strict=True)

    return Block(places, texts, codes, rows())


def _are_short_and_on_one_line(texts: list[str]) -> bool:
    joined = "".join(texts)
    return (
        "\n" not in joined and "\r" not in joined and max(map(len, texts)) <= csv.field_size_limit()
    )
