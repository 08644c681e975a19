"""Ranks forecasters like for like, so that skipping hard questions gains nothing."""

import math
from typing import NamedTuple

import numpy as np

from truecast.backtesting.intervals import mean_interval, paired
from truecast.core.arrays import Floats
from truecast.tables.record import Record

_MIN_EVENTS = 20
#: With fewer slates, intervals could say nothing, so they treat events as independent and say so.
_MIN_SLATES = 5


class Standing(NamedTuple):
    #: None for someone with too few events.
    rank: int | None
    forecaster: str
    events: int
    coverage: float
    brier: float
    #: Their loss less the mean loss of all who answered, averaged over their own events.
    relative_brier: float
    interval: tuple[float, float] | None
    weight: float


class Leaderboard(NamedTuple):
    standings: list[Standing]
    min_events: int
    #: The leader, then everyone ranked whom the leader has not been shown to beat.
    contenders: list[str]
    assumes_independence: bool


def rank_forecasters(record: Record, weights: Floats, min_events: int | None) -> Leaderboard:
    relative = paired(record.losses, record.event_means(record.losses)[record.event_of])
    independent = bool(record.slates[-1] + 1 < min(_MIN_SLATES, len(record.events)))
    slates = np.arange(len(record.events)) if independent else record.slates
    counts = np.bincount(record.authors)
    theirs = np.split(np.argsort(record.authors, kind="stable"), np.cumsum(counts)[:-1])
    if min_events is None:
        min_events = min(_MIN_EVENTS, math.ceil(counts.max() / 2))
    scores = np.array([relative[own].mean() for own in theirs])
    ranked = counts >= min_events
    order = sorted(
        range(len(counts)), key=lambda f: (not ranked[f], scores[f], record.forecasters[f])
    )
    ranked_scores = np.sort(scores[ranked])
    intervals = [mean_interval(relative[own], slates[record.event_of[own]]) for own in theirs]

    def beats(leader: int, rival: int) -> bool:
        """On the events that both answered or, if they hardly met, by their separate intervals."""
        shared, mine, others = np.intersect1d(
            record.event_of[theirs[leader]], record.event_of[theirs[rival]], return_indices=True
        )
        if len(shared) >= max(2, min_events):
            losses = record.losses[theirs[leader][mine]], record.losses[theirs[rival][others]]
            gap = mean_interval(paired(*losses), slates[shared])
            return gap is not None and gap[1] < 0
        ahead, behind = intervals[leader], intervals[rival]
        return ahead is not None and behind is not None and ahead[1] < behind[0]

    standings = [
        Standing(
            rank=int(np.searchsorted(ranked_scores, scores[f])) + 1 if ranked[f] else None,
            forecaster=record.forecasters[f],
            events=int(counts[f]),
            coverage=int(counts[f]) / len(record.events),
            brier=float(record.losses[theirs[f]].mean()),
            relative_brier=float(scores[f]),
            interval=intervals[f],
            weight=float(weights[f]),
        )
        for f in order
    ]
    contenders = [f for f in order if ranked[f] and (f == order[0] or not beats(order[0], f))]
    return Leaderboard(
        standings, min_events, [record.forecasters[f] for f in contenders], independent
    )
