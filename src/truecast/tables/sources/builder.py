"""Makes a `Table` from rows without holding them all as text."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from truecast.tables.sources.blocks import Block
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
