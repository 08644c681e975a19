"""A simulated long table: an event an hour, and outcomes within a day."""


def write(path, n_events, each, n_forecasters=200, versions=0):
    """With `versions`, each forecaster makes so many on an event, and no two at the same time."""
    import numpy as np
    import pandas as pd

    generator = np.random.default_rng(0)
    size = each * (versions or 1)
    chances, event = generator.random(n_events), np.repeat(np.arange(n_events), size)
    who = generator.random((n_events, n_forecasters)).argsort(axis=1)[:, :each].repeat(size // each)
    locks = np.datetime64("2010-01-01T00:00") + np.arange(n_events) * 60
    resolutions = locks + generator.integers(1, 1440, n_events)
    columns = {
        "event": event,
        "forecaster": np.char.add("simulated-", np.arange(n_forecasters).astype(str))[who],
        "probability": generator.normal(chances[event], 0.05 + who / n_forecasters / 5)
        .clip(0, 1)
        .round(3),
        "outcome": (generator.random(n_events) < chances).astype(int)[event],
        "locks_at": locks.astype(str)[event],
        "resolves_at": resolutions.astype(str)[event],
    }
    if versions:
        minutes_early = 1 + generator.random((n_events, size)).argsort(axis=1).ravel()
        columns["submitted_at"] = (locks[event] - minutes_early).astype(str)
    pd.DataFrame(columns).to_csv(path, index=False)
