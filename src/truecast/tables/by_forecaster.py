"""Tables with one amount for each forecaster: their prices, or their starting weights."""

import math
import re
import unicodedata
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from truecast.core.checks import finite_array
from truecast.core.errors import InputError
from truecast.core.money import CURRENCY_SIGNS, read_amount
from truecast.core.text import listed, quoted
from truecast.tables.cells import is_summary
from truecast.tables.events.weights import check_weights_are_alike, read_weight
from truecast.tables.sources.rows import Expectations
from truecast.tables.sources.source import Source, open_table
from truecast.tables.table import Column, Located, Table
from truecast.tables.values.names import number_rows, refuse_blank


def read_prices(
    source: Any, encoding: str | None = None
) -> tuple[dict[str, Any] | None, list[str]]:
    """The fees by name, if there is a source, and any warnings."""
    if source is None:
        return None, []
    if isinstance(source, Mapping | pd.Series):
        given = ((str(name).strip(), fee) for name, fee in source.items())
        return {unicodedata.normalize("NFC", name): fee for name, fee in given}, []
    table, people, prices = _columns(Source(source, encoding=encoding), "price", "a price list")
    if len(signs := sorted(set("".join(prices.texts)) & set(CURRENCY_SIGNS))) > 1:
        raise InputError(f"{table.source}: the prices mix {listed(signs)}. Use one currency")
    fees = table.parse(prices, partial(_price, is_typed=table.unit == "row")).tolist()
    return _by_name(table, people, prices, fees, "price"), list(table.warnings)


def read_weights(source: Any) -> tuple[dict[str, float], list[str]]:
    """The weights by name, in any unit, and any warnings."""
    if isinstance(source, Mapping | pd.Series):
        names, given = zip(*source.items(), strict=True) if len(source) else ((), ())
        weights = finite_array("weights", given).tolist()
        return dict(zip(map(str, names), weights, strict=True)), []
    table, people, column = _columns(Source(source), "weight", "a table of weights")
    check_weights_are_alike(table, column)
    weights = table.parse(column, read_weight).tolist()
    return _by_name(table, people, column, weights, "weight"), list(table.warnings)


def _columns(source: Source, amount: str, called: str) -> tuple[Table, Column, Column]:
    """The table, its names and its amounts."""
    wanted = "forecaster", amount
    table = open_table(source, Expectations(wanted))
    people, amounts = map(table.find, wanted)
    if not people or not amounts:
        raise InputError(
            f"{table.header_label()}: {called} needs the columns {listed(wanted)}, and this "
            f"one has {listed([each.name for each in table.columns])}"
        )
    if "" in people.texts:
        refuse_blank("forecaster", table, people.first_row(""), people)
    return table, people, amounts


def _price(text: str, *, is_typed: bool) -> float:
    if not text:
        raise InputError("there is no price. Fill it in, with 0 if their forecasts are free")
    # In a workbook or a frame, 1.234 is a number and cannot mean thousands. Nor can 1.23400.
    if is_typed and re.fullmatch(r"\d+\.\d\d[1-9]", text):
        text += "00"
    return float(read_amount(text, "a price of 0 or more"))


def _by_name(
    table: Table, people: Column, column: Column, amounts: list[float], amount: str
) -> dict[str, float]:
    names, numbers = number_rows([Located(table, people)], "separate")
    total, first_rows = sum(amounts), dict[str, int]()
    for row, name in enumerate(names[number] for number in numbers[table]):
        if amounts[first := first_rows.setdefault(name, row)] != amounts[row]:
            problem = f"{quoted(name)} has another {amount} on {table.place(first)}. Keep one"
            table.refuse(row, column, problem)
        # A row of totals, which may be rounded, must not be taken for a forecaster.
        is_total = len(amounts) > 2 and math.isclose(2 * amounts[row], total, rel_tol=0.02)
        if is_total and is_summary(name):
            table.refuse(row, people, f"{quoted(name)} only adds up the other {amount}s. Delete it")
    return {name: amounts[row] for name, row in first_rows.items()}
