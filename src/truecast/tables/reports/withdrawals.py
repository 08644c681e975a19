"""Forecasts that were taken back at a stated time, and signs of withdrawals that were missed."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Ints
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.tables.columns.layout import Roles
from truecast.tables.options import ReadingOptions, texts
from truecast.tables.reports.forecasts import Forecasts
from truecast.tables.table import first_true, header_key
from truecast.tables.values.cells import CellReader
from truecast.tables.values.times import NEVER, NO_TIME, looks_like_dates

_DAY = 86_400 * 10**6


class RowTimes(NamedTuple):
    """When each row's forecast was made, and taken back."""

    submitted: Ints
    withdrawn: Ints

    def withdrawn_before(self, forecasts: Forecasts, locks: Ints) -> NDArray[np.bool_]:
        """Strictly, since a platform may end every forecast at the lock itself."""
        times = self.withdrawn[forecasts.rows]
        withdrawn: NDArray[np.bool_] = (times != NO_TIME) & (times < locks[forecasts.events])
        return withdrawn

    def now(self) -> int:
        """A later withdrawal is only planned. But a table made in the future has no today."""
        now = time.time_ns() // 1000
        return now if self.submitted.max() < now + _DAY else NEVER


def withdrawal_warnings(
    roles: Roles, options: ReadingOptions, cells: CellReader, times: RowTimes
) -> Iterator[str]:
    markers = texts(options.get("withdrawn"))
    if markers and not any(cells.takes_back(x) for column in roles.reports for x in column.texts):
        yield (
            f"No cell has {listed(markers, last='or')} in place of a probability, so "
            f"{named('withdrawn')} took nothing back."
        )
    for _, column in roles.unused:
        if "withdraw" not in header_key(column.name):
            continue
        if (filled := cells.filled(column)) and not looks_like_dates(filled):
            yield (
                f"Column {quoted(column.name)} was not used. If it marks forecasts that were taken "
                f"back, read only the others, with {named('where', column.name + '=VALUE')}."
            )
    for table, column in roles.columns["withdrawn_at"]:
        is_early = (times.withdrawn != NO_TIME) & (times.withdrawn + _DAY < times.submitted)
        if (row := first_true(is_early)) is not None:
            yield (
                f"{table.cell_label(row, column)}: the forecast was taken back before it was made. "
                f"If that time means never, add {named('missing', column.text(row))}."
            )
