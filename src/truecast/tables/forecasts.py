"""Who said what about which event, from a long table or a wide one."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints
from truecast.core.errors import InputError
from truecast.core.text import plain_number
from truecast.tables.cells import CellReader
from truecast.tables.layout import Roles
from truecast.tables.names import number_names, number_rows
from truecast.tables.options import ReadingOptions
from truecast.tables.table import Column, Table

MAX_FORECASTS = 20_000_000
MAX_FORECASTERS = 20_000


class Forecasts(NamedTuple):
    rows: Ints
    events: Ints
    authors: Ints
    reports: Floats

    def take(self, chosen: NDArray[Any]) -> "Forecasts":
        return Forecasts._make(part[chosen] for part in self)


def read_forecasts(
    roles: Roles, options: ReadingOptions, cells: CellReader, event_of_row: Ints
) -> tuple[list[str], Forecasts]:
    """The forecasters' names, and every probability that is not absent."""
    table, wide = roles.table, roles.wide
    if wide:
        written, header = [column.name for column in wide], table.header_label()
        names, numbers = number_names(written, options.get("similar_names"), lambda text: header)
        grid = np.column_stack([_probabilities(table, column, options, cells) for column in wide])
        rows, columns = np.nonzero(~np.isnan(grid))
        authors = np.array([numbers[text] for text in written])[columns]
        reports = grid[rows, columns]
    else:
        names, numbered = number_rows(
            "forecaster", roles.columns["forecaster"], options.get("similar_names")
        )
        column = roles.columns["probability"][0].column
        reports = _probabilities(table, column, options, cells)
        rows = np.flatnonzero(~np.isnan(reports))
        authors, reports = numbered[id(table)][rows], reports[rows]
    if len(rows) > MAX_FORECASTS or len(names) > MAX_FORECASTERS:
        raise InputError(
            f"{table.source} has {len(rows):,} forecasts by {len(names):,} forecasters, past "
            f"the limit of {MAX_FORECASTS:,} by {MAX_FORECASTERS:,}. Split it"
        )
    return names, Forecasts(rows, event_of_row[rows], authors, reports)


def _probabilities(
    table: Table, column: Column, options: ReadingOptions, cells: CellReader
) -> Floats:
    reports = table.parse(column, cells.probability)
    bare = {text for text in column.texts if plain_number(text)} - {"0"}
    if bare == {"1"} and not options.get("percent") and any("%" in x for x in column.texts):
        problem = "a bare 1 among percentages could be 1% or 100%. Write which, or add --percent"
        table.refuse_text(list(column.texts).index("1"), column, problem)
    return reports
