"""How much ten readers of a long answer delay a report, and how soon a stalled server stops.

The simulated pool has 2,000 forecasters and 500 open events.
"""

import multiprocessing
import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import count
from statistics import median

import pandas as pd
from measuring import call_api, folder_on_disk, serving, table

import truecast as tc

NAMES = [f"simulated-forecaster-{number}" for number in range(2000)]
N_EVENTS, READERS, REPORTS = 500, 10, 40
LONG_READS = [
    ("events", "the operator"),
    ("events", "members"),
    ("standings", "members"),
    ("stakes", "members"),
    ("log", "members"),
]
_chances = (number / 1000 for number in count(1))


def fetch(address, route, token, body=None):
    return call_api(HTTPConnection(address), route, token, body)


def keep_reading(address, route, tokens, stop):
    def read(token):
        while not stop.is_set():
            fetch(address, route, token)

    with ThreadPoolExecutor(READERS) as threads:
        list(threads.map(read, tokens))


def report_seconds(address, token):
    seconds = []
    for _ in range(REPORTS):
        time.sleep(0.05)
        body = {"event": "0", "probability": next(_chances)}
        seconds.append(fetch(address, "report", token, body)[0])
    return seconds


def seconds_to_stop(address, process):
    host, port = address.split(":")
    with socket.create_connection((host, int(port))) as stalled:
        stalled.sendall(b"POST /api/v1/report HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{")
        time.sleep(0.5)
        start = time.perf_counter()
        os.kill(process, signal.SIGTERM)
        os.waitid(os.P_PID, process, os.WEXITED | os.WNOWAIT)
        return time.perf_counter() - start


def main(path):
    with tc.Programme.create(path) as pool:
        pool.join(NAMES)
        said = [
            (e, NAMES[(7 * e + n) % len(NAMES)], 0.5) for e in range(N_EVENTS) for n in range(40)
        ]
        pool.import_table(pd.DataFrame(said, columns=["event", "forecaster", "probability"]))
        reporter, *members = map(pool.token, NAMES[: 1 + READERS])
        tokens = {"members": members, "the operator": [pool.token()] * READERS}
    with serving(path) as (address, process):
        fetch(address, "history", reporter)  # The server has then finished starting.
        alone, rows = median(report_seconds(address, reporter)), []
        for route, who in LONG_READS:
            size, stop = fetch(address, route, tokens[who][0])[1], multiprocessing.Event()
            arguments = address, route, tokens[who], stop
            (readers := multiprocessing.Process(target=keep_reading, args=arguments)).start()
            seconds = report_seconds(address, reporter)
            stop.set()
            readers.join()
            assert readers.exitcode == 0
            times = (round(1000 * x) for x in (median(seconds), max(seconds)))
            ratio = f"{median(seconds) / alone:.0f}"
            rows.append([f"`{route}`, by {who}", f"{size / 1e6:.2f}", *times, ratio])
        header = [f"{READERS} at once", "MB each", "median ms", "slowest", "against alone"]
        table(f"A report takes {1000 * alone:.1f} ms alone, and beside readers", header, rows)
        print(f"\nWith a stalled client, it stops in {seconds_to_stop(address, process):.1f} s.")


if __name__ == "__main__":
    with folder_on_disk() as folder:
        main(folder / "crowded.pool")
