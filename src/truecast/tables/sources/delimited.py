"""CSV and TSV, with commas, semicolons or tabs."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from truecast.core.errors import InputError
from truecast.questions.probabilities import written_number
from truecast.tables.sources.headers import HEADER_WITHIN, find_header
from truecast.tables.sources.limits import check_shape
from truecast.tables.sources.rows import PlacedRow

_TO_MEND_A_QUOTE = 'Remove it, or put the cell in quotation marks and double those inside: "12"" x"'


def read_delimited(
    source: str, lines: Iterator[str], expected: Collection[str]
) -> Iterator[PlacedRow]:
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
    return _split(source, chain(top, lines), delimiter, widths.get(delimiter, 0))


def _tried(source: str, lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    try:
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            check_shape(source, 1, len(cells))
            yield cells
    except csv.Error:  # To the wrong delimiter, a wide row is one overlong cell.
        return


def _split(source: str, lines: Iterable[str], delimiter: str, width: int) -> Iterator[PlacedRow]:
    past_the_end, place = False, 1

    def note_the_end() -> Iterator[str]:
        nonlocal past_the_end
        past_the_end = True
        yield from ()

    def refusal(problem: str) -> InputError:
        return InputError(f"{source}, line {place}: {problem}")

    reader = csv.reader(chain(lines, note_the_end()), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            # Only inside quotes does the reader look past the last line to finish a row.
            if past_the_end:
                raise refusal(f"a quotation mark never closes. {_TO_MEND_A_QUOTE}")
            if reader.line_num > place and _holds_rows(cells, delimiter, width):
                raise refusal(
                    f"a quotation mark opens here and closes only on line {reader.line_num}, which "
                    f"would swallow the rows between. {_TO_MEND_A_QUOTE}"
                )
            yield place, cells
            place = reader.line_num + 1
    except csv.Error:
        problem = f"a cell is past the limit of {csv.field_size_limit():,} characters"
        if reader.line_num > place:
            raise refusal(f"{problem}. Look for a quotation mark that never closes") from None
        raise refusal(f"{problem}. Shorten it, or delete its column") from None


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
