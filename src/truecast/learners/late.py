"""Lets a bandit learn of a draw after later ones have been made.

The rule's step is worked out from the state at the draw, so it uses the draw's probability. The
ratios by which that moves the weights are then applied to today's. Ratios commute, so the order in
which losses arrive makes no difference. With no delay, this is the rule itself.
"""

import inspect
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.kernels import drivers
from truecast.kernels.weights import DEPTH, LOG_LEVEL, WEIGHT, mix_with_uniform
from truecast.learners.interface import chances_of, check_distribution
from truecast.learners.learner import is_compiled, lottery_winner, snapshot_of, state_of


class AtDraw(NamedTuple):
    #: Counted from 1.
    number: int
    chances: Floats
    #: None for a plain class.
    state: Floats | None


class LateLearner:
    def __init__(self, learner: Any) -> None:
        self.learner = learner
        self._draws = snapshot_of(learner).rounds if is_compiled(learner) else 0
        self._asks_for_chance = "probability" in inspect.signature(learner.update).parameters
        #: The part of each weight that mixing keeps. It does not commute, so it waits for a draw.
        self._kept = 1.0

    def prepare_draw(self) -> AtDraw:
        state = None
        if is_compiled(self.learner):
            mix_with_uniform(state_of(self.learner), self._kept)
            state, self._kept = state_of(self.learner).copy(), 1.0
        chances = chances_of(self.learner)
        check_distribution(type(self.learner).__name__, chances, f"after {self._draws:,} draws")
        self._draws += 1
        return AtDraw(self._draws, chances, state)

    def learn(self, then: AtDraw, expert: int, loss: float) -> None:
        if then.state is None:
            chance = {"probability": then.chances.item(expert)} if self._asks_for_chance else {}
            self.learner.update(expert, loss, **chance)
            return
        rule, rates, _, _ = snapshot_of(self.learner)
        formulas, (eta, gamma, extras, alpha) = rule.formulas(rates), rates
        if formulas.schedule:
            eta = formulas.schedule(len(then.chances), then.number)
            self._kept *= formulas.schedule(len(then.chances), then.number + 1) / eta
        self._kept *= 1 - alpha
        step, now = drivers.stepper(formulas._replace(schedule=None)), state_of(self.learner)
        if rule.lottery:  # Counts add up, so they commute as they are.
            expert = lottery_winner(self.learner, then.state[WEIGHT], expert, loss)
        stepped = now if rule.lottery or np.array_equal(now, then.state) else then.state.copy()
        if stepped is not now and rule.memory:
            raise InputError(
                f"{rule.name} has memory, so it cannot learn of a draw after a later one is made. "
                "Write it as a plain class whose update takes `probability`"
            )
        step(stepped, expert, loss, then.number, eta, gamma, extras, 0.0)
        if stepped is not now:
            _carry_over(now, then.state, stepped)


def _carry_over(now: Floats, before: Floats, after: Floats) -> None:
    """Change the weights of `now` by the ratios that took `before` to `after`."""
    logs = _log_weights(now) + (_log_weights(after) - _log_weights(before))
    logs -= np.logaddexp.reduce(logs)
    now[DEPTH] = np.maximum(np.floor(logs / LOG_LEVEL) - 1, 0)
    now[WEIGHT] = np.exp(logs - now[DEPTH] * LOG_LEVEL)


def _log_weights(state: Floats) -> Floats:
    logs: Floats = np.log(np.maximum(state[WEIGHT], 1e-300)) + state[DEPTH] * LOG_LEVEL
    return logs
