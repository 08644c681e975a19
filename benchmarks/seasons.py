"""A simulated long table: an event an hour, and outcomes within a day."""


def write(path, n_events, each, n_forecasters=200):
    import numpy as np
    import pandas as pd

    generator = np.random.default_rng(0)
    chances, event = generator.random(n_events), np.repeat(np.arange(n_events), each)
    who = generator.random((n_events, n_forecasters)).argsort(axis=1)[:, :each].ravel()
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
    pd.DataFrame(columns).to_csv(path, index=False)
