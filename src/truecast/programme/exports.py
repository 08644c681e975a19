"""The log for the public, and as a table for `truecast backtest`."""

import json
from collections.abc import Iterator
from typing import Any

from truecast.programme.clock import strictly_after
from truecast.programme.log.entries import Corrected, Locked, Reported, Resolved
from truecast.programme.log.hashes import canonical, digest
from truecast.programme.results import Exported
from truecast.programme.state import PoolState
from truecast.programme.store import Store
from truecast.programme.stored_log import StoredLog
from truecast.questions.question import VOID

COLUMNS = (
    "event",
    "forecaster",
    "probability",
    "outcome",
    "submitted_at",
    "locks_at",
    "resolves_at",
)


def log_lines(log: StoredLog, until: int) -> Iterator[str]:
    """Secrets are stored beside the entries, never in them, so nothing has to be taken out."""
    for row in log.rows(0, until):
        if digest(row.body) == row.hash:
            yield canonical(json.loads(row.body) | {"hash": row.hash}) + "\n"
        else:  # A damaged entry goes out as it is, and fails to verify.
            yield row.body + "\n"


def table(store: Store) -> tuple[list[list[Any]], Exported]:
    """The rows under `COLUMNS`, and why a backtest of them might not give the pool's weights."""
    rows = _rows(store.log, store.log.length())
    with store.reading(needs_credit=False) as state:
        warnings = _differences(state, rows)
        return rows, {"rows": len(rows), "learner": state.learner, "warnings": warnings}


def _rows(log: StoredLog, until: int) -> list[list[Any]]:
    """Each report that has locked. A corrected outcome takes the first resolution's time."""
    submitted, locks, outcomes, resolved = {}, [], {}, dict[str, str]()
    time = ""
    for entry in log.entries(0, until, ""):
        # A backtest goes by the times, so they must keep the log's order.
        time = strictly_after(time, entry.time)
        match action := entry.action:
            case Reported():
                submitted[action.event, action.forecaster] = action.received_at
            case Locked():
                locks.append((action, time))
            case Resolved() | Corrected():
                outcomes[action.event] = action.outcome
                resolved.setdefault(action.event, time)
    rows = []
    for locked, locks_at in locks:
        for event, openings in locked.reports.items():
            for who, opening in openings.items():
                times = submitted[event, who], locks_at, resolved.get(event)
                rows.append([event, who, opening.report, outcomes.get(event), *times])
    return rows


def _differences(state: PoolState, rows: list[list[Any]]) -> list[str]:
    if state.mechanism.hires:
        return [
            "This pool hires, so the table holds only the hires' reports. A backtest will differ."
        ]
    locked = [event for event in state.events.values() if event.lock_entry]
    scored = {who for _, who, _, outcome, *_ in rows if outcome not in (None, VOID)}
    causes = {
        "drops void events": [event.name for event in locked if event.outcome == VOID],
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
