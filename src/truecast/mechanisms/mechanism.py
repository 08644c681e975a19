"""What a mechanism must decide, and the arithmetic that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.terms import Figures, Terms
from truecast.mechanisms.tuning import Tuner

#: Events whose terms are set together, each with the numbers of the forecasters present.
Slate: TypeAlias = Mapping[Any, Ints]
#: Given chances [position, replicate], the position drawn in each replicate.
Draw: TypeAlias = Callable[[Floats], Ints]


class Offer(NamedTuple):
    terms: Terms
    #: Each position's part in the forecast, or its chance of being hired: a mean over replicates.
    chances: Floats


class Mechanism(ABC):
    """Decides terms from the credit as it stands. It keeps no state, and changes none."""

    terms_type: ClassVar[type[Terms]]
    #: Whether it draws who is heard. If so, a live event gets its terms on opening, not locking.
    hires: ClassVar[bool]

    def __init__(self, tuner: Tuner) -> None:
        self.tuner = tuner

    @abstractmethod
    def chances(self, weights: Floats, present: Ints) -> Floats:
        """How an event would blend, or hire among, those present: [position, replicate]."""

    @abstractmethod
    def offers(self, credit: Credit, slate: Slate, draw: Draw) -> dict[Any, Offer]:
        """The terms of each event of the slate."""

    def warnings_about(self, recent: Sequence[Figures]) -> list[str]:
        """What an operator should know, given the terms that were set at the last few locks."""
        return []


def shares(weights: Floats, present: Ints) -> Floats:
    """The absentees' weight is spread evenly. Renormalising instead would reward lies."""
    if not len(present):
        return weights[present]
    absent = np.ones(len(weights), dtype=bool)
    absent[present] = False
    result: Floats = weights[present] + weights[absent].sum(axis=0) / len(present)
    return result


def drawn_by(uniforms: Floats, chances: Floats) -> Ints:
    """The position in whose stretch of [0, 1) each replicate's uniform number falls."""
    positions: Ints = (np.cumsum(chances[:-1], axis=0) <= uniforms).sum(axis=0)
    return positions


def no_draw(chances: Floats) -> Ints:
    """The `Draw` to give where nobody is hired."""
    raise RuntimeError("a hire was to be drawn with no source of randomness")


def mean_chances(chances: Floats) -> Floats:
    """Over replicates. `ndarray.mean` costs several times as much on arrays this small."""
    mean: Floats = chances.sum(axis=1) / chances.shape[1]
    return mean
