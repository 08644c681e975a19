"""A figure of the open events' forecasts, with a panel for each."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from truecast.backtesting.replay.blends import OpenForecast
from truecast.core.arrays import spread_evenly
from truecast.questions.number import Number
from truecast.reporting.charts import COLOURS
from truecast.reporting.distributions import MOST_ROWS, condensed, gives_chances, is_ordered
from truecast.reporting.figures import canvas, short_labels
from truecast.reporting.glossary import BASELINES, CONSENSUS
from truecast.reporting.numbers import interval_name

_PANELS_ACROSS = 3


def plot_open_events(forecasts: Sequence[OpenForecast]) -> Figure:
    across = min(len(forecasts), _PANELS_ACROSS)
    down = -(-len(forecasts) // across)
    tallest = min(MOST_ROWS, max(len(x.question.fields) * x.has_options for x in forecasts))
    size = max(5.5, 4.0 * across), down * (1.1 + 0.2 * max(tallest, 5)) + 0.4
    with canvas(across, *size, rows=down) as (figure, panels):
        panels = np.ravel(panels)
        titles = short_labels([forecast.event for forecast in forecasts])
        for axes, forecast, title in zip(panels, forecasts, titles, strict=False):
            is_long = len(forecast.question.fields) > MOST_ROWS
            draw = _scale if is_long and is_ordered(forecast.question) else _bars
            (_intervals if isinstance(forecast.question, Number) else draw)(axes, forecast)
            axes.set_title(title, parse_math=False)
        for axes in panels[len(forecasts) :]:
            axes.set_visible(False)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _baseline(forecast: OpenForecast) -> str:
    return BASELINES[list(forecast.forecasts)[-1]].name


def _intervals(axes: Axes, forecast: OpenForecast) -> None:
    """A dot in the middle, a thick line for the 50% interval, and a thin one for a wider."""
    question, (consensus, _, baseline) = forecast.question, forecast.forecasts.values()
    assert isinstance(question, Number)
    rows = {CONSENSUS.name: consensus, _baseline(forecast): baseline}
    for row, ((name, said), colour) in enumerate(zip(rows.items(), COLOURS, strict=False)):
        for places, width in (question.interval(), 2), (question.interval(0.5), 7):
            if places:
                axes.hlines(row, *np.take(said, places), color=colour, linewidth=width, alpha=0.5)
        axes.plot(question.centres(said), row, "o", color=colour, label=name)
    wide = question.interval()
    words = [
        question.unit,
        wide and f"the thin line is the {interval_name(question, wide)} interval",
    ]
    axes.set_xlabel("; ".join(filter(None, words)), parse_math=False)
    axes.set(ylim=(1.7, -0.7), yticks=[])


def _bars(axes: Axes, forecast: OpenForecast) -> None:
    question, figures = forecast.question, np.reshape(list(forecast.forecasts.values()), (3, -1))
    labels, (consensus, _, mean) = condensed(question, figures)
    if gives_chances(question):
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        if not forecast.has_options:  # Both yes and no get a bar.
            labels = question.outcomes
            consensus, _, mean = question.distributions(figures[:, 0])
    places = np.arange(len(labels))
    axes.barh(places, consensus, color=COLOURS[0], label=CONSENSUS.name)
    axes.plot(mean, places, "|", color=COLOURS[1], markersize=11, mew=2, label=_baseline(forecast))
    axes.set_yticks(places, short_labels(labels), parse_math=False)
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)


def _scale(axes: Axes, forecast: OpenForecast) -> None:
    (consensus, _, mean), names = forecast.forecasts.values(), forecast.question.fields
    edges, ticks = np.arange(len(names) + 1) - 0.5, spread_evenly(len(names), 5)
    axes.stairs(consensus, edges, fill=True, color=COLOURS[0], label=CONSENSUS.name)
    axes.stairs(mean, edges, color=COLOURS[1], label=_baseline(forecast))
    labels = short_labels([names[tick] for tick in ticks])
    axes.set_xticks(ticks, labels, parse_math=False, rotation=25, horizontalalignment="right")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
