"""Ranks forecasters against the others who answered the same events."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.text import in_a_sentence
from truecast.engine.record import Record, copies_among
from truecast.reporting.formats import count
from truecast.scoring.intervals import (
    ENOUGH_EVENTS,
    mean_interval,
    paired,
    reach_of_luck,
    widened,
    within,
)
from truecast.scoring.prizes import Prize
from truecast.scoring.scoresheet import Scoresheet
from truecast.scoring.standings import Totals, rank
from truecast.simulation.workers import cores

#: With fewer slates, intervals could say nothing, so they treat events as independent and say so.
_MIN_SLATES = 5
_IF_ASKED_FOR = ("time_covered", "prize")
#: With this many events each, the time goes to NumPy, which threads can run side by side.
_WORTH_THREADS = 3000

_Found = TypeVar("_Found")


class Standing(NamedTuple):
    #: None for someone with too few compared events.
    rank: int | None
    forecaster: str
    #: On the scoresheet.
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
    #: Over time, the mean part of an event's span for which they had a forecast standing.
    time_covered: float | None
    prize: float | None

    def to_dict(self) -> dict[str, Any]:
        row = self._asdict() | {"interval": self.interval and list(self.interval)}
        del row["number"], row["compared"]
        return {key: row[key] for key in row if row[key] is not None or key not in _IF_ASKED_FOR}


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
    sheet: Scoresheet
    prize: Prize | None

    @property
    def is_over_time(self) -> bool:
        return self.sheet.covered is not None


class _HeadToHead(NamedTuple):
    #: One's relative score less the other's, on each event.
    gaps: Floats
    is_ahead: bool
    is_behind: bool


class _Comparisons:
    """The forecasts that have others to be compared with."""

    def __init__(self, sheet: Scoresheet) -> None:
        self._sheet, n_events = sheet, len(sheet.slates)
        self.independent = bool(sheet.slates[-1] + 1 < min(_MIN_SLATES, n_events))
        self._slates = np.arange(n_events) if self.independent else sheet.slates
        self._relative, sizes = paired(sheet.relative, np.zeros(())), sheet.sizes
        self._theirs = [own[sizes[own] > 1] for own in sheet.by_author]
        self.totals, max_losses = Totals(len(sheet.forecasters)), sheet.reports.max_losses()
        self.totals.add(sheet.authors, sheet.losses, self._relative, sizes, max_losses)
        self.counts, self._limit = self.totals.compared, float(max_losses.max())
        self.intervals = self.for_each(self._interval, range(len(self._theirs)))

    def for_each(self, work: Callable[[int], _Found], forecasters: Iterable[int]) -> list[_Found]:
        if self.counts.mean() < _WORTH_THREADS:
            return list(map(work, forecasters))
        with ThreadPoolExecutor(cores()) as threads:
            return list(threads.map(work, forecasters))

    def _interval(self, forecaster: int) -> tuple[float, float] | None:
        own = self._theirs[forecaster]
        if not len(own):
            return None
        slates = self._slates[self._sheet.event_of[own]]
        return within(mean_interval(self._relative[own], slates), self._limit)

    def head_to_head(self, one: int, other: int) -> _HeadToHead:
        """On the events that both answered."""
        sheet, mine, theirs = self._sheet, self._theirs[one], self._theirs[other]
        shared, in_mine, in_theirs = np.intersect1d(
            sheet.event_of[mine], sheet.event_of[theirs], assume_unique=True, return_indices=True
        )
        mine, theirs, slates = mine[in_mine], theirs[in_theirs], self._slates[shared]
        gaps = paired(self._relative[mine], self._relative[theirs])
        interval = mean_interval(gaps, slates) if len(shared) else None
        if interval is None:
            return _HeadToHead(gaps, is_ahead=False, is_behind=False)
        said = sheet.reports.take(mine), sheet.reports.take(theirs)
        reach = reach_of_luck(*said, sheet.happened[shared], slates)
        # It takes less to cast doubt on someone than to put them clearly ahead.
        return _HeadToHead(gaps, widened(interval, gaps.mean(), reach)[1] < 0, interval[0] > 0)

    def far_ahead(self, one: int, other: int) -> bool:
        """By their separate intervals, for two who have hardly met."""
        ahead, behind = self.intervals[one], self.intervals[other]
        enough = min(self.counts[one], self.counts[other]) >= ENOUGH_EVENTS
        return bool(enough and ahead and behind and ahead[1] < behind[0])


def rank_forecasters(
    record: Record, weights: Floats, min_events: int | None, rank_by: str, prize: Prize | None
) -> Leaderboard:
    sheet = record.scoresheet()
    compared = _Comparisons(sheet)
    totals = compared.totals
    losses, means, counts = totals.mean_losses, totals.mean_relative, totals.compared
    order, ranks, min_events = rank(totals, sheet.forecasters, rank_by, min_events)
    cents = prize.divided(totals, sheet.forecasters) if prize else None

    def standing(f: int) -> Standing:
        own = sheet.by_author[f]
        return Standing(
            rank=ranks[f],
            forecaster=sheet.forecasters[f],
            number=f,
            events=len(own),
            compared=int(counts[f]),
            coverage=len(own) / len(sheet.slates),
            brier=float(losses[f]),
            relative_brier=float(means[f]),
            total_relative_brier=float(totals.relative[f]),
            interval=compared.intervals[f],
            weight=float(weights[f]) if f < len(weights) else 0.0,
            time_covered=None if sheet.covered is None else float(sheet.covered[own].mean()),
            prize=cents[f] / 100 if cents else None,
        )

    standings = [standing(f) for f in order if len(sheet.by_author[f])]
    ranked = [standing for standing in standings if standing.rank]
    contenders, upset = _contenders(compared, ranked, min_events)
    if copies := copies_among(record.doubts):
        contenders = [standing.forecaster for standing in ranked]
    return Leaderboard(
        standings,
        rank_by,
        min_events,
        contenders,
        upset,
        compared.independent,
        copies,
        sheet,
        prize,
    )


def _contenders(
    compared: _Comparisons, ranked: list[Standing], min_events: int
) -> tuple[list[str], Upset | None]:
    contenders, upset = [standing.forecaster for standing in ranked[:1]], None
    meetings = compared.for_each(
        lambda rival: compared.head_to_head(ranked[0].number, rival),
        [rival.number for rival in ranked[1:]],
    )
    for rival, (gaps, is_ahead, is_behind) in zip(ranked[1:], meetings, strict=True):
        pair = ranked[0].number, rival.number
        if is_behind and len(gaps) >= min(min_events, ENOUGH_EVENTS) and not upset:
            upset = Upset(rival.forecaster, len(gaps), int((gaps > 0).sum()))
            contenders.insert(0, rival.forecaster)
        elif not (is_ahead if len(gaps) >= ENOUGH_EVENTS else compared.far_ahead(*pair)):
            contenders.append(rival.forecaster)
    return contenders, upset


def on_leaders(leaderboard: Leaderboard, shown: Callable[[str], str] = str) -> str:
    """Who is best, claiming no more than is shown. `shown` prepares a name for the sentence."""
    first, *others = leaderboard.standings
    name = shown(first.forecaster)
    if leaderboard.copies:
        copies = _listed([shown(each) for each in leaderboard.copies])
        return f"No leader can be named, since {copies} may only be a copy of the result."
    if not any(standing.compared for standing in others):
        return "No event was answered by two forecasters, so nobody can be ranked."
    if not first.rank:
        return "Nobody answered enough events to be ranked."
    if not others[0].rank:
        return f"Only {name} answered enough events to be ranked."
    if upset := leaderboard.upset:
        return _on_upset(leaderboard, name, shown(upset.rival))
    if others[0].rank == 1:
        level = [shown(each.forecaster) for each in leaderboard.standings if each.rank == 1]
        return f"No leader can be named: {_listed(level)} have the same score."
    if first.compared < ENOUGH_EVENTS:
        return (
            f"{name} is first so far, but met the others on only {count(first.compared, 'event')}, "
            "which is too few to judge."
        )
    if close := [shown(each) for each in leaderboard.contenders[1:]]:
        return (
            f"{name} leads the forecasters, but it is too close to call against {_listed(close)}."
        )
    if all(standing.rank for standing in others):
        return f"{name} is clearly ahead."
    return f"{name} is clearly ahead, among those who answered enough events to be ranked."


def _on_upset(leaderboard: Leaderboard, first: str, rival: str) -> str:
    assert leaderboard.upset
    _, shared, won = leaderboard.upset
    events = f"{count(shared, 'event')} that they share"
    where = f"on all {events}" if won == shared else f"over the {events}"
    score = "total" if leaderboard.rank_by == "total" else "average"
    return (
        f"No leader can be named. {first} has the best {score}, but {rival} did better than "
        f"{first} {where}. Their ranks come from answering different events."
    )


def _listed(names: list[str]) -> str:
    if len(names) > 3:
        names = [*names[:2], count(len(names) - 2, "other")]
    return in_a_sentence(names)
