"""A question about a number, in words that explain its boxes, and as a drawing."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from truecast.core.errors import InputError
from truecast.core.numbers import read_number
from truecast.core.text import isolated
from truecast.questions.number import Number
from truecast.questions.question import Outcome, Report
from truecast.reporting.numbers import with_unit

#: A low, a best guess and a high.
LEVELS = 0.1, 0.5, 0.9


class Box(NamedTuple):
    label: str
    meaning: str


def boxes_of(question: Number) -> list[Box]:
    return [Box(_label(question, level), _meaning(level)) for level in question.levels]


def _label(question: Number, level: float) -> str:
    if level == 0.5:
        return "Best guess"
    if len(question.levels) == 3 and question.levels[1] == 0.5:
        return "Low" if level < 0.5 else "High"
    return f"{100 * level:g}% point"


def _meaning(level: float) -> str:
    if level == 0.5:
        return "As likely to be higher as lower"
    tail, side = (level, "lower") if level < 0.5 else (1 - level, "higher")
    odds = round(1 / tail, 6)
    chance = f"1 chance in {odds:,.0f}" if odds.is_integer() else f"A {100 * tail:g}% chance"
    return f"{chance} that it is {side}"


def read_numbers(question: Number, typed: Sequence[str]) -> Report:
    """Out of order, they are more likely a slip than anything that sorting would mend."""
    labels, numbers = [box.label.lower() for box in boxes_of(question)], []
    for label, text in zip(labels, typed, strict=True):
        if not text:
            raise InputError(f"fill in the {label} too")
        numbers.append(float(read_number(text, f"a number with no unit, for the {label}")))
    for (below, low), (above, high) in pairwise(zip(labels, numbers, strict=True)):
        if low > high:
            one, other = (isolated(with_unit(each, question.unit)) for each in (low, high))
            raise InputError(f"your {below} of {one} is above your {above} of {other}")
    return question.checked_report("the answer", numbers)


class Drawing(NamedTuple):
    """Each is in per cent of the way along the range."""

    low: float
    middle: float
    high: float
    outcome: float | None


def drawing_of(question: Number, report: Report, outcome: Outcome | None = None) -> Drawing:
    """The question must have a range."""
    assert question.range

    def along(number: float) -> float:
        start, end = question.scaled(np.array(question.range))
        return round(
            100 * float((np.clip(question.scaled(number), start, end) - start) / (end - start)), 1
        )

    said = question.by_level(report)
    ends = along(said[0]), along(float(question.centres(report))), along(said[-1])
    return Drawing(*ends, along(outcome) if isinstance(outcome, float) else None)
