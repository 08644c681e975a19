"""Starting weights: a table with the columns `forecaster` and `weight`, or a mapping."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from truecast.core.checks import finite_array
from truecast.core.errors import InputError
from truecast.core.text import THOUSANDS_OR_DECIMALS, quoted
from truecast.questions.probabilities import written_number
from truecast.tables.by_forecaster import open_by_forecaster, read_by_forecaster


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
    return read_by_forecaster(table, people, column, _weight, "weight"), list(table.warnings)


def _weight(text: str) -> float:
    number = written_number(text)
    if number is None or float(number) < 0:
        raise InputError(f"{quoted(text)} is not a weight. Write a number of 0 or more, as 0.25")
    if THOUSANDS_OR_DECIMALS.fullmatch(text) and "," in text:
        raise InputError(
            f"{text!r} could be {text.replace(',', '')} or {number}. Write one of those"
        )
    return float(number)
