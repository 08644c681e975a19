"""Amounts of money: how they are read, divided and shown."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from truecast.core.errors import InputError
from truecast.core.text import THOUSANDS_OR_DECIMALS, quoted

MAX_AMOUNT = 10**11
CURRENCY_SIGNS = "$€£"

_AMOUNT = re.compile(
    r"(?P<whole>\d*|[1-9]\d{0,2}(?P<group>[,. '\xa0\u202f])\d{3}(?:(?P=group)\d{3})*)"
    r"(?:(?P<point>[.,])(?P<decimals>\d+))?",
    re.ASCII,
)


def read_amount(text: str, what: str = "an amount of 0 or more") -> Decimal:
    bare = text.strip(f"{CURRENCY_SIGNS} \xa0")
    if THOUSANDS_OR_DECIMALS.fullmatch(bare) and bare[0].isdigit():
        raise InputError(
            f"{text!r} could be {bare[:-4]}{bare[-3:]} or about {bare[:-4]}. Write it without the "
            "thousands separator, or with two decimals or four"
        )
    match = _AMOUNT.fullmatch(bare)
    if not bare or not match or (match["point"] and match["point"] == match["group"]):
        raise InputError(f"{quoted(text)} is not {what}, such as 12.50")
    whole = re.sub(r"\D", "", match["whole"])
    if (amount := Decimal(f"0{whole}.{match['decimals'] or 0}")) >= MAX_AMOUNT:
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
