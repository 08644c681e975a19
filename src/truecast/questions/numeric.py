"""How many? An ordered question whose options are bins, and whose outcome is a number."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.text import THOUSANDS_OR_DECIMALS, in_full, listed, plain_number, quoted
from truecast.questions.ordered import Ordered
from truecast.questions.question import VOID, UnknownOutcome

#: With separators that cannot be a decimal mark: 1,250.5 or 1.250,5 or 1,250,000 or 1 250.
_GROUPED = re.compile(
    r"[+\-−]?[1-9]\d{0,2}(?P<by>[,.' \xa0\u202f])\d{3}((?P=by)\d{3})*((?!(?P=by))[.,]\d+)?"
)


def written_amount(text: str) -> str | None:
    """The number in the text, less any per cent sign and thousands separators."""
    bare = text.removesuffix("%").rstrip()
    if (grouped := _GROUPED.fullmatch(bare)) and not THOUSANDS_OR_DECIMALS.fullmatch(bare):
        bare = bare.replace(grouped["by"], "")
    return plain_number(bare)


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
        """A number is always an amount, even where an option is called by it."""
        if not (number := written_amount(word)):
            return super().outcome_named(word)
        # Edges that are all small may be fractions, or may be percentages too.
        if word.endswith("%") and max(map(abs, self.edges)) <= 1:
            self._refuse_if_it_matters(word, number, float(number) / 100)
        if "," in word:
            self.check_thousands(word)
        return self.outcome_of(float(number))

    def check_thousands(self, text: str) -> None:
        if THOUSANDS_OR_DECIMALS.fullmatch(text) and (number := plain_number(text)):
            # With a fourth decimal, it could no longer be read as thousands.
            self._refuse_if_it_matters(text, f"{number}0", float(number.replace(".", "")))

    def _refuse_if_it_matters(self, text: str, one: str, other: float) -> None:
        if self.outcome_of(float(one)) != self.outcome_of(other):
            raise UnknownOutcome(f"{text!r} could be {other:g} or {one}. Write one of those")

    def unknown_outcome(self, text: str) -> UnknownOutcome:
        return UnknownOutcome(
            "the outcome must be a number with no unit, or one of the bins, "
            f"{listed(self.options, 6, 'or')}, or else {VOID}, not {quoted(text)}"
        )
