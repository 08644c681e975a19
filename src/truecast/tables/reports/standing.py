"""The forecasts that stand on each event, and the reason why each other one does not."""

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.engine.record import DROP_REASONS
from truecast.tables.events.calendar import planned_locks
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.reports.revisions import Revisions
from truecast.tables.values.event_rows import NOT_GIVEN
from truecast.tables.values.forecasts import Forecasts
from truecast.tables.values.times import NEVER, NO_TIME


def standing_at(
    table: ParsedTable, forecasts: Forecasts, cutoffs: Ints, withdrawn_by: Ints
) -> Forecasts:
    """For each event, forecasts count until `cutoffs`, and withdrawals until `withdrawn_by`."""
    roles, notes, submitted = table.roles, table.notes, table.times.submitted
    revisions = Revisions(table)
    is_late = submitted[forecasts.rows] > cutoffs[forecasts.events]
    forecasts = notes.drop(forecasts, is_late, "after_lock")
    undated = np.count_nonzero(submitted[forecasts.rows] == NO_TIME)
    if undated and roles.columns["submitted_at"]:
        notes.warnings.append(f"Forecasts with no time, taken as made in time: {undated:,}.")
    forecasts, dropped, doubts = revisions.latest(forecasts)
    notes.dropped.update(dropped)
    notes.doubts += doubts
    withdrawn = table.times.withdrawn_before(forecasts.rows, withdrawn_by[forecasts.events])
    if withdrawn.any() and not roles.has_locks:
        notes.warnings.append(
            "With no lock times, a forecast that ended only after its event closed counts as "
            "taken back too."
        )
    forecasts = notes.drop(forecasts, withdrawn, "withdrawn")
    notes.warnings += revisions.overtaken(forecasts, table.in_time(table.written.blanks, cutoffs))
    return forecasts


def standing_at_the_lock(table: ParsedTable, forecasts: Forecasts, locks: Ints) -> Forecasts:
    if table.roles.has_locks:
        return standing_at(table, forecasts, locks, locks)
    # The locks are only an order, which no time can be compared with.
    never, now = (np.full(len(locks), time) for time in (NEVER, table.times.now()))
    return standing_at(table, forecasts, never, now)


def standing_now(table: ParsedTable, forecasts: Forecasts) -> Forecasts:
    """Those on the open events. A fault in them does not stop a backtest, which scores none."""
    notes, revisions = table.notes, Revisions(table)
    forecasting = table.roles.purpose == "forecast"
    try:
        waiting, dropped, doubts = revisions.latest(
            forecasts.take(table.outcomes.is_open[forecasts.events])
        )
    except InputError as fault:
        if forecasting:
            raise
        notes.warnings.append(f"The open events get no forecast. {fault}.")
        return forecasts.take(slice(0))
    locks = np.full(len(table.events), table.times.now())
    if len(waiting.rows) and table.roles.columns["locks_at"]:
        planned = planned_locks(table.events)
        locks = np.where(planned == NOT_GIVEN, locks, np.minimum(planned, locks))
    withdrawn = table.times.withdrawn_before(waiting.rows, locks[waiting.events])
    waiting = waiting.take(~withdrawn)
    if forecasting:
        notes.doubts += doubts
        if taken_back := withdrawn.sum() + dropped.get("withdrawn", 0):
            notes.warnings.append(f"Forecasts on open events that were taken back: {taken_back:,}.")
        notes.warnings += revisions.overtaken(waiting, table.written.blanks)
    return waiting


def nothing_left(table: ParsedTable) -> InputError:
    dropped = table.notes.dropped_in_order()
    reasons = "; ".join(f"{n:,} dropped: {DROP_REASONS[key]}" for key, n in dropped.items())
    if "unresolved_event" in dropped:
        reasons += ". For events with no outcome yet, use `truecast forecast`"
    return InputError(f"{table.roles.table.source} has no forecast left to score. {reasons}")
