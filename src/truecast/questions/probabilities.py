"""A probability as people write it: 0.7, 0,7 or 70%. Every kind of report is made of these."""

from decimal import Decimal

from truecast.core.errors import InputError
from truecast.core.numbers import plain_number
from truecast.core.numbers import split_numbers as split_numbers
from truecast.core.numbers import written_number as written_number


class LooksLikePercent(InputError):
    """A bare number is above 1 and at most 100."""


def read_probability(text: str, percent: bool = False) -> float:
    """With `percent`, a bare number runs from 0 to 100."""
    number = written_number(text)
    if number is None:
        raise InputError(f"{text!r} is not a probability, such as 0.7 or 70%")
    in_percent = percent or text.endswith("%")
    # In decimal, so that 62.6% is exactly the float 0.626.
    value = float(Decimal(number).scaleb(-2) if in_percent else number)
    if 0 <= value <= 1:
        return value
    if not in_percent and 1 < value <= 100:
        raise LooksLikePercent(f"{text} is above 1, outside [0, 1]")
    raise InputError(f"{text} is outside {'0 to 100 percent' if in_percent else '[0, 1]'}")


def read_odds(text: str) -> float:
    """The probability at which decimal odds are fair."""
    number = plain_number(text)
    if number is None or text.startswith("+"):  # +150 is the American way to write 2.5.
        raise InputError(f"{text!r} is not decimal odds, such as 2.5")
    if float(number) < 1:
        raise InputError(f"{text} is below 1, which decimal odds never are")
    return 1 / float(number)
