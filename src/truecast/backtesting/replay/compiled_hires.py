"""Plays a hiring strategy's twin many times over, in lanes and on every core."""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.backtesting.replay.played import Runs, faded_in
from truecast.core.arrays import Floats, Ints
from truecast.core.cores import cores
from truecast.engine.calendar import Calendar
from truecast.engine.compiled import Observer, Replay
from truecast.engine.record import Record
from truecast.kernels.formula import Real, Row, any_lane, formula, minimum, over_lanes, where
from truecast.kernels.lanes import aligned_zeros, as_rows
from truecast.kernels.processor import GROUP, WIDTH
from truecast.kernels.streams import seeded_streams
from truecast.kernels.weights import dot
from truecast.mechanisms.compiled.twin import Event, Settings, Twin
from truecast.mechanisms.mechanism import FADED
from truecast.questions.question import SquaredLoss
from truecast.simulation.workers import Tick, Workers

#: Places for open events' terms, over all lanes and threads: about a gigabyte.
_MOST_PLACES = 2**26


class _Forecasts(NamedTuple):
    """What can be bought."""

    seats: int
    #: By forecast. There may be no fees.
    losses: Floats
    fees: Floats
    #: Only for several seats: each forecast's coordinates less the outcome's, and for each event,
    #: where its own start and how many each forecast has.
    errors: Floats
    layout: Ints


class _Totals(NamedTuple):
    """Over a job's replicates."""

    #: By event.
    losses: Floats
    fees: Floats
    #: [sample, forecaster]: in how many their weight has faded.
    faded: NDArray[np.float32]


class _Notes(NamedTuple):
    forecasts: _Forecasts
    totals: _Totals
    #: For each lane, the forecasts that it bought, and its total loss.
    own: Floats


@formula
def _panels_loss(forecasts: _Forecasts, seats: Row, number: int) -> Real:
    first, step = forecasts.layout[number, 0], forecasts.layout[number, 1]
    loss = 0.0
    for coordinate in range(step):
        error = dot(seats, forecasts.errors[first + coordinate :: step]) / forecasts.seats
        loss += error * error
    return loss


@formula
def _note_hires(notes: _Notes, event: Event, number: int, first: int) -> None:
    forecasts, totals, own = (
        notes.forecasts,
        notes.totals,
        as_rows(notes.own, notes.own.shape[1])[0],
    )
    bought = event.chances
    if forecasts.seats == 1:  # The means are then known without this draw's luck.
        drawn, loss = (
            dot(event.seats, forecasts.losses[first:]),
            dot(bought, forecasts.losses[first:]),
        )
    else:
        drawn = loss = _panels_loss(forecasts, event.seats, number)
        for i in range(len(bought)):
            bought[i] = minimum(event.seats[i], 1.0)
    own[1] += drawn
    totals.losses[number] += over_lanes(loss)
    if len(forecasts.fees):
        totals.fees[number] += over_lanes(dot(bought, forecasts.fees[first:]))
    for i in range(len(bought)):
        own[0] += bought[i]


@formula
def _note_fading(notes: _Notes, sample: int, forecaster: int, weight: Real) -> None:
    if any_lane(weight < FADED):
        notes.totals.faded[sample, forecaster] += over_lanes(where(weight < FADED, 1.0, 0.0))


def _errors(record: Record) -> tuple[Floats, Ints]:
    errors, layout, first = [], np.empty((len(record.events), 2), dtype=np.int64), 0
    for (question, events), batch in zip(record.alike, record.reports.batches, strict=True):
        assert isinstance(question, SquaredLoss)
        sizes, points = record.sizes[events], question.outcome_points(record.outcomes[events])
        happened, step = points.repeat(sizes, axis=0), points.shape[1]
        errors.append((question.points(batch.reports) - happened).ravel())
        layout[events, 0], layout[events, 1] = first + step * (np.cumsum(sizes) - sizes), step
        first += len(errors[-1])
    return np.concatenate(errors), layout


class CompiledMarket:
    def __init__(self, calendar: Calendar, scored: Floats, fees: Floats | None, seed: int) -> None:
        self._calendar, self._season, self._seed = calendar, calendar.season, seed
        self._scored, self._fees = scored, np.zeros(0) if fees is None else fees
        #: 0 if too many forecasts are open at once even for one.
        self.threads = min(cores(), _MOST_PLACES // (GROUP * self._season.n_places))

    def play(
        self, twin: Twin, settings: Settings, replicates: int, tick: Callable[[float], None]
    ) -> Runs:
        calendar, record = self._calendar, self._calendar.record
        errors = (
            _errors(record) if settings.seats > 1 else (np.zeros(0), np.zeros((0, 2), np.int64))
        )
        forecasts = _Forecasts(settings.seats, record.losses, self._fees, *errors)
        observer = Observer(_note_hires, _note_fading)
        replay = Replay(twin, observer, self._season, calendar.stretches, self._scored, settings)
        jobs = [
            partial(self._group, replay, forecasts, first) for first in range(0, replicates, GROUP)
        ]
        workers = Workers(self.threads, progress=lambda task, done, total: tick(done / total))
        totals, own = zip(*workers.run("", jobs), strict=True)
        losses, fees, faded = (
            reduce(np.add, each) / replicates for each in zip(*totals, strict=True)
        )
        bought, scores = np.hstack(own) / len(record.events)
        return Runs(
            losses=losses,
            fees=fees if len(self._fees) else None,
            bought=float(bought.mean()),
            scores=scores,
            faded=faded_in(calendar, calendar.samples, faded > 0.5),
        )

    def _group(
        self, replay: Replay, forecasts: _Forecasts, first: int, tick: Tick
    ) -> tuple[_Totals, Floats]:
        record, n_samples = self._calendar.record, len(replay.stretches)
        losses, fees = np.zeros((2, len(record.events)))
        faded = np.zeros((n_samples, len(record.forecasters)), np.float32)
        totals, own = _Totals(losses, fees, faded), []
        for done in range(0, GROUP, WIDTH):
            own.append(aligned_zeros(1, 2, WIDTH))
            streams = seeded_streams(self._seed, range(first + done, first + done + WIDTH))
            for sample in replay.run(_Notes(forecasts, totals, own[-1]), streams):
                tick((done + WIDTH * sample / n_samples) / GROUP)
        return totals, np.concatenate(own, axis=2)[0]
