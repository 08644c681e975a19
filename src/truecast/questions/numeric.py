"""How many? An ordered question whose options are bins, and whose outcome is a number."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from truecast.core.arrays import Floats, Ints
from truecast.core.errors import InputError
from truecast.core.numbers import (
    THOUSANDS_OR_DECIMALS,
    plain_number,
    two_readings,
    without_percent,
    written_amount,
)
from truecast.core.text import in_full, listed, quoted
from truecast.questions.ordered import Ordered
from truecast.questions.question import VOID, UnknownOutcome

_NUMBER_IN_A_NAME = re.compile(r"(?<![\d.%])-?\d+(?:,\d{3})*(?:\.\d+)?")
_ABOVE = re.compile(r">|≥|\d\+|over|above|more|at least", re.IGNORECASE)
_BELOW = re.compile(r"<|≤|under|below|less|fewer|up to", re.IGNORECASE)
_INTERVAL = re.compile(r"[\[(\]][^,;]+[,;][^,;]+[\])\[]")
_TAKES_IN = re.compile(r"([<>]=|[≤≥]|at least|at most|up to)\W{0,2}$", re.IGNORECASE)
_LEAVES_OUT = re.compile(r"([<>]|over|above|under|below|than)\W{0,2}$", re.IGNORECASE)
_AND_BEYOND = re.compile(r"%? ?(\+|(or|and) (more|less|fewer|over|under|above|below|up))", re.I)


def check_edges(edges: Sequence[float]) -> None:
    if not edges or not all(map(math.isfinite, edges)):
        raise InputError("the bins need at least one edge, and each must be a finite number")
    for lower, upper in pairwise(edges):
        if upper <= lower:
            raise InputError(
                f"the bins' edges are out of order: {in_full(upper)} comes after "
                f"{in_full(lower)}. List each once, from the lowest to the highest, with no "
                "thousands separators"
            )


def bin_names(edges: Sequence[float]) -> tuple[str, ...]:
    written = list(map(in_full, edges))
    between = (f"over {lower} up to {upper}" for lower, upper in pairwise(written))
    return f"up to {written[0]}", *between, f"over {written[-1]}"


def _numbers_in(name: str) -> list[float]:
    spaced = name.replace(",", ", ") if _INTERVAL.fullmatch(name) else name  # As in [2,100).
    return [float(each.replace(",", "")) for each in _NUMBER_IN_A_NAME.findall(spaced)]


def _holds(name: str, edge: float) -> int:
    """How clearly the bin's name takes in the edge: from -1, as `under 5`, to 2, as `5+`."""
    if edge not in (numbers := _numbers_in(name)):
        return 0
    if _INTERVAL.fullmatch(name):
        is_first = edge == numbers[0] and _NUMBER_IN_A_NAME.search(re.split("[,;]", name)[0])
        return 2 if (name[0] == "[" if is_first else name[-1] == "]") else -1
    found = list(_NUMBER_IN_A_NAME.finditer(name))[numbers.index(edge)]
    before, after = name[: found.start()], name[found.end() :]
    if _TAKES_IN.search(before) or _AND_BEYOND.match(after):
        return 2
    return -1 if _LEAVES_OUT.search(before) else 1


def describe_bins(names: Sequence[str], edges: Sequence[float]) -> bool:
    """Whether each name, such as `over 10` or `5-10`, could be that of the bin in its place."""
    for name, (low, high) in zip(names, pairwise((-math.inf, *edges, math.inf)), strict=True):
        numbers = _numbers_in(name)
        if not numbers or min(numbers) < low or max(numbers) > high:
            return False
        if (_ABOVE.search(name) and min(numbers) == high) or (
            _BELOW.search(name) and max(numbers) == low
        ):
            return False
    return True


@dataclass(frozen=True)
class Numeric(Ordered):
    kind = "numeric"
    #: Between the options. A number on an edge falls in the lower bin, or as their names say.
    edges: tuple[float, ...]

    def __post_init__(self) -> None:
        check_edges(self.edges)
        if len(self.edges) != len(self.options) - 1:
            raise InputError(
                f"the edges make {len(self.edges) + 1} bins, but there are {len(self.options)} "
                f"options: {listed(self.options, 6)}. The first and last bins are open-ended, so "
                "give only the edges between options"
            )
        super().__post_init__()

    @cached_property
    def _highest(self) -> Floats:
        """The most that each bin but the last holds."""
        edges, pairs = np.array(self.edges), pairwise(self.options)
        goes_up = [_holds(b, x) > _holds(a, x) for x, (a, b) in zip(self.edges, pairs, strict=True)]
        by_name = np.array(goes_up) & describe_bins(self.options, self.edges)
        return np.where(by_name, np.nextafter(edges, -np.inf), edges)

    def bins_of(self, numbers: ArrayLike) -> Ints:
        """The position of each number's option."""
        return np.asarray(np.searchsorted(self._highest, numbers))

    def outcome_of(self, number: float) -> str:
        return self.options[int(self.bins_of(number))]

    def outcome_named(self, word: str) -> str | None:
        """An outcome of 3 is the number 3, even if an option is named `3`."""
        if not (number := written_amount(word)):
            return super().outcome_named(word)
        amount = float(number)
        # Edges that are all small may be fractions, or may be percentages too.
        if word.endswith("%") and max(map(abs, self.edges)) <= 1:
            problem = f"{word!r} could be {amount / 100:g} or {number}. Write one of those"
            self._check_same_bin(amount, amount / 100, problem)
        if "," in word:
            self.check_thousands(word)
        return self.outcome_of(amount)

    def number_in(self, text: str) -> float | None:
        """That of an outcome which has been read, unless it was given as a bin."""
        number = written_amount(text.strip())
        return float(number) if number and math.isfinite(float(number)) else None

    def check_thousands(self, text: str) -> None:
        """Refuses 1,500 or 1.500, unless both of its readings fall in one bin."""
        if THOUSANDS_OR_DECIMALS.fullmatch(bare := without_percent(text)):
            number = str(plain_number(bare))
            self._check_same_bin(float(number), float(number.replace(".", "")), two_readings(text))

    def _check_same_bin(self, one: float, other: float, problem: str) -> None:
        if self.outcome_of(one) != self.outcome_of(other):
            raise UnknownOutcome(problem)

    def unknown_outcome(self, text: str) -> UnknownOutcome:
        return UnknownOutcome(
            "the outcome must be a number with no unit, or one of the bins, "
            f"{listed(self.options, 6, 'or')}, or else {VOID}, not {quoted(text)}"
        )
