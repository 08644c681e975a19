"""Which step of a scale? The loss is the ranked probability score, so a near miss costs less."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from truecast.questions.options import WithOptions


@dataclass(frozen=True)
class Ordered(WithOptions):
    kind = "ordered"

    @staticmethod
    def _coordinates(distributions: Any) -> Any:
        return np.cumsum(distributions[..., :-1], axis=-1)

    @staticmethod
    def _divisor(n_options: int) -> int:
        return n_options - 1
