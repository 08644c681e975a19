"""The members' forecasts, averaged with more weight on those that have erred less."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from truecast.consensus.categorical.member import Ballot
from truecast.consensus.categorical.members import MEMBERS
from truecast.core.arrays import Floats, Ints
from truecast.kernels.formula import array_formula

#: The loss is ½-exp-concave, which is what bounds the total at 2 ln 9 above the best member's.
_RATE = 0.5


class Combined(NamedTuple):
    consensus: Floats
    #: [member, outcome], in the order of `MEMBERS`.
    members: Floats


class Consensus:
    """Forecasters are numbered in the order they join."""

    def __init__(self) -> None:
        self._members = [make() for make in MEMBERS.values()]
        self._losses = np.zeros(len(MEMBERS))
        #: For each event that awaits its outcome, what the members saw and said.
        self._locked: dict[Hashable, tuple[Ballot, Floats]] = {}

    def join(self, count: int) -> None:
        for member in self._members:
            member.join(count)

    def ballot(self, present: Ints, reports: Floats, blend: Floats, corners: Floats) -> Ballot:
        return Ballot(
            present, reports, blend, corners, np.ones(len(reports)) @ reports / len(reports)
        )

    def forecast(self, ballot: Ballot) -> Combined:
        """It changes nothing."""
        members = np.array([member.forecast(member.memory, ballot) for member in self._members])
        return Combined(averaged(self._losses, members), members)

    def lock(self, event: Hashable, ballot: Ballot) -> Combined:
        """`forecast`, which is kept to be learned from."""
        combined = self.forecast(ballot)
        self._locked[event] = ballot, combined.members
        return combined

    def settle(self, event: Hashable, outcome: int | None) -> None:
        """A void event, which has no outcome, teaches nothing."""
        ballot, forecasts = self._locked.pop(event)
        if outcome is not None:
            add_losses(self._losses, forecasts, ballot.corners, outcome)
            for member, forecast in zip(self._members, forecasts, strict=True):
                member.learn(member.memory, ballot, forecast, outcome)

    def to_dict(self) -> dict[str, Any]:
        """Its arrays are the consensus's own, not copies. It leaves out the events' corners."""
        return {
            "losses": self._losses,
            "members": [
                {name: part for name, part in vars(member).items() if isinstance(part, np.ndarray)}
                for member in self._members
            ],
            "locked": [
                (event, ballot.present, ballot.reports, ballot.blend, forecasts)
                for event, (ballot, forecasts) in self._locked.items()
            ],
        }

    def restore(self, saved: Mapping[str, Any], corners: Callable[[Any], Floats]) -> None:
        """Fill a new, empty `Consensus` from `to_dict`."""
        self._losses = saved["losses"]
        for member, arrays in zip(self._members, saved["members"], strict=True):
            vars(member).update(arrays)
        for event, present, reports, blend, forecasts in saved["locked"]:
            self._locked[event] = self.ballot(present, reports, blend, corners(event)), forecasts


@array_formula
def averaged(losses: Floats, forecasts: Floats) -> Floats:
    """The consensus of the members' forecasts, given each one's total loss so far."""
    weights = np.exp(_RATE * (losses.min() - losses))
    consensus: Floats = (weights / weights.sum()) @ forecasts
    return consensus


@array_formula
def add_losses(losses: Floats, forecasts: Floats, corners: Floats, outcome: int) -> None:
    for coordinate in range(corners.shape[1]):
        errors = forecasts @ corners[:, coordinate].copy() - corners[outcome, coordinate]
        losses += errors * errors
