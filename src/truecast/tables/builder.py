"""Makes a `Table` from rows without holding them all as text."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from truecast.core.errors import InputError
from truecast.tables.table import Column, Table

MAX_CELLS = 120_000_000
_CHUNK_CELLS = 100_000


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
