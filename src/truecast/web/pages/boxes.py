"""The boxes in which a report is typed: one for each of its question's fields.

Chances are typed in per cent. Any other report is typed as its question reads it.
"""

from collections.abc import Sequence

import numpy as np

from truecast.core.errors import InputError
from truecast.core.numbers import written_number
from truecast.core.text import in_full, isolated
from truecast.questions.categorical import read_probability
from truecast.questions.number import Number
from truecast.questions.question import Question, Report
from truecast.reporting.distributions import gives_chances
from truecast.reporting.formats import count
from truecast.web.pages.numbers import read_numbers


class MayBeAFraction(InputError):
    """A bare number between 0 and 1. With a per cent sign after it, it would be taken."""


def _in_per_cent(chance: float) -> str:
    return f"{100 * chance:.6g}" + ("%" if 0 < chance < 0.01 else "")


def filled_with(question: Question, report: Report | None) -> list[str]:
    if report is None:
        return [""] * len(question.fields)
    return list(
        map(_in_per_cent if gives_chances(question) else in_full, np.ravel(report).tolist())
    )


def _chance(text: str, where: str = "") -> float:
    try:
        return read_probability(text, percent=True)
    except InputError:
        raise InputError(f"{text!r:.40}{where} is not a number from 0 to 100") from None


def read_boxes(question: Question, typed: Sequence[str], *, confirmed: bool = False) -> Report:
    """An option whose box is empty has no chance. A bare 0.7 is taken only if `confirmed`."""
    if len(typed) != len(question.fields):
        raise InputError(f"it takes {count(len(question.fields), 'number')}, not {len(typed)}")
    if isinstance(question, Number):
        return read_numbers(question, typed)
    if not gives_chances(question):
        return question.read_report(";".join(typed))
    if len(typed) > 1:
        boxes = zip(question.fields, typed, strict=True)
        chances = [_chance(text or "0", f", for {isolated(option)},") for option, text in boxes]
        return question.checked_report("the answer", chances)
    (text,) = typed
    chance = _chance(text)
    # With options, fractions cannot add up to 100. Here, nothing else would catch one.
    if 0 < chance < 0.01 and not (confirmed or text.endswith("%")):
        number, meant = written_number(text), f"{1e4 * chance:.6g}"
        raise MayBeAFraction(
            f"this is in per cent. For {meant}%, type {meant}. If you do mean {number}%, type "
            "it with the sign"
        )
    return question.checked_report("the answer", chance)
