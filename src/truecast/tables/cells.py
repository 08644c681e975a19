"""What a cell's text means under the user's options, and which option would mend a bad one."""

import math
import re

from truecast.core.errors import InputError
from truecast.core.text import plain_number
from truecast.questions.probabilities import (
    LooksLikePercent,
    NotANumber,
    OutOfRange,
    read_probability,
)
from truecast.questions.question import VOID, Question, UnknownOutcome
from truecast.tables.options import ReadingOptions, texts

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "none", "nil"}
    | {"missing", "-", "--", "–", "—", ".", "?", "\\n"}
)
_UNRESOLVED = {"unresolved", "pending", "open", "tbd"}
_IF_NOT_FORECASTS = "If this column holds no forecasts, --ignore it"


def option_for(value: str) -> str:
    """`=VALUE` as it must be typed in a shell, where a leading minus is then not an option."""
    return "=" + (value if re.fullmatch(r"[\w.,%+-]+", value) else repr(value))


def _if_absent(text: str) -> str:
    return f"If it marks an absent forecast, add --missing{option_for(text)}"


class CellReader:
    def __init__(self, options: ReadingOptions, *, suggests_options: bool = True) -> None:
        """A command that lacks --missing, --ignore and the like must not suggest them."""
        self._suggests_options = suggests_options
        self._percent = bool(options.get("percent"))
        self._missing = MISSING | {x.strip().casefold() for x in texts(options.get("missing"))}
        numbers = filter(None, map(plain_number, self._missing))
        self._missing_numbers = set(map(float, numbers))
        self._own_spellings: dict[str, str] = {}
        own = {"yes": options.get("yes"), "no": options.get("no"), VOID: options.get("void")}
        for outcome, spellings in own.items():
            for text in texts(spellings):
                if self._own_spellings.setdefault(text.strip().casefold(), outcome) != outcome:
                    raise InputError(
                        f"{text!r} is given to more than one of --yes, --no and --void"
                    )

    def is_missing(self, text: str) -> bool:
        if text.casefold() in self._missing:
            return True
        number = plain_number(text) if self._missing_numbers else None
        return number is not None and float(number) in self._missing_numbers

    def probability(self, text: str) -> float:
        """NaN if the cell marks an absence."""
        if self.is_missing(text):
            return math.nan
        try:
            return read_probability(text, self._percent)
        except NotANumber as error:
            raise self._error(str(error), _if_absent(text)) from None
        except LooksLikePercent as error:
            problem = f"{error}. If the numbers run from 0 to 100, add --percent"
            raise self._error(problem, _IF_NOT_FORECASTS) from None
        except OutOfRange as error:
            raise self._error(str(error), f"{_if_absent(text)}. {_IF_NOT_FORECASTS}") from None

    def outcome(self, question: Question, text: str) -> str | None:
        """One of the question's outcomes, `VOID`, or None while the event is unresolved."""
        word = text.casefold()
        if word in self._own_spellings:
            return self._own_spellings[word]
        if self.is_missing(text) or word in _UNRESOLVED:
            return None
        try:
            return question.read_outcome(text)
        except UnknownOutcome:
            typed = option_for(text)
            raise self._error(
                f"{text!r} is not a known outcome. An event has two possible outcomes, written "
                "1/0, yes/no or true/false, or else it is void; split a question with more than "
                "two into yes/no events",
                f"Say what this value means with --yes{typed}, --no{typed} or --void{typed}, or "
                f"--missing{typed} for unresolved",
            ) from None

    def _error(self, problem: str, remedy: str) -> InputError:
        return InputError(f"{problem}. {remedy}" if self._suggests_options else problem)
