"""Sequences of losses, made a block at a time so that memory does not grow with the horizon."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from truecast.core.arrays import Floats
from truecast.core.checks import unit_array, whole_number
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.kernels.streams import checked_seed, replicate_seed
from truecast.learners.rule import MAX_EXPERTS, MAX_HORIZON
from truecast.questions.yes_no import YES_NO

__all__ = [
    "Adaptive",
    "AgainstTheLeader",
    "Bernoulli",
    "Constant",
    "Fractional",
    "Freeman",
    "LowerBound",
    "Piecewise",
    "Scenario",
]


class Scenario(ABC):
    """A fixed sequence of losses. Subclass it to simulate your own."""

    def __init__(self, n_experts: int, horizon: int) -> None:
        """A subclass must call this.

        Args:
            n_experts: How many experts there are, at least 2.
            horizon: The number of rounds.
        """
        self.n_experts = whole_number("the number of experts", n_experts, 2, MAX_EXPERTS)
        self.horizon = _checked_horizon(horizon)

    @abstractmethod
    def losses(self, start: int, stop: int) -> Floats:
        """Give a block of the sequence, the same each time it is asked for.

        Args:
            start: The first round, counted from 0.
            stop: The round after the last.

        Returns:
            Losses in [0, 1], as [round, expert].
        """

    def redrawn(self, replicate: int) -> "Scenario":
        """Write this for a random scenario, so that it can be simulated with `redraw`.

        Args:
            replicate: Its number, from 0.

        Returns:
            That replicate's own draw of the scenario, the same each time it is asked for.
        """
        raise InputError(f"these losses are fixed, so {named('redraw', True)} has nothing to draw")


def _checked_horizon(horizon: int) -> int:
    return whole_number("horizon", horizon, 1, MAX_HORIZON)


def _per_expert(name: str, values: ArrayLike) -> Floats:
    array = unit_array(name, values)
    if array.ndim != 1:
        raise InputError(f"{name} must be a list with one number per expert")
    return array.copy()


class Piecewise(Scenario):
    """Stretches of rounds, in each of which the losses stay the same."""

    def __init__(self, sequence: Iterable[Mapping[str, Any]]) -> None:
        """Play the pieces in turn.

        Args:
            sequence: For each piece, its number of "rounds", and "losses" with one in [0, 1] for
                each expert. This is the form in which `worst_case` gives its result.
        """
        try:
            pieces = [(piece["rounds"], piece["losses"]) for piece in sequence]
        except (KeyError, TypeError, IndexError):
            raise InputError('each piece must be such as {"rounds": 9, "losses": [0, 1]}') from None
        rows = [_per_expert("losses", losses) for _, losses in pieces]
        if len(set(map(len, rows))) != 1:
            raise InputError("give one or more pieces, each with a loss for every expert")
        lengths = [whole_number("a piece's rounds", rounds, 0) for rounds, _ in pieces]
        super().__init__(len(rows[0]), sum(lengths))
        self._rows, self._edges = np.array(rows), np.cumsum([0, *lengths])

    def losses(self, start: int, stop: int) -> Floats:
        return self._rows.repeat(np.diff(self._edges.clip(start, stop)), axis=0)


class Constant(Piecewise):
    """The same losses in every round. With (0, 1), it is the sequence of the paper's Lemma 16."""

    def __init__(self, losses: ArrayLike, horizon: int) -> None:
        """Repeat one round.

        Args:
            losses: A loss in [0, 1] for each expert.
            horizon: The number of rounds.
        """
        super().__init__([{"rounds": _checked_horizon(horizon), "losses": losses}])


