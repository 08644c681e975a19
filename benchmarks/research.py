"""What a rule of your own and checkpoints cost, and how long a search for a worst case takes."""

import re
import runpy
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from measuring import fastest, table

import truecast as tc
from truecast.learners.registry import RULES

SIZES = {2: 200_000, 10: 100_000, 100: 50_000}
simulate = partial(tc.simulate, replicates=256, threads=1)


def the_manuals_rule():
    page = (Path(__file__).parent.parent / "docs" / "research.md").read_text()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "my_wsu_ux.py"
        file.write_text(re.search(r"`my_wsu_ux.py`:\s+```python\n(.*?)```", page, re.DOTALL)[1])
        return runpy.run_path(str(file))["MyWSUUX"]


def costs(own, n_experts, horizon):
    means = np.linspace(0.4, 0.6, n_experts)
    losses = tc.scenarios.Fractional(means, horizon).losses(0, horizon)
    contenders = {
        "built in": lambda: simulate("wsu-ux", losses),
        "own": lambda: simulate(own, losses),
        "marked": lambda: simulate("wsu-ux", losses, checkpoints=100),
    }
    # The machine's speed drifts by more than checkpoints cost, so each ratio is of close runs.
    heats = [fastest(contenders, rounds=2) for _ in range(21)]
    own_time, marked_time = (
        np.median([seconds[name] / seconds["built in"] for seconds, _ in heats])
        for name in ("own", "marked")
    )
    results = heats[0][1]
    regrets = results["built in"].regrets
    assert (results["marked"].regrets == regrets).all()
    return [
        n_experts,
        f"{horizon:,}",
        f"{1 / own_time:.2f}",
        f"{abs(results['own'].regrets / regrets - 1).max():.0e}",
        f"{marked_time - 1:+.1%}",
    ]


def search(rule, horizon):
    start = time.perf_counter()
    found = tc.worst_case(rule, 2, horizon)
    return [
        f"`{rule}`",
        f"{horizon:,}",
        f"{found.regret:,.0f} ± {found.standard_error:,.0f}",
        f"{found.bound:,.0f}" if found.bound else "",
        f"{time.perf_counter() - start:.0f}",
    ]


if __name__ == "__main__":
    own = the_manuals_rule()
    table(
        "wsu-ux on one core, with 256 replicates",
        [
            "K",
            "T",
            "own rule's speed (target 0.8)",
            "its regrets differ by",
            "100 checkpoints (10%)",
        ],
        (costs(own, *size) for size in SIZES.items()),
    )
    table(
        "The worst simulated regret found, with two experts",
        ["rule", "T", "regret", "proved bound", "seconds"],
        [search("wsu-ux:eta=5e-4,gamma=2e-3", 10**6), *(search(rule, 10**4) for rule in RULES)],
    )
