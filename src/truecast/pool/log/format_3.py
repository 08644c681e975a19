"""Format 3 is format 2, where a blended pool's lock gives each event's consensus."""

from dataclasses import replace

from truecast.pool.log import format_2
from truecast.pool.log.entries import Action, Body, Locked


def read(body: Body) -> Action:
    action = format_2.read(body)
    if isinstance(action, Locked):
        return replace(action, consensus=body.get("consensus", {}))
    return action


def write(action: Action) -> Body:
    body = format_2.write(action) | {"format": 3}
    if isinstance(action, Locked) and action.consensus:
        body["consensus"] = dict(action.consensus)
    return body
