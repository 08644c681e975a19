"""Ranks forecasters against the others who answered the same events."""

import math
from typing import Any, NamedTuple

import numpy as np

from truecast.backtesting.intervals import (
    ENOUGH_EVENTS,
    mean_interval,
    paired,
    reach_of_luck,
    widened,
)
from truecast.core.arrays import Floats
from truecast.tables.record import Record, copies_among

RANK_BY = ("relative", "total")

#: With fewer slates, intervals could say nothing, so they treat events as independent and say so.
_MIN_SLATES = 5


class Standing(NamedTuple):
    #: None for someone with too few compared events.
    rank: int | None
    forecaster: str
    #: In the record.
    number: int
    events: int
    #: Those of their events that someone else answered too, which make their relative score.
    compared: int
    coverage: float
    brier: float
    #: Their loss less the mean loss of all who answered, averaged over the compared events.
    relative_brier: float
    interval: tuple[float, float] | None
    weight: float
    total_relative_brier: float

    def to_dict(self) -> dict[str, Any]:
        row = self._asdict() | {"interval": self.interval and list(self.interval)}
        del row["number"], row["compared"]
        return row


class Upset(NamedTuple):
    """Someone ranked lower who has been shown to beat the first, on the events that they share."""

    rival: str
    shared: int
    won: int


class Leaderboard(NamedTuple):
    standings: list[Standing]
    rank_by: str
    min_events: int
    #: The first and everyone ranked whom they have not been shown to beat, after any upset's rival.
    contenders: list[str]
    upset: Upset | None
    assumes_independence: bool
    #: Those that seem to be the outcome under another name, and so distort every rank.
    copies: list[str]


class _HeadToHead(NamedTuple):
    #: One's loss less the other's, on each event.
    gaps: Floats
    is_ahead: bool
    is_behind: bool


class _Comparisons:
    """The forecasts that have others to be compared with."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self.independent = bool(record.slates[-1] + 1 < min(_MIN_SLATES, len(record.events)))
        self._slates = np.arange(len(record.events)) if self.independent else record.slates
        self._theirs = [own[record.sizes[record.event_of[own]] > 1] for own in record.by_author]
        relative = paired(record.losses, record.event_means(record.losses)[record.event_of])
        self.counts = np.array([len(own) for own in self._theirs])
        self.totals = np.array([relative[own].sum() for own in self._theirs])
        self.means = self.totals / np.maximum(self.counts, 1)
        self.intervals = [
            mean_interval(relative[own], self._slates[record.event_of[own]]) if len(own) else None
            for own in self._theirs
        ]

    def head_to_head(self, one: int, other: int) -> _HeadToHead:
        """On the events that both answered."""
        record, mine, theirs = self._record, self._theirs[one], self._theirs[other]
        shared, in_mine, in_theirs = np.intersect1d(
            record.event_of[mine], record.event_of[theirs], assume_unique=True, return_indices=True
        )
        mine, theirs, slates = mine[in_mine], theirs[in_theirs], self._slates[shared]
        gaps = paired(record.losses[mine], record.losses[theirs])
        interval = mean_interval(gaps, slates) if len(shared) else None
        if interval is None:
            return _HeadToHead(gaps, is_ahead=False, is_behind=False)
        said = record.reports.take(mine), record.reports.take(theirs)
        reach = reach_of_luck(*said, record.happened[shared], slates)
        # It takes less to cast doubt on someone than to put them clearly ahead.
        return _HeadToHead(gaps, widened(interval, gaps.mean(), reach)[1] < 0, interval[0] > 0)

    def far_ahead(self, one: int, other: int) -> bool:
        """By their separate intervals, for two who have hardly met."""
        ahead, behind = self.intervals[one], self.intervals[other]
        enough = min(self.counts[one], self.counts[other]) >= ENOUGH_EVENTS
        return bool(enough and ahead and behind and ahead[1] < behind[0])


def rank_forecasters(
    record: Record, weights: Floats, min_events: int | None, rank_by: str
) -> Leaderboard:
    compared = _Comparisons(record)
    if min_events is None:
        min_events = min(ENOUGH_EVENTS, max(1, math.ceil(compared.counts.max() / 2)))
    # Rounded, so that the order in which losses were added cannot break a tie.
    scores = compared.totals.round(9) if rank_by == "total" else compared.means.round(12)
    ranked = compared.counts >= min_events
    order = sorted(
        range(len(scores)),
        key=lambda f: (not ranked[f], not compared.counts[f], scores[f], record.forecasters[f]),
    )
    ranked_scores = np.sort(scores[ranked])
    standings = [
        Standing(
            rank=int(np.searchsorted(ranked_scores, scores[f])) + 1 if ranked[f] else None,
            forecaster=record.forecasters[f],
            number=f,
            events=len(record.by_author[f]),
            compared=int(compared.counts[f]),
            coverage=len(record.by_author[f]) / len(record.events),
            brier=float(record.losses[record.by_author[f]].mean()),
            relative_brier=float(compared.means[f]),
            total_relative_brier=float(compared.totals[f]),
            interval=compared.intervals[f],
            weight=float(weights[f]),
        )
        for f in order
    ]
    contenders, upset = _contenders(compared, standings[: ranked.sum()], min_events)
    if copies := copies_among(record.doubts):
        contenders = [standing.forecaster for standing in standings if standing.rank]
    return Leaderboard(
        standings, rank_by, min_events, contenders, upset, compared.independent, copies
    )


def _contenders(
    compared: _Comparisons, ranked: list[Standing], min_events: int
) -> tuple[list[str], Upset | None]:
    contenders, upset = [standing.forecaster for standing in ranked[:1]], None
    for rival in ranked[1:]:
        pair = ranked[0].number, rival.number
        gaps, is_ahead, is_behind = compared.head_to_head(*pair)
        if is_behind and len(gaps) >= min(min_events, ENOUGH_EVENTS) and not upset:
            upset = Upset(rival.forecaster, len(gaps), int((gaps > 0).sum()))
            contenders.insert(0, rival.forecaster)
        elif not (is_ahead if len(gaps) >= ENOUGH_EVENTS else compared.far_ahead(*pair)):
            contenders.append(rival.forecaster)
    return contenders, upset
