"""A table with one amount for each forecaster, such as a price or a weight."""

import math
from collections.abc import Callable
from typing import Any

from truecast.core.errors import InputError
from truecast.core.text import listed, quoted
from truecast.tables.misread_warnings import is_summary
from truecast.tables.names import number_rows, refuse_blank
from truecast.tables.sources.opening import Source, open_table
from truecast.tables.sources.rows import Expectations
from truecast.tables.table import Column, Located, Table


def open_by_forecaster(
    source: Any, amount: str, kind: str, encoding: str | None = None
) -> tuple[Table, Column, Column]:
    """The table, its names and its amounts. `kind` is what a message calls such a table."""
    wanted = "forecaster", amount
    table = open_table(Source(source, encoding=encoding), Expectations(wanted))
    people, amounts = map(table.find, wanted)
    if not people or not amounts:
        raise InputError(
            f"{table.header_label()}: {kind} needs the columns {listed(wanted)}, and this "
            f"one has {listed([each.name for each in table.columns])}"
        )
    if "" in people.texts:
        refuse_blank("forecaster", table, people.first_row(""), people)
    return table, people, amounts


def read_by_forecaster(
    table: Table, people: Column, column: Column, read: Callable[[str], float], amount: str
) -> dict[str, float]:
    names, numbers = number_rows([Located(table, people)], "separate")
    amounts, first_rows = table.parse(column, read).tolist(), dict[str, int]()
    total = sum(amounts)
    for row, name in enumerate(names[number] for number in numbers[table]):
        if amounts[first := first_rows.setdefault(name, row)] != amounts[row]:
            problem = f"{quoted(name)} has another {amount} on {table.place(first)}. Keep one"
            table.refuse(row, column, problem)
        # A total would be the highest fee, or hold half of the credit. It may be rounded.
        is_total = len(amounts) > 2 and math.isclose(2 * amounts[row], total, rel_tol=0.02)
        if is_total and is_summary(name):
            table.refuse(row, people, f"{quoted(name)} only adds up the other {amount}s. Delete it")
    return {name: amounts[row] for name, row in first_rows.items()}
