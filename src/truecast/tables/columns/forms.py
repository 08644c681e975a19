"""A table with a row for each person, whose headings name the events."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from truecast.core.errors import InputError
from truecast.questions.yes_no import YES_NO
from truecast.tables.columns.option_columns import Heading
from truecast.tables.options import ReadingOptions, column_name, event_times
from truecast.tables.table import Column, Located, Table, header_key


def answer_roles(options: ReadingOptions) -> tuple[str, ...]:
    return "outcome", *event_times(options)


def rows_called(table: Table, column: Column, name: str) -> list[int]:
    key = header_key(name)
    rows: list[int] = np.flatnonzero(column.rows_where(lambda x: header_key(x) == key)).tolist()
    return rows


def without_answers(
    table: Table, people: str, options: ReadingOptions
) -> tuple[Table, list[tuple[str, Table]]]:
    """Takes out each row that is called `outcome`, say, where a person's name would be."""
    labels = {table.columns[0], table.find(people) or table.columns[0]}
    roles = {
        row: role
        for role in answer_roles(options)
        for column in labels
        for row in rows_called(table, column, column_name(options, role))
    }
    if len(roles) == len(table):
        raise InputError(f"{table.source} has no row of forecasts")
    answers = [(roles[row], table.take(np.array([row]))) for row in sorted(roles)]
    return table.take(np.delete(np.arange(len(table)), list(roles))), answers


def with_an_outcome(answers: list[tuple[str, Table]]) -> list[str]:
    """The headings under which a form's own row of outcomes says yes or no."""
    cells = (column for role, row in answers if role == "outcome" for column in row.columns)
    return [cell.name for cell in cells if YES_NO.outcome_named(cell.text(0).casefold())]


def event_columns(
    table: Table, headings: Sequence[Heading], answers: list[tuple[str, Table]]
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
