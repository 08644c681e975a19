"""Everything that depends on outcomes, and so changes with a correction: credit, scores, consensus.

It changes only by moves. They hold arrays and need no log, so they are quick to make again.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias, assert_never

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.mechanism import Mechanism
from truecast.mechanisms.terms import Terms
from truecast.pool.state.events import Event, Scores
from truecast.pool.state.pool_consensus import PoolConsensus
from truecast.scoring.prizes import Tally


class Enrolling(NamedTuple):
    names: Sequence[str]
    #: Only for those who found the pool.
    weights: Floats | None = None


class Leaving(NamedTuple):
    forecaster: int


class Releasing(NamedTuple):
    """Shares out leavers' credit, but not that of those with a report that is still to lock."""

    waiting: Sequence[int]


class Hearing(NamedTuple):
    """Shows a blended event's reports to the consensus."""

    event: Event
    #: As credit numbers them, with their reports.
    present: Ints
    said: Floats
    #: The same, as the consensus takes them.
    votes: tuple[Ints, Floats]


class Staking(NamedTuple):
    slate: Mapping[str, Terms]


class Settling(NamedTuple):
    #: As it stood, with its reports.
    event: Event
    #: Those who can win or lose. None if it has no stakes.
    present: list[int] | None
    #: What the mechanism is told.
    scored: Floats | None
    side: int
    #: The outcome's position. None if it was void.
    happened: int | None
    #: Those who are scored, and how they did.
    authors: Ints
    scores: Scores | None


Move: TypeAlias = Enrolling | Leaving | Releasing | Hearing | Staking | Settling


class Accounts:
    def __init__(self, mechanism: Mechanism) -> None:
        self.mechanism = mechanism
        self.credit, self.consensus, self.tally = Credit(), PoolConsensus(), Tally()
        #: Each forecaster's sum over the events that the tally counts.
        self.total_losses = np.zeros(0)

    def make(self, move: Move) -> Floats | None:
        """Returns what those present were paid, if the move settles an event with stakes."""
        match move:
            case Hearing():
                self._hear(move)
            case Staking():
                self.credit.hold(move.slate)
            case Settling():
                return self._settle(move)
            case Enrolling():
                self._enrol(move)
            case Leaving():
                self.credit.leave(move.forecaster)
            case Releasing():
                self.credit.release_leavers(move.waiting)
            case _:
                assert_never(move)
        return None

    def teaches_consensus(self, event: Event) -> bool:
        return bool(event.reports) and not self.mechanism.hires

    def _enrol(self, move: Enrolling) -> None:
        self.credit.join(len(move.names))
        if move.weights is not None:
            self.credit.start_from(move.weights)
        self.tally.join(len(move.names))
        self.total_losses = np.append(self.total_losses, np.zeros(len(move.names)))
        if not self.mechanism.hires:
            self.consensus.enrol(move.names)

    def _hear(self, move: Hearing) -> None:
        question = move.event.question
        # The published forecast, unless a correction has since changed the credit behind it.
        shares = self.mechanism.chances(self.credit.weights(), move.present)[:, 0]
        blend = question.distributions(question.blend(shares, move.said))
        ballot = self.consensus.ballot(*move.votes, blend, question.corners)
        self.consensus.lock(move.event.name, ballot)

    def _settle(self, move: Settling) -> Floats | None:
        paid = None
        if move.present is not None:
            paid = self.mechanism.settle(self.credit, move.event.name, move.scored, move.side)[:, 0]
        if self.teaches_consensus(move.event):
            self.consensus.settle(move.event.name, move.happened)
        if move.scores:
            sizes = np.full(len(move.authors), len(move.authors))
            self.tally.add(move.authors, move.scores.relative, sizes)
            self.total_losses[move.authors] += move.scores.losses
        return paid
