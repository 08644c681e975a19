"""`choose` against a plain backtest of the same simulated file, as commands and in one process."""

import tempfile
from functools import partial
from pathlib import Path

import seasons
from measuring import command, fastest, table

import truecast as tc

#: Events, forecasters on each, and forecasters in all.
SHAPES = [
    (1000, 10, 10),
    (5000, 10, 10),
    (1000, 200, 200),
    (4000, 200, 200),
    (4000, 20, 200),
    (20_000, 200, 200),
]


def measure(path, shape):
    seasons.write(path, *shape)
    names = "backtest", "choose"
    within, _ = fastest({name: partial(getattr(tc, name), path) for name in names}, rounds=1)
    whole = {name: command(name, path)[0] for name in names}
    ratios = (f"{each['choose'] / each['backtest']:.1f}×" for each in (whole, within))
    return [*(f"{size:,}" for size in shape), f"{whole['choose']:.1f}", *ratios]


if __name__ == "__main__":
    header = [
        "events",
        "answers on each",
        "forecasters",
        "seconds",
        "as commands",
        "in one process",
    ]
    with tempfile.TemporaryDirectory() as folder:
        rows = (measure(Path(folder, "season.csv"), shape) for shape in SHAPES)
        table("Choosing, against a backtest (target: 5×)", header, rows)
