"""CSV and TSV, with commas, semicolons or tabs."""

import csv
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

from truecast.core.errors import InputError
from truecast.tables.headers import HEADER_WITHIN, find_header
from truecast.tables.rows import PlacedRow


def read_delimited(
    source: str, lines: Iterator[str], expected: Collection[str]
) -> Iterator[PlacedRow]:
    top = list(islice(lines, HEADER_WITHIN))

    def fit(delimiter: str) -> tuple[int, int, int]:
        """How good a header the delimiter gives: by its names, then its width, then how early."""
        header = find_header([cells for _, cells in _split(source, top, delimiter)], expected)
        if header is None:
            return 0, 0, 0
        # With no names to look for, width would mislead: decimal commas split 0,1;0,2 into three
        # cells, and the real delimiter into two. So any split at all then counts the same.
        width = header.filled_cells if expected else min(header.filled_cells, 2)
        return header.names_found, width, -header.position

    # The first of equals wins, and the comma is last because it may be a decimal mark.
    return _split(source, chain(top, lines), max("\t;,", key=fit), whole_file=True)


def _split(
    source: str, lines: Iterable[str], delimiter: str, whole_file: bool = False
) -> Iterator[PlacedRow]:
    past_the_end, place = False, 1

    def note_the_end() -> Iterator[str]:
        nonlocal past_the_end
        past_the_end = True
        yield from ()

    reader = csv.reader(chain(lines, note_the_end()), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            # Only inside quotes does the reader look past the last line to finish a row.
            if past_the_end and whole_file:
                raise csv.Error("the file ends inside a value")
            yield place, cells
            place = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {place}: {error}. Look for a quotation mark that never closes"
        ) from None
