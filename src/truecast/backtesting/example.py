"""A simulated season, for trying the backtest without a file."""

import numpy as np
import pandas as pd
from scipy.special import expit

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
