"""Figures and errors as the pages say them."""

from collections.abc import Sequence

from markupsafe import Markup

from truecast.core.text import isolated, some_of
from truecast.questions.options import WithOptions
from truecast.questions.question import Question, Report
from truecast.reporting.distributions import likeliest_few
from truecast.reporting.formats import money, short_chance, signed

#: Templates reach all of these as `words`.
__all__ = [
    "KINDS",
    "against_others",
    "chances",
    "credit",
    "error",
    "gain",
    "money",
    "names",
    "number",
    "sentence",
    "short_chance",
]

KINDS = {
    "yes/no": "Yes or no",
    "choice": "One of several",
    "ordered": "A step on a scale",
    "numeric": "A number",
}
#: Its `format` escapes what it is given.
_ONE_CHANCE = Markup('<span class="chance"><bdi>{}</bdi> <b>{}</b></span>')


def sentence(problem: object) -> str:
    text = str(problem)
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


def chances(question: Question, report: Report) -> str:
    if not isinstance(question, WithOptions):
        return short_chance(report)
    given = {option: chance for option, chance in question.published(report).items() if chance}
    return Markup(" ").join(_ONE_CHANCE.format(*each) for each in likeliest_few(given))


def names(people: Sequence[str], most: int = 5) -> str:
    return some_of(people, most, isolated)


def credit(amount: float) -> str:
    """To three significant digits."""
    return "under 0.0001" if 0 < amount < 1e-4 else f"{amount:.3g}"


def error(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def number(value: int) -> str:
    return f"{value:,}"


def gain(change: float) -> str:
    return signed(round(change, 9)).replace("-", "−")


def against_others(relative: float | None) -> str:
    """In words, since a signed score leaves a reader unsure which way is better."""
    if relative is None:
        return "–"
    if abs(relative) < 0.0005:
        return "level"
    return f"{abs(relative):.3f} {'better' if relative < 0 else 'worse'}"
