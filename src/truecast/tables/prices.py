"""A price list: a table with the columns `forecaster` and `price`, or a mapping."""

import math
import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from typing import Any

import pandas as pd

from truecast.core.errors import InputError
from truecast.core.money import CURRENCY_SIGNS, read_amount
from truecast.core.text import listed, plain_number, quoted
from truecast.tables.misread_warnings import is_summary
from truecast.tables.names import number_rows, refuse_blank
from truecast.tables.sources.opening import Source, open_table
from truecast.tables.sources.rows import Expectations
from truecast.tables.table import Column, Located, Table

_COLUMNS = "forecaster", "price"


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
    table = open_table(Source(source, encoding=encoding), Expectations(_COLUMNS))
    people, prices = (_column(table, name) for name in _COLUMNS)
    if "" in people.texts:
        refuse_blank("forecaster", table, people.first_row(""), people)
    if len(signs := sorted(set("".join(prices.texts)) & set(CURRENCY_SIGNS))) > 1:
        raise InputError(f"{table.source}: the prices mix {listed(signs)}. Use one currency")
    names, numbers = number_rows([Located(table, people)], "separate")
    amounts, first_rows = table.parse(prices, partial(_price, table)).tolist(), dict[str, int]()
    for row, name in enumerate(names[number] for number in numbers[table]):
        if amounts[first := first_rows.setdefault(name, row)] != amounts[row]:
            problem = f"{quoted(name)} has another price on {table.place(first)}. Keep one"
            table.refuse(row, prices, problem)
        # As the highest fee, a total would change every hire's score.
        if is_summary(name) and len(amounts) > 2 and math.isclose(2 * amounts[row], sum(amounts)):
            table.refuse(row, people, f"{quoted(name)} only adds up the other prices. Delete it")
    return {name: amounts[row] for name, row in first_rows.items()}, list(table.warnings)


def _column(table: Table, name: str) -> Column:
    if not (column := table.find(name)):
        raise InputError(
            f"{table.header_label()}: a price list needs the columns {listed(_COLUMNS)}, and this "
            f"one has {listed([each.name for each in table.columns])}"
        )
    return column


def _price(table: Table, text: str) -> float:
    if not text:
        raise InputError("there is no price. Fill it in, with 0 if their forecasts are free")
    # A cell that holds a number, in a workbook or a frame, cannot mean thousands by its point.
    is_typed = table.unit == "row" and re.fullmatch(r"\d+\.\d*[1-9]", text)
    if (number := plain_number(text)) and (is_typed or "e" in text.lower()):
        text = f"{Decimal(number):.20f}"
    return float(read_amount(text, "a price of 0 or more"))
