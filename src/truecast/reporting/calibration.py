"""How often things happened, against the chances that they were given."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.questions.number import Number
from truecast.questions.question import Encoded
from truecast.questions.reports import Reports
from truecast.reporting.charts import COLOURS, GREY, Axis, Chart, Mark, error_bars, round_ticks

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


def calibration_of(reports: Reports, outcomes: Encoded) -> Calibration:
    """Each option's chance counts as a forecast of its own."""
    forecasts, came_true = reports.flat(), reports.certain(outcomes).flat()
    n_bins = int(np.clip(len(outcomes) // _EVENTS_A_BIN, 3, 10))
    top = _round_top(forecasts.max())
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


def calibration_chart(reports: Reports, outcomes: Encoded) -> Chart:
    return calibration_charts({"": reports}, outcomes)[0]


def calibration_charts(forecasts: Mapping[str, Reports], outcomes: Encoded) -> tuple[Chart, Chart]:
    """How often each chance came true, and how often it was given. The keys are labels."""
    came_true, given, top = [], [], 0.0
    for (label, reports), colour in zip(forecasts.items(), COLOURS, strict=False):
        said, happened, low, high, sizes, end = calibration_of(reports, outcomes)
        came_true += [
            Mark(said, happened, colour, "dots", label),
            error_bars(said, low, high, colour),
        ]
        edges = np.linspace(0, end, len(sizes) + 1).repeat(2)
        given.append(Mark(edges, np.pad(sizes.repeat(2) / sizes.sum(), 1), colour))
        top = max(top, end, _round_top(high.max()))
    chances = Axis("the chance that was given", np.linspace(0, top, 5), "share")
    diagonal = Mark(np.array([0, top]), np.array([0, top]), GREY, "guide")
    happening = chances._replace(title="Calibration: how often it happened")
    giving = Axis("How often it was given", round_ticks(*(mark.up for mark in given)), "share")
    return Chart([*came_true, diagonal], happening, chances), Chart(given, giving, chances)


def quantile_calibration(reports: Reports, outcomes: Encoded) -> Chart | None:
    """How often the outcome was below each quantile. None for single numbers."""
    below = defaultdict(list)
    for question, at, said in reports.batches:
        if isinstance(question, Number) and question.shape:
            # A tie counts half, or a forecast that is exactly right would seem too high.
            sides = (1 + np.sign(said - outcomes[at, None])) / 2
            for level, column in zip(question.levels, sides.T, strict=True):
                below[level].append(column)
    if not below:
        return None
    levels = np.array(sorted(below))
    happened = np.array([np.concatenate(below[level]).mean() for level in levels])
    said_axis, ends = Axis("the quantile's level", np.linspace(0, 1, 5), "share"), np.arange(2.0)
    marks = [Mark(levels, happened, COLOURS[0], "dots"), Mark(ends, ends, GREY, "guide")]
    return Chart(
        marks,
        said_axis._replace(title="Calibration: how often the outcome was below it"),
        said_axis,
    )


def _round_top(chance: float) -> float:
    """Where to end an axis of chances, so that rare events are not squeezed into its corner."""
    return next((top for top in (0.02, 0.04, 0.1, 0.2, 0.4) if chance <= top), 1.0)
