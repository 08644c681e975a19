"""Puts the rows of several tables together, matching their columns by name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from truecast.tables.sources.limits import check_shape
from truecast.tables.table import Column, Table, header_key


def join(source: str, tables: Sequence[Table], expected: Collection[str]) -> Table:
    """A column is blank in the rows of a table that lacks it."""
    if len(tables) == 1:
        return tables[0]
    loose = set(map(header_key, expected))
    pieces: dict[tuple[str, int], dict[int, Column]] = defaultdict(dict)
    for number, table in enumerate(tables):
        for key, column in zip(_keys(table, loose), table.columns, strict=True):
            pieces[key][number] = column
    sizes = list(map(len, tables))
    starts = np.cumsum([0, *sizes]).tolist()
    check_shape(source, starts[-1], len(pieces))
    origins = [f"{table.source}, {table.unit}" for table in tables]
    return Table(
        source,
        [_stacked(each, tables, starts) for each in pieces.values()],
        np.concatenate([table.places for table in tables]),
        ragged_rows=sum(table.ragged_rows for table in tables),
        origins=Column.of("", origins, np.repeat(np.arange(len(tables)), sizes)),
        warnings=[warning for table in tables for warning in table.warnings],
    )


def _keys(table: Table, loose: Collection[str]) -> Iterator[tuple[str, int]]:
    """A column that an option names may differ in case and spacing. A forecaster's may not."""
    spellings = Counter(header_key(column.name) for column in table.columns)
    seen: Counter[str] = Counter()
    for column in table.columns:
        key = header_key(column.name)
        name = key if key in loose and spellings[key] == 1 else column.name
        seen[name] += 1
        yield name, seen[name]


def _stacked(pieces: dict[int, Column], tables: Sequence[Table], starts: list[int]) -> Column:
    texts, codes = [""], np.zeros(starts[-1], dtype=np.int32)
    for number, piece in pieces.items():
        codes[starts[number] : starts[number + 1]] = piece.codes + len(texts)
        texts += piece.texts
    name = next(iter(pieces.values())).name
    lacking = (table.source for number, table in enumerate(tables) if number not in pieces)
    column = Column.of(name, texts, codes).take(np.arange(len(codes)))
    return replace(column, absent_from=next(lacking, None))
