"""Every page of a simulated pool of 500 forecasters and 5,000 events, and reports against 0.6.0.

`python benchmarks/pages.py 500` has everyone answer everything, which takes about 10 minutes.
"""

import json
import random
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from unittest import mock
from urllib.parse import urlencode

from measuring import earlier_release, serving, table

import truecast as tc
from truecast.pool import clock
from truecast.pool.storage.sealing import sealed_report
from truecast.pool.storage.store import Store

#: 0.6.0, the last release with a single page.
BEFORE = "76a716f"
NAMES = [f"simulated-{number}" for number in range(500)]
N_EVENTS, N_OPEN, N_CLOSED, N_LOCKED = 5000, 150, 25, 25
OPTIONS = ["low", "middling", "high", "extreme"]
CLIENTS, ROUNDS, REPORTS_A_ROUND, LOADS = 20, 5, 2000, 10
LAST_RESOLVED = N_EVENTS - N_OPEN - N_CLOSED - N_LOCKED - 1
PAGES = {
    "visitor": [
        "",
        "standings",
        "standings?q=simulated-4&page=2",
        "questions",
        "questions?q=harbour+gauge+49&status=resolved",
        "questions?page=200",
        f"question?id={LAST_RESOLVED}",
        f"question?id={LAST_RESOLVED - 4}",
        f"question?id={LAST_RESOLVED + 1}",
        f"forecaster?name={NAMES[0]}",
        f"forecaster?name={NAMES[0]}&page=190",
        "about",
        "sign-in",
        "zone",
    ],
    "forecaster": [
        "",
        "?tab=answered",
        "?tab=waiting",
        "?tab=missed",
        f"question?id={N_EVENTS - 5}",
        f"question?id={LAST_RESOLVED + 1}",
        "question?id=0",
        "account",
        "new-token",
    ],
    "operator": [
        "manage",
        "manage?tab=locked",
        "manage?tab=open",
        "people",
        f"question?id={N_EVENTS - 1}",
        "lock?due=true",
        f"resolve?id={LAST_RESOLVED + 2}",
        f"resolve?id={LAST_RESOLVED + 2}&outcome=yes",
        f"amend?id={N_EVENTS - 1}",
        f"remove?name={NAMES[1]}",
        "ask",
        "upload",
        "downloads?pot=5000",
    ],
}


def fill(path, each):
    """The first forecaster answers all but 11 events. Everyone answers the latest 250."""
    generator, now = random.Random(0), datetime.now(UTC)
    details = "At least 1 mm in the gauge at the harbour, by the simulated weather office. " * 3
    with tc.Programme.create(path) as pool, closing(Store(path)) as store:
        pool.join(NAMES)
        for number in range(N_EVENTS):
            left, options = N_EVENTS - number, OPTIONS if number % 5 == 0 else None
            terms = {"title": f"Will it rain on simulated day {number}?", "details": details}
            deadline = now + timedelta(days=300 - left if left <= 250 else 1)
            pool.open(event := str(number), options=options, deadline=deadline, **terms)
            authors = generator.sample(NAMES[1:], len(NAMES) - 1 if left <= 250 else each - 1)
            authors += NAMES[:1] if left > 11 else []
            with store.writing() as state:  # In one transaction, so as not to wait on the disk.
                stamp, said = clock.now(), [report(generator, options) for _ in authors]
                pairs = zip(authors, said, strict=True)
                store.commit([sealed_report(state, event, *pair, stamp) for pair in pairs], stamp)
            if left > N_OPEN + N_CLOSED:
                pool.lock(event)
            elif left > N_OPEN:
                pool.amend(event, deadline=clock.now())
            if number <= LAST_RESOLVED:
                pool.resolve(event, generator.choice(options or ["yes", "no"]))


def report(generator, options):
    if not options:
        return generator.randrange(101) / 100
    sixteenths = generator.choices(options, k=16)
    return [sixteenths.count(option) / 16 for option in options]


def fetch(connection, address, headers, body=None):
    """The seconds that it took, and the response with its text."""
    start = time.perf_counter()
    connection.request("POST" if body else "GET", f"/{address}", body, headers)
    text = (response := connection.getresponse()).read()
    assert response.status in (200, 303), (address, response.status, text[-500:])
    return time.perf_counter() - start, response, text


