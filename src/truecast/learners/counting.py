"""What the lottery rules share: each counts draws, and follows the expert whose count is best."""

import math

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.kernels.formula import Real, State, formula, maximum, where
from truecast.kernels.weights import DEPTH, WEIGHT

COUNT = 2
#: Which count leads.
MOST, FEWEST = 1.0, -1.0


@formula
def count_and_follow(state: State, winner: Real, direction: float) -> None:
    """The leaders share the weight equally. A `winner` past the last expert is nobody."""
    weights, counts = state[WEIGHT], state[COUNT]
    best, leaders = -math.inf, 0.0
    for i in range(len(counts)):
        counts[i] += where(winner == i, 1.0, 0.0)
        best = maximum(best, direction * counts[i])
    for i in range(len(counts)):
        leaders += where(direction * counts[i] == best, 1.0, 0.0)
    share = 1 / leaders
    for i in range(len(counts)):
        weights[i] = where(direction * counts[i] == best, share, 0.0)
        state[DEPTH, i] = 0.0


def refuse_a_head_start(state: Floats) -> None:
    if state[WEIGHT].min() != state[WEIGHT].max():
        raise InputError("a rule that counts lottery draws cannot start from unequal weights")
