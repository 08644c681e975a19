"""Makes a `Table` from rows without holding them all as text."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from truecast.tables.sources.limits import check_shape
from truecast.tables.table import Column, Table

#: A chunk has at least this many of each, so that the cost of one call per column is spread thin.
_CHUNK_CELLS, _CHUNK_ROWS = 100_000, 200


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

    def _flush(self) -> None:
        check_shape(self._source, len(self._places), len(self._header))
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
