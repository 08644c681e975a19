"""Numbers as people write them: 0.5, 0,5, −2, 1e6, 1,250.5 or 1 250.

1,500 is one and a half in some countries and fifteen hundred in others, so it is never guessed.
"""

import re
from collections.abc import Collection
from decimal import Decimal

from truecast.core.errors import InputError

_PLAIN = re.compile(r"[+\-−]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(
    r"[+\-−]?[1-9]\d{0,2}(?P<by>[,.' \xa0\u202f])\d{3}((?P=by)\d{3})*((?!(?P=by))[.,]\d+)?",
    re.ASCII,
)
#: 1,500 or 1.500.
THOUSANDS_OR_DECIMALS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
_AMOUNT = re.compile(
    r"(?:([$€£¥₹])\s*)?(\()?([+\-−])?(?:([$€£¥₹])\s*)?(.+?)(?:\s*([$€£¥₹%]))?(?(2)\))"
)
_LEVEL = re.compile(r"(?:quantile|q|p)?[ _]?([\d.,]+(?:e-\d+)?) ?(%?)", re.ASCII | re.IGNORECASE)
#: Levels are the same if they agree to so many decimals, as they do after being held as float32.
LEVEL_DECIMALS = 6


def plain_number(text: str) -> str | None:
    """The text as Python would write it, if it is a number with a decimal point or comma.

    For values that cannot reach 1,000, such as probabilities. For others, use `read_number`.
    """
    return text.replace(",", ".").replace("−", "-") if _PLAIN.fullmatch(text) else None


def without_percent(text: str) -> str:
    return text.removesuffix("%").rstrip()


def written_number(text: str) -> str | None:
    """`plain_number`, without any per cent sign."""
    return plain_number(without_percent(text))


def ungrouped(text: str) -> str | None:
    """`plain_number`, without separators that can only mark thousands, as in 1.250,5 or 1 250."""
    if (grouped := _GROUPED.fullmatch(text)) and not THOUSANDS_OR_DECIMALS.fullmatch(text):
        text = text.replace(grouped["by"], "")
    return plain_number(text)


def written_amount(text: str) -> str | None:
    """`ungrouped`, without any per cent sign."""
    return ungrouped(without_percent(text))


def without_unit(text: str) -> tuple[str, str]:
    """The number and the unit's sign in an amount, as -$1,200, (3.5) or 12 € in a spreadsheet."""
    if not (found := _AMOUNT.fullmatch(text)):
        return text, ""
    outside, bracket, sign, before, digits, after = found.groups(default="")
    if (unit := outside + before + after) and digits == "-":  # How accounts write nothing.
        return "0", unit
    return f"{'-' if bracket else ''}{sign}{digits}", unit


def written_level(text: str) -> float | None:
    """A quantile's level, as 0.1, 10%, q10 or p10. Three digits are thousandths, as in q025."""
    if not (found := _LEVEL.fullmatch(text.strip())) or not (number := plain_number(found[1])):
        return None
    if len(number) > 2 and number.isdigit() and text.strip()[0].isalpha() and number != "100":
        number = f"0.{number}"
    return round(float(number) / (100 if found[2] or float(number) >= 1 else 1), LEVEL_DECIMALS)


def has_decimal_comma(text: str) -> bool:
    """Whether it is a number whose comma cannot mark thousands."""
    bare = without_percent(text)
    has_one = bare.count(",") == 1 and bare.find(",") > bare.rfind(".")
    return has_one and bool(ungrouped(bare)) and not THOUSANDS_OR_DECIMALS.fullmatch(bare)


def ambiguous_among(texts: Collection[str]) -> str | None:
    """The first that is like 1,500 or, if others have a decimal comma, like 1.500."""
    mark = "." if any(map(has_decimal_comma, texts)) else ","
    marked = (text for text in texts if mark in text)
    return next((x for x in marked if THOUSANDS_OR_DECIMALS.fullmatch(without_percent(x))), None)


def two_readings(text: str) -> str:
    """What to say of an ambiguous number. With a fourth decimal, it could not be thousands."""
    decimal = str(written_number(text))
    return (
        f"{text!r} could be {decimal.replace('.', '')} or {decimal}0, since the "
        f"{'comma' if ',' in text else 'point'} may mark thousands or decimals. Write one of those"
    )


def read_number(text: str, what: str = "a number, such as 0.25") -> Decimal:
    """A lone number of any size."""
    if ambiguous_among([bare := text.strip()]):
        raise InputError(two_readings(bare))
    if (number := ungrouped(bare)) is None:
        raise InputError(f"{text!r:.80} is not {what}")
    return Decimal(number)


def split_numbers(text: str) -> list[str]:
    """A typed list, as 0.2,0.8 or [20%, 80%]. Beside semicolons or spaces, 0,2 is one number."""
    bare = re.sub(r"\s+%", "%", text.strip().strip("[](){}").strip())
    if ";" in bare:
        return re.split(r"\s*;\s*", bare)
    spaced = re.split(r",?\s+", bare)
    if spaced[1:] and ("." not in bare or ambiguous_among(spaced)):
        return spaced
    return re.split(r"\s*,\s*|\s+", bare)


def read_numbers(text: str, what: str = "a list of numbers, such as 0.1,0.5") -> list[Decimal]:
    """A typed list of numbers of any size. A per cent sign is only a unit: 5% is 5."""
    parts = split_numbers(text)
    if ambiguous := ambiguous_among(parts):
        raise InputError(two_readings(ambiguous))
    numbers = [number for part in parts if (number := written_amount(part))]
    if len(numbers) < len(parts):
        raise InputError(f"{text!r:.80} is not {what}")
    return list(map(Decimal, numbers))
