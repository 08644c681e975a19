"""Rules that ignore incentives, adapted to absences and delays in the obvious way.

They show what truthfulness costs, in backtests only. Each renormalises over those present, charges
an absentee the weighted mean loss of those present, and gives a newcomer the mean weight.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.kernels.weights import WEIGHT, true_weights
from truecast.learners.exp3 import penalty
from truecast.learners.hedge import LOG_WEIGHT
from truecast.mechanisms.draws import Draw
from truecast.mechanisms.mechanism import Slate, mean_chances
from truecast.mechanisms.strategy import Heard
from truecast.mechanisms.tuning import Tuner


def _softmax(log_weights: Floats) -> Floats:
    weights: Floats = np.exp(log_weights - log_weights.max(axis=0))
    weights /= weights.sum(axis=0)
    return weights


def _log_mean(log_weights: Floats) -> Floats:
    mean: Floats = np.logaddexp.reduce(log_weights, axis=0) - np.log(len(log_weights))
    return mean


class DelayedBlend:
    """A full-information rule that keeps log weights, updated when each event resolves.

    It draws nothing, so one replicate stands for any number.
    """

    def __init__(self, tuner: Tuner, replicates: int) -> None:
        from truecast.kernels import drivers

        self._rule, self._rates = tuner.rule, tuner.fixed_rates
        self._step = drivers.stepper(self._rule.formulas(self._rates))
        self._state = np.zeros((0, 0))
        self._present: dict[Hashable, Ints] = {}
        self._settled = 0

    def join(self, count: int) -> None:
        before = self._state.shape[1]
        newcomers = self._rule.start(np.full(count, 1 / (before or count)))
        if before:
            newcomers[LOG_WEIGHT] = _log_mean(self._state[LOG_WEIGHT])
            newcomers = np.hstack([self._state, newcomers])
            newcomers[WEIGHT] /= newcomers[WEIGHT].sum()
        self._state = newcomers

    def weights(self) -> Floats:
        return true_weights(self._state)[:, None]

    def chances(self, present: Ints) -> Floats:
        held = np.maximum(true_weights(self._state[:, present])[:, None], 1e-300)
        chances: Floats = held / held.sum()
        return chances

    def lock(self, slate: Slate, draw: Draw) -> dict[Any, Heard]:
        self._present |= {event: each.present for event, each in slate.items()}
        return {event: Heard(self.chances(each.present)[:, 0]) for event, each in slate.items()}

    def settle(self, event: Hashable, losses: Floats, side: int = 0) -> None:
        present = self._present.pop(event)
        charged = np.full(self._state.shape[1], self.chances(present)[:, 0] @ losses)
        charged[present] = losses
        self._settled += 1
        if len(charged) > 1:
            self._step(self._state, 0, charged, self._settled, *self._rates)


class DelayedEXP3:
    """EXP3, updated when each event resolves, with the chance recorded at the draw."""

    def __init__(self, tuner: Tuner, replicates: int) -> None:
        self._tuner = tuner
        self._log_weights = np.zeros((0, replicates))
        self._replicates = np.arange(replicates)
        self._drawn: dict[Hashable, tuple[Ints, Ints, Floats]] = {}

    def join(self, count: int) -> None:
        start = _log_mean(self._log_weights) if len(self._log_weights) else 0.0
        newcomers = np.zeros((count, len(self._replicates))) + start
        self._log_weights = np.vstack([self._log_weights, newcomers])

    def weights(self) -> Floats:
        return _softmax(self._log_weights)

    def chances(self, present: Ints) -> Floats:
        return _softmax(self._log_weights[present])

    def lock(self, slate: Slate, draw: Draw) -> dict[Any, Heard]:
        heard = {}
        for event, (present, _) in slate.items():
            chances = self.chances(present)
            hire = draw.hire(chances)
            self._drawn[event] = present, hire, chances[hire, self._replicates]
            heard[event] = Heard(mean_chances(chances), hire[None])
        return heard

    def settle(self, event: Hashable, losses: Floats, side: int = 0) -> None:
        present, hire, chance = self._drawn.pop(event)
        step = self._tuner.rates(len(present)).eta * losses[hire]
        # The estimated mean loss is the hire's loss. Crediting those present charges the absent.
        self._log_weights[present] += step
        self._log_weights[present[hire], self._replicates] -= penalty(step, chance)