def signed_in(connection, token):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    if token:
        _, response, _ = fetch(connection, "sign-in", headers, f"token={token}")
        cookies = response.headers.get_all("set-cookie")
        headers["Cookie"] = "; ".join(cookie.split(";")[0] for cookie in cookies)
    return headers


def time_pages(address, tokens):
    connection, rows = HTTPConnection(address), []
    for role, pages in PAGES.items():
        headers = signed_in(connection, tokens.get(role))
        for page in pages:
            loads = [fetch(connection, page, headers) for _ in range(LOADS)]
            rows.append([role, f"`/{page}`", *figures(loads)])
    headers = signed_in(connection, tokens["forecaster"])
    page = fetch(connection, f"question?id={N_EVENTS - 1}", headers)[2].decode()
    form = dict(re.findall(r'type="hidden" name="([^"]+)" value="([^"]*)"', page))
    box = re.search(r'name="(q-\w+)"', page)[1]
    saves = [fetch(connection, "", headers, urlencode(form | {box: n + 1})) for n in range(LOADS)]
    return [*rows, ["forecaster", "saving an answer", *figures(saves)]]


def figures(loads):
    seconds = [each[0] for each in loads]
    return round(1000 * median(seconds)), round(1000 * max(seconds)), round(len(loads[0][2]) / 1000)


def reports_a_second(address, tokens, turn):
    events = [str(number) for number in range(N_EVENTS - 20, N_EVENTS) if number % 5]

    def send(own_tokens):
        connection = HTTPConnection(address)
        for token in own_tokens:
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            for event in events[: REPORTS_A_ROUND // len(tokens)]:
                body = json.dumps({"event": event, "probability": (turn + 0.5) / 100})
                assert json.loads(fetch(connection, "api/v1/report", headers, body)[2])["changed"]

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(send, (tokens[n::CLIENTS] for n in range(CLIENTS))))
    return REPORTS_A_ROUND / (time.perf_counter() - start)


def peak_megabytes(process):
    status = Path(f"/proc/{process}/status")
    return (
        int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) // 1000 if status.exists() else "–"
    )


# Not the system's temporary folder, which may be held in memory.
with tempfile.TemporaryDirectory(dir=".") as folder:
    path, each = Path(folder, "now.pool"), int(sys.argv[1]) if sys.argv[1:] else 50
    with mock.patch("truecast.pool.storage.snapshots.EVERY", 10**9):  # The set-up needs none.
        fill(path, each)
    with tc.Programme.load(path) as pool:
        tokens = list(map(pool.token, NAMES))
        roles = {"forecaster": tokens[0], "operator": pool.token()}
        entries = pool.standings()["entries"]
    copy = shutil.copy(path, Path(folder, "before.pool"))
    start = time.perf_counter()
    with serving(path, "--public") as (address, process):
        fetch(HTTPConnection(address), "", {})
        answering = time.perf_counter() - start
        fetch(HTTPConnection(address), "question?id=0", {})
        whole = time.perf_counter() - start
        rows = time_pages(address, roles)
        with serving(copy, environment=earlier_release(BEFORE, folder)) as (
            address_before,
            process_before,
        ):
            assert b'"0.6.0"' in fetch(HTTPConnection(address_before), "openapi.json", {})[2]
            # They take turns, so that drift affects both alike.
            rates = [
                [reports_a_second(at, tokens, turn) for at in (address, address_before)]
                for turn in range(ROUNDS)
            ]
            peaks = peak_megabytes(process), peak_megabytes(process_before)
    title = f"{entries:,} entries. Targets: 200 ms and 300 KB"
    table(title, ["as", "page", "median ms", f"slowest of {LOADS}", "KB"], rows)
    now, before = map(median, zip(*rates, strict=True))
    ratios = sorted(one / other for one, other in rates)
    rows = [
        ["seconds until the front page, and until every page", f"{answering:.1f}, {whole:.1f}"],
        ["reports a second, now and in 0.6.0", f"{now:.0f}, {before:.0f}"],
        ["their ratio in each round (target 1)", ", ".join(f"{ratio:.2f}" for ratio in ratios)],
        ["the server's peak MB, now and in 0.6.0", f"{peaks[0]}, {peaks[1]}"],
    ]
    table("The server", ["measure", "result"], rows)
