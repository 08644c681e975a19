"""What a chart shows. `pages` draws it in HTML, and `figures` with matplotlib."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#8a8f98"

_TICKS, _MOST_COUNTED_OUT = 5, 11
#: By the least number of days that the axis spans.
_DATE_PATTERNS = {
    365: "{0:%b %Y}",
    5: "{0.day} {0:%b %Y}",
    0.01: "{0.day} {0:%b %H:%M}",
    0: "{0:%H:%M:%S}",
}


class Mark(NamedTuple):
    across: NDArray[Any]
    #: A NaN breaks the line.
    up: Floats
    colour: str
    style: Literal["line", "faint", "band", "dots", "guide"] = "line"
    #: For the key, if it is to be there.
    label: str = ""
    #: A word or a number to write beside each point.
    tags: Sequence[str] = ()


class Axis(NamedTuple):
    title: str
    #: Evenly spaced, from one end to the other.
    ticks: NDArray[Any]
    unit: Literal["share", "number", "count", "date"]

    def fractions(self, values: NDArray[Any]) -> Floats:
        """How far along the axis each value lies, from 0 to 1."""
        fractions: Floats = (values - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return fractions

    @property
    def labels(self) -> list[str]:
        if self.unit == "share":
            return [f"{100 * tick:,.6g}%" for tick in self.ticks]
        if self.unit == "date":
            days = (self.ticks[-1] - self.ticks[0]) / np.timedelta64(1, "D")
            pattern = next(pattern for least, pattern in _DATE_PATTERNS.items() if days >= least)
            return [pattern.format(tick.item()) for tick in self.ticks]
        return [format(tick, ",.0f" if self.unit == "count" else ",.10g") for tick in self.ticks]


class Chart(NamedTuple):
    """Where a chart would show nothing, both renderers take a sentence in its place."""

    #: The first is drawn on top.
    marks: Sequence[Mark]
    #: Its title is the chart's too.
    up: Axis
    across: Axis


def over_time(marks: Sequence[Mark], up_title: str, counted: str, *, shares: bool = True) -> Chart:
    """Along dates, or else along a number of events, which `counted` describes."""
    ticks = round_ticks(*[0] * shares, *(mark.up for mark in marks))
    up = Axis(up_title, ticks, "share" if shares else "number")
    start, end = min(mark.across[0] for mark in marks), max(mark.across.max() for mark in marks)
    ticks = start + (end - start) * np.linspace(0, 1, _TICKS)
    if isinstance(start, np.datetime64):
        return Chart(marks, up, Axis("", ticks, "date"))
    if end - start <= _MOST_COUNTED_OUT:  # Rounding so few would put their labels out of place.
        ticks = np.arange(start, end + 1)
    return Chart(marks, up, Axis(counted, ticks, "count"))


def error_bars(across: Floats, low: Floats, high: Floats, colour: str) -> Mark:
    ends = np.column_stack([low, high, np.full(len(low), np.nan)])
    return Mark(across.repeat(3), ends.ravel(), colour, "faint")


def round_ticks(*values: Floats | float) -> Floats:
    """A few round numbers, evenly spaced, that cover all the values."""
    everything = np.hstack(values)
    low, high = np.nanmin(everything), np.nanmax(everything)
    high = high if high > low else low + max(1, abs(low))
    least = (high - low) / (_TICKS - 1)
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= least)
    ticks: Floats = step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)
    return ticks
