"""A blended pool of 200 forecasters and 100,000 entries: reports over HTTP, and reading it back."""

import http.client
import json
import os
import random
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from measuring import COMMAND, command, table

import truecast as tc

NAMES = [f"simulated-{number}" for number in range(200)]
CLIENTS, TIMED_EVENTS = 20, [f"timed-{number}" for number in range(15)]


def fill(programme):
    programme._ledger._db.execute("PRAGMA synchronous = OFF")  # Only this set-up skips the disk.
    programme.join(NAMES)
    generator = random.Random(0)
    for event in map(str, range(493)):
        programme.open(event)
        for name in NAMES:
            programme.report(event, name, round(generator.random(), 2))
        programme.lock(event)
        programme.resolve(event, generator.random() < 0.5)
    for event in TIMED_EVENTS:
        programme.open(event)


def report_all(address, tokens):
    connection = http.client.HTTPConnection(address)
    for token in tokens:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        for event in TIMED_EVENTS:
            body = json.dumps({"event": event, "probability": 0.5}).encode()
            connection.request("POST", "/api/v1/report", body, headers)
            assert json.load(connection.getresponse())["changed"]


def reports_a_second(path, tokens):
    serve = [*COMMAND, "serve", path, "--port", "0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = urlsplit(server.stderr.readline().split()[-1]).netloc
            start = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS) as clients:
                list(clients.map(lambda n: report_all(address, tokens[n::CLIENTS]), range(CLIENTS)))
            return len(tokens) * len(TIMED_EVENTS) / (time.perf_counter() - start)
        finally:
            server.terminate()


def syncs_a_second(path):
    with path.open("wb", buffering=0) as file:
        start = time.perf_counter()
        for _ in range(300):
            file.write(b"x" * 4096)
            os.fsync(file.fileno())
    return 300 / (time.perf_counter() - start)


# Not the system's temporary folder, which may be held in memory.
with tempfile.TemporaryDirectory(dir=".") as folder:
    path = Path(folder, "large.pool")
    with tc.Programme.create(path) as programme:
        fill(programme)
        tokens, entries = list(map(programme.token, NAMES)), programme.standings()["entries"]
    rows = [
        ["reports a second over HTTP (target 200)", f"{reports_a_second(path, tokens):.0f}"],
        ["bare fsyncs a second on this disk", f"{syncs_a_second(Path(folder, 'probe')):.0f}"],
    ]
    for verb, *rest in (
        ["standings"],
        ["history", NAMES[0]],
        ["resolve", 0, "void", "--correct"],
        ["verify"],
    ):
        shown = verb + " --correct" * (verb == "resolve")
        rows.append([f"`pool {shown}`, seconds", f"{command('pool', verb, path, *rest)[0]:.2f}"])
    table(f"A pool of {entries:,} entries", ["measure", "result"], rows)
