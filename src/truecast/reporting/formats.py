"""Numbers and tables as people read them, the same in a terminal and on a page."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

SYMBOLS = {"eta": "η", "gamma": "γ"}
_SECONDS_IN = {"year": 31_557_600, "day": 86_400, "hour": 3600, "minute": 60}

#: Only a wild forecast of a number gives such a figure.
_VAST = 1e12

_Row = TypeVar("_Row")
#: For each heading, how a row gives its cell.
Columns: TypeAlias = dict[str, Callable[[_Row], str]]


class Grid(NamedTuple):
    """A table of finished text."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: The positions of the columns that hold words. The others are aligned as numbers.
    words: Sequence[int] = (0,)
    note: str = ""
    #: The positions of the columns that hold two numbers, and so need more room.
    ranges: Sequence[int] = ()
    #: The positions of the rows that should catch the eye.
    flagged: Sequence[int] = ()


def grid_of(
    title: str,
    rows: Iterable[_Row],
    columns: Columns[_Row],
    *,
    only_if: Mapping[str, object] = {},
    words: Collection[str] = (),
    note: str = "",
) -> Grid:
    """The first column holds words, as do those in `words`. `only_if` can leave columns out."""
    header = [name for name in columns if only_if.get(name, True)]
    cells = [[columns[name](row) for name in header] for row in rows]
    worded = [place for place, name in enumerate(header) if not place or name in words]
    return Grid(title, header, cells, worded, note)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """Rounded down, so that nobody thinks that they have longer than they do."""
    spans = ((int(abs(seconds) // size), unit) for unit, size in _SECONDS_IN.items())
    return next((count(*each) for each in spans if each[0] > 1), "under two minutes")


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def whole_percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def signed(value: float | None, decimals: int = 4) -> str:
    if value is None:
        return ""
    if value == 0:
        return "0"
    if abs(value) >= _VAST:
        return f"{value:+.3g}"
    # A figure that rounded to zero would hide which side of zero it is on.
    return f"{value:+.{min(12, max(decimals, -math.floor(math.log10(abs(value)))))}f}"


def interval(bounds: Sequence[float] | None) -> str:
    if bounds is None:
        return ""
    low, high = map(signed, bounds)
    return "always the same" if low == high else f"{low} to {high}"


def figure(value: float | None) -> str:
    """About four significant digits, at any size."""
    if value is None or not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e10 else f"{value:.4g}"


def amount(value: float, digits: int = 6) -> str:
    """A forecast of a number. It is never rounded past a whole one, or into powers of ten."""
    return f"{value:,.0f}" if 10**digits / 10 <= abs(value) < 1e15 else f"{value:,.{digits}g}"


def error(value: float | None, digits: int = 4, *, has_numbers: bool = False) -> str:
    """That of chances has a fixed number of decimals. That of numbers may be of any size."""
    if value is None:
        return "–"
    return amount(value, digits) if has_numbers else f"{value:.{digits}f}"


def short_error(value: float | None) -> str:
    """Of any kind of question."""
    return error(value, 3, has_numbers=value is not None and value >= 100)


def money(amount: float | None) -> str:
    """In any currency. A price may be a fraction of a cent."""
    if amount is None:
        return "–"
    return f"{amount:.2g}" if 0 < abs(amount) < 0.1 or abs(amount) > _VAST**2 else f"{amount:,.2f}"


def compact(value: float, digits: int) -> str:
    """As 1.5e6, not 1.5e+06."""
    return f"{value:.{digits}g}".replace("e+0", "e").replace("e+", "e")


def horizon(rounds: int) -> str:
    short = compact(rounds, 3)
    return short if rounds >= 10_000 and float(short) == rounds else f"{rounds:,}"


def setting(value: object) -> str:
    """A parameter's value. A user's rule may take one that is not a number."""
    return format(value, ".3g") if isinstance(value, float) else str(value)


def learner(name: str, parameters: Mapping[str, float]) -> str:
    settings = (f"{SYMBOLS.get(key, key)}={setting(value)}" for key, value in parameters.items())
    return " ".join([name, *settings])


def yes_no(answer: bool | None) -> str:
    return {True: "yes", False: "no", None: ""}[answer]


def error_saved(gain_percent: float | None) -> str:
    """As "9.1% less", to go before "error". None is a loss against a baseline with no error."""
    if gain_percent is None or gain_percent < -_VAST:
        return "more"
    if gain_percent == 0:
        return "no more and no less"
    size = abs(gain_percent)
    amount = "under 0.1" if size < 0.1 else f"{size:.1f}" if size < 100 else f"{size:,.0f}"
    return f"{amount}% {'less' if gain_percent > 0 else 'more'}"


def _against_the_crowd(skill: float, decimals: int) -> tuple[str, str]:
    if skill < -10:  # Only a crowd that hardly erred gives such a figure.
        return "over 1,000%", "more"
    return f"{abs(skill):.{decimals}%}", "less" if skill >= 0 else "more"


def skill(value: float | None) -> str:
    if value is None:
        return "–"
    return (
        "same error" if abs(value) < 0.0005 else " ".join([*_against_the_crowd(value, 1), "error"])
    )


def skill_interval(bounds: Sequence[float] | None) -> str:
    if bounds is None:
        return ""
    low, high = (_against_the_crowd(each, int(abs(each) < 0.02)) for each in bounds)
    if low == high:
        return f"about {' '.join(low)}" if any(bounds) else "always the same"
    if low[1] != high[1]:
        return f"{' '.join(low)} to {' '.join(high)}"
    near, far = (low, high) if low[1] == "less" else (high, low)
    return f"{near[0]} to {' '.join(far)}"


def bankroll(value: float) -> str:
    return "under 0.00001" if value < 0.00001 else f"{value:.5f}"


def told_apart(one: float, other: float) -> tuple[str, str]:
    """To four decimals, or as many more as show the difference."""
    if max(one, other) >= _VAST:
        return figure(one), figure(other)
    digits = next((n for n in range(4, 13) if round(one, n) != round(other, n)), 4)
    return f"{one:.{digits}f}", f"{other:.{digits}f}"


def chance(probability: float) -> str:
    """Rounding never makes a forecast look certain."""
    if 0 < probability < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < probability < 1 else f"{probability:.1%}"


def short_chance(probability: float) -> str:
    return chance(probability).replace(".0%", "%")
