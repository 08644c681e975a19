"""The payout of the weighted-score wagering mechanism (Lambert et al., 2008).

The truthful blends are this formula applied to weights, and `mechanisms` applies it to credit.
"""

from truecast.kernels.formula import Real, formula


@formula
def payout(stake: Real, loss: Real, mean_loss: Real) -> Real:
    """What a stake returns, where `mean_loss` is the stake-weighted mean over all players."""
    return stake * (1 - loss + mean_loss)
