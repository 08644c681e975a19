"""Each twin, under the name that a rule gives as `runs_as`."""

from collections.abc import Callable

import numpy as np

from truecast.core.arrays import Ints
from truecast.learners.rule import Rule
from truecast.mechanisms.compiled import comparisons
from truecast.mechanisms.compiled.blending import BLENDING
from truecast.mechanisms.compiled.hiring import hiring
from truecast.mechanisms.compiled.panels import PANEL
from truecast.mechanisms.compiled.twin import Settings, Twin
from truecast.mechanisms.tuning import Tuner


def _delayed_blend(rule: Rule) -> Twin | None:
    if rule.schedule:
        return None
    return comparisons.delayed_blend(rule.update, len(rule.start(np.ones(1))))


_TWINS: dict[str | None, Callable[[Rule], Twin | None]] = {
    "blending": lambda rule: BLENDING,
    "hiring": lambda rule: hiring(rule.bond_formulas),
    "panel": lambda rule: PANEL,
    "delayed-blend": _delayed_blend,
    "delayed-exp3": lambda rule: comparisons.EXP3,
}


def twin_of(rule: Rule) -> Twin | None:
    return _TWINS[rule.runs_as](rule) if rule.runs_as in _TWINS else None


def settings_of(tuner: Tuner, sizes: Ints) -> Settings:
    etas, gammas = np.zeros((2, sizes.max() + 1))
    for size in np.unique(sizes).tolist():
        etas[size], gammas[size], _, _ = tuner.rates(size)
    return Settings(etas, gammas, tuner.rates(int(sizes.max())).extras, tuner.alpha, tuner.seats)


def without_rates(seats: int) -> Settings:
    return Settings(np.zeros(0), np.zeros(0), (), 0.0, seats)
