"""The order in which a record's events lock and resolve. No outcome comes before its time."""

from functools import cached_property

import numpy as np

from truecast.core.arrays import Ints, spread_evenly
from truecast.engine.record import Record
from truecast.engine.season import Season, season_of

_SAMPLES = 300


class Calendar:
    """When each slate locks, and which events have resolved by then."""

    def __init__(self, record: Record) -> None:
        self.record = record
        firsts = np.flatnonzero(np.diff(record.slates, prepend=-1))
        self.ends = firsts + np.bincount(record.slates)
        self.resolving = np.argsort(record.resolutions, kind="stable")
        self.known = np.searchsorted(record.resolutions[self.resolving], record.locks[firsts])
        self.joined = np.maximum.accumulate(record.authors)[record.starts[self.ends] - 1] + 1
        #: How many forecasters join with each slate.
        self.newcomers = np.diff(self.joined, prepend=0)

    @property
    def anything_to_learn(self) -> bool:
        return bool(self.known.any())

    @property
    def unsettled(self) -> Ints:
        """For each event, how many were locked and not yet settled at its lock, itself included."""
        unsettled: Ints = (self.ends - self.known)[self.record.slates]
        return unsettled

    @cached_property
    def order(self) -> Ints:
        """The steps in turn: slate s locks at `s`, and event e resolves at `~e`."""
        order: Ints = np.insert(~self.resolving, self.known, np.arange(len(self.known)))
        return order

    @cached_property
    def bounds(self) -> Ints:
        """Slate s has the events from `bounds[s]` up to `bounds[s + 1]`."""
        return np.append(0, self.ends)

    @cached_property
    def samples(self) -> Ints:
        """How many events have settled, at each of the times when the weights are noted."""
        return spread_evenly(len(self.resolving), _SAMPLES)[: len(self.resolving)] + 1

    @cached_property
    def stretches(self) -> list[Ints]:
        """`order`, cut after each sample."""
        return np.split(self.order, np.flatnonzero(self.order < 0)[self.samples[:-1] - 1] + 1)

    @cached_property
    def season(self) -> Season:
        return season_of(self)

    @cached_property
    def last_locks(self) -> Ints:
        """When each forecaster's last event locked."""
        last_events = np.zeros(len(self.record.forecasters), dtype=np.int64)
        np.maximum.at(last_events, self.record.authors, self.record.event_of)
        return self.record.locks[last_events]

    def most_open_forecasts(self) -> int:
        settled = np.append(0, np.cumsum(self.record.sizes[self.resolving]))
        return int((self.record.starts[self.ends] - settled[self.known]).max())
