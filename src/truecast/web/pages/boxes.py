"""The boxes in which a report is typed, in per cent: one for yes, or one for each option."""

from collections.abc import Sequence

from truecast.core.errors import InputError
from truecast.core.text import isolated
from truecast.questions.options import WithOptions
from truecast.questions.probabilities import read_probability, written_number
from truecast.questions.question import Question, Report


class MayBeAFraction(InputError):
    """A bare number between 0 and 1. With a per cent sign after it, it would be taken."""


def _filled(chance: float) -> str:
    return f"{100 * chance:.6g}" + ("%" if 0 < chance < 0.01 else "")


def filled_with(question: Question, report: Report | None) -> list[str]:
    if not isinstance(question, WithOptions):
        return ["" if report is None else _filled(report)]
    return [""] * len(question.options) if report is None else list(map(_filled, report))


def _chance(text: str, where: str = "") -> float:
    try:
        return read_probability(text, percent=True)
    except InputError:
        raise InputError(f"{text!r:.40}{where} is not a number from 0 to 100") from None


def read_boxes(question: Question, typed: Sequence[str], *, confirmed: bool = False) -> Report:
    """An option whose box is empty has no chance. A bare 0.7 is taken only if `confirmed`."""
    if len(typed) != len(filled_with(question, None)):
        raise InputError(f"there are {len(question.outcomes)} outcomes, but {len(typed)} chances")
    if isinstance(question, WithOptions):
        boxes = zip(question.options, typed, strict=True)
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
