"""Who said what about which event, whatever the table's shape."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import plain_number
from truecast.tables.cells import TAKEN_BACK, CellReader
from truecast.tables.layout import Roles
from truecast.tables.names import number_names, number_rows, refuse_blank
from truecast.tables.options import NamePolicy
from truecast.tables.remedies import unreadable_probabilities
from truecast.tables.sources import limits
from truecast.tables.table import Column, Table, first_true


class Forecasts(NamedTuple):
    rows: Ints
    events: Ints
    authors: Ints
    #: Until revisions are settled, some may be `TAKEN_BACK`.
    reports: Floats

    def take(self, chosen: NDArray[Any]) -> "Forecasts":
        return Forecasts._make(part[chosen] for part in self)

    @property
    def are_real(self) -> NDArray[np.bool_]:
        real: NDArray[np.bool_] = self.reports != TAKEN_BACK
        return real


class Said(NamedTuple):
    names: list[str]
    forecasts: Forecasts
    #: A long table's rows that hold no probability.
    blanks: Forecasts


def read_forecasts(
    roles: Roles, policy: NamePolicy | None, cells: CellReader, event_of: Ints
) -> Said:
    """`event_of` has the event of each row, or in a form, of each column of reports."""
    table = roles.table
    if roles.shape == "wide":
        written = [column.name for column in roles.reports]
        names, numbers = number_names(written, policy, lambda text: table.header_label())
        author_of = np.array([numbers[text] for text in written])
    else:
        names, numbered = number_rows(roles.columns["forecaster"], policy)
        author_of = numbered[table]
    if len(names) > limits.MAX_FORECASTERS:
        raise limits.past_limit(table.source, f"{limits.MAX_FORECASTERS:,} forecasters")
    rows, columns, reports = _filled_cells(roles, cells)
    events = event_of[columns if roles.shape == "form" else rows]
    authors = author_of[columns if roles.shape == "wide" else rows]
    if not names[0] and (nameless := first_true(authors == 0)) is not None:
        refuse_blank("forecaster", table, rows[nameless], roles.columns["forecaster"][0].column)
    empty = np.delete(np.arange(len(table)), rows) if roles.shape == "long" else rows[:0]
    blanks = Forecasts(empty, event_of[empty], author_of[empty], np.full(len(empty), np.nan))
    return Said(names, Forecasts(rows, events, authors, reports), blanks)


def _filled_cells(roles: Roles, cells: CellReader) -> tuple[Ints, Ints, Floats]:
    """Each one's row, its position among the columns of reports, and its probability."""
    try:
        meanings = [np.array(list(map(cells.probability, each.texts))) for each in roles.reports]
    except InputError:
        raise unreadable_probabilities(roles, cells) from None
    rows, reports, total = [], [], 0
    for column, meaning in zip(roles.reports, meanings, strict=True):
        _check_bare_ones(roles.table, column, cells)
        rows.append(np.flatnonzero(~np.isnan(meaning)[column.codes]))
        if (total := total + len(rows[-1])) > limits.MAX_FORECASTS:
            raise limits.past_limit(roles.table.source, f"{limits.MAX_FORECASTS:,} forecasts")
        reports.append(meaning[column.codes[rows[-1]]])
    columns = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    return np.concatenate(rows), columns, np.concatenate(reports)


def _check_bare_ones(table: Table, column: Column, cells: CellReader) -> None:
    if cells.percent or not any(text.endswith("%") for text in column.texts):
        return
    if {text for text in column.texts if plain_number(text)} - {"0"} == {"1"}:
        problem = (
            "a bare 1 among percentages could be 1% or 100%. Write which, or if every bare number "
            f"in the table is a percentage, add {named('percent', True)}"
        )
        table.refuse_text("1", column, problem)
