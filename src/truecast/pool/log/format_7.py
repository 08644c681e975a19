"""Format 7 is format 6, with the period of ranks and prizes, and the ruling on twins."""

from dataclasses import asdict

from truecast.pool.log import format_6
from truecast.pool.log.entries import Action, Body, Judged


def read(body: Body) -> Action:
    if body["action"] == "period":
        return Judged(body["since"], body["until"], body["twins"])
    return format_6.read(body)


def write(action: Action) -> Body:
    if isinstance(action, Judged):
        return {"action": "period", **asdict(action), "format": 7}
    return format_6.write(action) | {"format": 7}
