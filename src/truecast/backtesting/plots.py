"""The backtest's pictures."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from truecast.backtesting.contest import MEAN, RANDOM_HIRE, Scored
from truecast.core.arrays import Floats, Ints
from truecast.reporting.figures import GREY, canvas, legend

_POINTS = 1000


def cumulative_gain(strategies: Sequence[Scored]) -> Figure:
    titles = {MEAN: "Blends, over the plain mean", RANDOM_HIRE: "Hiring, over random hiring"}
    shown = [name for name in titles if any(scored.baseline == name for scored in strategies)]
    with canvas(len(shown)) as (figure, panels):
        for axes, baseline in zip(np.atleast_1d(panels), shown, strict=True):
            axes.axhline(0, color=GREY, linewidth=1)
            rivals = [scored for scored in strategies if scored.baseline == baseline]
            for scored in sorted(rivals, key=lambda scored: scored.truthful is None):
                assert scored.differences is not None
                gain = np.append(0, -np.cumsum(scored.differences))
                at = np.unique(np.linspace(0, len(gain) - 1, _POINTS).astype(int))
                axes.plot(at, gain[at], "-" if scored.truthful else "--", label=scored.label)
            axes.set(title=titles[baseline], xlabel="events locked", ylabel="Brier loss saved")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
            legend(axes, beside=False)
    return figure


def calibration(blends: Sequence[Scored], outcomes: Ints) -> Figure:
    n_bins = int(np.clip(len(outcomes) // 25, 2, 10))
    with canvas(2) as (figure, (curve, spread)):
        curve.plot([0, 1], [0, 1], color=GREY, linewidth=1)
        for scored in blends:
            forecasts = scored.played.forecasts
            assert forecasts is not None
            bins = np.minimum(forecasts * n_bins, n_bins - 1).astype(int)
            sizes = np.bincount(bins, minlength=n_bins)
            used = sizes > 0
            said, happened = (
                np.bincount(bins, values, n_bins)[used] / sizes[used]
                for values in (forecasts, outcomes)
            )
            (line,) = curve.plot(said, happened, "o-", markersize=4, label=scored.label)
            curve.vlines(said, *_wilson(happened, sizes[used]), color=line.get_color(), alpha=0.4)
            spread.stairs(sizes, np.linspace(0, 1, n_bins + 1), linewidth=1.6)
        curve.set(title="How often it happened", xlabel="forecast", ylabel="share of events")
        spread.set(title="How often it was said", xlabel="forecast", ylabel="events")
        legend(curve, beside=False)
    return figure


def _wilson(share: Floats, trials: Ints) -> tuple[Floats, Floats]:
    pull = 1.96**2 / trials
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
