"""Finds a table's header among its first rows, below any title or notes."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from truecast.questions.yes_no import YES_NO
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
    filled = [cell.strip().casefold() for cell in cells if cell.strip()]
    return 2 * sum(bool(YES_NO.outcome_named(cell)) for cell in filled) >= len(filled)
