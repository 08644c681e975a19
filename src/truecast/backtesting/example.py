"""Simulated seasons, for trying the backtest without a file."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from truecast.core.checks import one_of
from truecast.tables.options import ReadingOptions

SOURCE = "a simulated season"
WARNING = "These data are simulated: the forecasters and events do not exist."

#: The noise in each one's log-odds, how far they stretch them, their bias and their attendance.
_FORECASTERS = {
    "sharp": (0.35, 1.0, 0.0, 0.95),
    "steady": (0.7, 0.95, 0.0, 1.0),
    "part-timer": (0.55, 1.0, 0.0, 0.45),
    "cautious": (0.7, 0.3, 0.0, 0.9),
    "overconfident": (1.0, 2.2, 0.0, 0.9),
    "optimist": (0.8, 0.9, 1.3, 0.9),
    "guesser": (6.0, 0.2, 0.4, 0.85),
    "newcomer": (0.3, 1.0, 0.0, 0.95),
}
_WEEKS, _EVENTS_A_WEEK, _NEWCOMERS_WEEK = 200, 3, 80


#: The noise and the bias in each one's logarithm, and how they stretch their interval.
_MODELS = {
    "boosted-trees": (0.05, 0.0, 1.0),
    "ets": (0.09, 0.0, 1.0),
    "overconfident": (0.08, 0.0, 0.3),
    "planner": (0.12, 0.14, 0.8),
    "vendor": (0.16, -0.1, 2.2),
    "last-year": (0.24, -0.12, 1.0),
}
_STORES = {"north": 420, "harbour": 260, "airport": 610}
_LEVELS, _SALES_WEEKS, _CHANCE = (0.025, 0.25, 0.5, 0.75, 0.975), 104, 0.06


def example_table(which: object, options: ReadingOptions) -> tuple[pd.DataFrame, ReadingOptions]:
    """With the options that it needs."""
    if which is True:
        return example_season(), options
    one_of("example", which, ["numbers"])
    return example_sales(), options | {
        "numbers": True,
        "level": "level",
        "event": ["store", "week"],
        "locks_at": "week",
    }


def example_sales() -> pd.DataFrame:
    """Six models give quantiles of three stores' sales, a week at a time."""
    generator, weeks = np.random.default_rng(2024), np.arange(_SALES_WEEKS)
    season = 0.3 * np.sin(2 * np.pi * weeks / 52) + 0.002 * weeks
    expected = np.log(list(_STORES.values()))[:, None] + season
    events = pd.DataFrame(
        {
            "store": np.repeat(list(_STORES), len(weeks)),
            "week": np.tile(
                pd.date_range("2023-01-02", periods=len(weeks), freq="7D"), len(_STORES)
            ),
            "outcome": np.exp(generator.normal(expected, _CHANCE)).round().ravel(),
        }
    )
    forecasts = []
    for name, (noise, bias, stretch) in _MODELS.items():
        centres, width = (
            generator.normal(expected + bias, noise).ravel(),
            stretch * np.hypot(noise, _CHANCE),
        )
        forecasts += [
            events.assign(
                forecaster=name, level=level, value=np.exp(centres + width * ndtri(level)).round()
            )
            for level in _LEVELS
        ]
    return pd.concat(forecasts, ignore_index=True)


def example_season() -> pd.DataFrame:
    """Three events lock each week, and each takes up to two weeks to resolve."""
    generator = np.random.default_rng(2024)
    week = np.repeat(np.arange(_WEEKS), _EVENTS_A_WEEK)
    log_odds = generator.normal(0, 1.6, len(week))
    locks = pd.Timestamp("2021-01-04") + pd.to_timedelta(7 * week, "D")
    events = pd.DataFrame(
        {
            "event": [f"simulated-{number:03}" for number in range(len(week))],
            "outcome": np.where(generator.random(len(week)) < expit(log_odds), "yes", "no"),
            "locks_at": locks,
            "resolves_at": locks + pd.to_timedelta(generator.integers(1, 14, len(week)), "D"),
        }
    )
    events.loc[generator.choice(len(week), 4, replace=False), "outcome"] = "void"
    forecasts = []
    for name, (noise, stretch, bias, attendance) in _FORECASTERS.items():
        seen = stretch * (log_odds + generator.normal(0, noise, len(week))) + bias
        present = generator.random(len(week)) < attendance
        present &= week >= (_NEWCOMERS_WEEK if name == "newcomer" else 0)
        forecasts.append(events.assign(forecaster=name, probability=expit(seen).round(2))[present])
    return pd.concat(forecasts, ignore_index=True)
