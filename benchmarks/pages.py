"""Every page of a simulated pool of 500 forecasters and 5,000 events.

`python benchmarks/pages.py 500` has everyone answer everything, which takes about 10 minutes.
"""

import random
import re
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from unittest import mock
from urllib.parse import urlencode

from measuring import call_api, fetch, folder_on_disk, reports_a_second, serving, table

import truecast as tc
from truecast.pool import clock
from truecast.pool.storage.sealing import sealed_report
from truecast.pool.storage.store import Store

NAMES = [f"simulated-{number}" for number in range(500)]
N_EVENTS, N_OPEN, N_CLOSED, N_LOCKED = 5000, 150, 25, 25
OPTIONS = ["low", "middling", "high", "extreme"]
ROUNDS, LOADS = 5, 10
LAST_RESOLVED = N_EVENTS - N_OPEN - N_CLOSED - N_LOCKED - 1
PAGES = {
    "visitor": [
        "",
        "standings",
        "credit",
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


def time_after_results(address, token, since_early_on):
    """A second after each of the locked events resolves: with no period, and then with one."""
    connection, rows = HTTPConnection(address), []
    headers = signed_in(connection, token)
    for first, since in ((LAST_RESOLVED + 3, ""), (LAST_RESOLVED + 13, since_early_on)):
        call_api(connection, "period", token, {"since": since, "twins": "merge"})
        loads = []
        for event in range(first, first + LOADS):
            outcome = OPTIONS[0] if event % 5 == 0 else "yes"
            call_api(connection, "resolve", token, {"event": str(event), "outcome": outcome})
            time.sleep(1)
            loads.append(fetch(connection, "standings", headers))
        what = f"`/standings` after each result, with {'a' if since else 'no'} period"
        rows.append(["operator", what, *figures(loads)])
    return rows


def figures(loads):
    seconds = [each[0] for each in loads]
    return round(1000 * median(seconds)), round(1000 * max(seconds)), round(len(loads[0][2]) / 1000)


def peak_megabytes(process):
    status = Path(f"/proc/{process}/status")
    return (
        int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) // 1000 if status.exists() else "–"
    )


def main(path, each):
    with mock.patch("truecast.pool.storage.snapshots.EVERY", 10**9):  # The set-up needs none.
        fill(path, each)
    with tc.Programme.load(path) as pool:
        tokens = list(map(pool.token, NAMES))
        roles = {"forecaster": tokens[0], "operator": pool.token()}
        entries = pool.standings()["entries"]
    with closing(Store(path)) as store, store.reading() as state:
        early_on = state.events["100"].locked_at
    start = time.perf_counter()
    with serving(path, "--public") as (address, process):
        fetch(HTTPConnection(address), "", {})
        answering = time.perf_counter() - start
        fetch(HTTPConnection(address), "question?id=0", {})
        whole = time.perf_counter() - start
        rows = time_pages(address, roles)
        events = [str(number) for number in range(N_EVENTS - 19, N_EVENTS - 15)]
        rates = [reports_a_second(address, tokens, events, (n + 0.5) / 100) for n in range(ROUNDS)]
        rows += time_after_results(address, roles["operator"], early_on)
        peak = peak_megabytes(process)
    title = f"{entries:,} entries. Targets: 200 ms and 300 KB"
    table(title, ["as", "page", "median ms", f"slowest of {LOADS}", "KB"], rows)
    rows = [
        ["seconds until the front page, and until every page", f"{answering:.1f}, {whole:.1f}"],
        [f"reports a second, median of {ROUNDS} rounds", f"{median(rates):.0f}"],
        ["the server's peak MB", peak],
    ]
    table("The server", ["measure", "result"], rows)


if __name__ == "__main__":
    with folder_on_disk() as folder:
        main(folder / "large.pool", int(sys.argv[1]) if sys.argv[1:] else 50)
