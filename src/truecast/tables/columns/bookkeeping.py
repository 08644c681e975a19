"""Columns of numbers that forms and spreadsheets add, and that hold no forecasts."""

import re
from collections.abc import Collection, Iterator, Sequence

from truecast.tables.table import Column, Table, header_key
from truecast.tables.values.cells import CellReader
from truecast.tables.values.names import likeness

#: As `header_key` spells them.
_COUNTER = re.compile(
    r"(response|question|game|match)?(id|no|nr|number|#|week|round|day)(no|number|#)?"
    r"|wk|gw|month|quarter|year|season|order|index|row|points|weight"
)
_QUIZ_TOTAL = re.compile(r"total(points|score)|score|quizfeedback")
#: Microsoft Forms adds the first to each question of a quiz, and Google Forms the second.
_MARK = re.compile(r"(?:Points|Feedback)\s-\s(.+)|(.+)\s\[(?:Score|Feedback)\]", re.DOTALL | re.I)


def is_counter(column: Column, cells: CellReader) -> bool:
    """Such as `week` or `ID`, unless it holds a fraction or a percentage."""
    if not _COUNTER.fullmatch(header_key(column.name)) or "%" in "".join(column.texts):
        return False
    return all(number.is_integer() for number in cells.numbers(column))


def added_by_a_form(
    table: Table, columns: Sequence[Column], events: Collection[str], cells: CellReader
) -> Iterator[Column]:
    """A response's number, and a quiz's marks. A heading that is among `events` is a question."""
    headings, known = {likeness(x.name) for x in table.columns}, set(map(likeness, events))
    for column in columns:
        mark = _MARK.fullmatch(column.name)
        is_mark = mark and likeness(mark[1] or mark[2]) in headings
        is_total = _QUIZ_TOTAL.fullmatch(header_key(column.name))
        is_added = is_mark or is_total or is_counter(column, cells)
        if is_added and likeness(column.name) not in known:
            yield column
