"""How often things happened, against the chances that they were given."""

from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.questions.reports import Reports
from truecast.reporting.charts import Chart, Mark, round_top, square
from truecast.reporting.colours import COLOURS, GREY

_EVENTS_A_BIN = 25


class Calibration(NamedTuple):
    """For each range of forecasts that was used."""

    said: Floats
    happened: Floats
    #: A 95% Wilson interval for `happened`, which treats the forecasts as independent.
    low: Floats
    high: Floats
    #: How many forecasts fell in each range, used or not.
    sizes: Ints
    #: Where the last range ends.
    top: float


def calibration_of(reports: Reports, outcomes: Ints) -> Calibration:
    """Each option's chance counts as a forecast of its own."""
    forecasts, came_true = reports.flat(), reports.certain(outcomes).flat()
    n_bins = int(np.clip(len(outcomes) // _EVENTS_A_BIN, 3, 10))
    top = round_top(forecasts.max())
    bins = np.minimum(forecasts / top * n_bins, n_bins - 1).astype(int)
    sizes = np.bincount(bins, minlength=n_bins)
    used = sizes > 0
    said, happened = (
        np.bincount(bins, values, n_bins)[used] / sizes[used] for values in (forecasts, came_true)
    )
    pull = 1.96**2 / sizes[used]
    centre, reach = happened + pull / 2, np.sqrt(pull * happened * (1 - happened) + pull**2 / 4)
    low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    return Calibration(said, happened, low, high, sizes, top)


def calibration_chart(reports: Reports, outcomes: Ints) -> Chart:
    said, happened, low, high, *_ = calibration_of(reports, outcomes)
    top = round_top(max(said.max(), high.max()))
    bars = np.column_stack([low, high, np.full(len(low), np.nan)]).ravel()
    marks = [
        Mark(said, happened, COLOURS[0], "dots"),
        Mark(said.repeat(3), bars, COLOURS[0], "faint"),
        Mark(np.array([0, top]), np.array([0, top]), GREY, "guide"),
    ]
    return square(marks, top, "Calibration: how often it happened", "the chance that was given")
