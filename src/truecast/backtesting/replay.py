"""Plays a record through a strategy, never showing it an outcome before its time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.mechanisms.mechanism import Draw, drawn_by, no_draw
from truecast.mechanisms.registry import make_strategy
from truecast.mechanisms.strategy import Strategy
from truecast.mechanisms.tuning import Tuner
from truecast.tables.record import Record

HIRING_REPLICATES = 256
_WEIGHT_SAMPLES = 300
#: Recorded divisions held at once. Past it, the replicates are played in batches.
_OPEN_CELLS = 50_000_000


class AtLock(NamedTuple):
    event: int
    #: Where the event's forecasts are in the record.
    span: slice
    chances: Floats


class AtResolution(NamedTuple):
    #: How many events have now settled.
    settled: int


class Calendar:
    """When each slate locks, and which events have resolved by then."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.firsts = np.flatnonzero(np.diff(record.slates, prepend=-1))
        self.ends = np.append(self.firsts[1:], len(record.events))
        self.resolving = np.argsort(record.resolutions, kind="stable")
        self.known = np.searchsorted(record.resolutions[self.resolving], record.locks[self.firsts])
        self.joined = np.maximum.accumulate(record.authors)[record.starts[self.ends] - 1] + 1

    @property
    def anything_to_learn(self) -> bool:
        return bool(self.known[-1])

    @property
    def unsettled(self) -> Ints:
        """For each event, how many were locked and not yet settled at its lock, itself included."""
        unsettled: Ints = (self.ends - self.known)[self.record.slates]
        return unsettled

    def most_open_forecasts(self) -> int:
        settled = np.append(0, np.cumsum(self.record.sizes[self.resolving]))
        return int((self.record.starts[self.ends] - settled[self.known]).max())

    def play(self, strategy: Strategy, draw: Draw) -> Iterator[AtLock | AtResolution]:
        """Takes the strategy through every lock and resolution, saying what has just happened."""
        record, starts = self.record, self.record.starts.tolist()
        spans = list(map(slice, starts, starts[1:]))

        def settle(done: int, until: int) -> Iterator[AtResolution]:
            for count, event in enumerate(self.resolving[done:until].tolist(), start=done + 1):
                strategy.settle(event, record.losses[spans[event]])
                yield AtResolution(count)

        members = done = 0
        slates = np.column_stack([self.firsts, self.ends, self.known, self.joined]).tolist()
        for first, end, known, joined in slates:
            yield from settle(done, known)
            if joined > members:
                strategy.join(joined - members)
            members, done = joined, known
            slate = {event: record.authors[spans[event]] for event in range(first, end)}
            for event, chances in strategy.lock(slate, draw).items():
                yield AtLock(event, spans[event], chances)
        yield from settle(done, len(spans))


class Played(NamedTuple):
    #: For each event. A hirer's is the expected loss of the hire, averaged over replicates.
    losses: Floats
    #: A blend's forecast for each event.
    forecasts: Floats | None = None
    #: A blend's weights [sample, forecaster], and how many events had settled at each sample.
    weights: Floats | None = None
    settled: list[int] | None = None


def play_blend(calendar: Calendar, tuner: Tuner, tick: Callable[[float], None]) -> Played:
    record, horizon = calendar.record, len(calendar.record.events)
    forecasts = np.empty(horizon)
    marks = np.unique(np.linspace(1, horizon, _WEIGHT_SAMPLES).round().astype(int)).tolist()
    sample_of = {mark: sample for sample, mark in enumerate(marks)}
    weights = np.full((len(marks), len(record.forecasters)), np.nan)
    strategy = make_strategy(tuner)
    for step in calendar.play(strategy, no_draw):
        if isinstance(step, AtLock):
            forecasts[step.event] = record.question.blend(step.chances, record.reports[step.span])
        elif step.settled in sample_of:
            now = strategy.weights()[:, 0]
            weights[sample_of[step.settled], : len(now)] = now
            tick(step.settled / horizon)
    return Played(record.question.loss(forecasts, record.outcomes), forecasts, weights, marks)


def play_hiring(
    calendar: Calendar, tuner: Tuner, seed: int, tick: Callable[[float], None]
) -> Played:
    record, horizon = calendar.record, len(calendar.record.events)
    batch, most_open = HIRING_REPLICATES, calendar.most_open_forecasts()
    while batch > 1 and batch * most_open > _OPEN_CELLS:
        batch //= 2
    generator, totals = np.random.default_rng(seed), np.zeros(horizon)

    def draw(chances: Floats) -> Ints:
        return drawn_by(generator.random(batch), chances)

    for finished in range(0, HIRING_REPLICATES, batch):
        for step in calendar.play(make_strategy(tuner, batch), draw):
            if isinstance(step, AtLock):
                totals[step.event] += batch * (record.losses[step.span] @ step.chances)
            elif step.settled % 64 == 0:
                tick((finished + batch * step.settled / horizon) / HIRING_REPLICATES)
    return Played(totals / HIRING_REPLICATES)


def usual_attendance(record: Record) -> int:
    return int(np.bincount(record.sizes).argmax())
