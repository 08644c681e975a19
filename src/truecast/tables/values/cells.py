"""What a cell's text means under the user's options."""

import math

from truecast.core.errors import InputError
from truecast.core.numbers import ambiguous_among, plain_number, written_number
from truecast.core.option_names import named
from truecast.core.text import from_spreadsheet, quoted
from truecast.questions.numeric import Numeric
from truecast.questions.options import WithOptions
from truecast.questions.probabilities import read_odds, read_probability
from truecast.questions.question import VOID, Question, UnknownOutcome
from truecast.tables.options import OneOrMore, ReadingOptions, texts
from truecast.tables.table import Column

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "none", "nil"}
    | {"missing", "-", "--", "–", "—", ".", "?", "\\n"}
)
#: In place of a probability, where the cell takes an earlier forecast back.
TAKEN_BACK = -1.0
_UNRESOLVED = {"unresolved", "pending", "open", "tbd"}
#: An outcome in a column that is formatted like the forecasts beside it.
_AS_PERCENTAGES = {100.0: "1", 0.0: "0"}


class _Spellings:
    """Ways to write one thing. A number matches however it is written: -1 is -1.0."""

    def __init__(self, given: OneOrMore) -> None:
        self.words = {text.strip().casefold() for text in texts(given)}
        clear = (word for word in self.words if not ambiguous_among([word]))
        self._numbers = set(map(float, filter(None, map(plain_number, clear))))

    def __contains__(self, text: str) -> bool:
        if text.casefold() in self.words:
            return True
        number = plain_number(text) if self._numbers else None
        return number is not None and float(number) in self._numbers


class CellReader:
    def __init__(self, options: ReadingOptions) -> None:
        self.percent, self.odds = bool(options.get("percent")), bool(options.get("odds"))
        self.normalise = bool(options.get("normalise"))
        self._missing = _Spellings([*MISSING, *texts(options.get("missing"))])
        self._withdrawn = _Spellings(options.get("withdrawn"))
        own = {"yes": options.get("yes"), "no": options.get("no"), VOID: options.get("void")}
        self._outcomes = {outcome: _Spellings(given) for outcome, given in own.items()}
        for word in (word for spellings in self._outcomes.values() for word in spellings.words):
            options_given = [named(key) for key, each in self._outcomes.items() if word in each]
            if len(options_given) > 1:
                raise InputError(f"{word!r} is given to both {' and '.join(options_given[:2])}")

    def is_missing(self, text: str) -> bool:
        return text in self._missing

    def takes_back(self, text: str) -> bool:
        return text in self._withdrawn

    def filled(self, column: Column) -> list[str]:
        """The column's texts that mark neither an absence nor a withdrawal."""
        return list(filter(self.is_filled, column.texts))

    def is_filled(self, text: str) -> bool:
        return text not in self._missing and text not in self._withdrawn

    def numbers(self, column: Column) -> list[float]:
        """Those among its texts, as they are written."""
        return list(map(float, filter(None, map(written_number, self.filled(column)))))

    def probability(self, text: str) -> float:
        """Or NaN for an absence, or `TAKEN_BACK`."""
        if text in self._withdrawn:
            return TAKEN_BACK
        if text in self._missing:
            return math.nan
        return read_odds(text) if self.odds else read_probability(text, self.percent)

    def may_be_a_fraction(self, text: str) -> bool:
        """Among percentages, 0.7 is read as 0.7%, but may have been meant as 70%."""
        return self.percent and 0 < float(plain_number(text) or 0) < 1

    def share(self, text: str) -> float:
        """`probability`, for a report that will be scaled, so that it may be of any size."""
        number = plain_number(text)
        if number and 1 < float(number) < math.inf and self.is_filled(text):
            return float(number) / (100 if self.percent else 1)
        return self.probability(text)

    def outcome(self, question: Question, text: str) -> str | None:
        """One of the question's outcomes, `VOID`, or None while the event is unresolved."""
        if isinstance(question, WithOptions):
            return self._option(question, from_spreadsheet(text))
        for outcome, spellings in self._outcomes.items():
            if text in spellings:
                return outcome
        # A 0 that marks absent odds still means no, unless no has been given another spelling.
        usual = question.outcome_named(text.casefold())
        if usual and not self._outcomes[usual].words:
            return usual
        if text in self._missing or text.casefold() in _UNRESOLVED:
            return None
        if text.endswith("%") and (number := written_number(text)):
            text = _AS_PERCENTAGES.get(float(number), text)
        try:
            return question.read_outcome(text)
        except UnknownOutcome:
            raise UnknownOutcome(
                f"{quoted(text)} is not a known outcome. An event's is 1 or 0, yes or no, true or "
                "false, or else void"
            ) from None

    def _option(self, question: WithOptions, text: str) -> str | None:
        """An option may be called `none` or `open`. But -999 among amounts may mark an absence."""
        given = next((each for each in self._outcomes if text in self._outcomes[each]), None)
        if given == VOID:
            return VOID
        is_absent = text in self._missing or text.casefold() in _UNRESOLVED
        if is_absent and plain_number(text) and isinstance(question, Numeric):
            return None
        found = question.outcome_named(text.casefold()) or question.outcome_named(given or "")
        return found or (None if is_absent else question.read_outcome(text))
