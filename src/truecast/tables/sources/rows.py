"""From rows of text to a `Table`: takes the header, and deals with blank and ragged rows."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from truecast.core.errors import InputError
from truecast.core.numbers import plain_number
from truecast.core.option_names import named
from truecast.tables.sources.blocks import Block
from truecast.tables.sources.builder import Builder
from truecast.tables.sources.headers import find_header
from truecast.tables.table import Table

#: Enough to hold the header, and few enough that the garbage collector does not keep scanning them.
_BATCH_ROWS = 200

#: A row's place in its source, and its cells.
PlacedRow: TypeAlias = tuple[int, Sequence[str]]
#: A source's first batch is always a list.
RowBatch: TypeAlias = list[PlacedRow] | Block


class Empty(InputError):
    """The file has no rows, which among several files is only worth a warning."""


class Expectations(NamedTuple):
    """What the caller knows about the table that it is about to read."""

    #: Column names to look for, which tell the header from a title above it.
    names: Collection[str] = ()
    #: None where the command has no such option.
    drop_ragged: bool | None = None
    #: Whether a first row of numbers is data, in a table with no header.
    header_may_be_data: bool = False
    max_rows: int | None = None


def in_batches(rows: Iterator[PlacedRow]) -> Iterator[list[PlacedRow]]:
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield batch


def tabulate(source: str, unit: str, batches: Iterator[RowBatch], expected: Expectations) -> Table:
    """`unit` is what a place is called: "line" or "row"."""
    top = next(batches, [])
    assert isinstance(top, list)
    found = find_header([cells for _, cells in top], expected.names)
    if found is None:
        raise Empty(f"{source} is empty")
    header_place: int | None
    (header_place, header), below = top[found.position], top[found.position + 1 :]
    # A blank row and a repeated header both show in the first cell, which is quick to look at.
    suspect_starts = {"", header[0].strip()}
    if expected.header_may_be_data and _is_data(header):
        header_place, below = None, top[found.position :]
        header = [f"column {n}" if cell.strip() else "" for n, cell in enumerate(header, start=1)]
    builder = Builder(source, header)

    def are_ordinary(widths: set[int], starts: Iterable[str]) -> bool:
        return widths == {len(header)} and suspect_starts.isdisjoint(map(str.strip, starts))

    def add(batch: RowBatch) -> int:
        """Returns the number of ragged rows dropped."""
        if isinstance(batch, Block):
            if not are_ordinary({len(batch.texts)}, batch.texts[0]):
                return sum(map(add, in_batches(batch.rows())))
            builder.add_block(batch)
            return 0
        places, cells = zip(*batch, strict=True)
        if not are_ordinary(set(map(len, cells)), map(itemgetter(0), cells)):
            return _add_each(builder, batch, header, expected, f"{source}, {unit}")
        builder.add(places, cells)
        return 0

    ragged = sum(map(add, filter(None, chain([below], batches))))
    return replace(builder.table(), unit=unit, header_place=header_place, ragged_rows=ragged)


def _is_data(first_row: Sequence[str]) -> bool:
    """A row that starts with a number is data, unless it is 0, 1, 2, … as pandas names columns."""
    cells = [cell.strip() for cell in first_row]
    numbers_the_columns = len(cells) >= 3 and cells == list(map(str, range(len(cells))))
    return plain_number(cells[0]) is not None and not numbers_the_columns


def _add_each(
    builder: Builder, rows: list[PlacedRow], header: Sequence[str], expected: Expectations, at: str
) -> int:
    """Skips blank rows and repeated headers. Returns the number of ragged rows dropped."""
    width, ragged = len(header), 0
    needed = max(i for i, cell in enumerate(header) if cell.strip()) + 1
    for place, cells in rows:
        if (cells == header and expected.names) or not "".join(cells).strip():
            continue
        # Empty cells after the last named column are a trailing delimiter, not raggedness.
        if len(cells) >= needed and not "".join(cells[width:]).strip():
            builder.add([place], [[*cells, *[""] * width][:width]])
        elif expected.drop_ragged:
            ragged += 1
        else:
            raise InputError(
                f"{at} {place}: the row is ragged, with {len(cells)} cells where the header "
                f"has {needed}. {_remedy(cells, needed, expected)}"
            )
    return ragged


def _remedy(cells: Sequence[str], needed: int, expected: Expectations) -> str:
    if len(cells) < needed:
        remedy = "If its last cells are blank, add their delimiters"
    elif any(whole == "0" and part.isdigit() for whole, part in pairwise(cells)):
        remedy = (
            "If a decimal comma has split a number, write 0.7, or save the file with semicolons"
        )
    else:
        remedy = "A value that holds the delimiter needs quotation marks"
    if expected.drop_ragged is None:
        return remedy
    return f"{remedy}. Only to lose every such row's forecasts, add {named('drop_ragged', True)}"
