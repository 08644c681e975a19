"""The little that is asked of a learner, built in or the user's own.

A plain class is built as `MyRule(n_experts)`, survives `copy.deepcopy`, and has

- `probabilities`, each expert's chance of being selected next;
- `update(losses)` for full information, or `update(expert, loss)` for bandit feedback;
- if its update is random and it is to be audited, `branches`, which takes the same arguments and
  lists every `(chance, updated copy)`.
"""

import inspect
import math
import pickle
import random
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.kernels.streams import seeded_streams
from truecast.learners.learner import Learner, give_stream

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
#: How far probabilities may sum from 1, and how far below 0 one that was got as 1 − x may be.
SUM_TOLERANCE, NEGATIVE_TOLERANCE = 1e-6, 1e-12


class Breakdown(InputError):
    """A rule's probabilities stopped being a distribution."""


def is_bandit(learner: Any) -> bool:
    return _update_arity(learner.__class__) == 2


@cache
def _update_arity(kind: Any) -> int:
    if not callable(getattr(kind, "update", None)):
        raise InputError(f"{kind.__name__} is not a learner: its class has no update method")
    parameters = list(inspect.signature(kind.update).parameters.values())[1:]
    arity = sum(
        p.kind <= p.POSITIONAL_OR_KEYWORD and (p.default is p.empty or p.name == "loss")
        for p in parameters
    )
    if arity not in (1, 2):
        raise InputError(f"{kind.__name__}.update must take (losses), or else (expert, loss)")
    return arity


def chances_of(learner: Any) -> Floats:
    probabilities = learner.probabilities
    return np.array(probabilities() if callable(probabilities) else probabilities, dtype=np.float64)


def count_experts(learner: Any) -> int:
    """Refuses anything that is not a learner."""
    name = type(learner).__name__
    is_bandit(learner)
    if not hasattr(learner, "probabilities"):
        raise InputError(f"{name} needs `probabilities`: each expert's chance of being selected")
    start = chances_of(learner)
    if start.ndim != 1 or len(start) < 2 or not are_distributions(start):
        raise InputError(f"{name}.probabilities must be two or more chances that sum to 1: {start}")
    return len(start)


def are_distributions(chances: Floats) -> Any:
    """For each of the rows, along the last axis. NaN fails."""
    sums_to_one = abs(chances.sum(axis=-1) - 1) < SUM_TOLERANCE
    return sums_to_one & (chances.min(axis=-1) >= -NEGATIVE_TOLERANCE)


def first_impossible(chances: Floats) -> float | None:
    """A value that no probability can have, whatever their sum."""
    return next((x for x in chances.tolist() if not -NEGATIVE_TOLERANCE <= x < math.inf), None)


def check_possible(name: str, chances: Floats, when: str) -> None:
    if impossible := first_impossible(chances):
        raise Breakdown(f"{name} gave a probability of {impossible:.3g} {when}")


def check_distribution(name: str, chances: Floats, when: str) -> None:
    if not are_distributions(chances):
        check_possible(name, chances, when)
        raise Breakdown(
            f"{name}'s probabilities summed to {chances.sum():.7g} {when}. Divide them by their "
            "sum in update: even a rule that keeps it at 1 on paper may multiply its rounding error"
        )


def update_arguments(learner: object, hire: int, losses: Floats) -> tuple[Any, ...]:
    return (hire, float(losses[hire])) if is_bandit(learner) else (losses.copy(),)


def drawer(learner: object, seed: int, replicate: int = 0) -> Callable[[Floats], int]:
    """Draws from given chances, on the stream that the simulator gives that replicate.

    A built-in learner holds its lotteries on the same stream, as it does in the simulator.
    """
    from truecast.kernels import drivers

    stream = seeded_streams(seed, range(replicate, replicate + 1)).ravel()
    select = drivers.selector()
    if isinstance(learner, Learner):
        give_stream(learner, stream)
    return lambda chances: select(chances, stream, 0.0)


def generator_states(learner: object) -> list[bytes]:
    """Of the random generators among its attributes."""
    attributes = getattr(learner, "__dict__", {}).values()
    return [pickle.dumps(value) for value in attributes if isinstance(value, _GENERATORS)]
