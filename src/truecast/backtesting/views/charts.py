"""A backtest's charts over time, for its page and its figures alike."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truecast.backtesting.analysis.findings import Findings
from truecast.backtesting.analysis.scored import Scored
from truecast.core.arrays import Floats, Ints, spread_evenly
from truecast.engine.record import Record
from truecast.reporting.charts import COLOURS, GREY, Chart, Mark, over_time
from truecast.scoring.intervals import ROUNDING

_POINTS = 400
#: A date such as 9999-12-31 means "no date", and would squeeze the rest into a corner.
_PLACEHOLDER_DATES = np.datetime64("2500")


def _dates_or_counts(record: Record, times: Ints, counts: Ints) -> NDArray[Any]:
    """Dates, if there are enough different ones to spread the points along an axis."""
    dates = times.astype("datetime64[us]")
    is_spread = len(np.unique(times)) >= 3 and dates.max() < _PLACEHOLDER_DATES
    return dates if record.dated and is_spread else counts


def weights_over_time(findings: Findings) -> tuple[NDArray[Any], Floats]:
    """When each sample was taken, and the weights [sample, forecaster]: NaN before joining."""
    record, played = findings.record, findings.comparison.credit_blend.played
    assert played.settled is not None and played.weights is not None
    settled = np.array(played.settled)
    times = np.sort(record.resolutions)[settled - 1]
    return _dates_or_counts(record, times, settled), played.weights


def error_saved(strategies: Mapping[str, Scored], baseline: str, record: Record) -> Chart | str:
    """Each one's running gain, as a share of all its baseline's error. The keys are labels."""
    counts = spread_evenly(len(record.events) + 1, _POINTS)
    at = _dates_or_counts(record, record.locks[np.maximum(counts - 1, 0)], counts)
    marks = []
    for (label, scored), colour in zip(strategies.items(), cycle(COLOURS)):
        assert scored.differences is not None
        whole = float((scored.played.losses - scored.differences).sum())
        if whole < ROUNDING:
            return f"There was no error to save, since {baseline} made none."
        saved = np.append(0, -np.cumsum(scored.differences))[counts]
        marks.append(Mark(at, saved / whole, colour, label=label))
    if not any(mark.up.any() for mark in marks):
        return f"Each made the same error as {baseline} on every event."
    level = Mark(at[[0, -1]], np.zeros(2), GREY)
    return over_time([*marks, level], f"Error saved so far, against {baseline}", "events closed")
