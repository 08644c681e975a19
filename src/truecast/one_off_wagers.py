"""Settles the wagers on a single event, outside any pool."""

import math
from fractions import Fraction

from numpy.typing import ArrayLike

from truecast.core.arrays import Floats
from truecast.core.checks import finite_array, unit_array
from truecast.core.errors import InputError
from truecast.core.labels import in_order_of
from truecast.learners.payouts import payout
from truecast.mechanisms.wagering import wager_payouts
from truecast.questions.question import VOID
from truecast.questions.yes_no import YES_NO, checked_outcomes


def wager(reports: ArrayLike, wagers: ArrayLike, outcome: float) -> Floats:
    """Pay out one event: m_i (1 − ℓ_i + Σ m_j ℓ_j / Σ m_j), with ℓ the Brier loss.

    An honest report maximises the expected payout. The paper's Definition 6 omits the division,
    which is right only for a pot of 1.

    Args:
        reports: Each player's probability of yes.
        wagers: The amount m that each player put in. Two pandas Series with the same unique
            labels are paired by label.
        outcome: 1 for yes, or 0 for no.

    Returns:
        What each player gets back, in the reports' order. The payouts are never negative, and add
        up to the pot.

    >>> wager([1.0, 0.0], [10, 10], outcome=1)
    array([15.,  5.])
    """
    stakes = finite_array("wagers", in_order_of(reports, wagers))
    result = checked_outcomes(outcome)
    if stakes.ndim != 1 or not len(stakes) or (stakes < 0).any() or stakes.max() > 1e300:
        raise InputError("wagers must be a list of amounts from 0 to 1e300, one per report")
    if result.ndim:
        raise InputError("outcome must be a single 0 or 1")
    return wager_payouts(stakes, YES_NO.loss(unit_array("reports", reports, len(stakes)), result))


def whole_cent_payouts(reports: list[float], wagers: list[int], outcome: str) -> list[int]:
    """Exact payouts, rounded down; the odd cents go to the largest remainders, earliest first."""
    if outcome == VOID:
        return wagers
    losses = [YES_NO.loss_if(Fraction(str(report)), outcome) for report in reports]
    pot = sum(wagers)
    mean_loss = sum(map(Fraction.__mul__, losses, wagers), Fraction()) / (pot or 1)
    exact = [payout(wager, loss, mean_loss) for wager, loss in zip(wagers, losses, strict=True)]
    paid = [math.floor(amount) for amount in exact]
    by_remainder = sorted(range(len(paid)), key=lambda i: paid[i] - exact[i])
    for i in by_remainder[: pot - sum(paid)]:
        paid[i] += 1
    return paid
