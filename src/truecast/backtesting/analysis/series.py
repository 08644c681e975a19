"""The numbers behind the pictures, for the page and the figures alike."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.backtesting.analysis.findings import Findings
from truecast.backtesting.analysis.scored import Scored
from truecast.core.arrays import Floats, Ints, spread_evenly
from truecast.engine.record import Record

#: A date such as 9999-12-31 means "no date", and would squeeze the rest into a corner.
_PLACEHOLDER_DATES = np.datetime64("2500")


class Series(NamedTuple):
    #: Dates, or else counts of events.
    at: NDArray[Any]
    values: Floats


def _when(record: Record, times: Ints, counts: Ints) -> NDArray[Any]:
    """Dates, if there are enough different ones to spread the points along an axis."""
    dates = times.astype("datetime64[us]")
    is_spread = len(np.unique(times)) >= 3 and dates.max() < _PLACEHOLDER_DATES
    return dates if record.dated and is_spread else counts


def weights(findings: Findings) -> Series:
    """[sample, forecaster] under wsu, as events resolve. NaN before a forecaster joins."""
    record, played = findings.record, findings.contest.wsu.played
    assert played.settled is not None and played.weights is not None
    settled = np.array(played.settled)
    return Series(_when(record, np.sort(record.resolutions)[settled - 1], settled), played.weights)


def loss_saved(scored: Scored, record: Record, most: int) -> Series:
    """Against its baseline, from nothing at the first lock to the total at the last."""
    assert scored.differences is not None
    saved = np.append(0, -np.cumsum(scored.differences))
    counts = spread_evenly(len(saved), most)
    return Series(_when(record, record.locks[np.maximum(counts - 1, 0)], counts), saved[counts])
