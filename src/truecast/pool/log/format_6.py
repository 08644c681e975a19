"""Format 6 is format 5, with imports, titles, amendments, withdrawals and starting weights."""

from dataclasses import asdict, replace

from truecast.pool.log import format_5
from truecast.pool.log.entries import (
    Action,
    Amended,
    Body,
    Created,
    Importable,
    Locked,
    Opened,
    Withdrawn,
)


def read(body: Body) -> Action:
    action = _read_unmarked(body)
    if isinstance(action, Importable) and body.get("imported") is True:
        return replace(action, imported=True, original_time=body["original_time"])
    return action


def _read_unmarked(body: Body) -> Action:
    if body["action"] == "amend":
        return Amended(body["event"], body["title"], body["details"], body["deadline"])
    if body["action"] == "withdraw":
        return Withdrawn(body["event"], body["forecaster"], body["received_at"])
    match action := format_5.read(body):
        case Created():
            return replace(
                action,
                lock_at_deadline=body["lock_at_deadline"] is True,
                weights=body["weights"],
                counts_unanswered=False,
            )
        case Opened():
            return replace(action, title=body["title"], details=body["details"])
        case Locked() if "unstaked" in body:
            staked = action.figures.keys() - set(body["unstaked"])
            return replace(action, figures={e: action.figures[e] for e in sorted(staked)})
    return action


def write(action: Action) -> Body:
    body = _write_unmarked(action) | {"format": 6}
    if isinstance(action, Importable) and action.imported:
        body |= {"imported": True, "original_time": action.original_time}
    return body


def _write_unmarked(action: Action) -> Body:
    if isinstance(action, Amended):
        return {"action": "amend", **asdict(action)}
    if isinstance(action, Withdrawn):
        whose = {"event": action.event, "forecaster": action.forecaster}
        return {"action": "withdraw", **whose, "received_at": action.received_at}
    body = format_5.write(action)
    match action:
        case Created():
            body["lock_at_deadline"] = action.lock_at_deadline
            body["weights"] = action.weights and dict(action.weights)
        case Opened():
            body |= {"title": action.title, "details": action.details}
        case Locked() if 0 < len(action.figures) < len(action.reports):
            body["unstaked"] = sorted(action.reports.keys() - action.figures.keys())
    return body
