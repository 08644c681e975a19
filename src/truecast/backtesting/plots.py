"""The backtest's figures, for notebooks and papers."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from truecast.backtesting import series
from truecast.backtesting.contest import MEAN, RANDOM_HIRE, Scored
from truecast.core.arrays import Ints
from truecast.reporting.colours import GREY
from truecast.reporting.figures import NEVER_TWICE, canvas, label_time, legend
from truecast.tables.record import Record

_POINTS = 1000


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


def calibration(blends: Sequence[Scored], outcomes: Ints) -> Figure:
    with canvas(2) as (figure, (curve, spread)):
        curve.plot([0, 1], [0, 1], color=GREY, linewidth=1)
        for scored in blends:
            assert scored.played.forecasts is not None
            said, happened, low, high, sizes, top = series.calibration(
                scored.played.forecasts, outcomes
            )
            (line,) = curve.plot(said, happened, "o-", markersize=4, label=scored.label)
            curve.vlines(said, low, high, color=line.get_color(), alpha=0.4)
            spread.stairs(sizes, np.linspace(0, top, len(sizes) + 1), linewidth=1.6)
        curve.set(title="How often it happened", xlabel="forecast", ylabel="share of events")
        spread.set(title="How often it was said", xlabel="forecast", ylabel="events")
        legend(curve, beside=False)
    return figure
