"""Plays a record through a strategy, never showing it an outcome before its time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from truecast.backtesting.calendar import Calendar, Resolving
from truecast.core.arrays import Floats, Ints, spread_evenly
from truecast.mechanisms.mechanism import Draw, drawn_by, no_draw
from truecast.mechanisms.registry import make_strategy
from truecast.mechanisms.strategy import Strategy
from truecast.mechanisms.tuning import Tuner
from truecast.questions.reports import Reports
from truecast.tables.record import Record

HIRING_REPLICATES = 256
_WEIGHT_SAMPLES = 300
#: Recorded divisions held at once. Past it, the replicates are played in batches.
_OPEN_CELLS = 50_000_000


class AtLock(NamedTuple):
    event: int
    chances: Floats


def _play(calendar: Calendar, strategy: Strategy, draw: Draw) -> Iterator[AtLock | Resolving]:
    """Takes the strategy through every lock and resolution, saying what has just happened."""
    record = calendar.record
    for step in calendar.steps():
        if isinstance(step, Resolving):
            strategy.settle(step.event, record.losses[record.spans[step.event]])
            yield step
            continue
        if step.newcomers:
            strategy.join(step.newcomers)
        slate = {event: record.authors[record.spans[event]] for event in step.events}
        yield from map(AtLock._make, strategy.lock(slate, draw).items())


class Played(NamedTuple):
    #: For each event. A hirer's is the expected loss of the hire, averaged over replicates.
    losses: Floats
    #: A blend's forecast for each event.
    forecasts: Reports | None = None
    #: A blend's weights [sample, forecaster], and how many events had settled at each sample.
    weights: Floats | None = None
    settled: list[int] | None = None


def scored_blend(record: Record, forecasts: Reports) -> Played:
    return Played(forecasts.losses(record.outcomes), forecasts)


def play_blend(calendar: Calendar, strategy: Strategy, tick: Callable[[float], None]) -> Played:
    record, horizon = calendar.record, len(calendar.record.events)
    forecasts = record.means.map(lambda question, means: np.empty_like(means))
    marks = (spread_evenly(horizon, _WEIGHT_SAMPLES) + 1).tolist()
    sample_of = {mark: sample for sample, mark in enumerate(marks)}
    weights = np.full((len(marks), len(record.forecasters)), np.nan)
    for step in _play(calendar, strategy, no_draw):
        if isinstance(step, AtLock):
            reports = record.reports.within(record.spans[step.event])
            forecasts[step.event] = record.questions[step.event].blend(step.chances, reports)
        elif step.settled in sample_of:
            now = strategy.weights()[:, 0]
            weights[sample_of[step.settled], : len(now)] = now
            tick(step.settled / horizon)
    return scored_blend(record, forecasts)._replace(weights=weights, settled=marks)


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
        for step in _play(calendar, make_strategy(tuner, batch), draw):
            if isinstance(step, AtLock):
                totals[step.event] += batch * (
                    record.losses[record.spans[step.event]] @ step.chances
                )
            elif step.settled % 64 == 0:
                tick((finished + batch * step.settled / horizon) / HIRING_REPLICATES)
    return Played(totals / HIRING_REPLICATES)


def usual_attendance(record: Record) -> int:
    return int(np.bincount(record.sizes).argmax())
