"""A price list: a table with the columns `forecaster` and `price`, or a mapping."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from typing import Any

import pandas as pd

from truecast.core.errors import InputError
from truecast.core.money import CURRENCY_SIGNS, read_amount
from truecast.core.text import listed, plain_number
from truecast.tables.by_forecaster import open_by_forecaster, read_by_forecaster
from truecast.tables.table import Table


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
    if (number := plain_number(text)) and (is_typed or "e" in text.lower()):
        text = f"{Decimal(number):.20f}"
    return float(read_amount(text, "a price of 0 or more"))
