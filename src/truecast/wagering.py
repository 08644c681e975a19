"""The weighted-score wagering mechanism of Lambert et al. (2008), on which every rule rests."""

from numpy.typing import ArrayLike

from truecast.core.arrays import Floats
from truecast.core.checks import finite_array, unit_array
from truecast.core.errors import InputError
from truecast.kernels.formula import Real, formula
from truecast.scoring import checked_outcomes, squared_loss


@formula
def payout(stake: Real, loss: Real, mean_loss: Real) -> Real:
    """What a stake returns, where `mean_loss` is the stake-weighted mean over all players."""
    return stake * (1 - loss + mean_loss)


def payouts(stakes: Floats, losses: Floats) -> Floats:
    """An empty pot pays nothing."""
    pot = stakes.sum()
    paid: Floats = payout(stakes, losses, (stakes / pot) @ losses if pot > 0 else 0.0)
    return paid


def wager(reports: ArrayLike, wagers: ArrayLike, outcome: float) -> Floats:
    """Pay out one event: m_i (1 − ℓ_i + Σ m_j ℓ_j / Σ m_j), with ℓ the Brier loss.

    Payouts are never negative and add up to the pot. An honest report maximises the expected
    payout. The paper's Definition 6 omits the division, which is right only for a pot of 1.

    >>> wager([1.0, 0.0], [10, 10], outcome=1)
    array([15.,  5.])
    """
    stakes, result = finite_array("wagers", wagers), checked_outcomes(outcome)
    if stakes.ndim != 1 or not len(stakes) or (stakes < 0).any() or stakes.max() > 1e300:
        raise InputError("wagers must be a list of amounts from 0 to 1e300, one per report")
    if result.ndim:
        raise InputError("outcome must be a single 0 or 1")
    return payouts(stakes, squared_loss(unit_array("reports", reports, len(stakes)), result))
