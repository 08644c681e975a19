"""Which step of a scale? The loss is the ranked probability score, so a near miss costs less."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from truecast.core.arrays import Floats
from truecast.questions.options import WithOptions


@dataclass(frozen=True)
class Ordered(WithOptions):
    kind = "ordered"

    def crowds(self, reports: Floats, others_medians: Callable[[Floats], Floats]) -> Floats:
        """By running sums, so that a crowd that is split between the ends meets in the middle."""
        return np.diff(others_medians(self._coordinates(reports)), prepend=0.0, append=1.0)

    @staticmethod
    def _coordinates(distributions: Any) -> Any:
        return np.cumsum(distributions[..., :-1], axis=-1)

    @staticmethod
    def _divisor(n_options: int) -> int:
        return n_options - 1
