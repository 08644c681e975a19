"""What the benchmarks share."""

import io
import os
import subprocess
import sys
import tarfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

COMMAND = [sys.executable, "-m", "truecast"]
FIRST_RELEASE = "1183dca"
#: Holds numba and JAX to what most laptops have.
AS_AVX2 = {
    "NUMBA_CPU_NAME": "znver3",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


def instruction_sets():
    """This machine's own, and AVX2 beside AVX-512. Each has the settings that select it."""
    from llvmlite.binding import get_host_cpu_features

    features = get_host_cpu_features()
    if features.get("avx512f"):
        return {"AVX-512": {}, "AVX2": AS_AVX2}
    return {"AVX2" if features.get("avx2") else "this processor": {}}


def earlier_release(commit, folder):
    """The environment in which Python imports that commit's truecast."""
    archive = subprocess.run(["git", "archive", commit, "src"], capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return os.environ | {"PYTHONPATH": str(Path(folder, "src"))}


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


def command(*arguments, environment=None):
    """The seconds and peak megabytes of one `truecast` command."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], env=environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


@contextmanager
def serving(path, *flags, environment=None):
    """The address and process id of a server on the pool."""
    command = [*COMMAND, "serve", path, "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield urlsplit(server.stderr.readline().split()[-1]).netloc, server.pid
        finally:
            server.terminate()


def table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
