"""Format 4 is format 3, where an event opens with its question, and a report may be a list."""

from dataclasses import replace

from truecast.pool.log import format_3
from truecast.pool.log.entries import Action, Body, Opened
from truecast.questions.registry import question_from_dict, question_to_dict


def read(body: Body) -> Action:
    action = format_3.read(body)
    if isinstance(action, Opened):
        return replace(action, question=question_from_dict(body["question"]))
    return action


def write(action: Action) -> Body:
    body = format_3.write(action) | {"format": 4}
    if isinstance(action, Opened):
        body["question"] = question_to_dict(action.question)
    return body
