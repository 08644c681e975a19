"""From rows of text to a `Table`: finds the header, and deals with blank and ragged rows."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from truecast.core.errors import InputError
from truecast.core.numbers import plain_number, ungrouped, without_unit
from truecast.core.option_names import named
from truecast.core.text import listed
from truecast.tables.cells import is_an_amount, is_summary, is_yes_or_no
from truecast.tables.sources.limits import check_shape
from truecast.tables.table import Column, Table, header_key

#: The header must be among this many first rows.
HEADER_WITHIN = 50
#: A chunk has at least this many of each, so that the cost of one call per column is spread thin.
_CHUNK_CELLS, _CHUNK_ROWS = 100_000, 200
#: Enough to hold the header, and few enough that the garbage collector does not keep scanning them.
_BATCH_ROWS = 200
#: It ends a table that was pasted from Markdown.
_FENCE = "```"

#: A row's place in its source, and its cells.
PlacedRow: TypeAlias = tuple[int, Sequence[str]]


class Block(NamedTuple):
    """Rows of one width, each on a line of its own, that have already been split into columns."""

    places: range
    #: For each column, its distinct texts in order of appearance, and each row's position there.
    texts: list[list[str]]
    codes: list[NDArray[np.int32]]
    #: The same rows one by one, which is slower.
    rows: Iterator[PlacedRow]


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
    drops_totals: bool = False


class Header(NamedTuple):
    position: int
    #: How many of the expected names it has.
    names_found: int
    filled_cells: int


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> Header | None:
    """The first row with most of the expected names. None if every row is blank.

    Among rows with equally many names, it is the first that is over half as full as the fullest.
    """
    wanted = set(map(header_key, expected))
    candidates = [
        Header(
            position,
            _names_in(cells, wanted, position),
            sum(bool(cell.strip()) for cell in cells),
        )
        for position, cells in enumerate(rows[:HEADER_WITHIN])
    ]
    fullest = max((each.filled_cells for each in candidates), default=0)
    if not fullest:
        return None
    full_enough = fullest // 2 + 1
    return max(candidates, key=lambda each: (each.names_found, min(each.filled_cells, full_enough)))


def _names_in(cells: Sequence[str], wanted: set[str], position: int) -> int:
    found = len(wanted.intersection(map(header_key, set(cells))))
    return 0 if found == 1 and position and _gives_answers(cells) else found


def _gives_answers(cells: Sequence[str]) -> bool:
    """A form's row of answers has the word `outcome`, as a header might, but among yes and no."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return 2 * sum(map(is_yes_or_no, filled)) >= len(filled)


class Builder:
    """Gathers rows into columns a chunk at a time, keeping one copy of each repeated text."""

    def __init__(self, source: str, header: Sequence[str]) -> None:
        check_shape(source, 0, len(header))
        self._source, self._header = source, header
        self._places = array("q")
        self._cells: list[str] = []
        self._texts: list[list[str]] = [[] for _ in header]
        self._codes: list[list[Any]] = [[] for _ in header]

    def add(self, places: Iterable[int], rows: Iterable[Sequence[str]]) -> None:
        self._places.extend(places)
        self._cells += chain.from_iterable(rows)
        if len(self._cells) >= max(_CHUNK_CELLS, _CHUNK_ROWS * len(self._header)):
            self._flush()

    def add_block(self, block: Block) -> None:
        self._flush()
        self._places.frombytes(np.arange(block.places.start, block.places.stop).tobytes())
        self._keep(zip(block.codes, block.texts, strict=True))

    def _flush(self) -> None:
        chunk = np.fromiter(self._cells, object, len(self._cells)).reshape(-1, len(self._header))
        self._keep(map(pd.factorize, chunk.T))
        self._cells = []

    def _keep(self, columns: Iterable[tuple[Any, Iterable[str]]]) -> None:
        """Each is the new rows' positions among its distinct texts, and those texts."""
        check_shape(self._source, len(self._places), len(self._header))
        for (local, distinct), texts, codes in zip(columns, self._texts, self._codes, strict=True):
            codes.append((local + len(texts)).astype(np.int32, copy=False))
            texts.extend(distinct)

    def table(self) -> Table:
        self._flush()
        columns = [
            Column.of(name, texts, np.concatenate(codes))
            for name, texts, codes in zip(self._header, self._texts, self._codes, strict=True)
        ]
        return Table(self._source, columns, np.array(self._places, dtype=np.int64))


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
                return sum(map(add, in_batches(batch.rows)))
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
        if (cells == header and expected.names) or "".join(cells).strip() in ("", _FENCE):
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


def without_totals(table: Table, expected: Expectations) -> Table:
    """Leaves out last rows that are called Total or Average, say, and whose numbers are that."""
    size, labels = len(table), list[str]()
    while expected.drops_totals and size > 2 and (label := _label(table, size - 1)):
        size, labels = size - 1, [label, *labels]
    if not labels or not all(_sums_up(table, row, size) for row in range(size, len(table))):
        return table
    note = (
        f"{table.row_label(size)}: {listed(labels)} only sums up the other rows, and was left out. "
        f"To score it all the same, add {named('keep', '*')}."
    )
    return replace(table.take(np.arange(size)), warnings=[*table.warnings, note])


def _label(table: Table, row: int) -> str | None:
    label, *cells = [*filter(None, (column.text(row) for column in table.columns))] or [""]
    return (
        label if is_summary(label) and all(is_an_amount(x) or x[0] == "#" for x in cells) else None
    )


def _sums_up(table: Table, row: int, size: int) -> bool:
    """Whether most of its numbers are the sum, mean or median of the first rows, as rounded."""

    def amount(text: str) -> float:
        return float(ungrouped(without_unit(text)[0]) or "nan")

    fits: list[bool] = []
    for column in (each for each in table.columns if is_an_amount(each.text(row))):
        above, own = pd.Series(table.parse(column, amount)[:size]), amount(column.text(row))
        if above.dropna().eq(own).all():  # The same in every row, as a week's number is.
            continue
        rounding = 0.51 * 10.0 ** -len(f"{own:.10f}".rstrip("0").partition(".")[2])
        figures = np.array([above.sum(), above.mean(), above.median()])
        fits.append(bool(np.isclose(figures, own, 1e-3, min(rounding, abs(own) / 50)).any()))
    return any(fits) and 2 * sum(fits) >= len(fits)
