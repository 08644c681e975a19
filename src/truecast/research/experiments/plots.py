"""Paths with their bands, and a sweep's curve or heat map."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from truecast.core.arrays import Floats
from truecast.reporting import formats
from truecast.reporting.colours import COLOURS
from truecast.reporting.figures import NEVER_TWICE, canvas, legend

if TYPE_CHECKING:
    from truecast.research.experiments.simulating import Simulation
    from truecast.research.experiments.sweeping import Swept

_MOST_TICKS = 12


def paths(results: Sequence["Simulation"]) -> Figure:
    """Of one result, the heaviest experts' weights. Of several, the heaviest under each."""
    horizons = {result.horizon for result in results}
    with canvas(2, height=4.2) as (figure, (regrets, weights)):
        for axes in (regrets, weights):
            axes.set_prop_cycle(NEVER_TWICE)
            axes.set(xlabel="rounds played")
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        for result in results:
            label = formats.learner(result.learner, result.parameters)
            label += f", T={formats.horizon(result.horizon)}" if len(horizons) > 1 else ""
            low, high = np.percentile(result.regret_paths, [10, 90], axis=0)
            _banded(regrets, result.rounds, result.regret_paths.mean(axis=0), low, high, label)
            heaviest = np.argsort(-result.weight_paths[-1], kind="stable")
            for expert in heaviest[: len(COLOURS) if len(results) == 1 else 1]:
                mean, spread = result.weight_paths[:, expert], result.weight_deviations[:, expert]
                band = np.clip([mean - spread, mean + spread], 0, 1)
                _banded(weights, result.rounds, mean, band[0], band[1], f"expert {expert}")
        regrets.set(title="Simulated regret: mean, and 80% of replicates")
        whose = "Weights" if len(results) == 1 else "The final leader's weight"
        weights.set(title=f"{whose}: mean ± s.d.", ylim=(0, None))
        legend(regrets, beside=False)
        if len(results) == 1:
            legend(weights)
    return figure


def _banded(axes: Axes, at: Any, middle: Floats, low: Floats, high: Floats, label: str) -> None:
    marker = "o" if len(at) < 5 else ""
    (line,) = axes.plot(at, middle, marker=marker, label=label, gid=f"path-{len(axes.lines)}")
    axes.fill_between(at, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def over_parameters(swept: "Swept", horizon: int) -> Figure:
    """Each value has an equal place on its axis, however the values are spaced."""
    across, *up = swept.varied
    values = np.array([[row["regret"], row["standard_error"]] for row in swept.rows], dtype=float)
    with canvas(height=4.8 if up else 3.8) as (figure, axes):
        if up:
            _heat_map(figure, axes, values[:, 0].reshape(len(swept.axes[across]), -1).T)
            _label(axes.yaxis, up[0], swept.axes[up[0]])
        else:
            axes.errorbar(
                range(len(values)), values[:, 0], 2 * np.nan_to_num(values[:, 1]), fmt="o-"
            )
            axes.set(ylabel="regret ± 2 standard errors", xlim=(-0.5, len(values) - 0.5))
        _label(axes.xaxis, across, swept.axes[across])
        title = f"Simulated regret of {swept.learner}, T = {formats.horizon(horizon)}"
        if np.isnan(values[:, 0]).any():
            title += ". Grey where not valid" if up else ". Blank where not valid"
        axes.set_title(title, parse_math=False)
    return figure


def _heat_map(figure: Figure, axes: Axes, regrets: Floats) -> None:
    axes.grid(False)
    axes.set_facecolor("0.8")
    known = regrets[~np.isnan(regrets)]
    is_wide = len(known) and known.min() > 0 and known.max() > 10 * known.min()
    norm = LogNorm() if is_wide else None
    image = axes.imshow(regrets, "YlGnBu", norm, origin="lower", aspect="auto")
    if len(known):
        figure.colorbar(image, label="regret; the star marks the least")
        row, column = np.unravel_index(np.nanargmin(regrets), regrets.shape)
        axes.plot(column, row, "*", color=COLOURS[1], markersize=13)


def _label(axis: Any, name: str, values: Sequence[Any]) -> None:
    places = range(0, len(values), -(-len(values) // _MOST_TICKS))
    axis.set_ticks(places, [formats.setting(values[place]) for place in places], parse_math=False)
    axis.set_label_text(formats.SYMBOLS.get(name, name))
