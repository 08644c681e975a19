"""The error so far of many sets at once: each of some sets, with any one more member."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.engine.calendar import Calendar
from truecast.questions.question import Encoded, Question, SquaredLoss
from truecast.scoring.sets import DECAY, HALF_LIFE, Members, median_losses, set_losses, set_middles

#: Forecasters × events × the numbers in a report, whether they answered or not.
MAX_CELLS = 50_000_000
#: An older event's weight is lost in rounding.
_MEMORY = 40 * HALF_LIFE
#: How many numbers to work on at once. More would only leave the processor's cache.
_BLOCK = 2**17


class _Table:
    """Events that are scored alike, in the order that they resolved. Arrays are [member, event]."""

    def __init__(
        self, question: Question, answered: Floats, said: Floats, outcomes: Encoded
    ) -> None:
        self._question, self._answered, self._said, self._outcomes = (
            question,
            answered,
            said,
            outcomes,
        )
        self.width = said[0, 0].size

    def extended(self, bases: Ints, span: slice, weights: Floats) -> Floats:
        """The weighted sum of losses [base, one more member]."""
        said, answered = self._said[:, span], self._answered[:, span]
        outcomes, sums = np.tile(self._outcomes[span], len(said)), []
        for base in bases:
            totals = (said + said[base].sum(axis=0)).reshape(-1, *said.shape[2:])
            counts = (answered + answered[base].sum(axis=0)).ravel()
            losses = set_losses(self._question, totals, counts, outcomes)
            sums.append(losses.reshape(answered.shape) @ weights)
        return np.array(sums)


class _SquaredTable(_Table):
    """Expanding the square turns every candidate's loss into three matrix products."""

    def __init__(
        self, question: SquaredLoss, answered: Floats, said: Floats, outcomes: Encoded
    ) -> None:
        points = question.points(said.reshape(-1, *said.shape[2:])).reshape(*answered.shape, -1)
        gaps = points - answered[..., None] * question.outcome_points(outcomes)
        super().__init__(question, answered, gaps, outcomes)
        self._squares = np.einsum("mec,mec->me", gaps, gaps)
        self._unanswered = set_losses(question, 0 * said[0], 0 * answered[0], outcomes)

    def extended(self, bases: Ints, span: slice, weights: Floats) -> Floats:
        gaps, answered = self._said[:, span], self._answered[:, span]
        totals, counts = gaps[bases].sum(axis=1), answered[bases].sum(axis=1)
        squares, shares = np.einsum("bec,bec->be", totals, totals), weights / (counts + 1) ** 2
        own = weights * np.where(
            counts, squares / np.maximum(counts, 1) ** 2, self._unanswered[span]
        )
        crossed = (2 * totals * shares[..., None]).reshape(len(bases), -1)
        sums: Floats = (
            own.sum(axis=1, keepdims=True)
            + (squares * shares - own) @ answered.T
            + crossed @ gaps.reshape(len(gaps), -1).T
            + shares @ self._squares[:, span].T
        )
        return sums


class _MedianTable(_Table):
    """A newcomer moves a median no further than its neighbours, so each base is sorted once."""

    def __init__(
        self,
        question: Question,
        answered: Floats,
        said: Floats,
        outcomes: Encoded,
        unanswered: Floats,
        limits: Floats,
    ) -> None:
        super().__init__(question, answered, question.scaled(said), outcomes)
        self._unanswered, self._limits = unanswered, limits

    def extended(self, bases: Ints, span: slice, weights: Floats) -> Floats:
        question, outcomes, sums = self._question, self._outcomes[span], []
        said, answered = self._said[:, span], self._answered[:, span] > 0
        members, events = np.nonzero(answered)
        theirs = said[members, events]
        for base in bases:
            held = np.where(answered[base].T, said[base].T, np.inf).T.swapaxes(0, 1)
            counts = answered[base].sum(axis=0)
            middles = set_middles(held, counts)
            own = median_losses(question, middles, counts, outcomes, self._unanswered[span])
            (below, middle, above), is_odd = middles, counts % 2 == 1
            # After an odd number, it is halfway from the middle to the clipped newcomer.
            kept = np.where(is_odd, middle.T / 2, 0).T
            nearest = np.minimum(
                np.maximum(theirs, below[events]), np.where(is_odd, above.T, middle.T).T[events]
            )
            medians = kept[events] + (nearest.T * (1 - is_odd / 2)[events]).T
            losses = np.tile(own, (len(said), 1))
            losses[members, events] = question.loss(
                question.from_medians(medians), outcomes[events]
            )
            sums.append(np.minimum(losses, self._limits[span]) @ weights)
        return np.array(sums)


