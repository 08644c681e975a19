"""Simulated tables of forecasts."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def random_season(seed, n_events, n_forecasters):
    """Long, with slates, absences, newcomers, reports of 0 and 1, and outcomes that come late."""
    generator, rows = np.random.default_rng(seed), []
    names = generator.permutation([f"f{number:03}" for number in range(n_forecasters)])
    start = pd.Timestamp("2024-01-01", tz="UTC")
    for event in range(n_events):
        day, chance = generator.integers(n_events // 2), generator.random()
        outcome, delay = int(generator.random() < chance), generator.integers(0, 4)
        times = start + pd.Timedelta(days=day), start + pd.Timedelta(days=day + delay)
        joined = names[: int(np.ceil(n_forecasters * min(1, 0.4 + 2 * day / n_events)))]
        for place, name in enumerate(joined):
            if place == 0 or generator.random() < 0.7:
                said = np.clip(generator.normal(chance, 0.1 + place % 4 / 8), 0, 1).round(2)
                rows.append((f"e{event:03}", name, said, outcome, *times))
    columns = ["event", "forecaster", "probability", "outcome", "locks_at", "resolves_at"]
    return pd.DataFrame(rows, columns=columns)


def wide_season(names, n_events, n_open=0):
    """One event a day. Each forecaster is noisier than the one before."""
    generator = np.random.default_rng(0)
    chances = generator.random(n_events + n_open)
    noise = generator.normal(0, np.linspace(0.05, 0.4, len(names)), (len(chances), len(names)))
    table = pd.DataFrame((chances[:, None] + noise).clip(0, 1).round(2), columns=names)
    outcomes = np.where(generator.random(len(chances)) < chances, "yes", "no")
    outcomes[n_events:] = ""
    days = pd.date_range("2024-01-01", periods=len(chances))
    return table.assign(event=[f"e{n:03}" for n in table.index], outcome=outcomes, locks_at=days)


def where_the_mean_is_right(generator, chances, slate):
    """Forecasters scatter evenly around the true chance, so nothing can be expected to beat it."""
    scatter = generator.uniform(0, 1, (len(chances), 2)) * np.minimum(chances, 1 - chances)[:, None]
    table = pd.DataFrame(chances[:, None] + np.hstack([scatter, -scatter]), columns=list("abcd"))
    table = table.assign(outcome=generator.random(len(chances)) < chances, locks_at=table.index)
    return table.loc[table.index.repeat(slate)]


#: Each gives the chances and the size of a slate, for `where_the_mean_is_right`.
WORLDS = {
    "independent": lambda g: (g.random(40), 1),
    "drifting": lambda g: (1 / (1 + np.exp(lfilter([1], [1, -0.9], g.normal(0, 0.5, 40)))), 1),
    "slates that share an outcome": lambda g: (g.random(10), 4),
    "rare events": lambda g: (g.uniform(0.01, 0.05, 30), 1),
    "rare events in slates": lambda g: (g.uniform(0.01, 0.05, 6), 10),
}


#: Each kind's options. Two choices have as many options as each other, under other names.
KINDS = [
    ("yes/no", [""]),
    ("choice", ["home", "draw", "away"]),
    ("choice", ["elm", "oak", "ash"]),
    ("choice", ["up", "down"]),
    ("ordered", ["low", "middle", "high", "top"]),
]


def mixed_season(seed, n_events, n_forecasters, kinds=KINDS):
    """`random_season`'s calendar, with a row for each option."""
    generator, rows = np.random.default_rng(seed), []
    for _, forecasts in random_season(seed, n_events, n_forecasters).groupby("event"):
        kind, options = kinds[generator.integers(len(kinds))]
        outcomes = ["yes", "no"] if kind == "yes/no" else options
        chances = generator.dirichlet(np.ones(len(outcomes)))
        outcome = generator.choice(outcomes, p=chances)
        for row in forecasts.to_dict("records"):
            report = generator.multinomial(20, chances) / 20
            rows += [
                row | {"option": option, "probability": said, "outcome": outcome, "kind": kind}
                for option, said in zip(options, report, strict=False)
            ]
    return pd.DataFrame(rows)


def as_distribution(rows, column):
    chances = rows[column].to_numpy()
    return np.append(chances, 1 - chances) if len(chances) == 1 else chances


def mixed_events(season):
    """Each one's rows, reports by name, outcome's position, and whether it is ordered."""
    for event, rows in season.groupby("event"):
        first, options = rows.iloc[0], list(rows["option"].unique())
        reports = {who: as_distribution(x, "probability") for who, x in rows.groupby("forecaster")}
        happened = (options if options[1:] else ["yes", "no"]).index(first["outcome"])
        yield event, first, reports, happened, first["kind"] == "ordered"
