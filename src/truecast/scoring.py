"""How reports are blended, and how a probability is scored once the outcome is known."""

from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from truecast.core.arrays import Floats
from truecast.core.checks import finite_array, unit_array
from truecast.core.errors import InputError
from truecast.kernels.formula import Real


def blended(weights: Floats, reports: Floats) -> float:
    """The weighted mean, which rounding must not carry past 1."""
    return min(1.0, float(weights @ reports))


def squared_loss(report: Real, outcome: Real) -> Real:
    return (report - outcome) ** 2


def absolute_loss(report: Real, outcome: Real) -> Real:
    """Improper: whatever the belief, the best report is 0 or 1."""
    return abs(report - outcome)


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
    """The Brier loss (report − outcome)², elementwise. Lower is better, and honesty is best.

    >>> brier([0.5, 0.75], outcome=1)
    array([0.25  , 0.0625])
    """
    probabilities, outcomes = unit_array("reports", reports), checked_outcomes(outcome)
    try:
        np.broadcast_shapes(probabilities.shape, outcomes.shape)
    except ValueError:
        raise InputError(
            f"reports of shape {probabilities.shape} do not match outcomes of {outcomes.shape}"
        ) from None
    losses: Floats = squared_loss(probabilities, outcomes)
    return losses if losses.ndim else float(losses)
