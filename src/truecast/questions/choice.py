"""Which of these will happen? The loss is half the Brier score summed over the options."""

from dataclasses import dataclass
from typing import Any

from truecast.questions.options import WithOptions


@dataclass(frozen=True)
class Choice(WithOptions):
    kind = "choice"

    def _coordinates(self, distributions: Any) -> Any:
        return distributions

    @property
    def _divisor(self) -> int:
        return 2
