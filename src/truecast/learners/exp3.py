"""Exponential weights on importance-weighted losses."""

import math

import numpy as np

from truecast.core.arrays import Floats
from truecast.kernels.formula import (
    Real,
    Round,
    State,
    any_lane,
    exp,
    floor,
    fma,
    formula,
    maximum,
    minimum,
)
from truecast.kernels.weights import LOG_LEVEL, WEIGHT
from truecast.learners.bonds import Bond, by_weight, forfeit, own_and_claims
from truecast.learners.learner import BanditLearner
from truecast.learners.rule import ETA, Rates, Rule

#: One round multiplies a weight by at most exp(η), which must stay well inside one level of depth.
MAX_ETA = 100


@formula
def penalty(eta: Real, chance: Real) -> Real:
    """What a loss of 1 takes from the logarithm of the drawn expert's raw weight."""
    return eta / maximum(chance, 1e-200)


@formula
def step(own: Real, claims: Real, eta: Real) -> Bond:
    """Multiply the hire's weight by exp(−η/π_A) and normalise, written as a bond's forfeit."""
    fall, depth = penalty(eta, own), 0.0
    if any_lane(fall > -LOG_LEVEL):  # exp would underflow, so whole levels go to the depth.
        depth = maximum(floor(fall / -LOG_LEVEL) - 1, 0.0)
        rest = maximum(fma(depth, LOG_LEVEL, fall), minimum(fall, -LOG_LEVEL))
        fall = minimum(rest, -2 * LOG_LEVEL)
    factor = exp(-fall)
    scale = 1 / fma(own, factor, claims)
    return (1 - factor) * scale, factor * scale, depth


@formula
def update(state: State, expert: Real, loss: Real, now: Round) -> None:
    own, claims = own_and_claims(by_weight, state[WEIGHT], expert)
    forfeit(by_weight, state, expert, own, 1.0, step(own, claims, now.eta * loss))


@formula
def schedule(n_experts: int, t: int) -> float:
    return math.sqrt(math.log(n_experts) / (n_experts * t))


def raw_weight(before: Floats, after: Floats, expert: int) -> float:
    """The others' raw weights do not change, so they are the unit."""
    return float(after[WEIGHT, expert] / np.delete(after[WEIGHT], expert).sum())


RULE = Rule(
    name="exp3",
    feedback="bandit",
    truthful=False,
    guarantee="ln K/η + ηKT/2",
    source="standard",
    update=update,
    runs_as="delayed-exp3",
    lumpable=True,
    schedule=schedule,
    raw_weight=raw_weight,
    parameters=(ETA,),
    valid_range=f"0 < eta ≤ {MAX_ETA}",
    is_valid=lambda rates, n_experts: rates.eta <= MAX_ETA,
    tuning=lambda n_experts, horizon: Rates(math.sqrt(2) * schedule(n_experts, horizon)),
    bound=lambda rates, n_experts, horizon: (
        math.log(n_experts) / rates.eta + rates.eta * n_experts * horizon / 2
    ),
    anytime_bound=lambda n_experts, horizon: (
        2 * math.sqrt(n_experts * (horizon + 1) * math.log(n_experts))
    ),
)


class EXP3(BanditLearner):
    """The classic bandit learner: multiply π_A by exp(−ηℓ/π_A), and normalise.

    It is not truthful, and an expert with little weight gains most by exaggerating.

    >>> hirer = EXP3(3, eta=0.1, weights=[0.5, 0.3, 0.2])
    >>> hirer.update(2, 0.81)
    >>> hirer.weights.round(4)
    array([0.5357, 0.3214, 0.1429])
    """

    _rule = RULE
