"""Drives the engine through a record, never showing it an outcome before its time."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints
from truecast.engine.calendar import Calendar
from truecast.engine.engine import Engine
from truecast.engine.events import Forecast, Request
from truecast.engine.record import Record
from truecast.mechanisms.draws import Draw
from truecast.mechanisms.mechanism import FADED
from truecast.mechanisms.strategy import Heard, Strategy
from truecast.questions.reports import Reports


class AtLock(NamedTuple):
    event: int
    forecast: Forecast
    #: None if everyone is heard.
    hires: Heard | None


class Sample(NamedTuple):
    """The weights [forecaster, replicate], at one of a few hundred evenly spaced resolutions."""

    settled: int
    weights: Floats
    #: Those with forecasts still to come, whose weight is below `FADED` in most replicates.
    faded: list[int]


def play(calendar: Calendar, engine: Engine, draw: Draw | None = None) -> Iterator[AtLock | Sample]:
    """Takes every lock and resolution in turn. With a draw, each event hires before it locks."""
    record, outcomes = calendar.record, calendar.record.outcomes.tolist()
    bounds, joined = calendar.bounds.tolist(), [0, *calendar.joined.tolist()]
    marks, settled = set(calendar.samples.tolist()), 0
    for step in calendar.order.tolist():
        if step < 0:
            event, settled = ~step, settled + 1
            engine.resolve(event, record.questions[event].decode(outcomes[event]))
            if settled in marks:
                yield _sample(calendar, settled, engine.strategy.weights())
            continue
        if newcomers := record.forecasters[joined[step] : joined[step + 1]]:
            engine.join(newcomers)
        slate = {event: record.answers(event) for event in range(bounds[step], bounds[step + 1])}
        hires = {}
        if draw:
            hires = engine.hire(
                {e: Request(x.question, x.forecasters) for e, x in slate.items()}, draw
            )
        for event, forecast in engine.lock(slate).items():
            yield AtLock(event, forecast, hires.get(event))


def _sample(calendar: Calendar, settled: int, weights: Floats) -> Sample:
    is_faded = 2 * np.count_nonzero(weights < FADED, axis=1) > weights.shape[1]
    return Sample(settled, weights, faded_in(calendar, np.array([settled]), is_faded[None]))


def faded_in(calendar: Calendar, samples: Ints, is_faded: NDArray[np.bool_]) -> list[int]:
    """Those whom `is_faded` [sample, forecaster] marks while they have forecasts to come."""
    times = calendar.record.resolutions[calendar.resolving[samples - 1]]
    is_active = calendar.last_locks[: is_faded.shape[1]] >= times[:, None]
    faded: list[int] = np.flatnonzero((is_active & is_faded).any(axis=0)).tolist()
    return faded


class Runs(NamedTuple):
    """What many runs of a hiring strategy came to."""

    #: Means over the runs, for each event.
    losses: Floats
    fees: Floats | None
    #: The mean number of forecasts for an event.
    bought: float
    #: Each run's mean loss.
    scores: Floats
    faded: list[int]


class Purchases(NamedTuple):
    #: The mean number of forecasts for an event.
    bought: float
    #: The mean of the fees for each event, if there are prices.
    fees: Floats | None
    #: The 10th and 90th percentiles of one run's score.
    spread: tuple[float, float] | None = None

    @property
    def cost(self) -> float | None:
        return None if self.fees is None else float(self.fees.mean())


class Played(NamedTuple):
    #: For each event. A hirer's is a mean over replicates.
    losses: Floats
    #: A blend's forecast for each event.
    forecasts: Reports | None = None
    #: A blend's weights [sample, forecaster], and how many events had settled at each sample.
    weights: Floats | None = None
    settled: list[int] | None = None
    purchases: Purchases | None = None
    #: As in any `Sample`.
    faded: Sequence[int] = ()


def scored_blend(record: Record, forecasts: Reports) -> Played:
    return Played(forecasts.losses(record.outcomes), forecasts)


def play_blend(calendar: Calendar, strategy: Strategy, tick: Callable[[float], None]) -> Played:
    engine = Engine(strategy, consensus=False, standings=False)
    return play_engine(calendar, engine, tick)[0]


def play_engine(
    calendar: Calendar, engine: Engine, tick: Callable[[float], None]
) -> tuple[Played, list[Forecast]]:
    """How its blend did, and all that it forecast for each event."""
    record, horizon = calendar.record, len(calendar.record.events)
    weights = np.full((len(calendar.samples), len(record.forecasters)), np.nan)
    forecasts, marks, faded = list[Forecast](), list[int](), set[int]()
    for step in play(calendar, engine):
        if isinstance(step, AtLock):
            forecasts.append(step.forecast)
        else:
            weights[len(marks), : len(step.weights)] = step.weights[:, 0]
            marks.append(step.settled)
            faded.update(step.faded)
            tick(step.settled / horizon)
    played = scored_blend(record, record.batched([each.blend for each in forecasts]))
    return played._replace(weights=weights, settled=marks, faded=sorted(faded)), forecasts


def usual_attendance(record: Record) -> int:
    return int(np.bincount(record.sizes).argmax())
