"""Weights over time, for a backtest's page and a live pool's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, spread_evenly
from truecast.reporting.charts import COLOURS, GREY, Chart, Mark, over_time
from truecast.reporting.formats import count, percent

WEIGHT_TITLES = "Weight: share of all credit", "events resolved"
#: Weights that differ by less are the same but for rounding.
_LEVEL = 1e-13
#: Past this many, the forecasters without a colour are drawn as one band.
_MOST_GREY_LINES = 30
#: A page may have a chart for each of 2,000 forecasters, so those have few points.
_FEWEST_POINTS, _MOST_POINTS = 5, 100


def weights_chart(
    at: NDArray[Any],
    weights: Floats,
    names: Sequence[str],
    colours: Sequence[str] = COLOURS,
    titles: tuple[str, str] = WEIGHT_TITLES,
) -> Chart | str:
    """`weights` is [sample, forecaster]. The heaviest at the end get the colours."""
    if (np.nanmax(weights, axis=1) - np.nanmin(weights, axis=1)).max() < _LEVEL:
        return "No credit changed hands, so everyone has the same weight."
    heaviest = np.argsort(-weights[-1], kind="stable")
    # A few early members each hold a large part, which would flatten all that comes after.
    ceiling = 2 * np.nanmax(weights[len(weights) // 2 :])
    weights = np.where(weights > ceiling, np.nan, weights)
    marks = [
        Mark(at, weights[:, number], colour, label=names[number])
        for number, colour in zip(heaviest, colours, strict=False)
    ]
    if len(heaviest) > len(colours):
        marks.append(_the_rest(at, weights[:, heaviest[len(colours) :]]))
    return over_time(marks, *titles)


def own_weight_chart(
    at: NDArray[Any], weights: Floats, titles: tuple[str, str] = WEIGHT_TITLES
) -> Chart | str:
    """One forecaster's, which is NaN before they joined."""
    joined = np.flatnonzero(~np.isnan(weights))
    samples = joined[spread_evenly(len(joined), _MOST_POINTS)]
    at, weights = at[samples], weights[samples]
    if np.ptp(weights) < _LEVEL:
        return f"The weight has stayed at {percent(weights[-1])}."
    if at[0] == at[-1] or len(at) < _FEWEST_POINTS:
        return "It is too soon after joining to show the weight over time."
    return over_time([Mark(at, weights, COLOURS[0])], *titles)


def _the_rest(at: NDArray[Any], weights: Floats) -> Mark:
    n_others = weights.shape[1]
    if n_others <= _MOST_GREY_LINES:
        # One path for them all, with a NaN to lift the pen after each.
        shares = np.vstack([weights, np.full(n_others, np.nan)]).T.ravel()
        across = np.tile(np.append(at, at[-1]), n_others)
        return Mark(across, shares, GREY, "faint", count(n_others, "other"))
    low, high = np.fmin.reduce(weights, axis=1), np.fmax.reduce(weights, axis=1)
    at, low, high = (each[~np.isnan(low)] for each in (at, low, high))
    outline = np.append(at, at[::-1]), np.append(high, low[::-1])
    return Mark(*outline, GREY, "band", f"the range of {count(n_others, 'other')}")
