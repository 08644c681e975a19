"""Accounts that may be one person's: twins, and anyone who is often another's whole crowd."""

from math import sqrt

import numpy as np

from truecast.core.arrays import Ints, distinct, ranges, run_starts
from truecast.scoring.contest import Contest

TWINS = ("merge", "separate")
#: Twins share so many events, which are this part of the lesser's, and agree on that part of them.
_FEWEST_SHARED, _SHARED, _AGREED = 20, 0.9, 0.95
#: Everyone is first compared on samples of one's events, of these sizes.
_SAMPLES = 40, 160, 640
#: By Hoeffding's inequality, a sample loses a twin with a chance under exp(−2 × this), or 2e-8.
_SLACK = 9
_ROUNDING = 1e-9


def find_twins(contest: Contest) -> list[list[int]]:
    """Groups of forecasters' numbers, by name. A twin's twin is in the group too."""
    names, search = contest.forecasters, _Search(contest)
    groups = np.arange(len(names))
    for one in np.flatnonzero(search.counts >= _FEWEST_SHARED).tolist():
        if len(found := search.twins_of(one, np.flatnonzero(groups != groups[one]))):
            groups[np.isin(groups, groups[found])] = groups[one]
    members = (np.flatnonzero(groups == each) for each in np.flatnonzero(np.bincount(groups) > 1))
    twins = [sorted(each.tolist(), key=names.__getitem__) for each in members]
    return sorted(twins, key=lambda group: names[group[0]])


class _Search:
    def __init__(self, contest: Contest) -> None:
        (self._event_of, authors, reports, _), self._by_author = contest.entries, contest.by_author
        self.counts = np.array(list(map(len, contest.by_author)))
        self._sizes, self._draws = np.bincount(self._event_of), np.random.default_rng(0)
        #: By event: its batch, and its first place there.
        self._batch_of, self._firsts = np.empty((2, len(self._sizes)), dtype=np.int64)
        self._starts, self._batches = run_starts(self._sizes), []
        for number, (question, at, said) in enumerate(reports.batches):
            events = distinct(self._event_of[at])
            self._batch_of[events], self._firsts[events] = number, run_starts(self._sizes[events])
            fields = np.ascontiguousarray(said.reshape(len(said), len(question.fields)).T)
            self._batches.append((question.same_within + _ROUNDING, authors[at], fields))

    def twins_of(self, one: int, others: Ints) -> Ints:
        """Among those who have at least as many events."""
        own, others = self._by_author[one], others[self.counts[others] >= self.counts[one]]
        for size in (size for size in _SAMPLES if size < len(own)):
            _, agreed = self._meetings(own[self._draws.integers(len(own), size=size)])
            others = others[agreed[others] >= _SHARED * _AGREED * size - sqrt(_SLACK * size)]
            if not len(others):
                return own[:0]
        shared, agreed = (each[others] for each in self._meetings(own))
        is_twin = shared >= max(_FEWEST_SHARED, _SHARED * len(own) - _ROUNDING)
        twins: Ints = others[is_twin & (agreed >= _AGREED * shared - _ROUNDING)]
        return twins

    def _meetings(self, own: Ints) -> Ints:
        """For everyone, on how many of these entries' events they answered, and said the same."""
        meetings, events = np.zeros((2, len(self.counts)), dtype=np.int64), self._event_of[own]
        for number in distinct(self._batch_of[events]).tolist():
            within, authors, fields = self._batches[number]
            is_here = self._batch_of[events] == number
            firsts, sizes = self._firsts[events[is_here]], self._sizes[events[is_here]]
            mine = firsts + (own - self._starts[events])[is_here]
            theirs = ranges(firsts, sizes)
            gaps = abs(fields.take(theirs, axis=1) - fields[:, mine].repeat(sizes, axis=1))
            for counts, met in zip(
                meetings, (theirs, theirs[gaps.max(axis=0) <= within]), strict=True
            ):
                counts += np.bincount(authors[met], minlength=len(counts))
        return meetings


def whole_crowds(contest: Contest) -> list[tuple[int, int]]:
    """Each forecaster who met one other alone on over a third of their events, and that other."""
    event_of, authors, *_ = contest.entries
    counts, names = np.bincount(authors), contest.forecasters
    if np.count_nonzero(counts) <= 2:
        return []
    pairs = authors[np.bincount(event_of)[event_of] == 2].reshape(-1, 2)
    pairs, meetings = np.unique(np.vstack([pairs, pairs[:, ::-1]]), axis=0, return_counts=True)
    found = pairs[3 * meetings > counts[pairs[:, 0]]].tolist()
    return sorted(map(tuple, found), key=lambda pair: [names[each] for each in pair])
