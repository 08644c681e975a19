"""Plays each plan through the record: keep the best few, and review that choice now and then."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from truecast.backtesting.choosing.search import Buyer, Search, still_answering
from truecast.backtesting.replay.blends import play_blends
from truecast.core.arrays import Flags, Floats, Ints, run_sums
from truecast.core.progress import Progress, no_progress
from truecast.engine.calendar import Calendar
from truecast.engine.record import Record
from truecast.learners.registry import choose
from truecast.scoring.crowd import crowds_of
from truecast.scoring.intervals import ENOUGH_EVENTS, mean_interval, paired, within
from truecast.scoring.sets import TRIAL, set_losses

LARGEST_PLAN = 5
_WSU = choose("wsu")


class Plan(NamedTuple):
    """Its figures are over the judged events: those that locked from the first choice on."""

    #: Whom it would keep now, in the order of their names, and their fees for an event.
    keep: list[str]
    fees: float
    error: float
    #: Of its error less that of everyone's consensus.
    interval: tuple[float, float] | None
    #: The part of the events that none of its set answered.
    unanswered: float
    #: The part for which it had already settled on `keep`.
    settled: float


class Plans(NamedTuple):
    #: By size, and then everyone. Empty if there is too little to judge them on.
    rows: list[Plan]
    events_judged: int
    #: Those who still answer.
    candidates: list[str]


class Review(NamedTuple):
    """Its choices hold from that event's lock until the next review."""

    event: int
    #: By size.
    sets: list[Ints]


def reviews(calendar: Calendar, search: Search, largest: int) -> Iterator[Review]:
    due = TRIAL
    for slate, known in enumerate(calendar.known.tolist()):
        if known >= due:
            yield Review(int(calendar.bounds[slate]), list(search.best_sets(known, largest)))
            due = known + max(5, min(50, known // 10))


def play_plans(calendar: Calendar, buyer: Buyer, progress: Progress) -> Plans:
    """Only among those who still answer. A plan must not be credited with what cannot be bought."""
    whole = calendar.record
    candidates = still_answering(calendar, len(whole.events))
    if len(candidates) < len(whole.forecasters):
        calendar = Calendar(whole.with_only(np.isin(whole.authors, candidates)))
        fees = dict(zip(whole.forecasters, buyer.fees, strict=True))
        buyer = buyer._replace(fees=np.array([fees[name] for name in calendar.record.forecasters]))
    return _play_plans(calendar, buyer, progress)


def _play_plans(calendar: Calendar, buyer: Buyer, progress: Progress) -> Plans:
    record, n_events = calendar.record, len(calendar.record.events)
    names, first = sorted(record.forecasters), calendar.bounds[calendar.known.searchsorted(TRIAL)]
    if n_events - first < ENOUGH_EVENTS:
        return Plans([], int(n_events - first), names)
    search, judged = Search(calendar, buyer), slice(first, None)
    largest, past = min(LARGEST_PLAN, len(names) - 1), []
    for review in reviews(calendar, search, largest):
        past.append(review)
        progress("Choosing", review.event, n_events)
    lengths = np.diff([review.event for review in past], append=n_events)
    limits = record.loss_limits[judged]
    everyone = np.minimum(play_blends(calendar, _WSU, progress).consensus.losses[judged], limits)

    def plan(keep: Ints, losses: Floats, unanswered: float = 0.0, settled: float = 1.0) -> Plan:
        interval = mean_interval(paired(losses, everyone), record.slates[judged])
        kept, fees = (
            sorted(record.forecasters[each] for each in keep),
            float(buyer.fees[keep].sum()),
        )
        figures = float(losses.mean()), within(interval, record.max_loss), unanswered, settled
        return Plan(kept, round(fees, 10), *figures)

    rows = []
    for place, keep in enumerate(search.best_sets(n_events, largest)):
        if len(keep) > place:
            progress("Playing each plan", place, largest)
            held = [review.sets[place] for review in past]
            losses, is_answered = _play(record, _bought(record, past, held))
            settled = np.average([np.array_equal(each, keep) for each in held], weights=lengths)
            rows.append(
                plan(keep, losses[judged], float(1 - is_answered[judged].mean()), float(settled))
            )
    return Plans([*rows, plan(np.arange(len(names)), everyone)], len(everyone), names)


def _bought(record: Record, past: list[Review], held: list[Ints]) -> Flags:
    """For each forecast. Before the first review, all are."""
    bought = np.ones(len(record.authors), dtype=bool)
    starts = record.starts[[*(review.event for review in past), -1]].tolist()
    for start, end, members in zip(starts, starts[1:], held, strict=False):
        bought[start:end] = np.isin(record.authors[start:end], members, kind="sort")
    return bought


def _play(record: Record, bought: Flags) -> tuple[Floats, Flags]:
    """Each event's loss, and whether any of the set answered it."""
    is_answered = np.logical_or.reduceat(bought, record.starts[:-1])
    losses = record.unanswered_losses.copy()
    blends = play_blends(Calendar(record.with_only(bought)), _WSU, no_progress, whole=record)
    losses[is_answered] = blends.consensus.losses
    return np.minimum(losses, record.loss_limits), is_answered


def added_values(record: Record) -> Floats:
    """By how much the baseline's error, over all events, would rise without each forecaster."""
    rises = []
    for question, events, reports, sizes in record.by_batch():
        outcomes = record.outcomes[events]
        if question.baseline == "median":
            whole = question.medians(reports, sizes)
            without = question.loss(crowds_of(question, reports, sizes), outcomes.repeat(sizes))
            without[(sizes == 1).repeat(sizes)] = record.unanswered_losses[events][sizes == 1]
        else:
            whole, others = (
                question.means(reports, sizes),
                run_sums(reports, sizes).repeat(sizes, axis=0) - reports,
            )
            without = set_losses(question, others, sizes.repeat(sizes) - 1, outcomes.repeat(sizes))
        both = without, question.loss(whole, outcomes).repeat(sizes)
        rises.append(paired(*np.minimum(both, record.loss_limits[events].repeat(sizes))))
    return np.bincount(record.authors, record.reports.gathered(rises)) / len(record.events)