def _tables(calendar: Calendar, members: Ints) -> Iterator[tuple[Ints, _Table]]:
    """Each with its events' places in the order of resolution."""
    record, turns = calendar.record, np.argsort(calendar.resolving)
    for (question, events), (_, at, reports) in zip(
        record.alike, record.reports.batches, strict=True
    ):
        own = np.sort(turns[events])
        cells = members[record.authors[at]], own.searchsorted(turns[record.event_of[at]])
        answered = np.zeros((len(members), len(own)))
        said = np.zeros(answered.shape + reports.shape[1:])
        answered[cells], said[cells] = 1, reports
        outcomes = record.outcomes[in_turn := calendar.resolving[own]]
        if isinstance(question, SquaredLoss):
            yield own, _SquaredTable(question, answered, said, outcomes)
        elif question.baseline == "median":
            bounds = record.unanswered_losses[in_turn], record.loss_limits[in_turn]
            yield own, _MedianTable(question, answered, said, outcomes, *bounds)
        else:
            yield own, _Table(question, answered, said, outcomes)


class SetErrors:
    """It keeps its sums, so that asking again later costs only the events in between."""

    def __init__(self, calendar: Calendar, members: Ints) -> None:
        """`members` has each forecaster's number as a member."""
        cells = len(members) * sum(len(each.fields) for each in calendar.record.questions)
        if cells > MAX_CELLS:
            raise InputError(
                f"choosing takes at most {MAX_CELLS:,} cells of forecasters by events and options, "
                f"and this table has {cells:,}. Name the candidates with {named('keep')}"
            )
        self._tables, self._nothing = list(_tables(calendar, members)), np.zeros(len(members))
        #: By base: how many events had resolved, and the sums then.
        self._kept: dict[Members, tuple[int, Floats]] = {}

    def extended(self, bases: Sequence[Members], known: int) -> Floats:
        """[base, one more member], over the first `known` to resolve, which must never fall.

        The bases are of one size. A figure means nothing if the base already has that member.
        """
        behind = defaultdict(list)
        for base in bases:
            behind[self._kept.setdefault(base, (0, self._nothing))[0]].append(base)
        behind.pop(known, None)
        for since, group in behind.items():
            sums = np.array([self._kept[base][1] for base in group]) * DECAY ** (known - since)
            sums += self._between(
                np.array(group, dtype=np.int64), max(since, known - _MEMORY), known
            )
            self._kept.update(zip(group, ((known, row) for row in sums), strict=True))
        whole_weight = (1 - DECAY**known) / (1 - DECAY)
        errors: Floats = np.array([self._kept[base][1] for base in bases]) / whole_weight
        return errors

    def _between(self, bases: Ints, since: int, known: int) -> Floats:
        sums = np.zeros((len(bases), len(self._nothing)))
        for turns, table in self._tables:
            first, end = turns.searchsorted([since, known]).tolist()
            step = max(1, _BLOCK // (len(bases) * table.width))
            for start in range(first, end, step):
                span = slice(start, min(start + step, end))
                sums += table.extended(bases, span, DECAY ** (known - 1 - turns[span]))
        return sums
