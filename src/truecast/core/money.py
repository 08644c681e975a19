"""Amounts of money: how they are read, divided and shown."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from truecast.core.errors import InputError
from truecast.core.numbers import THOUSANDS_OR_DECIMALS, ungrouped
from truecast.core.text import quoted

MAX_AMOUNT = 10**11
CURRENCY_SIGNS = "$€£"


def read_amount(text: str, what: str = "an amount of 0 or more") -> Decimal:
    """Money seldom has three decimals, so 1.500 is as ambiguous as 1,500."""
    bare = text.strip(f"{CURRENCY_SIGNS} \xa0")
    number = ungrouped(bare)
    if number is None or number.startswith(("+", "-")):
        raise InputError(f"{quoted(text)} is not {what}, such as 12.50")
    if THOUSANDS_OR_DECIMALS.fullmatch(bare):
        raise InputError(
            f"{text!r} could be {bare[:-4]}{bare[-3:]} or about {bare[:-4]}. Write it without the "
            "thousands separator, or with two decimals or four"
        )
    if (amount := Decimal(number)) >= MAX_AMOUNT:
        raise InputError(f"{text:.80} is past the limit of {MAX_AMOUNT:,}")
    return amount


def read_cents(text: str) -> int:
    what = "an amount of 0 or more in whole cents"
    if (cents := 100 * Fraction(read_amount(text, what))).denominator != 1:
        raise InputError(f"{quoted(text)} is not {what}, such as 12.50")
    return int(cents)


def to_the_cent(exact: Sequence[Fraction]) -> list[int]:
    """Rounded down. The odd cents go to the largest remainders, earliest first."""
    paid = [math.floor(amount) for amount in exact]
    by_remainder = sorted(range(len(paid)), key=lambda i: paid[i] - exact[i])
    for i in by_remainder[: int(sum(exact)) - sum(paid)]:
        paid[i] += 1
    return paid


def as_money(cents: int) -> str:
    return f"{Decimal(cents).scaleb(-2):,}"
