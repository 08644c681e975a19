"""A blended pool of 200 forecasters and 100,000 entries: reports over HTTP, and reading it back."""

import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from statistics import median

from measuring import call_api, command, folder_on_disk, reports_a_second, serving, table
from pools import NAMES, fill

import truecast as tc

TIMED_EVENTS = [f"timed-{number}" for number in range(15)]


def prepare(path):
    fill(path)
    with tc.Programme.load(path) as programme:
        for event in TIMED_EVENTS:
            programme.open(event)
        return (
            programme.token(),
            list(map(programme.token, NAMES)),
            programme.standings()["entries"],
        )


def ask(connection, route, token, body=None):
    return call_api(connection, route, token, body)[0]


def during_a_correction(address, operator, token):
    """The seconds that it takes, and those of each report sent meanwhile."""
    connection, waits = HTTPConnection(address), []
    body = {"event": "1", "outcome": "void", "correct": True}
    with ThreadPoolExecutor(1) as thread:
        correction = thread.submit(ask, HTTPConnection(address), "resolve", operator, body)
        while not correction.done():
            said = {"event": TIMED_EVENTS[0], "probability": len(waits) % 2}
            waits.append(ask(connection, "report", token, said))
            time.sleep(0.01)
    return correction.result(), waits


def during_a_hold(address, path, tokens):
    """The seconds of each read, while a report waits for a file that is held for five."""
    connection, waits = HTTPConnection(address), []
    said = {"event": TIMED_EVENTS[1], "probability": 0.9}
    with ThreadPoolExecutor(1) as thread, closing(sqlite3.connect(path)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        report = thread.submit(ask, HTTPConnection(address), "report", tokens[0], said)
        while sum(waits) < 5:  # By each in turn, to keep within the rate for one token.
            waits.append(ask(connection, "standings", tokens[len(waits) % len(tokens)]))
    report.result()
    return waits


def over_http(path, operator, tokens):
    with serving(path) as (address, _):
        ask(HTTPConnection(address), "history", tokens[0])  # It has then read the whole log.
        rate = reports_a_second(address, tokens, TIMED_EVENTS, 0.5)
        correction, reports = during_a_correction(address, operator, tokens[0])
        reads = during_a_hold(address, path, tokens)
    return [
        ["reports a second over HTTP (target 200)", f"{rate:.0f}"],
        ["a correction over HTTP, seconds", f"{correction:.2f}"],
        [
            "a report meanwhile, median and slowest seconds",
            f"{median(reports):.3f}, {max(reports):.3f}",
        ],
        [
            "a read of a held file, median and slowest seconds",
            f"{median(reads):.3f}, {max(reads):.3f}",
        ],
    ]


def syncs_a_second(path):
    with path.open("wb", buffering=0) as file:
        start = time.perf_counter()
        for _ in range(300):
            file.write(b"x" * 4096)
            os.fsync(file.fileno())
    return 300 / (time.perf_counter() - start)


def main(path):
    operator, tokens, entries = prepare(path)
    rows = over_http(path, operator, tokens)
    rows.append(
        ["bare fsyncs a second on this disk", f"{syncs_a_second(path.with_name('probe')):.0f}"]
    )
    for verb, *rest in (
        ["standings"],
        ["history", NAMES[0]],
        ["resolve", 0, "void", "--correct"],
    ):
        shown = "resolve --correct" if verb == "resolve" else verb
        rows.append([f"`pool {shown}`, seconds", f"{command('pool', verb, path, *rest)[0]:.2f}"])
    table(f"A pool of {entries:,} entries", ["measure", "result"], rows)


if __name__ == "__main__":
    with folder_on_disk() as folder:
        main(folder / "large.pool")
