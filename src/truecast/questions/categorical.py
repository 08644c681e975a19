"""What the kinds with a fixed list of outcomes share. A report gives each outcome a chance."""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.core.numbers import plain_number, written_number
from truecast.questions.question import Encoded, Outcome, Report, SquaredLoss

#: A program's arithmetic may leave a probability this far outside [0, 1].
_ROUNDING = 1e-9


class LooksLikePercent(InputError):
    """A bare number is above 1 and at most 100."""


def read_probability(text: str, percent: bool = False) -> float:
    """As people write it: 0.7, 0,7 or 70%. With `percent`, a bare number runs from 0 to 100."""
    number = written_number(text)
    if number is None:
        raise InputError(f"{text!r} is not a probability, such as 0.7 or 70%")
    in_percent = percent or text.endswith("%")
    # In decimal, so that 62.6% is exactly the float 0.626.
    value = float(Decimal(number).scaleb(-2) if in_percent else number)
    if -_ROUNDING <= value <= 1 + _ROUNDING:
        return min(max(value, 0.0), 1.0)
    if not in_percent and 1 < value <= 100:
        raise LooksLikePercent(f"{text} is above 1, outside [0, 1]")
    raise InputError(f"{text} is outside {'0 to 100 percent' if in_percent else '[0, 1]'}")


def read_odds(text: str) -> float:
    """The probability at which decimal odds are fair."""
    number = plain_number(text)
    if number is None or text.startswith("+"):  # +150 is the American way to write 2.5.
        raise InputError(f"{text!r} is not decimal odds, such as 2.5")
    if float(number) < 1:
        raise InputError(f"{text} is below 1, which decimal odds never are")
    return 1 / float(number)


@dataclass(frozen=True)
class Categorical(SquaredLoss):
    family = "categorical"
    same_within = 0.02

    @property
    @abstractmethod
    def outcomes(self) -> tuple[str, ...]:
        """The names of what can happen. An outcome is encoded as its position here."""

    @property
    @abstractmethod
    def corners(self) -> Floats:
        """Each outcome's point, [outcome, coordinate]. A report's point is its mean of these."""

    @abstractmethod
    def distributions(self, reports: Any) -> Floats:
        """One report or an array of them, with a last axis of each outcome's probability."""

    @abstractmethod
    def reports_from(self, distributions: Floats) -> Floats:
        """The inverse of `distributions`."""

    @property
    def default_report(self) -> Report:
        """It gives every outcome the same chance."""
        return self.reports_from(np.full(len(self.outcomes), 1 / len(self.outcomes))).tolist()

    def certain(self, encoded: Any) -> Floats:
        certain: Floats = self.reports_from(np.eye(len(self.outcomes)))[np.int64(encoded)]
        return certain

    def can_have(self, outcome: Outcome) -> bool:
        return outcome in self.outcomes

    @property
    def batch_key(self) -> Hashable:
        return self.kind, len(self.outcomes)

    def encode(self, outcome: Outcome) -> int:
        return self.outcomes.index(outcome)

    def decode(self, encoded: float) -> str:
        return self.outcomes[int(encoded)]

    def outcome_points(self, encoded: Encoded) -> Floats:
        points: Floats = self.corners[encoded.astype(np.int64)]
        return points

    def from_means(self, means: Floats) -> Floats:
        return np.minimum(means, 1.0)

    @property
    def n_sides(self) -> int:
        return 2 if len(self.outcomes) == 2 else 1

    def side(self, encoded: float) -> int:
        """Two outcomes count as no and yes by the alphabet, so that their listing cannot matter."""
        if self.n_sides == 1:
            return 0
        return int(self.decode(encoded).casefold() > self.decode(1 - encoded).casefold())

    def luck(self, forecasts: Floats, baseline: Floats) -> Floats:
        # The difference for each outcome, less a part that is the same for all of them.
        gaps = 2 * (self.points(baseline) - self.points(forecasts)) @ self.corners.T
        chances = np.maximum(self.distributions(baseline), 0)
        gaps -= (chances * gaps).sum(axis=1, keepdims=True)
        deviations: Floats = np.sqrt((chances * gaps**2).sum(axis=1))
        return deviations
