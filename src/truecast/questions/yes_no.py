"""Will it happen? A report is the probability of yes, and its loss is the Brier score."""

from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from truecast.core.arrays import Floats
from truecast.core.checks import check_shapes, finite_array, in_order_of, unit_array, unit_number
from truecast.core.errors import InputError
from truecast.core.numbers import plain_number
from truecast.questions.categorical import Categorical, read_probability
from truecast.questions.question import VOID, UnknownOutcome

_WORDS = {
    **dict.fromkeys(["yes", "y", "true", "t"], "yes"),
    **dict.fromkeys(["no", "n", "false", "f"], "no"),
}
_NUMBERS = {1.0: "yes", 0.0: "no"}
_CORNERS = np.array([[0.0], [1.0]])


@dataclass(frozen=True)
class YesNo(Categorical):
    kind = "yes/no"

    @property
    def outcomes(self) -> tuple[str, ...]:
        return "no", "yes"

    @property
    def fields(self) -> tuple[str, ...]:
        return ("yes",)

    def outcome_named(self, word: str) -> str | None:
        number = plain_number(word)
        return _NUMBERS.get(float(number)) if number else _WORDS.get(word)

    def unknown_outcome(self, text: str) -> UnknownOutcome:
        return UnknownOutcome(f"the outcome must be yes, no or {VOID}, not {text!r:.60}")

    def read_report(self, text: str) -> float:
        try:
            return read_probability(text.strip())
        except InputError:
            raise InputError(
                f"{text!r} is not a probability. Write it from 0 to 1, as 0.7, or as 70%"
            ) from None

    def checked_report(self, name: str, value: object) -> float:
        return abs(unit_number(name, value))  # −0.0 must be the same report as 0.0.

    def blend(self, weights: Floats, reports: Floats) -> float:
        return min(1.0, float(weights @ reports))  # As `from_means` does, without NumPy's overhead.

    def loss(self, reports: Any, encoded: Any) -> Any:
        return (reports - encoded) ** 2

    def points(self, reports: Floats) -> Floats:
        return reports[:, None]

    @property
    def corners(self) -> Floats:
        return _CORNERS

    def distributions(self, reports: Any) -> Floats:
        distributions = np.empty((*np.shape(reports), 2))
        distributions[..., 0], distributions[..., 1] = 1 - reports, reports
        return distributions

    def reports_from(self, distributions: Floats) -> Floats:
        return self.from_means(distributions[..., 1])


YES_NO = YesNo()


def checked_outcomes(outcome: ArrayLike) -> Floats:
    outcomes = finite_array("outcome", outcome)
    unknown = (outcomes != 0) & (outcomes != 1)
    if unknown.any():
        raise InputError(f"outcome must be 0 or 1, not {outcomes[unknown][0]:g}")
    return outcomes


@overload
def brier(reports: float, outcome: float) -> float: ...
@overload
def brier(reports: ArrayLike, outcome: ArrayLike) -> Floats: ...
def brier(reports: ArrayLike, outcome: ArrayLike) -> float | Floats:
    """The Brier loss (report − outcome)². Lower is better, and honesty is best.

    Args:
        reports: One probability of yes, or an array of them.
        outcome: 1 for yes and 0 for no: one for all the reports, or an array that matches them.
            Two pandas objects with the same unique labels are paired by label.

    Returns:
        A loss in [0, 1] for each report, in the reports' order.

    >>> brier([0.5, 0.75], outcome=1)
    array([0.25  , 0.0625])
    """
    probabilities = unit_array("reports", reports)
    outcomes = checked_outcomes(in_order_of(reports, outcome))
    check_shapes(probabilities.shape, outcomes.shape)
    losses: Floats = YES_NO.loss(probabilities, outcomes)
    return losses if losses.ndim else float(losses)
