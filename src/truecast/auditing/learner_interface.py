"""The little that an audit needs from a learner, built in or the user's own.

A user's class is built as `MyRule(n_experts)`, survives `copy.deepcopy`, and has

- `probabilities`, each expert's chance of being selected next;
- `update(losses)` for full information, or `update(expert, loss)` for bandit feedback;
- if its update is random, `branches`, which takes the same arguments and lists every
  `(chance, updated copy)`.
"""

import copy
import inspect
import pickle
import random
from collections.abc import Hashable
from functools import cache
from typing import Any

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.learners.learner import FullInformationLearner, lottery_branches, rule_of
from truecast.learners.registry import LEARNERS

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


def is_built_in(learner: object) -> bool:
    return type(learner) in LEARNERS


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


def is_distribution(values: Floats) -> bool:
    return bool(values.ndim == 1 and (values >= 0).all() and abs(values.sum() - 1) < 1e-6)


def update_arguments(learner: object, hire: int, losses: Floats) -> tuple[Any, ...]:
    return (hire, float(losses[hire])) if is_bandit(learner) else (losses.copy(),)


def successors(learner: Any, hire: int, losses: Floats) -> list[tuple[float, Any]]:
    """Every state that the learner's real update can lead to, with its chance."""
    arguments = update_arguments(learner, hire, losses)
    if hasattr(learner, "branches"):
        return list(copy.deepcopy(learner).branches(*arguments))
    if isinstance(learner, FullInformationLearner) and rule_of(learner).lottery:
        return lottery_branches(learner, losses)
    twin = copy.deepcopy(learner)
    twin.update(*arguments)
    return [(1.0, twin)]


def check_interface(learner: Any) -> int:
    """Refuse what an audit would misjudge. Gives the number of experts."""
    name = type(learner).__name__
    is_bandit(learner)
    if not hasattr(learner, "probabilities"):
        raise InputError(f"{name} needs `probabilities`: each expert's chance of being selected")
    start = chances_of(learner)
    if not is_distribution(start) or len(start) < 2:
        raise InputError(f"{name}.probabilities must be two or more chances that sum to 1: {start}")
    if shared := _uncopied_state(learner):
        raise InputError(
            f"{name}.{shared[0]} is a function that holds on to state, which a copy of the learner "
            "would share. Make it a method, and keep the state in attributes"
        )
    if not is_built_in(learner) and not hasattr(learner, "branches"):
        losses = np.linspace(0.9, 0.1, len(start))
        runs = [successors(learner, int(start.argmax()), losses)[0][1] for _ in range(8)]
        varies = any((chances_of(run) != chances_of(runs[0])).any() for run in runs)
        if varies or _random_state(runs[0]) != _random_state(copy.deepcopy(learner)):
            raise InputError(
                f"{name}.update is random, or keeps state outside the object. An audit needs exact "
                "expectations: add a method `branches` that takes update's arguments and lists "
                "every (chance, updated copy)"
            )
    return len(start)


def _random_state(learner: object) -> list[bytes]:
    attributes = getattr(learner, "__dict__", {}).values()
    return [pickle.dumps(value) for value in attributes if isinstance(value, _GENERATORS)]


def _uncopied_state(learner: object) -> list[str]:
    """`copy.deepcopy` leaves a function's closure pointing at the original."""
    return [
        name
        for name, value in getattr(learner, "__dict__", {}).items()
        if inspect.isfunction(value)
        and any(
            cell.cell_contents is learner or not isinstance(cell.cell_contents, Hashable)
            for cell in value.__closure__ or ()
        )
    ]
