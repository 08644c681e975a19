"""Each forecaster's last word on each event, and a reason for every forecast that is not."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.engine.record import DROP_REASONS, Doubt
from truecast.tables.events.events import NOT_GIVEN, TableEvents
from truecast.tables.events.open_events import open_warnings
from truecast.tables.reports.forecasts import Forecasts
from truecast.tables.reports.revisions import Revisions
from truecast.tables.values.times import NO_TIME


@dataclass
class Notes:
    """What is to be said about a table, as the steps of reading find it."""

    warnings: list[str]
    doubts: list[Doubt] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)

    def drop(self, forecasts: Forecasts, unwanted: NDArray[np.bool_], reason: str) -> Forecasts:
        if not unwanted.any():
            return forecasts
        self.dropped[reason] += int((unwanted & forecasts.are_real).sum())
        return forecasts.take(~unwanted)

    def dropped_in_order(self) -> dict[str, int]:
        return {why: self.dropped[why] for why in DROP_REASONS if self.dropped[why]}


def standing(
    forecasts: Forecasts,
    blanks: Forecasts,
    revisions: Revisions,
    locks: Ints,
    withdrawn_by: Ints,
    notes: Notes,
) -> Forecasts:
    """For each event, forecasts count until `locks`, and withdrawals until `withdrawn_by`."""
    roles, times, submitted = revisions.roles, revisions.times, revisions.times.submitted
    is_late = submitted[forecasts.rows] > locks[forecasts.events]
    forecasts = notes.drop(forecasts, is_late, "after_lock")
    undated = np.count_nonzero(submitted[forecasts.rows] == NO_TIME)
    if undated and roles.columns["submitted_at"]:
        notes.warnings.append(f"Forecasts with no time, taken as made in time: {undated:,}.")
    forecasts, dropped, doubts = revisions.latest(forecasts)
    notes.dropped.update(dropped)
    notes.doubts += doubts
    withdrawn = times.withdrawn_before(forecasts, withdrawn_by)
    if withdrawn.any() and not roles.has_locks:
        notes.warnings.append(
            "With no lock times, a forecast that ended only after its event closed counts as "
            "taken back too."
        )
    forecasts = notes.drop(forecasts, withdrawn, "withdrawn")
    in_time = blanks.take(submitted[blanks.rows] <= locks[blanks.events])
    notes.warnings += revisions.overtaken(forecasts, in_time)
    return forecasts


def standing_on_open(
    waiting: Forecasts,
    blanks: Forecasts,
    revisions: Revisions,
    events: TableEvents,
    notes: Notes,
    *,
    forecasting: bool,
) -> Forecasts:
    """A doubt about an open event does not stop a backtest, which does not score it."""
    roles, times = revisions.roles, revisions.times
    try:
        waiting, dropped, doubts = revisions.latest(waiting)
    except InputError as doubt:
        if forecasting:
            raise
        notes.warnings.append(f"The open events get no forecast. {doubt}.")
        return waiting.take(np.zeros(0, dtype=np.int64))
    locks = np.full(len(events.names), times.now())
    if len(waiting.rows) and roles.columns["locks_at"]:
        planned = events.planned_locks()
        locks = np.where(planned == NOT_GIVEN, locks, np.minimum(planned, locks))
    withdrawn = times.withdrawn_before(waiting, locks)
    waiting = waiting.take(~withdrawn)
    if forecasting:
        notes.doubts += doubts
        if taken_back := withdrawn.sum() + dropped.get("withdrawn", 0):
            notes.warnings.append(f"Forecasts on open events that were taken back: {taken_back:,}.")
        notes.warnings += revisions.overtaken(waiting, blanks)
        notes.warnings += open_warnings(waiting, events, roles, times.submitted)
    return waiting
