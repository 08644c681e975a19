"""Format 7 is format 6, with `period` and `price`. A hiring pool's lock gives a consensus too."""

from dataclasses import asdict

from truecast.pool.log import format_6
from truecast.pool.log.entries import Action, Body, Judged, Priced


def read(body: Body) -> Action:
    if body["action"] == "period":
        return Judged(body["since"], body["until"], body["twins"])
    if body["action"] == "price":
        return Priced(body["forecaster"], body["fee"])
    return format_6.read(body)


def write(action: Action) -> Body:
    if isinstance(action, Judged):
        return {"action": "period", **asdict(action), "format": 7}
    if isinstance(action, Priced):
        return {"action": "price", **asdict(action), "format": 7}
    return format_6.write(action) | {"format": 7}
