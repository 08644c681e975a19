"""An `Ensemble`'s time for an event and the size of its file, as simulated events pile up.

`python benchmarks/ensemble.py 1e5` stops sooner. Each outcome comes ten events late.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import table

import truecast as tc

NAMES = [f"model-{number}" for number in range(10)]
STRETCH, LATE = 5000, 10


def play(team, first):
    """The milliseconds for each event of a stretch."""
    generator = np.random.default_rng(first)
    chances = generator.random(STRETCH)
    noise = generator.normal(size=(STRETCH, len(NAMES))) * np.linspace(0.1, 0.3, len(NAMES))
    said = [
        dict(zip(NAMES, row, strict=True)) for row in (chances[:, None] + noise).clip(0, 1).tolist()
    ]
    outcomes, start = (generator.random(STRETCH) < chances).tolist(), time.perf_counter()
    for turn in range(STRETCH + LATE):
        if turn < STRETCH:
            event = f"event-{first + turn:07}"
            team.predict(event, {name: said[turn][name] for name in team.choose(event)})
        if turn >= LATE:
            team.resolve(f"event-{first + turn - LATE:07}", outcomes[turn - LATE])
    return 1000 * (time.perf_counter() - start) / STRETCH


def measure(hire, n_events, path):
    """Its last stretch takes turns with a young ensemble's, so that drift affects both alike."""
    settings = {"hire": hire, "prices": dict.fromkeys(NAMES, 0.01), "error_cost": 5, "seed": 0}
    teams, times, sizes = [tc.Ensemble(NAMES, **settings) for _ in range(2)], [[], []], []
    for first in range(0, n_events, STRETCH):
        play(teams[1], first)
    for first in range(n_events, n_events + 3 * STRETCH, STRETCH):
        for team, own in zip(teams, times, strict=True):
            own.append(play(team, first))
    for team in teams:
        team.save(path, overwrite=True)
        sizes.append(path.stat().st_size / 1000)
    young, old = map(min, times)
    figures = (
        f"{young:.2f}",
        f"{old / young:.2f}×",
        f"{sizes[0]:.0f}",
        f"{sizes[1] / sizes[0]:.2f}×",
    )
    return [hire or "everyone", f"{n_events:,}", *figures]


if __name__ == "__main__":
    n_events = int(float(sys.argv[1])) if sys.argv[1:] else 10**6
    runs = [("value", n_events), (None, n_events // 10), ("panel:seats=3", n_events // 10)]
    header = [
        "hire",
        "events",
        "ms for an event, at first",
        "after them",
        "KB, at first",
        "after them",
    ]
    with tempfile.TemporaryDirectory() as folder:
        rows = (measure(*run, Path(folder, "team.json")) for run in runs)
        table("An ensemble of ten (target: 1 ms, and no growth)", header, rows)
