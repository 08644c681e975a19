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


def set_middles(said: Floats, counts: Ints) -> Floats:
    """[3, set, ...]: the value at n // 2 in each set once it is sorted, and its two neighbours.

    `said` is [set, member, ...], with infinity for a member who gave none. Past an end is infinity.
    """
    ends = np.full((len(said), 1, *said.shape[2:]), np.inf)
    ordered = np.concatenate([-ends, np.sort(said, axis=1), ends, ends], axis=1)
    middles: Floats = ordered[np.arange(len(said)), counts // 2 + np.arange(3)[:, None]]
    return middles


def median_losses(
    question: Question, middles: Floats, counts: Ints, encoded: Any, unanswered: Any
) -> Floats:
    """Of each set's median, given the `set_middles` of its `scaled` reports."""
    below, middle, _ = np.nan_to_num(middles, posinf=0, neginf=0)
    medians = np.where(counts % 2, middle.T, (below + middle).T / 2).T
    losses = question.loss(question.from_medians(medians), encoded)
    return np.where(counts > 0, losses, np.asarray(unanswered, dtype=float))


def best_of(costs: Floats, fees: Floats, members: Callable[[int], Members]) -> int:
    """The place of the least cost. Of equals, the cheaper, and then the first by name."""
    (level,) = np.nonzero(costs <= costs.min() + ALIKE * max(1, costs.min()))
    cheapest: list[int] = level[fees[level] <= fees[level].min() * (1 + ALIKE)].tolist()
    return min(cheapest, key=members)
