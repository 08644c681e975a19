"""Who holds what. Each forecaster brings 1 credit; after that it only changes hands."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.mechanisms.escrow import Deposit, Escrow
from truecast.wagering import payouts


class Bond(NamedTuple):
    """A hire's terms, in each replicate."""

    #: The hire's position among those present.
    hire: Ints
    #: Of the hire's free credit.
    fraction: Floats
    #: How a forfeit is split, [position, replicate]. The hire's own entry is zero.
    division: Floats


class Credit:
    """Free balances, and the stakes on unresolved events.

    It applies fractions and divisions without choosing them, so a log can replay recorded ones.
    """

    def __init__(self, replicates: int = 1) -> None:
        self.free = np.zeros((0, replicates))
        self.members = np.zeros(0, dtype=bool)
        self.leaving: list[int] = []
        self._open: dict[Hashable, tuple[Ints, Bond | None]] = {}
        self._escrow = Escrow()
        self._replicates = np.arange(replicates)

    @property
    def unsettled(self) -> int:
        return len(self._open)

    def staked(self) -> Floats:
        return self._escrow.total().reshape(self.free.shape)

    def stakes_on(self, event: Hashable) -> Floats:
        return self._escrow[event].amounts

    def weights(self) -> Floats:
        held = self.free + self.staked()
        weights: Floats = held / held.sum(axis=0)
        return weights

    def join(self, count: int) -> None:
        self.free = np.vstack([self.free, np.ones((count, len(self._replicates)))])
        self.members = np.append(self.members, [True] * count).astype(bool)
        self._escrow.resize(self.free.size)

    def leave(self, forecaster: int) -> None:
        """The credit stays theirs until `release_leavers` finds nothing of theirs at stake."""
        self.members[forecaster] = False
        self.leaving.append(forecaster)

    def release_leavers(self, still_to_stake: Iterable[int] = ()) -> None:
        waiting = set(still_to_stake if self.leaving else ())
        for leaver in list(self.leaving):
            exposed = any(leaver in present for present, _ in self._open.values())
            if not exposed and leaver not in waiting:
                self.free[self.members] += self.free[leaver] / self.members.sum()
                self.free[leaver] = 0
                self.leaving.remove(leaver)

    def stake(self, slate: Mapping[Any, Ints], fraction: float) -> None:
        """On each event, those present stake the fraction of what was free before the slate."""
        offered = fraction * self.free[:, 0]
        for event, present in slate.items():
            self._hold(event, present, None, Deposit(present, offered[present]))

    def post_bond(self, event: Hashable, present: Ints, bond: Bond) -> None:
        cells = present[bond.hire] * len(self._replicates) + self._replicates
        self._hold(event, present, bond, Deposit(cells, bond.fraction * self.free.flat[cells]))

    def _hold(self, event: Hashable, present: Ints, bond: Bond | None, deposit: Deposit) -> None:
        free = self.free.reshape(-1)
        # Only among subnormal numbers can a slate's stakes round up to more than there is.
        amounts = np.minimum(deposit.amounts, free[deposit.cells])
        free[deposit.cells] -= amounts
        self._escrow.deposit(event, Deposit(deposit.cells, amounts))
        self._open[event] = present, bond

    def due(self, event: Hashable, losses: Floats | None) -> Floats:
        """What each of those present would be paid, their own stake included.

        A bond reads only the hire's loss. `None` voids the event.
        """
        bond, stakes = self._open[event][1], self.stakes_on(event)
        if bond is None:
            return (stakes if losses is None else payouts(stakes, losses))[:, None]
        loss = 0.0 if losses is None else losses[bond.hire]
        paid = bond.division * (loss * stakes)
        paid[bond.hire, self._replicates] = (1 - loss) * stakes
        return paid

    def settle(self, event: Hashable, losses: Floats | None) -> Floats:
        paid = self.due(event, losses)
        self._escrow.withdraw(event)
        self.free[self._open.pop(event)[0]] += paid
        return paid

    def to_dict(self) -> dict[str, Any]:
        return {
            "free": self.free.tolist(),
            "members": self.members.tolist(),
            "leaving": list(self.leaving),
            "next_ticket": self._escrow.next_ticket,
            "open": [
                {
                    "event": event,
                    "ticket": self._escrow.tickets[event],
                    "present": present.tolist(),
                    "bond": bond and [part.tolist() for part in bond],
                    "deposit": [part.tolist() for part in self._escrow[event]],
                }
                for event, (present, bond) in self._open.items()
            ],
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        credit = cls()
        credit.join(len(saved["free"]))
        credit.free[:, 0], credit.members[:] = np.ravel(saved["free"]), saved["members"]
        credit.leaving = list(saved["leaving"])
        for entry in saved["open"]:
            bond = entry["bond"] and Bond(*map(np.array, entry["bond"]))
            cells, amounts = entry["deposit"]
            credit._open[entry["event"]] = np.array(entry["present"], dtype=np.int64), bond
            deposit = Deposit(np.array(cells, dtype=np.int64), np.array(amounts))
            credit._escrow.next_ticket = entry["ticket"]
            credit._escrow.deposit(entry["event"], deposit)
        credit._escrow.next_ticket = saved["next_ticket"]
        return credit


def shares(weights: Floats, present: Ints) -> Floats:
    """The absentees' weight is spread evenly. Renormalising instead would reward lies."""
    absent = np.ones(len(weights), dtype=bool)
    absent[present] = False
    result: Floats = weights[present] + weights[absent].sum(axis=0) / len(present)
    return result
