"""Which of a forecaster's several forecasts on an event is their last word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.tables.forecasts import Forecasts
from truecast.tables.options import Repeats
from truecast.tables.table import Table, first_true
from truecast.tables.times import NO_TIME


class Latest(NamedTuple):
    #: By event and then by author.
    forecasts: Forecasts
    duplicates: int
    superseded: int


class Revisions(NamedTuple):
    table: Table
    #: When each row's forecast was made.
    submitted: Ints
    repeats: Repeats | None
    events: Sequence[str]
    forecasters: Sequence[str]

    def latest(self, forecasts: Forecasts) -> Latest:
        if not len(forecasts.rows):
            return Latest(forecasts, 0, 0)
        pairs = forecasts.events * len(self.forecasters) + forecasts.authors
        times = self.submitted[forecasts.rows]
        rows = -forecasts.rows if self.repeats == "first" else forecasts.rows
        order = np.lexsort((rows, times, pairs))
        forecasts, pairs, times = forecasts.take(order), pairs[order], times[order]
        is_last = np.append(pairs[1:] != pairs[:-1], True)
        last = np.flatnonzero(is_last)[np.cumsum(is_last) - is_last]
        unordered = ~is_last & ((times == times[last]) | (times == NO_TIME))
        same = forecasts.reports == forecasts.reports[last]
        clash = first_true(unordered & ~same)
        if clash is not None and self.repeats is None:
            one, other = sorted(forecasts.rows[[clash, last[clash]]])
            raise InputError(
                f"{self.table.source}, {self.table.place(one)} and {self.table.place(other)}: "
                f"{self.forecasters[forecasts.authors[clash]]!r} has two different forecasts for "
                f"event {self.events[forecasts.events[clash]]!r}, with no time to order them. "
                "Name a column of times with --submitted-at, or choose by position in the file "
                "with --repeats first or --repeats last"
            )
        duplicates = int((unordered & same).sum())
        return Latest(forecasts.take(is_last), duplicates, int((~is_last).sum()) - duplicates)
