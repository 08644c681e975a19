"""The backtest's figures, for notebooks and papers."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from truecast.backtesting.analysis import series
from truecast.backtesting.analysis.frontier import spent, spent_title
from truecast.backtesting.analysis.hirers import Frontier
from truecast.backtesting.analysis.scored import MEAN, Scored
from truecast.backtesting.views.open_events import PLAIN_NAMES, OpenForecast
from truecast.core.arrays import spread_evenly
from truecast.engine.record import Record
from truecast.questions.ordered import Ordered
from truecast.reporting.calibration import calibration_of
from truecast.reporting.colours import COLOURS, GREY
from truecast.reporting.distributions import MOST_ROWS, condensed
from truecast.reporting.figures import NEVER_TWICE, canvas, label_time, legend, short_labels

_POINTS, _PANELS_ACROSS = 1000, 3


def cumulative_gain(strategies: Sequence[Scored], record: Record) -> Figure:
    groups = {
        "Blends, over the plain mean": [x for x in strategies if x.baseline == MEAN],
        "Hiring, over random hiring": [x for x in strategies if x.baseline not in (None, MEAN)],
    }
    shown = [title for title in groups if groups[title]]
    with canvas(len(shown)) as (figure, panels):
        for axes, title in zip(np.atleast_1d(panels), shown, strict=True):
            axes.axhline(0, color=GREY, linewidth=1)
            axes.set_prop_cycle(NEVER_TWICE)
            for scored in groups[title]:
                at, saved = series.loss_saved(scored, record, _POINTS)
                axes.plot(at, saved, label=scored.label)
            axes.set(title=title, ylabel="Brier loss saved")
            label_time(axes, at, "events locked")
            legend(axes, beside=False)
    return figure


def error_against_spending(frontier: Frontier) -> Figure:
    seats, panels, at_random = zip(*frontier.points, strict=True)
    across, errors = list(map(spent, panels)), [panel.brier for panel in panels]
    everything = frontier.everything
    with canvas(height=4.4) as (figure, axes):
        axes.plot(across, errors, "o-", color=COLOURS[0], label="a panel, with 8 runs in 10")
        low, high = np.array([panel.purchases.spread for panel in panels]).T
        axes.vlines(across, low, high, color=COLOURS[0], alpha=0.4)
        for number, *place in zip(seats, across, errors, strict=True):
            axes.annotate(str(number), tuple(place), (5, 4), textcoords="offset points")
        by_lot = list(map(spent, at_random)), [each.brier for each in at_random]
        axes.plot(*by_lot, "o--", color=GREY, markersize=4, label="as many seats at random")
        axes.axhline(everything.brier, color=COLOURS[1], linewidth=0.8, linestyle=":")
        axes.plot(
            spent(everything), everything.brier, "s", color=COLOURS[1], label="buying everything"
        )
        axes.set(title="How many to hire: each dot is marked with its seats", xlim=(0, None))
        axes.set(xlabel=spent_title(frontier), ylabel="error (Brier score)")
        legend(axes, beside=False)
    return figure


def calibration(blends: Sequence[Scored], record: Record) -> Figure:
    counted = "options" if record.has_options else "events"
    with canvas(2) as (figure, (curve, spread)):
        curve.plot([0, 1], [0, 1], color=GREY, linewidth=1)
        for scored in blends:
            assert scored.played.forecasts is not None
            said, happened, low, high, sizes, top = calibration_of(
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
