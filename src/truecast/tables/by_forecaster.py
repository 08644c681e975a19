"""A table with one amount for each forecaster, such as a price or a weight."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from truecast.core.checks import finite_array
from truecast.core.errors import InputError
from truecast.core.money import CURRENCY_SIGNS, read_amount
from truecast.core.numbers import (
    ungrouped,
    without_percent,
)
from truecast.core.text import listed, quoted
from truecast.tables.diagnostics.misread_warnings import is_summary
from truecast.tables.sources.opening import Source, open_table
from truecast.tables.sources.rows import Expectations
from truecast.tables.table import Column, Located, Table
from truecast.tables.values.names import number_rows, refuse_blank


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


def read_prices(
    source: Any, encoding: str | None = None
) -> tuple[dict[str, Any] | None, list[str]]:
    """The fees by name, if there is a source, and any warnings."""
    if source is None:
        return None, []
    if isinstance(source, Mapping | pd.Series):
        return {
            unicodedata.normalize("NFC", str(name).strip()): fee for name, fee in source.items()
        }, []
    table, people, prices = open_by_forecaster(source, "price", "a price list", encoding)
    if len(signs := sorted(set("".join(prices.texts)) & set(CURRENCY_SIGNS))) > 1:
        raise InputError(f"{table.source}: the prices mix {listed(signs)}. Use one currency")
    fees = read_by_forecaster(table, people, prices, partial(_price, table), "price")
    return fees, list(table.warnings)


def _price(table: Table, text: str) -> float:
    if not text:
        raise InputError("there is no price. Fill it in, with 0 if their forecasts are free")
    # A cell that holds a number, in a workbook or a frame, cannot mean thousands by its point.
    is_typed = table.unit == "row" and re.fullmatch(r"\d+\.\d*[1-9]", text)
    return float(read_amount(f"{text}e0" if is_typed else text, "a price of 0 or more"))


def read_weights(source: Any) -> tuple[dict[str, float], list[str]]:
    """The weights by name, in any unit, and any warnings."""
    if isinstance(source, Mapping | pd.Series):
        names, given = zip(*source.items(), strict=True) if len(source) else ((), ())
        weights = finite_array("weights", given).tolist()
        return dict(zip(map(str, names), weights, strict=True)), []
    table, people, column = open_by_forecaster(source, "weight", "a table of weights")
    marked = [text.endswith("%") for text in column.texts if text != "0"]
    if any(marked) and not all(marked):
        bare = next(text for text in column.texts if text != "0" and not text.endswith("%"))
        table.refuse_text(bare, column, "other weights are percentages. Write them all alike")
    table.check_separators([column])
    return read_by_forecaster(table, people, column, _weight, "weight"), list(table.warnings)


def _weight(text: str) -> float:
    number = ungrouped(without_percent(text))
    if number is None or float(number) < 0:
        raise InputError(f"{quoted(text)} is not a weight. Write a number of 0 or more, as 0.25")
    return float(number)
