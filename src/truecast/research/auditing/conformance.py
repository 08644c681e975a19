"""The checks that every learner should pass, for a user to run on their own."""

import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.checks import whole_number
from truecast.core.errors import InputError
from truecast.learners.candidates import Candidate, candidate_for
from truecast.learners.interface import chances_of, count_experts, is_bandit, update_arguments
from truecast.learners.learner import is_compiled, rule_of
from truecast.research.auditing.audit import audit
from truecast.research.auditing.learner_interface import uncopied_state
from truecast.research.auditing.result import VERDICTS
from truecast.simulation import python_play
from truecast.simulation.engine import Measured, measure
from truecast.simulation.runs import Run
from truecast.simulation.scenarios import Bernoulli, Constant, Fractional, Piecewise, Scenario
from truecast.simulation.workers import Workers

#: From 20, a lumpable rule takes another route through the engine.
_SIZES = (2, 3, 20)
_FEW_ROUNDS = 20


class _Subject(NamedTuple):
    candidate: Candidate
    n_experts: int
    horizon: int

    def build(self) -> Any:
        return self.candidate.build(self.n_experts, self.horizon, 0)

    def run(self, scenario: Scenario, replicates: int = 2) -> Measured:
        return measure([Run(self.candidate, scenario)], replicates, 0, Workers(1))[0]

    @property
    def rising(self) -> Floats:
        return np.linspace(0.1, 0.9, self.n_experts)

    def hard_cases(self) -> Iterator[Scenario]:
        first = np.arange(self.n_experts) == 0
        for losses in (first, ~first, first & ~first, first | ~first):
            yield Constant(losses, self.horizon)
        early = 2 * self.horizon // 5
        yield Piecewise(
            [{"rounds": early, "losses": first}, {"rounds": self.horizon - early, "losses": ~first}]
        )
        yield Bernoulli(self.rising, self.horizon)


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise InputError(otherwise)


def _least_regret(found: Measured) -> float:
    """Well below the mean, so that no rule fails by bad luck."""
    return found.regret - 4 * found.standard_error


def _stays_a_distribution(subject: _Subject) -> None:
    """keeps its probabilities a distribution"""
    for scenario in subject.hard_cases():
        python_play.play(Run(subject.candidate, scenario), 0, range(1), lambda done: None)


def _copies_apart(subject: _Subject) -> None:
    """shares nothing with its copies"""
    learner = subject.build()
    _require(not uncopied_state(learner), "it keeps state in a function's closure")
    before, twin = chances_of(learner), copy.deepcopy(learner)
    for _ in range(_FEW_ROUNDS):
        twin.update(*update_arguments(twin, int(chances_of(twin).argmax()), subject.rising))
    _require((chances_of(learner) == before).all(), "updating a copy changed the original")
    _require((chances_of(subject.build()) == before).all(), "a new one did not start afresh")


def _leaves_losses_alone(subject: _Subject) -> None:
    """leaves its arguments alone"""
    learner, losses = subject.build(), subject.rising
    if not is_bandit(learner):
        learner.update(losses)
        _require((losses == subject.rising).all(), "update changed the losses that it was given")


def _repeats_itself(subject: _Subject) -> None:
    """gives the same result for the same seed"""
    first, second = (subject.run(Fractional(subject.rising, subject.horizon)) for _ in range(2))
    _require(first.regret == second.regret, "two runs differed. Draw from a `seed` argument")


def _learns(subject: _Subject) -> None:
    """moves towards an expert who never loses"""
    # A rule that follows one expert may have started on the right one by luck.
    behind = 1 - chances_of(subject.build())[-1] or 1 - 1 / subject.n_experts
    losses = np.arange(subject.n_experts) < subject.n_experts - 1
    least = _least_regret(subject.run(Constant(losses, subject.horizon), 16))
    _require(least < behind * subject.horizon * (1 - 1e-6), "it did no better than standing still")


def _compiles_faithfully(subject: _Subject) -> None:
    """gives the same regret in the engine as step by step"""
    scenario = Fractional(subject.rising, subject.horizon)
    # Early, before a rule that magnifies rounding has had time to change a draw.
    run = Run(subject.candidate, scenario, np.array([min(subject.horizon, 3 * _FEW_ROUNDS)]))
    fast = measure([run], 1, 0, Workers(1))[0].trace.regret_paths.item()
    slow = python_play.play(run, 0, range(1), lambda done: None).regret_paths.item()
    _require(np.isclose(fast, slow, 1e-7, 1e-9), f"they gave {fast:.9g} and {slow:.9g}")


def _within_its_bound(subject: _Subject) -> None:
    """stays within its bound"""
    for found in (subject.run(scenario, 256) for scenario in subject.hard_cases()):
        assert found.bound is not None
        is_within = _least_regret(found) <= found.bound
        _require(is_within, f"its regret was {found.regret:.4g}, against {found.bound:.4g}")


def _as_truthful_as_claimed(subject: _Subject) -> None:
    """is as truthful as it claims"""
    learner = subject.build()
    found = audit(learner)
    is_honest = found.affine and not found.lie_found
    _require(is_honest == _claim(learner), f"the audit says: {VERDICTS[found.verdict]}")


def _claim(learner: Any) -> bool | None:
    return rule_of(learner).truthful if is_compiled(learner) else getattr(learner, "truthful", None)


def _checks_for(subject: _Subject) -> Iterator[Callable[[_Subject], None]]:
    yield from (_copies_apart, _leaves_losses_alone, _repeats_itself, _learns)
    learner = subject.build()
    if is_compiled(learner):
        yield _compiles_faithfully
        if subject.run(Constant(subject.rising, subject.horizon), 1).bound is not None:
            yield _within_its_bound
    if _claim(learner) is not None and (subject.n_experts == 3 or subject.candidate.is_instance):
        yield _as_truthful_as_claimed


def check_learner(rule: Any, *, horizon: int = 2000, **parameters: float | None) -> list[str]:
    """Run the conformance suite on a rule, with 2, 3 and 20 experts, or as many as an instance has.

    A compiled rule's `bound` is tested too. So is any claim to be `truthful`, which a plain class
    makes with an attribute of that name. Failures raise an `InputError` that lists them all.

    Args:
        rule: The learner, as `simulate` takes it.
        horizon: The number of rounds in each trial.
        **parameters: The rule's own, such as `eta`.

    Returns:
        What was checked, in words.

    >>> check_learner("wsu")[0]
    'keeps its probabilities a distribution'
    """
    candidate, horizon = candidate_for(rule, **parameters), whole_number("horizon", horizon, 100)
    sizes = [count_experts(candidate.source)] if candidate.is_instance else _SIZES
    failures: dict[str, str] = {}

    def passes(check: Callable[[_Subject], None], subject: _Subject) -> bool:
        what = str(check.__doc__)
        try:
            check(subject)
        except InputError as error:
            failures[what] = failures.get(what) or f"with {subject.n_experts} experts, {error}"
        return not failures.setdefault(what, "")

    for subject in (_Subject(candidate, n_experts, horizon) for n_experts in sizes):
        subject.build()
        # Without this, the other checks would only repeat its failure.
        if passes(_stays_a_distribution, subject):
            for check in _checks_for(subject):
                passes(check, subject)
    if failed := [f"\n- {what}: {why}" for what, why in failures.items() if why]:
        raise InputError(f"{candidate} failed the check that it{''.join(failed)}")
    return list(failures)
