"""Plays a blend's twin."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from truecast.backtesting.replay.played import Played, faded_in, scored_blend
from truecast.core.arrays import Floats
from truecast.engine.calendar import Calendar
from truecast.engine.compiled import Observer, Replay
from truecast.kernels.formula import formula
from truecast.mechanisms.compiled.twin import Event, Settings, Twin
from truecast.mechanisms.mechanism import FADED


class _Notes(NamedTuple):
    #: Each forecast's part in its event's blend.
    parts: Floats
    #: [sample, forecaster]
    weights: Floats


@formula
def _note_parts(notes: _Notes, event: Event, number: int, first: int) -> None:
    for i in range(len(event.chances)):
        notes.parts[first + i] = event.chances[i]


@formula
def _note_weight(notes: _Notes, sample: int, forecaster: int, weight: float) -> None:
    notes.weights[sample, forecaster] = weight


def play_blend(
    calendar: Calendar, twin: Twin, settings: Settings, tick: Callable[[float], None]
) -> Played:
    record, samples = calendar.record, calendar.samples
    weights = np.full((len(samples), len(record.forecasters)), np.nan)
    notes = _Notes(np.empty(len(record.authors)), weights)
    observer = Observer(_note_parts, _note_weight)
    losses = record.parts_of_worst
    replay = Replay(twin, observer, calendar.season, calendar.stretches, losses, settings)
    for sample in replay.run(notes):
        tick(sample / len(samples))
    played = scored_blend(record, record.blended(notes.parts))
    faded = faded_in(calendar, samples, weights < FADED)
    return played._replace(weights=weights, settled=samples.tolist(), faded=faded)
