"""The simulator on two threads, against two processes.

Each contender is a process of its own. They take turns, and a ratio is the median over the turns.
"""

import json
import subprocess
import sys
import time
from statistics import median

from measuring import table

#: By the number of experts, the horizon and the replicates of a run of about a tenth of a second.
SIZES = {2: (20_000, 2048), 10: (20_000, 512), 100: (10_000, 256), 1000: (2000, 256)}
RULE = "wsu-ux:eta=1e-5,gamma=0.1"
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


def worker():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", WORKER], **pipes)


def timed(processes, *task):
    """The seconds until all have done the task, side by side."""
    start = time.perf_counter()
    for process in processes:
        print(json.dumps(task), file=process.stdin, flush=True)
    assert all(process.stdout.readline() for process in processes)
    return time.perf_counter() - start


def against_processes(one, other, n_experts):
    horizon, replicates = SIZES[n_experts]
    run, ratios = (RULE, n_experts, 5 * horizon), []
    for _ in range(TURNS):
        alone = timed([one], *run, 2 * replicates, 1)
        threads = timed([one], *run, 2 * replicates, 2)
        processes = timed([one, other], *run, replicates, 1)
        ratios.append((alone / threads, alone / processes, processes / threads))
    return [n_experts, *(f"{median(each):.2f}" for each in zip(*ratios, strict=True))]


def main():
    header = ["K", "two threads", "two processes", "threads against processes (target 0.95)"]
    with worker() as one, worker() as other:
        table("Speed against one thread", header, (against_processes(one, other, k) for k in SIZES))


if __name__ == "__main__":
    main()
