"""Finds a table's header among its first rows, below any title or notes."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from truecast.tables.table import header_key

#: The header must be among this many first rows.
HEADER_WITHIN = 50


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
            len(wanted.intersection(map(header_key, cells))),
            sum(bool(cell.strip()) for cell in cells),
        )
        for position, cells in enumerate(rows[:HEADER_WITHIN])
    ]
    fullest = max((each.filled_cells for each in candidates), default=0)
    if not fullest:
        return None
    full_enough = fullest // 2 + 1
    return max(candidates, key=lambda each: (each.names_found, min(each.filled_cells, full_enough)))
