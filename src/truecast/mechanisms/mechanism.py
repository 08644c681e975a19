"""What a mechanism must decide, and the arithmetic that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.core.text import listed
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.draws import Draw
from truecast.mechanisms.terms import Figures, Terms
from truecast.mechanisms.tuning import Tuner

#: Below this weight, a forecaster has next to nothing at stake.
FADED = 1e-9


class Attendance(NamedTuple):
    #: The numbers of the forecasters.
    present: Ints
    #: 2 if the event can only go one way or the other, and 1 if it has more outcomes. The *side*
    #: that happens, counted from 0, is all that a mechanism learns of an outcome but its losses.
    n_sides: int = 2


#: Events whose terms are set together.
Slate: TypeAlias = Mapping[Any, Attendance]


class Offer(NamedTuple):
    terms: Terms
    #: Each position's part in the forecast, or its chance at each seat: a mean over replicates.
    chances: Floats


class Mechanism(ABC):
    """Decides terms from the credit as it stands. Only `settle` changes anything."""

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

    def settle(self, credit: Credit, event: Hashable, losses: Floats | None, side: int) -> None:
        """Pays out as `Credit.settle` does, and then takes the levy."""
        credit.settle(event, losses, side)
        if losses is not None and self.tuner.alpha:
            credit.levy(self.tuner.alpha)

    def learned(self) -> Any:
        """What it remembers of settled events, besides the credit, as JSON."""
        return None

    def restore(self, learned: Any) -> None:  # noqa: B027
        """Take up what `learned` gave."""

    def warnings_about(self, recent: Sequence[Figures]) -> list[str]:
        """What an operator should know, given the terms that were set at the last few locks."""
        return []


def on_faded(names: Sequence[str]) -> str:
    """The start of a warning, which goes on to say where `alpha` is set."""
    return (
        f"The weight of {listed(names, 3)} fell below a billionth while they still forecast, so "
        "they have next to nothing at stake, and can hardly come back. The levy, alpha, prevents "
        "that by sharing out a little credit after each event"
    )


def shares(weights: Floats, present: Ints) -> Floats:
    """The absentees' weight is spread evenly. Renormalising instead would reward lies."""
    if not len(present):
        return weights[present]
    absent = np.ones(len(weights), dtype=bool)
    absent[present] = False
    result: Floats = weights[present] + weights[absent].sum(axis=0) / len(present)
    return result


def mean_chances(chances: Floats) -> Floats:
    """Over replicates. `ndarray.mean` costs several times as much on arrays this small."""
    mean: Floats = chances.sum(axis=1) / chances.shape[1]
    return mean
