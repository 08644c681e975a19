"""How often the advice is `switch` on simulated tables where nothing can beat the plain mean."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from measuring import table

from truecast.backtesting.analysis.advice import advise
from truecast.backtesting.analysis.comparison import score_consensus
from truecast.backtesting.replay.blends import play_blends
from truecast.core.progress import no_progress
from truecast.engine.calendar import Calendar
from truecast.learners.registry import choose
from truecast.scoring.intervals import mean_interval
from truecast.tables.read import read_record

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "support"))
from seasons import WORLDS, where_the_mean_is_right

RUNS = 400
ALL_WORLDS = WORLDS | {
    "rare events in large slates": lambda g: (g.uniform(0.01, 0.05, 10), 20),
    "independent, and many": lambda g: (g.random(300), 1),
    "fairly rare events": lambda g: (g.uniform(0.05, 0.15, 25), 1),
}


def measure(world):
    generator, switches = np.random.default_rng(1), []
    for _ in range(RUNS):
        said = where_the_mean_is_right(generator, *ALL_WORLDS[world](generator))
        record = read_record(said, {"keep": "*"})  # By chance, a column may look like a stray.
        scored = score_consensus(record, play_blends(Calendar(record), choose("wsu"), no_progress))
        narrow = replace(scored, interval=mean_interval(scored.differences, record.slates))
        switches.append([advise(each).code == "switch" for each in (scored, narrow)])
    return [world, *(f"{share:.2%}" for share in np.mean(switches, axis=0))]


if __name__ == "__main__":
    header = ["world", "switch", "switch, if the interval were not widened"]
    table(f"False advice in {RUNS} runs (target: 5%)", header, map(measure, ALL_WORLDS))
