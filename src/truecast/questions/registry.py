"""Every kind of question by name. A new one needs its own file and a place in `KINDS`."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from truecast.questions.choice import Choice
from truecast.questions.number import Number
from truecast.questions.numeric import Numeric
from truecast.questions.ordered import Ordered
from truecast.questions.question import Question
from truecast.questions.yes_no import YesNo

KINDS: dict[str, type[Question]] = {
    kind.kind: kind for kind in (YesNo, Choice, Ordered, Numeric, Number)
}


def question_to_dict(question: Question) -> dict[str, Any]:
    """As JSON, which has lists in place of tuples."""
    values = ((field.name, getattr(question, field.name)) for field in fields(question))
    return {"kind": question.kind} | {k: list(x) if isinstance(x, tuple) else x for k, x in values}


def question_from_dict(saved: Mapping[str, Any]) -> Question:
    given: Any = {k: tuple(x) if isinstance(x, list) else x for k, x in saved.items()}
    return KINDS[given.pop("kind")](**given)
