"""Forecasts and outcomes often come in two files, of which only one was named."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from truecast.core.errors import InputError
from truecast.core.progress import no_progress
from truecast.tables.cells import CellReader, likeness
from truecast.tables.columns.clues import Clues
from truecast.tables.sources.finding import is_path, several, tables_beside
from truecast.tables.sources.selection import read_tables
from truecast.tables.table import Table


def partners(source: Any, table: Table, *, as_outcomes: bool) -> list[tuple[Path, Table]]:
    """The tables beside the source that have most of its events, the closest match first."""
    found = {
        each: _overlap(table, each[1]) if as_outcomes else _overlap(each[1], table)
        for each in _neighbours(source)
    }
    return sorted(filter(found.__getitem__, found), key=lambda each: -found[each])


def _neighbours(source: Any) -> Iterator[tuple[Path, Table]]:
    given = several(source)
    for path in tables_beside(Path(given[0])) if all(map(is_path, given)) else ():
        with suppress(InputError):
            yield path, read_tables(path, {}, no_progress).table


def _overlap(table: Table, key: Table) -> int:
    """How many ids they share. It is 0 unless that is most of the forecasts' or of a form's key."""
    cells, counts = CellReader({}), [0]
    headings = {likeness(column.name): column for column in table.columns if column.name}
    for theirs in key.columns:
        clues, ours = Clues(theirs, cells), headings.get(likeness(theirs.name))
        if ours and clues.may_be_ids and (clues.fit("event") or not clues.is_yes_or_no):
            shared = len(set(ours.texts).intersection(theirs.texts))
            counts.append(shared * (2 * shared > len(ours.texts)))
        elif len(theirs.texts) == len(key) <= 2 * len(headings) and not clues.is_yes_or_no:
            shared = sum(likeness(text) in headings for text in theirs.texts)
            counts.append(shared * (2 * shared > len(key)))
    return max(counts)
