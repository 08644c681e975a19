"""Format 7 is format 6, with `period`, `price`, numbers, and a consensus on hiring locks."""

from dataclasses import asdict, replace

from truecast.pool.log import format_6
from truecast.pool.log.entries import Action, Body, Corrected, Judged, Opened, Priced, Resolved
from truecast.questions.number import Number


def read(body: Body) -> Action:
    if body["action"] == "period":
        return Judged(body["since"], body["until"], body["twins"])
    if body["action"] == "price":
        return Priced(body["forecaster"], body["fee"])
    action = format_6.read(body)
    if isinstance(action, Resolved | Corrected):
        return replace(action, amount=body.get("amount"))
    return action


def write(action: Action) -> Body:
    if isinstance(action, Judged):
        return {"action": "period", **asdict(action), "format": 7}
    if isinstance(action, Priced):
        return {"action": "price", **asdict(action), "format": 7}
    body = format_6.write(action) | {"format": 7}
    if isinstance(action, Resolved | Corrected) and action.amount is not None:
        body["amount"] = action.amount
    if isinstance(action, Opened) and isinstance(action.question, Number):
        body["consensus"] = action.question.family
    return body
