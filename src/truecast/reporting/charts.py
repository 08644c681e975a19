"""Charts for a page. The lines are SVG that stretches; the words are HTML, which keeps its size.

A chart takes two or three kilobytes, so a page can hold one for every forecaster.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats

#: The width and height of the drawing, in its own units.
SIZE = 1000
_ACROSS, _MOST_COUNTED_OUT = 5, 11
#: By the least number of days that the axis spans.
_DATE_PATTERNS = {
    365: "{0:%b %Y}",
    5: "{0.day} {0:%b %Y}",
    0.01: "{0.day} {0:%b %H:%M}",
    0: "{0:%H:%M:%S}",
}

Style: TypeAlias = Literal["line", "faint", "band", "dots", "guide"]


class Mark(NamedTuple):
    #: Dates or numbers, and shares. A NaN share breaks the line.
    across: NDArray[Any]
    up: Floats
    colour: str
    style: Style = "line"
    #: For the key, if it is to be there.
    label: str = ""


class Chart(NamedTuple):
    #: Each mark, with its SVG path.
    paths: list[tuple[Mark, str]]
    #: Evenly spaced: from the left, and from the top.
    across: list[str]
    up: list[str]
    across_title: str
    up_title: str

    @property
    def gridlines(self) -> str:
        return "".join(f"M0 {y:.0f}H{SIZE}" for y in np.linspace(0, SIZE, len(self.up)))


def over_time(marks: Sequence[Mark], up_title: str, counted: str) -> Chart:
    """Along dates, or else along a number of events, which `counted` describes."""
    start, end = min(mark.across[0] for mark in marks), max(mark.across.max() for mark in marks)
    shares = np.concatenate([mark.up for mark in marks])
    ticks = _round_steps(min(0, np.nanmin(shares)), max(0, np.nanmax(shares)))
    paths = [
        (mark, _path(mark, (mark.across - start) / (end - start), ticks[0], ticks[-1]))
        for mark in marks
    ]
    moments = start + (end - start) * np.linspace(0, 1, _ACROSS)
    if isinstance(start, np.datetime64):
        return Chart(paths, _dates(moments), _percents(ticks[::-1]), "", up_title)
    if end - start <= _MOST_COUNTED_OUT:  # Rounding so few would put their labels out of place.
        moments = np.arange(start, end + 1)
    return Chart(paths, [f"{n:,.0f}" for n in moments], _percents(ticks[::-1]), counted, up_title)


def square(marks: Sequence[Mark], top: float, up_title: str, across_title: str) -> Chart:
    """Both axes run from 0 to `top`."""
    ticks = _percents(np.linspace(0, top, _ACROSS))
    paths = [(mark, _path(mark, mark.across / top, 0, top)) for mark in marks]
    return Chart(paths, ticks, ticks[::-1], across_title, up_title)


def of_figures(marks: Sequence[Mark], up_title: str, across_title: str) -> Chart:
    """Plain numbers on both axes. Those across start from 0, and neither may all be the same."""
    ups = np.concatenate([mark.up for mark in marks])
    up = _round_steps(np.nanmin(ups), np.nanmax(ups))
    across = np.linspace(0, _round_steps(0, max(mark.across.max() for mark in marks))[-1], _ACROSS)
    paths = [(mark, _path(mark, mark.across / across[-1], up[0], up[-1])) for mark in marks]
    labels = [f"{tick:,.6g}" for tick in across], [f"{tick:.6g}" for tick in up[::-1]]
    return Chart(paths, *labels, across_title, up_title)


def round_top(share: float) -> float:
    """Where to end an axis of chances, so that rare events are not squeezed into its corner."""
    return next((top for top in (0.02, 0.04, 0.1, 0.2, 0.4) if share <= top), 1.0)


def _round_steps(low: float, high: float) -> Floats:
    least = (high - low) / 4
    unit = 10 ** math.floor(math.log10(least))
    step = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= least)
    steps: Floats = step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)
    return steps


def _percents(shares: Floats) -> list[str]:
    return [f"{100 * share:,.6g}%" for share in shares]


def _dates(moments: NDArray[Any]) -> list[str]:
    days = (moments[-1] - moments[0]) / np.timedelta64(1, "D")
    pattern = next(pattern for least, pattern in _DATE_PATTERNS.items() if days >= least)
    return [pattern.format(moment.item()) for moment in moments]


def _path(mark: Mark, across: Floats, low: float, high: float) -> str:
    xs, ys = SIZE * across, SIZE * (high - mark.up) / (high - low)
    steps, pen = [], "M"
    for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
        if math.isnan(y):
            pen = "M"
        elif mark.style == "dots":  # A line of no length, with round ends, does not stretch.
            steps.append(f"M{x:.0f} {y:.0f}h0")
        else:
            steps.append(f"{pen}{x:.0f} {y:.0f}")
            pen = "L"
    return "".join(steps)
