"""A learner as a researcher gives it: a name, `module:Name`, a class, a function or an instance."""

import copy
import importlib
import inspect
import runpy
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from truecast.core.errors import InputError
from truecast.kernels.streams import checked_seed, seeded_streams
from truecast.learners.interface import chances_of, count_experts, generator_states, is_bandit
from truecast.learners.learner import Learner, give_stream, is_compiled, rule_of
from truecast.learners.registry import (
    CLASSES,
    POOL_RULES,
    choose,
    labelled,
    names_own_rule,
    own_name,
    with_settings,
)
from truecast.learners.rule import Rule, refuse_unknown

#: What a maker is offered, as against its own parameters.
_OFFERED = ("n_experts", "horizon", "seed", "weights")
_TRIAL_ROUNDS = 200


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    #: A class or function that makes learners, or else one learner, which is only ever copied.
    source: Any
    given: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return labelled(self.name, self.given)

    @property
    def is_instance(self) -> bool:
        return not _is_maker(self.source)

    @property
    def rule(self) -> Rule | None:
        """Of a built-in or compiled class."""
        return rule_of(self.source) if is_compiled(self.source) and not self.is_instance else None

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        """Its maker's arguments, in order. `**kwargs` is there as "**"."""
        arguments = {} if self.is_instance else inspect.signature(self.source).parameters
        return {
            "**" if x.kind is x.VAR_KEYWORD else name: x.default for name, x in arguments.items()
        }

    def takes(self, name: str) -> bool:
        """Whether its maker has that argument, and the user has not bound it already."""
        maker = getattr(self.source, "func", self.source)
        passes_on = (
            "**" in self._defaults and isinstance(maker, type) and issubclass(maker, Learner)
        )
        is_bound = name in getattr(self.source, "keywords", ())
        return (name in self._defaults or passes_on) and not is_bound

    def needs(self, name: str) -> bool:
        return self._defaults.get(name) is inspect.Parameter.empty

    def check_names(self, names: Mapping[str, Any]) -> None:
        """Refuse parameters that it does not have, whatever their values."""
        if self.is_instance and names:
            raise InputError(f"{self.name} is already built, so it cannot be given {min(names)}")
        if twice := self.given.keys() & names:
            raise InputError(f"{min(twice)} is given twice for {self.name}")
        if self.rule:
            refuse_unknown(self.name, names, self.rule.parameter_names)
        elif "**" not in self._defaults:
            refuse_unknown(self.name, names, [x for x in self._defaults if x not in _OFFERED])

    def with_parameters(self, values: Mapping[str, Any]) -> Self:
        self.check_names(values)
        if self.rule:
            self.rule.check_given(values)
            values = self.rule.typed(values)
        return replace(self, given={**self.given, **values})

    def build(
        self,
        n_experts: int,
        horizon: int | None,
        seed: int | None,
        weights: ArrayLike | None = None,
    ) -> Any:
        """A new learner. A plain maker gets those of the arguments that it names."""
        if weights is not None and not self.takes("weights"):
            raise InputError(f"{self.name} cannot be given starting weights")
        if self.is_instance:
            learner = copy.deepcopy(self.source)
            if isinstance(learner, Learner) and seed is not None:
                give_stream(learner, seeded_streams(seed, range(1)).ravel())
        else:
            learner = self._make(n_experts, horizon=horizon, seed=seed, weights=weights)
        if not self.rule and (found := count_experts(learner)) != n_experts:
            raise InputError(f"{self.name} has {found} experts, but {n_experts} are needed here")
        return learner

    def _make(self, n_experts: int, **offered: Any) -> Any:
        if offered["horizon"] is None and self.needs("horizon"):
            raise InputError(f"{self.name} has no form for an unknown horizon")
        keywords = {
            name: value
            for name, value in offered.items()
            if self.needs(name) or (value is not None and self.takes(name))
        }
        if "n_experts" in self._defaults:
            return self.source(n_experts=n_experts, **keywords, **self.given)
        first = next(iter(self._defaults), None)
        if first is None or (not self.needs(first) and len(self._defaults) > 1):
            raise InputError(
                "cannot tell how to give this rule the number of experts. Name that argument "
                "n_experts"
            )
        return self.source(n_experts, **keywords, **self.given)

    def is_random(self, n_experts: int, horizon: int | None) -> bool:
        """Whether replicates can differ on the same losses. If not, one stands for them all."""
        if self.rule:
            return self.rule.random
        first, second = (self.build(n_experts, horizon, seed) for seed in (1, 2))
        if is_bandit(first) or hasattr(first, "branches") or generator_states(first):
            return True
        if self.takes("seed") and not isinstance(first, Learner):
            return True
        # It may still draw from a global generator, or hold a learner that draws.
        for losses in np.random.default_rng(0).random((_TRIAL_ROUNDS, n_experts))[:horizon]:
            first.update(losses.copy())
            second.update(losses.copy())
            if not np.array_equal(chances_of(first), chances_of(second), equal_nan=True):
                return True
        return False

    def parameters_of(self, learner: object) -> dict[str, Any]:
        """Those that a learner was built with, as far as they are known."""
        return learner.parameters if isinstance(learner, Learner) else dict(self.given)

    def rates_of(self, learner: object) -> dict[str, float]:
        """Where a search over η and γ would start, for those that are still free to choose."""
        values = self._defaults | self.parameters_of(learner)
        return {
            name: float(values[name])
            for name in ("eta", "gamma")
            if self.takes(name) and name not in self.given and _is_positive(values.get(name))
        }


