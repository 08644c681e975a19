"""The whole past: what each resolved event did to everyone, and where each report is in the log.

It grows with the log, so no snapshot holds it. Only a state that was replayed for it has one.
"""

from array import array
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.terms import Terms
from truecast.pool.state.accounts import Settling


class Answers(NamedTuple):
    """Those who are scored on an event that has locked, and what they said."""

    #: In rising order.
    authors: Ints
    #: With the default for anyone who has no report.
    said: Floats
    reported: NDArray[np.bool_]


class Transfers(NamedTuple):
    """How an event moved credit. The arrays run over `present`."""

    #: In rising order.
    present: Ints
    #: Their losses, with any fees that count. None if it was void.
    scored: Floats | None
    #: What a panel's sole hire would be scored against.
    par: float | None
    stakes: Floats
    changes: Floats
    levies: Floats
    weights: Floats
    total_credit: int


class BeforeSettling(NamedTuple):
    """What settling an event will overwrite. The arrays run over those present."""

    terms: Terms
    stakes: Floats
    free: Floats

    @classmethod
    def of(cls, credit: Credit, event: str) -> "BeforeSettling":
        terms = credit.terms[event]
        return cls(terms, credit.stakes_on(event)[:, 0], credit.free[terms.present, 0])

    def transfers(self, move: Settling, paid: Floats, credit: Credit) -> Transfers:
        """Once the move has been made."""
        present, pars = self.terms.present, self.terms.figures().get("pars")
        return Transfers(
            present=present,
            scored=move.scored,
            par=pars and pars[move.side],
            stakes=self.stakes,
            changes=paid - self.stakes,
            levies=credit.free[present, 0] - (self.free + paid),
            weights=credit.weights()[present, 0],
            total_credit=len(credit.members),
        )


class Settlement(NamedTuple):
    outcome: str
    answers: Answers
    #: Over the authors, as the standings count them. None if nobody was scored.
    losses: Floats | None
    relative: Floats | None
    #: None if it had no stakes.
    transfers: Transfers | None


def position_in(numbers: Ints, number: int) -> int | None:
    """`numbers` must be in rising order."""
    position = int(numbers.searchsorted(number))
    return position if position < len(numbers) and numbers[position] == number else None


@dataclass
class Archive:
    #: By event, in the order that they resolved.
    settlements: dict[str, Settlement] = field(default_factory=dict)
    #: By event: each report's or withdrawal's author, and then its entry.
    _submissions: dict[str, "array[int]"] = field(default_factory=dict)

    def note_settlement(
        self, move: Settling, outcome: str, answers: Answers, transfers: Transfers | None
    ) -> None:
        order = move.authors.argsort()  # To match the answers.
        losses, relative = (x[order] for x in move.scores) if move.scores else (None, None)
        settlement = Settlement(outcome, answers, losses, relative, transfers)
        self.settlements[move.event.name] = settlement

    def note_submission(self, event: str, author: int, entry: int) -> None:
        self._submissions.setdefault(event, array("q")).extend((author, entry))

    def entries_by(self, author: int, event: str) -> list[int]:
        noted = self._submissions.get(event, array("q"))
        return [entry for who, entry in zip(noted[::2], noted[1::2], strict=True) if who == author]

    def copy(self) -> "Archive":
        """A settlement never changes, so the two share them."""
        submissions = {event: noted[:] for event, noted in self._submissions.items()}
        return Archive(dict(self.settlements), submissions)
