"""What a cell's text means: a probability, an outcome, or nothing."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal

from truecast.core.errors import InputError

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "none", "nil"}
    | {"missing", "-", "--", "–", "—", ".", "?", "\\n"}
)
VOID = -1.0
_OUTCOMES = {
    **dict.fromkeys(["yes", "y", "true", "t"], 1.0),
    **dict.fromkeys(["no", "n", "false", "f"], 0.0),
    **dict.fromkeys(["void", "voided", "annulled", "cancelled", "canceled", "ambiguous"], VOID),
    **dict.fromkeys(["unresolved", "pending", "open", "tbd"], math.nan),
}
_IF_NOT_FORECASTS = "If this column holds no forecasts, --ignore it"
_NUMBER = re.compile(r"[+\-−]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", re.ASCII)


def plain_number(text: str) -> str | None:
    """The text as Python would write it, if it is a number with a decimal point or comma."""
    return text.replace(",", ".").replace("−", "-") if _NUMBER.fullmatch(text) else None


def option_for(value: str) -> str:
    """`=VALUE` as it must be typed in a shell, where a leading minus is then not an option."""
    return "=" + (value if re.fullmatch(r"[\w.,%+-]+", value) else repr(value))


def _if_absent(text: str) -> str:
    return f"If it marks an absent forecast, add --missing{option_for(text)}"


class CellReader:
    """Reads cells under the user's options. An absent value is NaN."""

    def __init__(
        self,
        *,
        missing: Collection[str] = (),
        percent: bool = False,
        yes: Collection[str] = (),
        no: Collection[str] = (),
        void: Collection[str] = (),
        takes_options: bool = True,
    ) -> None:
        self._takes_options = takes_options
        self._missing = MISSING | {text.strip().casefold() for text in missing}
        numbers = filter(None, map(plain_number, self._missing))
        self._missing_numbers = set(map(float, numbers))
        self._percent = percent
        self._named: dict[str, float] = {}
        for texts, value in ((yes, 1.0), (no, 0.0), (void, VOID)):
            for text in texts:
                if self._named.setdefault(text.strip().casefold(), value) != value:
                    raise InputError(
                        f"{text!r} is given to more than one of --yes, --no and --void"
                    )

    def is_missing(self, text: str) -> bool:
        if text.casefold() in self._missing:
            return True
        number = plain_number(text) if self._missing_numbers else None
        return number is not None and float(number) in self._missing_numbers

    def is_number(self, text: str) -> bool:
        return plain_number(text.removesuffix("%").rstrip()) is not None

    def probability(self, text: str) -> float:
        if self.is_missing(text):
            return math.nan
        number = plain_number(text.removesuffix("%").rstrip())
        if number is None:
            raise self._error(
                f"{text!r} is not a probability, such as 0.7 or 70%", _if_absent(text)
            )
        in_percent = self._percent or text.endswith("%")
        # In decimal, so that 62.6% is exactly the float 0.626.
        value = float(Decimal(number).scaleb(-2) if in_percent else number)
        if 0 <= value <= 1:
            return value
        if not in_percent and 1 < value <= 100:
            scale = "If the numbers run from 0 to 100, add --percent"
            raise self._error(f"{text} is above 1, outside [0, 1]. {scale}", _IF_NOT_FORECASTS)
        span = "0 to 100 percent" if in_percent else "[0, 1]"
        raise self._error(f"{text} is outside {span}", f"{_if_absent(text)}. {_IF_NOT_FORECASTS}")

    def _error(self, problem: str, remedy: str) -> InputError:
        return InputError(f"{problem}. {remedy}" if self._takes_options else problem)

    def outcome(self, text: str) -> float:
        """1, 0, `VOID`, or NaN while unresolved."""
        word = text.casefold()
        if word in self._named:
            return self._named[word]
        if self.is_missing(text):
            return math.nan
        if word in _OUTCOMES:
            return _OUTCOMES[word]
        if (number := plain_number(text)) and float(number) in (0, 1):
            return abs(float(number))
        typed = option_for(text)
        raise self._error(
            f"{text!r} is not a known outcome. An event has two possible outcomes, written 1/0, "
            "yes/no or true/false, or else it is void; split a question with more than two into "
            "yes/no events",
            f"Say what this value means with --yes{typed}, --no{typed} or --void{typed}, or "
            f"--missing{typed} for unresolved",
        )


def typed_probability(text: str) -> float:
    """One that was typed in a shell or a form, where it cannot be absent."""
    with suppress(InputError):
        if not math.isnan(value := CellReader().probability(text.strip())):
            return value
    raise InputError(f"{text!r} is not a probability. Write it from 0 to 1, as 0.7, or as 70%")
