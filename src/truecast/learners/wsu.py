"""The weighted-score update."""

import math

from truecast.kernels.formula import Real, Round, Row, State, formula
from truecast.kernels.weights import WEIGHT, dot, total
from truecast.learners.learner import FullInformationLearner
from truecast.learners.payouts import payout
from truecast.learners.rule import ETA, Rates, Rule


@formula
def update(state: State, winner: Real, losses: Row, now: Round) -> None:
    weights = state[WEIGHT]
    # Dividing by a total that "is 1" stops rounding error in it from growing every round.
    mean_loss = dot(weights, losses) / total(weights)
    for i in range(len(weights)):
        weights[i] *= 1 - now.eta + payout(now.eta, losses[i], mean_loss)


@formula
def schedule(n_experts: int, t: int) -> float:
    return min(0.5, math.sqrt(math.log(n_experts) / t))


def bound(rates: Rates, n_experts: int, horizon: int) -> float:
    return math.log(n_experts) / rates.eta + rates.eta * horizon


def anytime_bound(n_experts: int, horizon: int) -> float:
    """ln K/η_{T+1} + Σ η_t. Late rates are summed by the midpoint rule, to within 1e-7."""
    early = min(horizon, 10_000)
    late = 2 * math.sqrt(math.log(n_experts)) * (math.sqrt(horizon + 0.5) - math.sqrt(early + 0.5))
    rates = sum(schedule(n_experts, t) for t in range(1, early + 1)) + late
    return math.log(n_experts) / schedule(n_experts, horizon + 1) + rates


RULE = Rule(
    name="wsu",
    feedback="full",
    truthful=True,
    guarantee="ln K/η + ηT",
    source="paper, eq. 3",
    update=update,
    runs_as="blending",
    schedule=schedule,
    parameters=(ETA,),
    takes_levy=True,
    levies_in_a_pool=True,
    valid_range="0 < eta ≤ 1/2",
    is_valid=lambda rates, n_experts: rates.eta <= 0.5,
    tuning=lambda n_experts, horizon: Rates(schedule(n_experts, horizon)),
    bound=bound,
    anytime_bound=anytime_bound,
    bound_survives_levy=True,
)


class WSU(FullInformationLearner):
    """Blend experts truthfully: each wagers the share η of its weight on every round.

    π_i ← π_i (1 − η(ℓ_i − π·ℓ)), equation (3) of the paper, due to Freeman et al. (2020).
    The guarantee covers the next round: an expert who plans further can gain a little by lying.

    >>> blend = WSU(2, eta=0.25)
    >>> blend.update([0.01, 0.36])
    >>> blend.weights
    array([0.521875, 0.478125])
    """

    _rule = RULE
