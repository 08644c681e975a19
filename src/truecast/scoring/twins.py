"""Accounts that may be one person's: twins, and anyone who is often another's whole crowd."""

from math import sqrt

import numpy as np

from truecast.core.arrays import Flags, Ints, ranges
from truecast.questions.reports import Reports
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
        self._entries, self._by_author = contest.entries, contest.by_author
        self.counts = np.array(list(map(len, contest.by_author)))
        self._starts = self._entries.event_of.searchsorted(np.arange(len(contest.events) + 1))

    def twins_of(self, one: int, others: Ints) -> Ints:
        """Among those who have at least as many events."""
        own, others = self._by_author[one], others[self.counts[others] >= self.counts[one]]
        for size in (size for size in _SAMPLES if size < len(own)):
            sample = own[np.random.default_rng(size).choice(len(own), size, replace=False)]
            agreed = self._meetings(sample)[1][others]
            others = others[agreed >= _SHARED * _AGREED * size - sqrt(_SLACK * size)]
            if not len(others):
                return own[:0]
        shared, agreed = (each[others] + _ROUNDING for each in self._meetings(own))
        is_twin = (shared >= max(_FEWEST_SHARED, _SHARED * len(own))) & (
            agreed >= _AGREED * shared.round()
        )
        twins: Ints = others[is_twin]
        return twins

    def _meetings(self, own: Ints) -> tuple[Ints, Ints]:
        """For everyone, on how many of these entries' events they answered, and said the same."""
        event_of, authors, reports, _ = self._entries
        firsts = self._starts[event_of[own]]
        sizes = self._starts[event_of[own] + 1] - firsts
        theirs = ranges(firsts, sizes)
        is_same = _are_the_same(reports.take(theirs), reports.take(own.repeat(sizes)))
        met, count = authors[theirs], len(self.counts)
        return np.bincount(met, minlength=count), np.bincount(met[is_same], minlength=count)


def _are_the_same(reports: Reports, others: Reports) -> Flags:
    gaps = [
        abs(said - other.reports).max(axis=tuple(range(1, said.ndim))) - question.same_within
        for (question, _, said), other in zip(reports.batches, others.batches, strict=True)
    ]
    return reports.gathered(gaps) <= _ROUNDING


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
