"""Takes the consensus of numbers through a calendar, a whole slate at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from truecast.consensus.numbers.consensus import Ballots, Marks, NumberConsensus
from truecast.consensus.numbers.memory import N_MEMBERS
from truecast.core.arrays import Ints, equal_runs, ranges, run_starts
from truecast.engine.calendar import Calendar
from truecast.engine.record import Record
from truecast.questions.number import Number
from truecast.questions.reports import Batch, Reports


def play_numbers(
    calendar: Calendar, consensus: NumberConsensus, tick: Callable[[float], None]
) -> list[Reports]:
    """Teaches a new consensus. Gives its forecasts, and then each member's.

    An event is marked while its reports are at hand, but teaches only once it has resolved.
    """
    record, n_events = calendar.record, len(calendar.record.events)
    said = [np.empty((1 + N_MEMBERS, len(n), *q.shape)) for q, _, _, n in record.by_batch()]
    own, gains = np.empty((2, len(record.authors)))
    errors, teaches = np.empty((n_events, N_MEMBERS)), np.empty(n_events, dtype=bool)
    slates, known = _Slates(record), [0, *calendar.known.tolist(), n_events]

    def learn(slate: int) -> None:
        events = calendar.resolving[known[slate] : known[slate + 1]]
        at = ranges(record.starts[events], record.sizes[events])
        marks = Marks(own[at], gains[at], errors[events], teaches[events])
        consensus.next_step.add(marks.lesson(record.authors[at], record.sizes[events]))

    consensus.join(len(record.forecasters))
    for slate in range(len(calendar.known)):
        learn(slate)
        consensus.step()
        for batch, events, ballots in slates.ballots(*calendar.bounds[slate : slate + 2]):
            forecasts = ballots.forecasts(consensus.memory)
            said[batch][:, slates.places[events]] = ballots.published(forecasts)
            at = record.starts[events, None] + np.arange(ballots.present.shape[1])
            marks = ballots.marked(forecasts[1:], record.outcomes[events])
            own[at], gains[at], errors[events], teaches[events] = marks
        tick(calendar.bounds[slate + 1] / n_events)
    learn(len(calendar.known))
    return [
        Reports([Batch(q, at, each[row]) for (q, at), each in zip(record.alike, said, strict=True)])
        for row in range(1 + N_MEMBERS)
    ]


class _Slates:
    """Cuts a slate into groups of events that are scored alike, and have as many reports each."""

    def __init__(self, record: Record) -> None:
        self._record = record
        #: By event: its batch, its place there, and that of its first report.
        self._batches, self.places, self._firsts = np.empty((3, len(record.events)), np.int64)
        for number, (_, events, _, sizes) in enumerate(record.by_batch()):
            self._batches[events], self.places[events] = number, np.arange(len(sizes))
            self._firsts[events] = run_starts(sizes)

    def ballots(self, first: int, end: int) -> Iterator[tuple[int, Ints, Ballots]]:
        record, batches = self._record, self._batches[first:end]
        for batch in dict.fromkeys(batches.tolist()):
            question, _, reports = record.reports.batches[batch]
            assert isinstance(question, Number)
            alike = first + np.flatnonzero(batches == batch)
            for runs, at in equal_runs(record.sizes[alike], len(question.levels)):
                events, positions = alike[runs], np.arange(at.shape[1])
                present = record.authors[record.starts[events, None] + positions]
                said = reports[self._firsts[events, None] + positions]
                yield batch, events, Ballots.of(question, present, said)
