"""What the backtest and the audit play through a calendar of events."""

from collections.abc import Hashable
from typing import Any, Protocol

from truecast.core.arrays import Floats, Ints
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.mechanism import Draw, Mechanism, Slate


class Strategy(Protocol):
    def join(self, count: int) -> None: ...

    def weights(self) -> Floats: ...

    def chances(self, present: Ints) -> Floats:
        """How the next event would blend, or hire among, those present: [position, replicate]."""

    def lock(self, slate: Slate, draw: Draw) -> dict[Any, Floats]:
        """Commit to the slate's events. Returns each one's chances, as a mean over replicates."""

    def settle(self, event: Hashable, losses: Floats) -> None: ...


class OnCredit:
    """A mechanism and its credit. A live pool takes the same two steps, with its log between."""

    def __init__(self, mechanism: Mechanism, replicates: int = 1) -> None:
        self.mechanism, self.credit = mechanism, Credit(replicates)

    def join(self, count: int) -> None:
        self.credit.join(count)

    def weights(self) -> Floats:
        return self.credit.weights()

    def chances(self, present: Ints) -> Floats:
        return self.mechanism.chances(self.weights(), present)

    def lock(self, slate: Slate, draw: Draw) -> dict[Any, Floats]:
        offers = self.mechanism.offers(self.credit, slate, draw)
        self.credit.hold({event: offer.terms for event, offer in offers.items()})
        return {event: offer.chances for event, offer in offers.items()}

    def settle(self, event: Hashable, losses: Floats) -> None:
        self.credit.settle(event, losses)
