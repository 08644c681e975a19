"""What is said of forecasts of numbers: their error's name, and their intervals."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from truecast.questions.number import SINGLE, Number
from truecast.questions.question import Report
from truecast.reporting.formats import amount
from truecast.reporting.glossary import ERROR

ON_SKILL = (
    "Skill counts every number as if it were within a range, so one wild forecast cannot swamp it."
)
ON_RELATIVE = (
    "Here the error counts every number as if it were within a range, and runs from 0 to 1."
)


class Measure(NamedTuple):
    #: As a column's heading.
    name: str
    sentences: str


def measure_of(questions: Sequence[Number], *, among_others: bool = False) -> Measure:
    """The error, by the name that its users know."""
    name, what = "quantile score", "twice the mean pinball loss over the levels"
    if all(each.levels == SINGLE for each in questions):
        name, what = "MAE", "the mean absolute error: how far a forecast was from the outcome"
    elif all(0.5 in x.levels and np.allclose(x.taus + x.taus[::-1], 1) for x in questions):
        name = "WIS"
        what = "the weighted interval score: it grows with an interval's width, and with any miss"
    units = {each.unit for each in questions}
    where = (
        f"It is in {units.pop() or 'the same unit as the forecasts'}"
        if len(units) == 1
        else "It is in each one's unit"
    )
    if any(each.scale == "log" for each in questions):
        where = "It is on the log scale, where 0.1 is a miss of about a tenth"
    if any(each.range for each in questions):
        where = "Here it is divided by the width of the range, on the question's own scale"
    if among_others:
        return Measure(ERROR.name, f"For a number, the error is {what}. {where}.")
    return Measure(name, f"{name if name.isupper() else 'The ' + name} is {what}. {where}.")


def interval_name(question: Number, places: tuple[int, int]) -> str:
    return f"{100 * (question.levels[places[1]] - question.levels[places[0]]):.4g}%"


def interval_in_words(question: Number, report: Report, digits: int = 6) -> str:
    """As "120 to 210". Empty for a single number."""
    places = question.interval()
    return " to ".join(amount(report[place], digits) for place in places) if places else ""


def number_in_words(question: Number, report: Report, digits: int = 6) -> str:
    """As "150 MW (80%: 120 to 210)"."""
    centre = with_unit(float(question.centres(report)), question.unit, digits)
    if not (places := question.interval()):
        return centre
    ends = interval_in_words(question, report, digits)
    return f"{centre} ({interval_name(question, places)}: {ends})"


def with_unit(number: float, unit: str | None, digits: int = 15) -> str:
    return f"{amount(number, digits)} {unit or ''}".rstrip()


def score_in(row: Mapping[str, Any], key: str) -> Any:
    """Such as `brier`, under whichever of its two names the row has."""
    return row[key] if key in row else row[key.replace("brier", "error")]


def with_error_keys(row: Mapping[str, Any]) -> dict[str, Any]:
    """Where any event is a number, no key calls the error a Brier score."""
    return {key.replace("brier", "error"): value for key, value in row.items()}
