"""Numbers and tables as people read them, the same in a terminal and on a page."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Grid(NamedTuple):
    """A table of finished text."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: The positions of the columns that hold words. The others are aligned as numbers.
    words: Sequence[int] = (0,)
    note: str = ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def signed(value: float | None) -> str:
    if value is None:
        return ""
    if value == 0:
        return "0"
    # A figure that rounded to zero would hide which side of zero it is on.
    return f"{value:+.{min(12, max(4, -math.floor(math.log10(abs(value)))))}f}"


def interval(bounds: Sequence[float] | None) -> str:
    return "" if bounds is None else f"{signed(bounds[0])} to {signed(bounds[1])}"


def figure(value: float | None) -> str:
    """About four significant digits, at any size."""
    if value is None or not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e10 else f"{value:.4g}"


def compact(value: float, digits: int) -> str:
    """As 1.5e6, not 1.5e+06."""
    return f"{value:.{digits}g}".replace("e+0", "e").replace("e+", "e")


def horizon(rounds: int) -> str:
    short = compact(rounds, 3)
    return short if rounds >= 10_000 and float(short) == rounds else f"{rounds:,}"


def learner(name: str, parameters: Mapping[str, float]) -> str:
    symbols = {"eta": "η", "gamma": "γ"}
    settings = (f"{symbols.get(key, key)}={value:.3g}" for key, value in parameters.items())
    return " ".join([name, *settings])


def yes_no(answer: bool | None) -> str:
    return {True: "yes", False: "no", None: ""}[answer]
