"""The multiplicative weights update."""

import math
from dataclasses import replace

from truecast.kernels.formula import Real, Round, Row, State, formula
from truecast.kernels.weights import WEIGHT, softmax
from truecast.learners import wsu
from truecast.learners.hedge import LOG_WEIGHT, raw_weight, take_logarithms
from truecast.learners.learner import FullInformationLearner


@formula
def update(state: State, winner: Real, losses: Row, now: Round) -> None:
    for i in range(len(losses)):
        state[LOG_WEIGHT, i] += math.log1p(-now.eta * losses[i])
        state[WEIGHT, i] = state[LOG_WEIGHT, i]
    softmax(state)


RULE = replace(
    wsu.RULE,
    name="mwu",
    truthful=False,
    source="paper, Def. 5",
    update=update,
    runs_as="delayed-blend",
    takes_levy=False,
    schedule=None,
    memory=("log_weight",),
    prepare=take_logarithms,
    raw_weight=raw_weight,
)


class MWU(FullInformationLearner):
    """π_i ∝ π_i (1 − ηℓ_i), the paper's Definition 5, with the range, tuning and bound of `WSU`.

    Honesty maximises an expert's raw weight, but not its probability: normalising breaks that.

    >>> blend = MWU(2, eta=0.4)
    >>> blend.update([0, 1])
    >>> blend.weights
    array([0.625, 0.375])
    """

    _rule = RULE
