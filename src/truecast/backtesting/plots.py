"""The backtest's figures, for notebooks and papers."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from truecast.backtesting import series
from truecast.backtesting.contest import MEAN, RANDOM_HIRE, Scored
from truecast.backtesting.open_events import PLAIN_NAMES, OpenForecast
from truecast.core.arrays import spread_evenly
from truecast.questions.ordered import Ordered
from truecast.reporting.colours import COLOURS, GREY
from truecast.reporting.distributions import MOST_ROWS, condensed
from truecast.reporting.figures import NEVER_TWICE, canvas, label_time, legend, short_labels
from truecast.tables.record import Record

_POINTS, _PANELS_ACROSS = 1000, 3


def cumulative_gain(strategies: Sequence[Scored], record: Record) -> Figure:
    titles = {MEAN: "Blends, over the plain mean", RANDOM_HIRE: "Hiring, over random hiring"}
    shown = [name for name in titles if any(scored.baseline == name for scored in strategies)]
    with canvas(len(shown)) as (figure, panels):
        for axes, baseline in zip(np.atleast_1d(panels), shown, strict=True):
            axes.axhline(0, color=GREY, linewidth=1)
            axes.set_prop_cycle(NEVER_TWICE)
            for scored in (scored for scored in strategies if scored.baseline == baseline):
                at, saved = series.loss_saved(scored, record, _POINTS)
                axes.plot(at, saved, label=scored.label)
            axes.set(title=titles[baseline], ylabel="Brier loss saved")
            label_time(axes, at, "events locked")
            legend(axes, beside=False)
    return figure


def calibration(blends: Sequence[Scored], record: Record) -> Figure:
    counted = "options" if record.has_options else "events"
    with canvas(2) as (figure, (curve, spread)):
        curve.plot([0, 1], [0, 1], color=GREY, linewidth=1)
        for scored in blends:
            assert scored.played.forecasts is not None
            said, happened, low, high, sizes, top = series.calibration(
                scored.played.forecasts, record.outcomes
            )
            (line,) = curve.plot(said, happened, "o-", markersize=4, label=scored.label)
            curve.vlines(said, low, high, color=line.get_color(), alpha=0.4)
            spread.stairs(sizes, np.linspace(0, top, len(sizes) + 1), linewidth=1.6)
        curve.set(title="How often it happened", xlabel="forecast", ylabel=f"share of {counted}")
        spread.set(title="How often it was said", xlabel="forecast", ylabel=counted)
        legend(curve, beside=False)
    return figure


def distributions(forecasts: Sequence[OpenForecast]) -> Figure:
    across = min(len(forecasts), _PANELS_ACROSS)
    down = -(-len(forecasts) // across)
    tallest = min(MOST_ROWS, max(len(each.question.outcomes) for each in forecasts))
    size = max(5.5, 4.0 * across), down * (1.1 + 0.2 * max(tallest, 5)) + 0.4
    with canvas(across, *size, rows=down) as (figure, panels):
        panels = np.ravel(panels)
        titles = short_labels([forecast.event for forecast in forecasts])
        for axes, forecast, title in zip(panels, forecasts, titles, strict=False):
            is_long_scale = len(forecast.question.outcomes) > MOST_ROWS
            draw = _scale if is_long_scale and isinstance(forecast.question, Ordered) else _bars
            draw(axes, forecast)
            axes.set_title(title, parse_math=False)
        for axes in panels[len(forecasts) :]:
            axes.set_visible(False)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _bars(axes: Axes, forecast: OpenForecast) -> None:
    labels, (consensus, _, mean) = condensed(forecast.question, forecast.chances)
    places = np.arange(len(labels))
    axes.barh(places, consensus, color=COLOURS[0], label=PLAIN_NAMES["consensus"])
    axes.plot(mean, places, "|", color=COLOURS[1], markersize=11, mew=2, label=PLAIN_NAMES["mean"])
    axes.set_yticks(places, short_labels(labels), parse_math=False)
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _scale(axes: Axes, forecast: OpenForecast) -> None:
    (consensus, _, mean), names = forecast.chances, forecast.question.outcomes
    edges, ticks = np.arange(len(names) + 1) - 0.5, spread_evenly(len(names), 5)
    axes.stairs(consensus, edges, fill=True, color=COLOURS[0], label=PLAIN_NAMES["consensus"])
    axes.stairs(mean, edges, color=COLOURS[1], label=PLAIN_NAMES["mean"])
    labels = short_labels([names[tick] for tick in ticks])
    axes.set_xticks(ticks, labels, parse_math=False, rotation=25, horizontalalignment="right")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