class LowerBound(Piecewise):
    """The paper's Definition 9: losses (1, 0) for the first hundredth, then (0, 1)."""

    def __init__(self, horizon: int) -> None:
        """There are always two experts.

        Args:
            horizon: The number of rounds.
        """
        rounds = _checked_horizon(horizon)
        early = {"rounds": rounds // 100, "losses": [1, 0]}
        super().__init__([early, {"rounds": rounds - rounds // 100, "losses": [0, 1]}])


class _Seeded(Scenario):
    _seed: int

    def _uniforms(self, start: int, stop: int, in_a_round: int) -> Floats:
        bits = np.random.PCG64(self._seed)
        bits.advance(start * in_a_round)
        return np.random.Generator(bits).random((stop - start, in_a_round))

    def redrawn(self, replicate: int) -> Scenario:
        twin = copy.copy(self)
        vars(twin)["_seed"] = replicate_seed(self._seed, replicate, "losses")
        return twin


class _Random(_Seeded):
    def __init__(self, means: ArrayLike, horizon: int, seed: int | None = 0) -> None:
        """The losses are drawn once, and every replicate faces them, unless you ask to `redraw`.

        Args:
            means: Each expert's mean loss, in [0, 1].
            horizon: The number of rounds.
            seed: Fixes the losses.
        """
        self._means = _per_expert("means", means)
        self._seed = checked_seed(seed)
        super().__init__(len(self._means), horizon)


class Bernoulli(_Random):
    """Independent losses of 0 or 1, with the given mean for each expert."""

    def losses(self, start: int, stop: int) -> Floats:
        block = self._uniforms(start, stop, self.n_experts)
        np.less(block, self._means, out=block)
        return block


class Fractional(_Random):
    """Independent losses, each uniform on the widest interval in [0, 1] centred on its mean."""

    def losses(self, start: int, stop: int) -> Floats:
        reach = np.minimum(self._means, 1 - self._means)
        return self._means + reach * (2 * self._uniforms(start, stop, self.n_experts) - 1)


class Freeman(_Seeded):
    """The synthetic experiment of Freeman et al. (2020), in which the best experts change half-way.

    The chance of yes is 0.4, and 0.6 from half-way. The first third of the experts report
    U(0, 0.7), the next U(0.3, 1), and the last U(0, 1). The losses are Brier scores.
    """

    def __init__(self, n_experts: int = 50, horizon: int = 2500, seed: int | None = 0) -> None:
        """The defaults are the experiment's own.

        Args:
            n_experts: How many experts there are. Of 50, the thirds have 17, 17 and 16.
            horizon: The number of rounds.
            seed: Fixes the outcomes and the reports.
        """
        self._seed = checked_seed(seed)
        super().__init__(n_experts, horizon)

    def losses(self, start: int, stop: int) -> Floats:
        uniforms = self._uniforms(start, stop, 1 + self.n_experts)
        chances = np.where(np.arange(start, stop) < self.horizon // 2, 0.4, 0.6)
        thirds = 3 * np.arange(self.n_experts) // self.n_experts
        low, high = np.array([(0, 0.7), (0.3, 1), (0, 1)])[thirds].T
        reports, outcomes = low + (high - low) * uniforms[:, 1:], uniforms[:, 0] < chances
        losses: Floats = YES_NO.loss(reports, outcomes[:, None].astype(np.float64))
        return losses


class Adaptive(Scenario):
    """An adversary that sees the learner's probabilities. Subclass it, and write `respond`.

    Each replicate plays a fresh copy, which may remember what it has seen.
    """

    @abstractmethod
    def respond(self, number: int, probabilities: Floats) -> ArrayLike:
        """Choose one round's losses, before the learner draws.

        Args:
            number: The round, counted from 0.
            probabilities: Each expert's chance of being selected in it.

        Returns:
            A loss in [0, 1] for each expert.
        """

    def losses(self, start: int, stop: int) -> Floats:
        raise InputError("an adaptive adversary has no losses until a learner plays against it")


class AgainstTheLeader(Adaptive):
    """In each round the likeliest expert loses 1, and the others nothing. Of equals, the first."""

    def respond(self, number: int, probabilities: Floats) -> Floats:
        losses = np.zeros(self.n_experts)
        losses[probabilities.argmax()] = 1
        return losses


class Recorded(Scenario):
    """Losses that the caller holds as an array."""

    def __init__(self, losses: ArrayLike) -> None:
        self._table = unit_array("losses", losses)
        if self._table.ndim != 2:
            raise InputError("losses must be a scenario, or an array with a row for each round")
        super().__init__(self._table.shape[1], len(self._table))

    def losses(self, start: int, stop: int) -> Floats:
        return self._table[start:stop]


def as_scenario(losses: Scenario | ArrayLike) -> Scenario:
    return losses if isinstance(losses, Scenario) else Recorded(losses)
