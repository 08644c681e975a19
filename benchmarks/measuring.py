"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

COMMAND = [sys.executable, "-m", "truecast"]


def _wait_until_idle(pause=0.01):
    """JAX's threads go on working after it returns, which would slow the next contender."""
    for _ in range(100):
        used = time.process_time()
        time.sleep(pause)
        if time.process_time() - used < pause / 10:
            return
    raise RuntimeError("a background thread is still busy, so timings would be unfair")


def fastest(contenders, rounds=5):
    """Each one's least time, and its result. They take turns, so that drift affects all alike."""
    results = {name: run() for name, run in contenders.items()}  # Compiles.
    seconds = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            _wait_until_idle()
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    return {name: min(times) for name, times in seconds.items()}, results


def command(*arguments, program=COMMAND):
    """The seconds and peak megabytes of one `truecast` command."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*program, *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


@contextmanager
def serving(path, environment=None):
    """The address and process id of a server on the pool."""
    command = [*COMMAND, "serve", path, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield urlsplit(server.stderr.readline().split()[-1]).netloc, server.pid
        finally:
            server.terminate()


def table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
