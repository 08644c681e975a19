"""Format 2 is format 1, where every entry names its format and a report says when it arrived."""

from truecast.pool.log import format_1
from truecast.pool.log.entries import Action, Body, Reported


def read(body: Body) -> Action:
    if body["action"] == "report":
        return Reported(body["event"], body["forecaster"], body["commitment"], body["received_at"])
    return format_1.read(body)


def write(action: Action) -> Body:
    body = format_1.write(action) | {"format": 2}
    if isinstance(action, Reported):
        body["received_at"] = action.received_at
    return body
