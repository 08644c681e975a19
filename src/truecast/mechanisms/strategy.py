"""What the engine and the audit play through a calendar of events."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple, Protocol

from truecast.core.arrays import Floats, Ints
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.draws import Draw
from truecast.mechanisms.mechanism import Mechanism, Slate, mean_chances
from truecast.mechanisms.terms import Terms


class Heard(NamedTuple):
    """Whose reports make an event's forecast."""

    #: As an `Offer` has them.
    chances: Floats
    #: The position in each seat, [seat, replicate]. None if everyone is heard.
    holders: Ints | None = None


class Strategy(Protocol):
    def join(self, count: int) -> None: ...

    def weights(self) -> Floats: ...

    def chances(self, present: Ints) -> Floats:
        """How the next event would blend, or hire among, those present: [position, replicate]."""

    def lock(self, slate: Slate, draw: Draw) -> dict[Any, Heard]:
        """Commit to the slate's events."""

    def settle(self, event: Hashable, losses: Floats, side: int = 0) -> None: ...


class OnCredit:
    """A mechanism and its credit."""

    def __init__(self, mechanism: Mechanism, replicates: int = 1) -> None:
        self.mechanism, self.credit = mechanism, Credit(replicates)

    def join(self, count: int) -> None:
        self.credit.join(count)

    def weights(self) -> Floats:
        return self.credit.weights()

    def chances(self, present: Ints) -> Floats:
        return self.mechanism.chances(self.weights(), present)

    def lock(self, slate: Slate, draw: Draw) -> dict[Any, Heard]:
        offers = self.mechanism.offers(self.credit, slate, draw)
        self.credit.hold({event: offer.terms for event, offer in offers.items()})
        return {event: Heard(chances, terms.holders) for event, (terms, chances) in offers.items()}

    def lock_on(self, agreed: Mapping[Any, Terms]) -> dict[Any, Heard]:
        """As `lock`, on terms that were decided earlier, such as those in a log."""
        weights, chances = self.weights(), self.mechanism.chances
        self.credit.hold(agreed)
        return {
            event: Heard(mean_chances(chances(weights, terms.present)), terms.holders)
            for event, terms in agreed.items()
        }

    def settle(self, event: Hashable, losses: Floats | None, side: int = 0) -> None:
        """No losses means that the event was void."""
        self.mechanism.settle(self.credit, event, losses, side)
