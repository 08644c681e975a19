"""How many? An ordered question whose options are bins, and whose outcome is a number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from truecast.core.arrays import Ints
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


@dataclass(frozen=True)
class Numeric(Ordered):
    kind = "numeric"
    #: Between the options. A number that equals an edge falls in the lower bin.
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

    def bins_of(self, numbers: ArrayLike) -> Ints:
        """The position of each number's option."""
        return np.asarray(np.searchsorted(self.edges, numbers))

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
