"""Keeps a lock from overtaking reports that arrived first and are still waiting for the file.

They may be waiting in another process, so there is no queue to look at. But whoever waits tries
the file every few milliseconds, and the log shows how long each report waited.
"""

import time

from truecast.programme import clock
from truecast.programme.store import Store

#: If no report that waited is written for this long, none is left.
_PAUSE_SECONDS = 0.25
#: A report that finds nobody ahead of it is written well within this.
_QUEUED_SECONDS = 0.02
_ENTRIES_LOOKED_AT = 32


def let_waiting_reports_in(store: Store) -> None:
    """Returns at once on a pool that is not busy."""
    asked_at = clock.now()
    is_busy = _queue_is_moving(store, asked_at) or store.database.was_held_within(_PAUSE_SECONDS)
    while is_busy:
        time.sleep(_PAUSE_SECONDS)
        is_busy = _queue_is_moving(store, asked_at)


def _queue_is_moving(store: Store, asked_at: str) -> bool:
    """Whether a report that arrived before `asked_at` has just been written, after a wait."""
    with store.database.transaction("write"):  # As a writer, to wait for what reports wait for.
        reports = store.log.reports_since(store.log.length() - _ENTRIES_LOOKED_AT)
    now = clock.now()
    return any(
        received_at < asked_at
        and clock.seconds_between(received_at, written_at) > _QUEUED_SECONDS
        and 0 <= clock.seconds_between(written_at, now) < _PAUSE_SECONDS
        for received_at, written_at in reports
    )
