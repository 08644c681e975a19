"""Every kind of question by name. A new one needs its own file and a line in `KINDS`."""

from collections.abc import Mapping
from typing import Any

from truecast.questions.question import Question
from truecast.questions.yes_no import YesNo

KINDS: dict[str, type[Question]] = {question.kind: question for question in (YesNo,)}


def question_to_dict(question: Question) -> dict[str, Any]:
    return {"kind": question.kind, **vars(question)}


def question_from_dict(saved: Mapping[str, Any]) -> Question:
    fields = dict(saved)
    return KINDS[fields.pop("kind")](**fields)