def _is_positive(value: object) -> bool:
    return isinstance(value, int | float) and value > 0


def _is_maker(source: object) -> bool:
    return isinstance(source, type | partial) or inspect.isfunction(source)


def candidate_for(learner: Any, **parameters: Any) -> Candidate:
    """Reads any of the ways to give a learner. `module:Name` imports that module."""
    settings = ""
    if isinstance(learner, str):
        if not (own := names_own_rule(learner)):
            return _built_in(learner, parameters)
        learner, settings = _load(own["module"], own["name"]), own["settings"] or ""
    maker = getattr(learner, "func", learner) if _is_maker(learner) else type(learner)
    name = (
        rule_of(maker).name if isinstance(maker, type) and is_compiled(maker) else own_name(maker)
    )
    return Candidate(name, learner).with_parameters(with_settings(name, parameters, settings))


def _built_in(text: str, parameters: Mapping[str, Any]) -> Candidate:
    rule, given = choose(text, **parameters)
    if rule.name in POOL_RULES:
        raise InputError(
            f"{rule.name} works on forecasters' credit, so it runs only in a backtest, a "
            "live pool or an audit"
        )
    return Candidate(rule.name, CLASSES[rule.name], given)


def _load(module: str, name: str) -> Any:
    try:
        is_file = module.endswith(".py")
        found = runpy.run_path(module) if is_file else vars(importlib.import_module(module))
    except (ImportError, OSError) as error:
        raise InputError(f"cannot import {module}: {error}") from None
    if name not in found:
        raise InputError(f"{module} has nothing named {name}")
    return found[name]


def make_learner(
    name: Any,
    n_experts: int,
    *,
    horizon: int | None = None,
    seed: int | None = None,
    weights: ArrayLike | None = None,
    **parameters: float | None,
) -> Any:
    """Build a learner by name.

    Args:
        name: One that `truecast learners` lists, perhaps with parameters, as "wsu:eta=0.1". Or
            your own rule: "module:Name", a class, or an instance to copy.
        n_experts: How many experts there are, at least 2.
        horizon: The number of rounds to tune for.
        seed: Fixes the draws. Without one, each learner draws differently.
        weights: The starting point, scaled to sum to 1. It is uniform by default.
        **parameters: The rule's own, such as `eta`, in place of the tuned ones.

    Returns:
        An instance of the rule's class.

    >>> make_learner("wsu-ux:eta=0.08", 2, gamma=0.4)
    WSUUX(n_experts=2, eta=0.08, gamma=0.4)
    """
    chosen_seed = None if seed is None else checked_seed(seed)
    return candidate_for(name, **parameters).build(n_experts, horizon, chosen_seed, weights)
