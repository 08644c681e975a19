"""A number as the audit asks it: with so few possible values that each can be tried."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from truecast.core.arrays import Floats
from truecast.questions.categorical import Categorical
from truecast.questions.number import Number


@dataclass(frozen=True)
class ThreeValues(Number):
    """An outcome is encoded as its position, and the loss is the one that credit goes by."""

    outcomes = (10.0, 40.0, 400.0)

    def distributions(self, belief: Any) -> Floats:
        return np.asarray(belief)

    def reports_from(self, distributions: Floats) -> Floats:
        """Their quantiles, of which those past the range are given as its end."""
        passed = (distributions.cumsum(axis=-1)[..., None, :-1] < self.taus[:, None]).sum(axis=-1)
        quantiles: Floats = np.minimum(np.array(self.outcomes), 100)[passed]
        return quantiles

    def certain(self, encoded: Any) -> Floats:
        return self.reports_from(np.eye(len(self.outcomes))[encoded])

    def loss(self, reports: Any, encoded: Any) -> Any:
        said = np.reshape(reports, (-1, len(self.levels)))
        outcome, sizes = np.array([self.outcomes[encoded]]), np.array([len(said)])
        return self.parts_of_worst(said, outcome, sizes).reshape(np.shape(reports)[:-1])[()]


THREE_VALUES = ThreeValues((0.1, 0.5, 0.9), (0.0, 100.0))
Audited: TypeAlias = Categorical | ThreeValues
