"""`truecast backtest --learner wsu` on simulated CSV files: 200 forecasters, 50 on each event.

The consensus must not double the time, so each is also run with the consensus left out.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measuring import command, table

_STANDING_IN = """
from truecast.backtesting import blends
from truecast.cli.main import main

blends._new_consensus = lambda record, progress: None
blends._play_consensus = lambda calendar, _, said, tick: [
    blends.scored_blend(calendar.record, said)
] * 10
main()
"""
WITHOUT_CONSENSUS = [sys.executable, "-c", _STANDING_IN]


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
        if n_events <= 10_000:  # So that nothing is compiled while it is timed.
            command("backtest", path, "--learner", "wsu")
        seconds, megabytes = command("backtest", path, "--learner", "wsu")
        without, _ = command("backtest", path, "--learner", "wsu", program=WITHOUT_CONSENSUS)
        size = path.stat().st_size / 1e6
    figures = f"{size:.0f}", f"{seconds:.1f}", f"{megabytes:.0f}", f"{seconds / without:.2f}"
    return [f"{50 * n_events:,}", *figures]


if __name__ == "__main__":
    header = ["forecasts", "file MB", "seconds", "peak MB", "time with the consensus / without"]
    table(
        "Backtest (targets: 60 s, 3 GB, a ratio under 2)",
        header,
        map(measure, (10, 2000, 10_000, 100_000)),
    )
