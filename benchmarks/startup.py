"""Whole commands: how soon they answer, and that memory does not grow with the horizon."""

import signal
import subprocess
import time

from measuring import COMMAND, command, table

LINES = [
    "--help",
    "audit hedge",
    "audit chord-tsallis --lookahead 2",
    "audit wsu --pool",
    "simulate wsu-ux --horizon 1e5",
    "simulate wsu-ux --horizon 1e8",
    "lower-bound",
    "lower-bound --tuning corner --horizon 1e6 --replicates 8",
    "lower-bound --tuning corner --horizon 1e10 --replicates 8",
]


def measure(line):
    seconds, megabytes = command(*line.split())
    if seconds < 10:  # The first run may have compiled.
        seconds, megabytes = command(*line.split())
    return [f"`truecast {line}`", f"{seconds:.2f}", f"{megabytes:.0f}"]


def interrupt(line):
    with subprocess.Popen([*COMMAND, *line.split()], stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        time.sleep(1)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.wait()
    return [f"`truecast {line}`", f"{time.perf_counter() - start:.2f}"]


if __name__ == "__main__":
    table("Whole commands", ["command", "seconds", "peak MB"], map(measure, LINES))
    long_runs = ["simulate wsu-ux --horizon 1e12", "lower-bound --tuning corner --horizon 1e12"]
    table("From Ctrl-C to exit", ["command", "seconds"], map(interrupt, long_runs))
