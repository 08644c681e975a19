"""Sequences of losses, made a block at a time so that memory does not grow with the horizon."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from truecast.core.arrays import Floats
from truecast.core.checks import unit_array, whole_number
from truecast.core.errors import InputError
from truecast.kernels.streams import checked_seed
from truecast.learners.rule import MAX_EXPERTS, MAX_HORIZON

__all__ = ["Bernoulli", "Constant", "Fractional", "LowerBound", "Scenario"]


class Scenario(ABC):
    """A fixed sequence of losses. Subclass it to simulate your own."""

    def __init__(self, n_experts: int, horizon: int) -> None:
        """A subclass must call this.

        Args:
            n_experts: How many experts there are, at least 2.
            horizon: The number of rounds.
        """
        self.n_experts = whole_number("the number of experts", n_experts, 2, MAX_EXPERTS)
        self.horizon = whole_number("horizon", horizon, 1, MAX_HORIZON)

    @abstractmethod
    def losses(self, start: int, stop: int) -> Floats:
        """Give a block of the sequence, the same each time it is asked for.

        Args:
            start: The first round, counted from 0.
            stop: The round after the last.

        Returns:
            Losses in [0, 1], as [round, expert].
        """


def _per_expert(name: str, values: ArrayLike) -> Floats:
    array = unit_array(name, values)
    if array.ndim != 1:
        raise InputError(f"{name} must be a list with one number per expert")
    return array.copy()


class Constant(Scenario):
    """The same losses in every round. With (0, 1), it is the sequence of the paper's Lemma 16."""

    def __init__(self, losses: ArrayLike, horizon: int) -> None:
        """Repeat one round.

        Args:
            losses: A loss in [0, 1] for each expert.
            horizon: The number of rounds.
        """
        self._row = _per_expert("losses", losses)
        super().__init__(len(self._row), horizon)

    def losses(self, start: int, stop: int) -> Floats:
        return np.tile(self._row, (stop - start, 1))


class LowerBound(Scenario):
    """The paper's Definition 9: losses (1, 0) for the first hundredth, then (0, 1)."""

    def __init__(self, horizon: int) -> None:
        """There are always two experts.

        Args:
            horizon: The number of rounds.
        """
        super().__init__(2, horizon)

    def losses(self, start: int, stop: int) -> Floats:
        block = np.zeros((stop - start, 2))
        switch = max(self.horizon // 100 - start, 0)
        block[:switch, 0] = block[switch:, 1] = 1
        return block


class _Random(Scenario):
    def __init__(self, means: ArrayLike, horizon: int, seed: int | None = 0) -> None:
        """The losses are drawn once, so every replicate faces the same ones.

        Args:
            means: Each expert's mean loss, in [0, 1].
            horizon: The number of rounds.
            seed: Fixes the losses.
        """
        self._means = _per_expert("means", means)
        self._seed = checked_seed(seed)
        super().__init__(len(self._means), horizon)

    def _uniforms(self, start: int, stop: int) -> Floats:
        bits = np.random.PCG64(self._seed)
        bits.advance(start * self.n_experts)
        return np.random.Generator(bits).random((stop - start, self.n_experts))


class Bernoulli(_Random):
    """Independent losses of 0 or 1, with the given mean for each expert."""

    def losses(self, start: int, stop: int) -> Floats:
        block = self._uniforms(start, stop)
        np.less(block, self._means, out=block)
        return block


class Fractional(_Random):
    """Independent losses, each uniform on the widest interval in [0, 1] centred on its mean."""

    def losses(self, start: int, stop: int) -> Floats:
        reach = np.minimum(self._means, 1 - self._means)
        return self._means + reach * (2 * self._uniforms(start, stop) - 1)


class Recorded(Scenario):
    """Losses that the caller holds as an array."""

    def __init__(self, losses: ArrayLike) -> None:
        self._table = unit_array("losses", losses)
        if self._table.ndim != 2:
            raise InputError("losses must be a scenario, or an array with a row for each round")
        super().__init__(self._table.shape[1], len(self._table))

    def losses(self, start: int, stop: int) -> Floats:
        return self._table[start:stop]
