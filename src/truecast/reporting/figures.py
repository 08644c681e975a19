"""The house style for plots. Figures are made without pyplot, so they need no display."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike
from rich.cells import cell_len, set_cell_size

from truecast.core.arrays import Floats
from truecast.core.text import printable
from truecast.files.outputs import Output
from truecast.files.plot_files import SIGNED
from truecast.reporting.colours import COLOURS, GREY, MOST_GREY_LINES

#: Once the colours run out, the dashes change.
NEVER_TWICE = cycler(linestyle=["-", "--", ":", "-."]) * cycler(color=COLOURS)
_LABEL_COLUMNS = 30

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "grid.color": "#e8eaed",
    "font.size": 10,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "text.usetex": False,
}


class Picture(Figure):
    """A figure that shows in a notebook even if pyplot was never imported."""

    def _repr_png_(self: Self) -> bytes:
        return as_bytes(self, format="png")


@contextmanager
def canvas(
    panels: int = 1, width: float = 8.6, height: float = 3.8, rows: int = 1
) -> Iterator[tuple[Figure, Any]]:
    """A figure and its axes, side by side. The style holds inside the `with` block."""
    with matplotlib.rc_context(_STYLE):
        figure = Picture(figsize=(width, height), layout="constrained")
        yield figure, figure.subplots(rows, panels)


def legend(axes: Axes, *, beside: bool = True) -> None:
    """Shows labels as they are: `$x$` is not mathematics, and `_x` is not hidden."""
    lines = [line for line in axes.lines if line.get_gid() or str(line.get_label())[:1] != "_"]
    place: Any = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if beside else {}
    box = axes.legend(lines, ["label"] * len(lines), **place)
    labels = short_labels([str(line.get_label()) for line in lines])
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)


def short_labels(names: Sequence[str]) -> list[str]:
    """A long name loses its middle. If two are then alike, each gets a number."""

    def shortened(name: str) -> str:
        if cell_len(name) <= _LABEL_COLUMNS:
            return name
        start, end = (set_cell_size(text, _LABEL_COLUMNS // 2) for text in (name, name[::-1]))
        return f"{start.rstrip()}…{end.rstrip()[::-1]}"

    labels = list(map(shortened, map(printable, names)))
    return [
        f"{label} ({place})" if labels.count(label) > 1 else label
        for place, label in enumerate(labels, start=1)
    ]


def label_time(axes: Axes, at: ArrayLike, counted: str) -> None:
    """For a horizontal axis of dates, or else of what is `counted`."""
    if np.asarray(at).dtype.kind == "M":
        locator = AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        axes.set_xlabel(counted)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def weights_over_time(settled: ArrayLike, weights: Floats, names: Sequence[str]) -> Figure:
    """`weights` is [sample, forecaster], NaN before joining. Only the heaviest are named."""
    heaviest = np.argsort(-np.nan_to_num(weights[-1]), kind="stable")
    named, others = heaviest[: len(COLOURS)], heaviest[len(COLOURS) :]
    with canvas() as (figure, axes):
        for rank, forecaster in enumerate(named):
            style = {"label": names[forecaster], "gid": f"weight-{rank}", "zorder": 20 - rank}
            axes.plot(settled, weights[:, forecaster], **style)
        if len(others) > MOST_GREY_LINES:
            low, high = np.fmin.reduce(weights[:, others], 1), np.fmax.reduce(weights[:, others], 1)
            axes.fill_between(settled, low, high, color=GREY, alpha=0.3, linewidth=0)
            axes.plot(
                [], [], color=GREY, alpha=0.3, linewidth=8, label=f"range of {len(others)} more"
            )
        elif len(others):
            lines = axes.plot(settled, weights[:, others], color=GREY, alpha=0.5, linewidth=0.7)
            lines[0].set_label(f"{len(others)} more")
        axes.set(ylabel="weight", ylim=(0, 1.08 * np.nanmax(weights)))
        label_time(axes, settled, "events resolved")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        legend(axes)
    return figure


def as_bytes(figure: Figure, **options: Any) -> bytes:
    image = io.BytesIO()
    # Text stays text in SVG, so the browser supplies any glyphs that matplotlib's font lacks.
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "truecast"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(image, dpi=130, **options)
    return image.getvalue()


def save(figure: Figure, output: Output) -> None:
    ending = output.path.suffix.lower()
    output.write([as_bytes(figure, format=ending[1:], **SIGNED[ending])])


def data_url(figure: Figure) -> str:
    """For an <img>, in which nothing can run."""
    image = as_bytes(figure, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image).decode()
