"""A figure of the open events' forecasts, with a panel for each."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from truecast.backtesting.replay.blends import OpenForecast
from truecast.core.arrays import spread_evenly
from truecast.reporting.charts import COLOURS
from truecast.reporting.distributions import MOST_ROWS, condensed, gives_chances, is_ordered
from truecast.reporting.figures import canvas, short_labels
from truecast.reporting.glossary import CONSENSUS, PLAIN_MEAN

_PANELS_ACROSS = 3


def plot_open_events(forecasts: Sequence[OpenForecast]) -> Figure:
    across = min(len(forecasts), _PANELS_ACROSS)
    down = -(-len(forecasts) // across)
    tallest = min(MOST_ROWS, max(len(each.question.fields) for each in forecasts))
    size = max(5.5, 4.0 * across), down * (1.1 + 0.2 * max(tallest, 5)) + 0.4
    with canvas(across, *size, rows=down) as (figure, panels):
        panels = np.ravel(panels)
        titles = short_labels([forecast.event for forecast in forecasts])
        for axes, forecast, title in zip(panels, forecasts, titles, strict=False):
            is_long = len(forecast.question.fields) > MOST_ROWS
            draw = _scale if is_long and is_ordered(forecast.question) else _bars
            draw(axes, forecast)
            axes.set_title(title, parse_math=False)
        for axes in panels[len(forecasts) :]:
            axes.set_visible(False)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _bars(axes: Axes, forecast: OpenForecast) -> None:
    question, figures = forecast.question, np.reshape(forecast.forecasts, (3, -1))
    labels, (consensus, _, mean) = condensed(question, figures)
    if gives_chances(question):
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        if not forecast.has_options:  # Both yes and no get a bar.
            labels = question.outcomes
            consensus, _, mean = question.distributions(figures[:, 0])
    places = np.arange(len(labels))
    axes.barh(places, consensus, color=COLOURS[0], label=CONSENSUS.name)
    axes.plot(mean, places, "|", color=COLOURS[1], markersize=11, mew=2, label=PLAIN_MEAN.name)
    axes.set_yticks(places, short_labels(labels), parse_math=False)
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)


def _scale(axes: Axes, forecast: OpenForecast) -> None:
    (consensus, _, mean), names = forecast.forecasts, forecast.question.fields
    edges, ticks = np.arange(len(names) + 1) - 0.5, spread_evenly(len(names), 5)
    axes.stairs(consensus, edges, fill=True, color=COLOURS[0], label=CONSENSUS.name)
    axes.stairs(mean, edges, color=COLOURS[1], label=PLAIN_MEAN.name)
    labels = short_labels([names[tick] for tick in ticks])
    axes.set_xticks(ticks, labels, parse_math=False, rotation=25, horizontalalignment="right")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
