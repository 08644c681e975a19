"""The simulator against the first release's on each instruction set, and threads against processes.

Each contender is a process of its own. They take turns, and a ratio is the median over the turns.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from statistics import median

from measuring import FIRST_RELEASE, earlier_release, instruction_sets, table

#: By the number of experts, the horizon and the replicates of a run of about a tenth of a second.
SIZES = {2: (20_000, 2048), 10: (20_000, 512), 100: (10_000, 256), 1000: (2000, 256)}
AVX2_TARGETS = {2: 1.5, 10: 1.5, 100: 2, 1000: 2}
RULES = ("wsu-ux:eta=1e-5,gamma=0.1", "chord-exp3", "exp3")
TURNS = 15

WORKER = """
import functools, json, sys, numpy as np, truecast as tc

@functools.cache
def losses(n_experts, horizon):
    return tc.scenarios.Fractional(np.linspace(0.3, 0.7, n_experts), horizon).losses(0, horizon)

for line in sys.stdin:
    rule, n_experts, horizon, replicates, threads = json.loads(line)
    options = {"replicates": replicates, "threads": threads, "seed": 0}
    print(tc.simulate(rule, losses(n_experts, horizon), **options).regret, flush=True)
"""


@contextmanager
def workers(*environments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        yield [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", WORKER], env=each, **pipes))
            for each in environments
        ]


def timed(processes, *task):
    """The seconds until all have done the task, side by side, and the regret that they found."""
    start = time.perf_counter()
    for process in processes:
        print(json.dumps(task), file=process.stdin, flush=True)
    regrets = [float(process.stdout.readline()) for process in processes]
    return time.perf_counter() - start, regrets[0]


def against_release(now, then, rule, n_experts):
    task = rule, n_experts, *SIZES[n_experts], 1
    (_, regret), (_, earlier) = timed([now], *task), timed([then], *task)  # Compiles.
    assert abs(regret - earlier) < 1e-6 * earlier, f"the releases disagree on {rule}"
    return median(timed([then], *task)[0] / timed([now], *task)[0] for _ in range(TURNS))


def against_processes(one, other, n_experts):
    horizon, replicates = SIZES[n_experts]
    run, ratios = (RULES[0], n_experts, 5 * horizon), []
    for _ in range(TURNS):
        alone, _ = timed([one], *run, 2 * replicates, 1)
        threads, _ = timed([one], *run, 2 * replicates, 2)
        processes, _ = timed([one, other], *run, replicates, 1)
        ratios.append((alone / threads, alone / processes, processes / threads))
    return [n_experts, *(f"{median(each):.2f}" for each in zip(*ratios, strict=True))]


with tempfile.TemporaryDirectory() as folder:
    release = earlier_release(FIRST_RELEASE, folder)
    for name, settings in instruction_sets().items():
        targets = [AVX2_TARGETS[k] if name == "AVX2" else 1 for k in SIZES]
        with workers(os.environ | settings, release | settings) as both:
            table(
                f"Speed against the first release, on one core with {name}",
                ["rule", *(f"K = {k} (target {x}×)" for k, x in zip(SIZES, targets, strict=True))],
                (
                    [rule, *(f"{against_release(*both, rule, k):.2f}×" for k in SIZES)]
                    for rule in RULES
                ),
            )
with workers(os.environ, os.environ) as both:
    table(
        "Speed against one thread",
        ["K", "two threads", "two processes", "threads against processes (target 0.95)"],
        (against_processes(*both, k) for k in SIZES),
    )
