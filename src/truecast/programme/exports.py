"""The log for the public, and as a table for `truecast backtest`."""

import json
from collections.abc import Iterator
from typing import Any

from truecast.programme.entries import canonical, digest, strictly_after
from truecast.programme.state import State
from truecast.programme.store import Ledger

COLUMNS = (
    "event",
    "forecaster",
    "probability",
    "outcome",
    "submitted_at",
    "locks_at",
    "resolves_at",
)


def log_lines(ledger: Ledger, until: int | None = None) -> Iterator[str]:
    """Secrets are stored beside the entries, never in them, so nothing has to be taken out."""
    for text, stored in ledger.rows(0, until):
        intact = digest(text) == stored  # A damaged entry goes out as it is, and fails to verify.
        yield (canonical(json.loads(text) | {"hash": stored}) if intact else text) + "\n"


def table_rows(ledger: Ledger, until: int) -> list[list[Any]]:
    """Each report that has locked. A corrected outcome takes the first resolution's time."""
    submitted, locked, outcomes, resolved = {}, [], {}, dict[str, str]()
    time = ""
    for entry, _ in ledger.entries(0, until, ""):
        # A backtest goes by the times, so they must keep the log's order.
        entry["time"] = time = strictly_after(time, entry["time"])
        if entry["action"] == "report":
            submitted[entry["event"], entry["forecaster"]] = entry["time"]
        elif entry["action"] == "lock":
            locked.append(entry)
        elif entry["action"] in ("resolve", "correct"):
            outcomes[entry["event"]] = entry["outcome"]
            resolved.setdefault(entry["event"], entry["time"])
    return [
        [
            event,
            who,
            said,
            outcomes.get(event),
            submitted[event, who],
            lock["time"],
            resolved.get(event),
        ]
        for lock in locked
        for event, reports in lock["reports"].items()
        for who, (said, _) in reports.items()
    ]


def differences(state: State, rows: list[list[Any]]) -> list[str]:
    """Why a backtest of these rows, with the pool's learner, would not give the pool's weights."""
    if state.hiring:
        return [
            "This pool hires, so the table holds only the hires' reports. A backtest will differ."
        ]
    locked = [event for event in state.events.values() if event.lock_entry]
    scored = {row[1] for row in rows if row[3] in ("yes", "no")}
    causes = {
        "drops void events": [event.name for event in locked if event.outcome == "void"],
        "drops unresolved events": [event.name for event in locked if not event.outcome],
        "never sees an event without reports": [e.name for e in locked if not e.n_reports],
        "does not know that anyone left": [n for n in state.names if not state.is_member(n)],
        "never sees someone without a scored report": [n for n in state.names if n not in scored],
    }
    return [
        f"A backtest {cause} ({len(names):,}, such as {names[0]!r}), so its weights may differ."
        for cause, names in causes.items()
        if names
    ]
