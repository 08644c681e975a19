"""Which of these will happen? The loss is half the Brier score summed over the options."""

from dataclasses import dataclass
from typing import Any

from truecast.questions.options import WithOptions


@dataclass(frozen=True)
class Choice(WithOptions):
    kind = "choice"

    @staticmethod
    def _coordinates(distributions: Any) -> Any:
        return distributions

    @staticmethod
    def _divisor(n_options: int) -> int:
        return 2
