"""`truecast backtest --learner wsu` on simulated CSV files: 200 forecasters, 50 on each event."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measuring import command, table


def write(path, n_events):
    import numpy as np
    import pandas as pd

    generator = np.random.default_rng(0)
    chances, event = generator.random(n_events), np.repeat(np.arange(n_events), 50)
    who = generator.random((n_events, 200)).argsort(axis=1)[:, :50].ravel()
    locks = np.datetime64("2010-01-01T00:00") + np.arange(n_events) * 60
    resolutions = locks + generator.integers(1, 1440, n_events)
    columns = {
        "event": event,
        "forecaster": np.char.add("simulated-", np.arange(200).astype(str))[who],
        "probability": generator.normal(chances[event], 0.05 + who / 1000).clip(0, 1).round(3),
        "outcome": (generator.random(n_events) < chances).astype(int)[event],
        "locks_at": locks.astype(str)[event],
        "resolves_at": resolutions.astype(str)[event],
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def measure(n_events):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "forecasts.csv")
        # In another process, or this one's memory would count towards the command's peak.
        with ProcessPoolExecutor(1) as writer:
            writer.submit(write, path, n_events).result()
        seconds, megabytes = command("backtest", path, "--learner", "wsu")
        size = path.stat().st_size / 1e6
    return [f"{50 * n_events:,}", f"{size:.0f}", f"{seconds:.1f}", f"{megabytes:.0f}"]


if __name__ == "__main__":
    header = ["forecasts", "file MB", "seconds", "peak MB"]
    table("Backtest (target: 60 s and 3 GB)", header, map(measure, (10, 10_000, 100_000)))
