"""Follow the regularised leader, with Tsallis entropy."""

import math

from truecast.kernels.formula import (
    Real,
    Round,
    Row,
    State,
    any_lane,
    formula,
    maximum,
    minimum,
    sqrt,
    where,
)
from truecast.kernels.weights import WEIGHT
from truecast.learners.learner import BanditLearner
from truecast.learners.rule import Rule

_SCRATCH = 2


@formula
def mirror_step(
    result: Row, duals: Row, weights: Row, expert: Real, loss: Real, round_number: int
) -> None:
    """Write G(π, A, ℓ) to `result`, which may be `weights` itself."""
    shrink, step = math.sqrt(round_number / (round_number + 1)), 1 / math.sqrt(round_number + 1)
    least = math.inf
    for i in range(len(weights)):
        root = 1 / sqrt(maximum(weights[i], 1e-150))
        duals[i] = root * where(expert == i, shrink + step * loss * root, shrink)
        least = minimum(least, duals[i])
    # Newton's method on (Σ(v + x)⁻²)^(−1/2) = 1. That is concave and nearly linear in x, so after
    # one step it closes in from below. No weight exceeds 1, which bounds x from below.
    shift = maximum(0.0, 1 - least)
    while True:
        squares = cubes = 0.0
        for i in range(len(weights)):
            inverse = 1 / (duals[i] + shift)
            result[i] = inverse * inverse
            squares += result[i]
            cubes += result[i] * inverse
        unsettled = (squares - 1) * (squares - 1) > 1e-26 * len(weights)
        if not any_lane(unsettled):
            return
        moved = maximum(shift + squares * (sqrt(squares) - 1) / cubes, 1 - least)
        shift = where(unsettled, moved, shift)


@formula
def update(state: State, expert: Real, loss: Real, now: Round) -> None:
    mirror_step(state[WEIGHT], state[_SCRATCH], state[WEIGHT], expert, loss, now.number)


RULE = Rule(
    name="tsallis-inf",
    feedback="bandit",
    truthful=False,
    guarantee="4√(KT) + 1",
    source="Zimmert and Seldin, restated",
    update=update,
    runs_as="delayed-bandit",
    scratch_rows=1,
    bound=lambda rates, n_experts, horizon: 4 * math.sqrt(n_experts * horizon) + 1,
)


class TsallisINF(BanditLearner):
    """A bandit learner that needs no tuning and is not truthful, after Zimmert and Seldin.

    In round t let v = (√(t/π) + e_A ℓ/π_A)/√(t+1). Then π_i ← (v_i + x)⁻², with x making the sum 1.

    >>> hirer = TsallisINF(2)
    >>> hirer.update(1, 1.0)
    >>> hirer.weights.round(4)
    array([0.8406, 0.1594])
    """

    _rule = RULE
