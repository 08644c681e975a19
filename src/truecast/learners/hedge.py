"""Exponential weights."""

import math

import numpy as np

from truecast.core.arrays import Floats
from truecast.kernels.formula import Real, Round, Row, State, formula
from truecast.kernels.weights import WEIGHT, softmax
from truecast.learners.learner import FullInformationLearner
from truecast.learners.rule import ETA, Rates, Rule

#: The row that holds the logarithms of the unnormalised weights.
LOG_WEIGHT = 2


def take_logarithms(state: Floats) -> None:
    state[LOG_WEIGHT] = np.log(state[WEIGHT])


def raw_weight(before: Floats, after: Floats, expert: int) -> float:
    return math.exp(after[LOG_WEIGHT, expert] - before[LOG_WEIGHT, expert])


@formula
def update(state: State, winner: Real, losses: Row, now: Round) -> None:
    for i in range(len(losses)):
        state[LOG_WEIGHT, i] -= now.eta * losses[i]
        state[WEIGHT, i] = state[LOG_WEIGHT, i]
    softmax(state)


RULE = Rule(
    name="hedge",
    feedback="full",
    truthful=False,
    guarantee="ln K/η + ηT/8",
    source="paper, Def. 5",
    update=update,
    runs_as="delayed-blend",
    memory=("log_weight",),
    prepare=take_logarithms,
    raw_weight=raw_weight,
    parameters=(ETA,),
    valid_range="eta > 0 (and at most 1e100)",
    is_valid=lambda rates, n_experts: rates.eta <= 1e100,
    tuning=lambda n_experts, horizon: Rates(math.sqrt(8 * math.log(n_experts) / horizon)),
    bound=lambda rates, n_experts, horizon: (
        math.log(n_experts) / rates.eta + rates.eta * horizon / 8
    ),
)


class Hedge(FullInformationLearner):
    """The classic full-information learner: π_i ∝ π_i exp(−ηℓ_i), the paper's Definition 5.

    It is not truthful, though its lies shrink with η.

    >>> blend = Hedge(2, eta=math.log(3))
    >>> blend.update([0, 1])
    >>> blend.weights
    array([0.75, 0.25])
    """

    _rule = RULE
