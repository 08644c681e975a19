"""How a set of forecasters does together, and which of several sets a buyer should take."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.questions.question import Question

#: Its members' numbers, in rising order. They are numbered in the order of their names.
Members: TypeAlias = tuple[int, ...]

#: Until so many events have resolved, everyone is bought.
TRIAL = 20
#: An event's weight halves with every so many events of age.
HALF_LIFE = 200
DECAY = 0.5 ** (1 / HALF_LIFE)
#: Costs that differ by a smaller part than this differ only by rounding.
ALIKE = 1e-10


def set_losses(question: Question, totals: Floats, counts: Floats | Ints, encoded: Any) -> Floats:
    """Of each set's mean, given the sum and the number of its reports. With none, the default's."""
    counts = counts.reshape(counts.shape + (1,) * (totals.ndim - counts.ndim))
    means = np.where(counts > 0, totals / np.maximum(counts, 1), question.default_report)
    losses: Floats = question.loss(means, encoded)
    return losses


def best_of(costs: Floats, fees: Floats, members: Callable[[int], Members]) -> int:
    """The place of the least cost. Of equals, the cheaper, and then the first by name."""
    (level,) = np.nonzero(costs <= costs.min() + ALIKE * max(1, costs.min()))
    cheapest: list[int] = level[fees[level] <= fees[level].min() * (1 + ALIKE)].tolist()
    return min(cheapest, key=members)
