"""CSV and TSV, with commas, semicolons or tabs."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TextIO

from truecast.core.errors import InputError
from truecast.core.numbers import written_number
from truecast.tables.sources.blocks import csv_rows, split_block
from truecast.tables.sources.headers import HEADER_WITHIN, find_header
from truecast.tables.sources.limits import check_shape
from truecast.tables.sources.rows import PlacedRow, RowBatch, in_batches

#: In characters. The `csv` module reads the first stretch, which has the header, and any odd block.
_FIRST_STRETCH, _BLOCK = 2**17, 2**22
_TO_MEND_A_QUOTE = 'Remove it, or put the cell in quotation marks and double those inside: "12"" x"'


def read_delimited(source: str, lines: TextIO, expected: Collection[str]) -> Iterator[RowBatch]:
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
    return _Splitter(source, lines, delimiter, widths.get(delimiter, 0)).batches(top)


def _tried(source: str, lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    try:
        for cells in csv_rows(lines, delimiter):
            check_shape(source, 1, len(cells))
            yield cells
    except csv.Error:  # To the wrong delimiter, a wide row is one overlong cell.
        return


class _Splitter:
    def __init__(self, source: str, lines: TextIO, delimiter: str, width: int) -> None:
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

        def note_the_end() -> Iterator[str]:
            nonlocal past_the_end
            past_the_end = True
            yield from ()

        reader = csv_rows(chain(own, self._lines, note_the_end()), self._delimiter)
        try:
            while reader.line_num < len(own):
                cells, last = next(reader), first + reader.line_num - 1
                # Only inside quotes does the reader look past the last line to finish a row.
                if past_the_end:
                    raise self._refusal(f"a quotation mark never closes. {_TO_MEND_A_QUOTE}")
                if last > self._place and _holds_rows(cells, self._delimiter, self._width):
                    raise self._refusal(
                        f"a quotation mark opens here and closes only on line {last}, which "
                        f"would swallow the rows between. {_TO_MEND_A_QUOTE}"
                    )
                yield self._place, cells
                self._place = last + 1
        except csv.Error:
            remedy = "Shorten it, or delete its column"
            if first + reader.line_num - 1 > self._place:
                remedy = "Look for a quotation mark that never closes"
            raise self._refusal(
                f"a cell is past the limit of {csv.field_size_limit():,} characters. {remedy}"
            ) from None

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"{self._source}, line {self._place}: {problem}")


def _holds_rows(cells: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether a row's lines are each a whole row. A note that runs over several lines is not."""
    first, *others = (line.split(delimiter) for line in delimiter.join(cells).splitlines())
    return (
        len(first) >= width
        and _has_number(first)
        and any(len(row) == width and _has_number(row) for row in others)
    )


def _has_number(cells: Sequence[str]) -> bool:
    return any(written_number(cell.strip()) for cell in cells)
