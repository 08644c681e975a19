"""`truecast backtest --learner wsu` on simulated CSV files: 200 forecasters.

The consensus must not double the time, so each is also run with the consensus left out.
"""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import starmap
from pathlib import Path

from measuring import command, table
from seasons import write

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


def measure(n_events, each):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "forecasts.csv")
        # In another process, or this one's memory would count towards the command's peak.
        with ProcessPoolExecutor(1) as writer:
            writer.submit(write, path, n_events, each).result()
        os.environ["NUMBA_CACHE_DIR"] = folder  # Empty, so the first run has to compile.
        first, _ = command("backtest", path, "--learner", "wsu")
        seconds, megabytes = command("backtest", path, "--learner", "wsu")
        without, _ = command("backtest", path, "--learner", "wsu", program=WITHOUT_CONSENSUS)
        size = path.stat().st_size / 1e6
    figures = f"{size:.0f}", f"{seconds:.1f}", f"{megabytes:.0f}", f"{seconds / without:.2f}"
    return [f"{each * n_events:,}", each, *figures, f"{first:.1f}"]


def write_options(path, n_events, each, n_options):
    import numpy as np
    import pandas as pd

    generator = np.random.default_rng(0)
    event, who, option = np.indices((n_events, each, n_options)).reshape(3, -1)
    chances = generator.dirichlet(np.ones(n_options), n_events)
    reports = generator.multinomial(1000, chances[:, None], (n_events, each)) / 1000
    columns = {"event": event, "forecaster": who, "option": option, "probability": reports.ravel()}
    outcomes = generator.multinomial(1, chances).argmax(axis=1)
    pd.DataFrame(columns).assign(outcome=outcomes[event], locks_at=event).to_csv(path, index=False)


def measure_options(n_events, each, n_options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "forecasts.csv")
        with ProcessPoolExecutor(1) as writer:
            writer.submit(write_options, path, n_events, each, n_options).result()
        os.environ["NUMBA_CACHE_DIR"] = folder
        arguments = "backtest", path, "--learner", "wsu", "--option", "option", "--ordered"
        (first, _), (seconds, megabytes) = command(*arguments), command(*arguments)
    sizes = (f"{size:,}" for size in (n_events, each, n_options))
    return [*sizes, f"{seconds:.1f}", f"{megabytes:.0f}", f"{first:.1f}"]


if __name__ == "__main__":
    header = ["forecasts", "on each event", "file MB", "seconds", "peak MB"]
    header += ["time with the consensus / without", "seconds on first use"]
    sizes = [(10, 50), (3000, 5), (2000, 50), (10_000, 50), (100_000, 50)]
    table("Backtest (targets: 60 s, 3 GB, a ratio under 2)", header, starmap(measure, sizes))
    header = ["events", "forecasters", "options", "seconds", "peak MB", "seconds on first use"]
    sizes = [(1000, 10, 3), (10_000, 50, 3), (200, 20, 250), (100, 50, 500)]
    table("Ordered questions, with a row for each option", header, starmap(measure_options, sizes))
