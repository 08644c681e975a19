"""What an audit needs beyond `learners.interface`: true copies, and an update's every result."""

import copy
import inspect
from collections.abc import Hashable
from typing import Any

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.learners.interface import (
    chances_of,
    check_possible,
    count_experts,
    generator_states,
    update_arguments,
)
from truecast.learners.learner import Learner, is_compiled, lottery_branches, rule_of
from truecast.learners.registry import LEARNERS


def is_built_in(learner: object) -> bool:
    return type(learner) in LEARNERS


def successors(learner: Any, hire: int, losses: Floats) -> list[tuple[float, Any]]:
    """Every state that the learner's real update can lead to, with its chance."""
    arguments = update_arguments(learner, hire, losses)
    if hasattr(learner, "branches"):
        return list(copy.deepcopy(learner).branches(*arguments))
    if isinstance(learner, Learner) and rule_of(learner).lottery:
        return lottery_branches(learner, hire, arguments[-1])
    twin = copy.deepcopy(learner)
    twin.update(*arguments)
    return [(1.0, twin)]


def check_interface(learner: Any) -> int:
    """Refuse what an audit would misjudge. Gives the number of experts."""
    name, n_experts = type(learner).__name__, count_experts(learner)
    if shared := uncopied_state(learner):
        raise InputError(
            f"{name}.{shared[0]} is a function that holds on to state, which a copy of the learner "
            "would share. Make it a method, and keep the state in attributes"
        )
    if not is_compiled(learner) and not hasattr(learner, "branches"):
        hire, losses = int(chances_of(learner).argmax()), np.linspace(0.9, 0.1, n_experts)
        runs = [successors(learner, hire, losses)[0][1] for _ in range(8)]
        check_possible(name, chances_of(runs[0]), "after its first update")
        varies = any((chances_of(run) != chances_of(runs[0])).any() for run in runs)
        if varies or generator_states(runs[0]) != generator_states(copy.deepcopy(learner)):
            raise InputError(
                f"{name}.update is random, or keeps state outside the object. An audit needs exact "
                "expectations: add a method `branches` that takes update's arguments and lists "
                "every (chance, updated copy)"
            )
    return n_experts


def uncopied_state(learner: object) -> list[str]:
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
