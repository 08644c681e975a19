"""A table with a row for each person, whose headings name the events or only keep count."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import CellReader, likeness
from truecast.tables.columns.option_columns import Heading
from truecast.tables.table import Column, Located, Table, header_key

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


def with_an_outcome(answers: Sequence[tuple[str, Table]]) -> list[str]:
    """The headings under which a form's own row of outcomes says yes or no."""
    cells = (column for role, row in answers if role == "outcome" for column in row.columns)
    return [cell.name for cell in cells if YES_NO.outcome_named(cell.text(0).casefold())]


def event_columns(
    table: Table, headings: Sequence[Heading], answers: Sequence[tuple[str, Table]]
) -> Iterator[tuple[str, Located]]:
    """The headings and each row of answers, turned into columns with a row for each heading."""
    position = {column: number for number, column in enumerate(table.columns)}
    positions = np.array([position[heading.column] for heading in headings])
    each = np.arange(len(headings))
    in_full = Column.of("event", [heading.column.name for heading in headings], each)

    def turned(role: str, texts: list[str]) -> Column:
        return replace(Column.of(role, texts, each), headings=in_full)

    names = turned("event", [heading.name for heading in headings])
    options = turned("option", [heading.option for heading in headings])
    yield "event", Located(Table(table.source, [names], positions + 1, "heading"), names)
    for role, row in answers:
        cells = turned(role, [row.columns[at].text(0) for at in positions])
        places = replace(row, columns=[]).take(np.zeros_like(each))
        answered = replace(places, columns=[names, cells])
        yield "event", Located(answered, names)
        yield "option", Located(answered, options)
        yield role, Located(answered, cells)
