"""The loop that a twin is compiled into, and the arrays that it runs on."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints
from truecast.engine.calendar import EXTRA_PLACES, Season
from truecast.kernels.compiler import compiled
from truecast.kernels.formula import Formula, formula
from truecast.kernels.lanes import aligned_zeros, as_rows
from truecast.kernels.streams import WORDS
from truecast.mechanisms.compiled.credit import STAKED
from truecast.mechanisms.compiled.twin import Books, Event, Settings, Twin, nothing


class Observer(NamedTuple):
    """Fills `notes`, whatever those are, with what a replay is for."""

    #: Takes (notes, event, its number, its first forecast), once the event has locked.
    at_lock: Formula
    #: Takes (notes, the sample's number, forecaster, weight).
    at_sample: Formula


class _Arrays(NamedTuple):
    """All but the last are [row, column], with an axis for the lanes if there are any."""

    accounts: Floats
    learned: Floats
    scratch: Floats
    stream: Floats
    held: Floats
    is_open: NDArray[np.bool_]


@formula
def _event(season: Season, arrays: _Arrays, losses: Floats, number: int, joined: int) -> Event:
    first, end, place = season.starts[number], season.starts[number + 1], season.places[number]
    size, scratch, held = end - first, arrays.scratch, arrays.held
    return Event(
        season.authors[first:end],
        losses[first:end],
        season.sides[number],
        season.n_sides[number],
        joined,
        season.unsettled[number],
        scratch[1, :size],
        scratch[2, :size],
        held[0, place : place + size],
        held[1, place : place + size],
        held[1, place + size : place + size + EXTRA_PLACES],
    )


@formula
def _recount_stakes(season: Season, arrays: _Arrays, joined: int) -> None:
    """What rounding left in a running total would one day outweigh a shrinking credit."""
    staked, stakes = arrays.accounts[STAKED], arrays.held[0]
    for forecaster in range(joined):
        staked[forecaster] = 0.0
    for number in range(len(arrays.is_open)):
        if arrays.is_open[number]:
            first = season.starts[number]
            for i in range(season.starts[number + 1] - first):
                staked[season.authors[first + i]] += stakes[season.places[number] + i]


@cache
def _loop(twin: Twin, observer: Observer) -> Formula:
    lock, hold, settle, join, weight, on_credit, _, _ = twin
    at_lock, at_sample = observer
    is_weighed, weight = weight is not None, weight or nothing

    def replay(
        steps: Ints,
        sample: int,
        joined: int,
        season: Season,
        stored: _Arrays,
        losses: Floats,
        settings: Settings,
        notes: Any,
    ) -> int:
        """Takes the steps and then a sample. Gives the number who have joined."""
        everyone = stored.accounts.shape[1]
        arrays = _Arrays(
            as_rows(stored.accounts, everyone),
            as_rows(stored.learned, stored.learned.shape[1]),
            as_rows(stored.scratch, everyone),
            as_rows(stored.stream, WORDS),
            as_rows(stored.held, season.n_places),
            stored.is_open,
        )
        books = Books(arrays.accounts, arrays.learned[0], arrays.scratch[0], arrays.stream[0])
        for step in steps:
            if step < 0:
                settle(books, _event(season, arrays, losses, ~step, joined), settings)
                arrays.is_open[~step] = False
                continue
            if season.joined[step] > joined:
                join(books, joined, season.joined[step])
                joined = season.joined[step]
            for number in range(season.bounds[step], season.bounds[step + 1]):
                event = _event(season, arrays, losses, number, joined)
                lock(books, event, settings)
                at_lock(notes, event, number, season.starts[number])
            for number in range(season.bounds[step], season.bounds[step + 1]):
                hold(books, _event(season, arrays, losses, number, joined), settings)
                arrays.is_open[number] = True
        if on_credit:
            _recount_stakes(season, arrays, joined)
        if is_weighed:
            for forecaster in range(joined):
                at_sample(notes, sample, forecaster, weight(books, forecaster, joined))
        return joined

    return compiled(replay)


class Replay(NamedTuple):
    twin: Twin
    observer: Observer
    season: Season
    #: The calendar's steps, cut after each resolution at which the weights are sampled.
    stretches: list[Ints]
    #: What each forecast is scored on.
    losses: Floats
    settings: Settings

    def run(self, notes: Any, streams: Floats | None = None) -> Iterator[int]:
        """Yields each sample's number. `streams` is [word, lane], unless nothing is drawn."""
        season, lanes = self.season, () if streams is None else streams.shape[1:]
        everyone = season.joined[-1]
        arrays = _Arrays(
            accounts=aligned_zeros(self.twin.account_rows, everyone, *lanes),
            learned=aligned_zeros(1, len(self.twin.learned), *lanes),
            scratch=aligned_zeros(3, everyone, *lanes),
            stream=aligned_zeros(1, WORDS, *lanes),
            held=aligned_zeros(2, season.n_places, *lanes),
            is_open=np.zeros(len(season.places), dtype=bool),
        )
        arrays.learned[0].T[...] = self.twin.learned
        if streams is not None:
            arrays.stream[0] = streams
        loop, joined = _loop(self.twin, self.observer), 0
        for sample, steps in enumerate(self.stretches):
            joined = loop(steps, sample, joined, season, arrays, self.losses, self.settings, notes)
            yield sample
