"""From rows of text to a `Table`: finds the header, and deals with blank and ragged rows."""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from truecast.core.errors import InputError
from truecast.tables.cells import plain_number
from truecast.tables.table import Column, Table, header_key

MAX_CELLS = 120_000_000
HEADER_WITHIN = 50
#: Few enough that the garbage collector does not keep scanning them.
_BATCH_ROWS = 200
_CHUNK_CELLS = 100_000

#: A row's place in its source, and its cells.
Row: TypeAlias = tuple[int, Sequence[str]]


@dataclass(frozen=True)
class RowReader:
    #: Column names to look for, which tell the header from a title above it.
    expected: Collection[str] = ()
    #: None where the command has no such option.
    drop_ragged: bool | None = None
    #: Whether a first row of numbers is data, in a table with no header.
    header_may_be_data: bool = False

    def find_header(self, rows: Sequence[Row]) -> tuple[tuple[int, int, int], int]:
        """The best fit, and its position: the first row with most expected names.

        Where none has any, it is the first that is about as full as the fullest.
        """
        expected = set(map(header_key, self.expected))
        filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
        fits = [
            (len(expected.intersection(map(header_key, cells))), min(count, max(filled) // 2 + 1))
            for (_, cells), count in zip(rows, filled, strict=True)
        ]
        if not any(filled):
            return (0, 0, 0), 0
        best = fits.index(max(fits))
        # Without names to go by, a comma always splits more: 0,1;0,2 must not count as three.
        return (fits[best][0], filled[best] if expected else min(filled[best], 2), -best), best

    def tabulate(
        self, source: str, rows: Iterator[Row], unit: str, pulse: Callable[[], None] = lambda: None
    ) -> Table:
        top = list(islice(rows, HEADER_WITHIN))
        fit, position = self.find_header(top)
        if not fit[1]:
            raise InputError(f"{source} is empty")
        header_place: int | None
        header_place, header = top[position]
        numbered = [cell.strip() for cell in header] == list(map(str, range(max(3, len(header)))))
        first = header[0].strip()
        if self.header_may_be_data and plain_number(first) and not numbered:
            header_place, position = None, position - 1
            header = [f"column {n}" * bool(cell.strip()) for n, cell in enumerate(header, start=1)]
        builder, ragged, rows = Builder(source, header), 0, chain(top[position + 1 :], rows)
        while batch := list(islice(rows, _BATCH_ROWS)):
            places, cells = zip(*batch, strict=True)
            regular = set(map(len, cells)) == {len(header)}
            if regular and {"", first}.isdisjoint(map(str.strip, map(itemgetter(0), cells))):
                builder.add(places, cells)
            else:
                ragged += self._add_each(builder, batch, header, f"{source}, {unit}")
            pulse()
        return replace(builder.table(), unit=unit, header_place=header_place, ragged_rows=ragged)

    def _add_each(self, builder: "Builder", rows: list[Row], header: Sequence[str], at: str) -> int:
        """Skips blank rows and repeated headers. Gives the number of ragged rows dropped."""
        width, ragged = len(header), 0
        named = max(i for i, cell in enumerate(header) if cell.strip()) + 1
        for place, cells in rows:
            if (cells == header and self.expected) or not "".join(cells).strip():
                continue
            # Empty cells after the last named column are a trailing delimiter, not raggedness.
            if len(cells) >= named and not "".join(cells[width:]).strip():
                builder.add([place], [[*cells, *[""] * width][:width]])
            elif self.drop_ragged:
                ragged += 1
            else:
                option = ", or leave such rows out with --drop-ragged" * (self.drop_ragged is False)
                raise InputError(
                    f"{at} {place}: the row is ragged, with {len(cells)} cells where the header "
                    f"has {named}. Mend it (a value that holds the delimiter needs quotes){option}"
                )
        return ragged


class Builder:
    """Gathers rows into columns a chunk at a time, keeping one copy of each repeated text."""

    def __init__(self, source: str, header: Sequence[str]) -> None:
        self._source, self._header = source, header
        self._places = array("q")
        self._cells: list[str] = []
        self._texts: list[list[str]] = [[] for _ in header]
        self._codes: list[list[Any]] = [[] for _ in header]

    def add(self, places: Iterable[int], rows: Iterable[Sequence[str]]) -> None:
        self._places.extend(places)
        self._cells += chain.from_iterable(rows)
        if len(self._cells) >= _CHUNK_CELLS:
            self._flush()

    def _flush(self) -> None:
        check_size(self._source, len(self._places), len(self._header))
        chunk = np.fromiter(self._cells, object, len(self._cells)).reshape(-1, len(self._header))
        for cells, texts, codes in zip(chunk.T, self._texts, self._codes, strict=True):
            local, distinct = pd.factorize(cells)
            codes.append((local + len(texts)).astype(np.int32))
            texts.extend(distinct)
        self._cells = []

    def table(self) -> Table:
        self._flush()
        columns = [
            Column.of(name, texts, np.concatenate(codes))
            for name, texts, codes in zip(self._header, self._texts, self._codes, strict=True)
        ]
        return Table(self._source, columns, np.array(self._places, dtype=np.int64))


def check_size(source: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} is past the limit of {MAX_CELLS:,} cells. "
            "Leave out unused columns, or split it by period"
        )
