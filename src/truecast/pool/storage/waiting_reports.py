"""Keeps an action from overtaking reports that arrived first and are still waiting for the file.

Those in this process are counted. Those in other processes cannot be, but they try the file every
few milliseconds, so a pause in which none is written is taken to mean that none is left.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from truecast.pool import clock
from truecast.pool.storage.database import PATIENCE_SECONDS
from truecast.pool.storage.store import Store

PAUSE_SECONDS = 0.25
#: A report that finds nobody ahead of it is written well within this.
_QUEUED_SECONDS = 0.02
_ENTRIES_LOOKED_AT = 32

#: For each pool's file, a marker for each report that has arrived and has not been answered.
_in_flight: defaultdict[Path, set[object]] = defaultdict(set)
_changed = threading.Condition()


@contextmanager
def report_in_flight(store: Store) -> Iterator[str]:
    """Surrounds a report from its arrival, whose time it gives, to its answer."""
    marker = object()
    with _changed:
        (markers := _in_flight[store.database.real_path]).add(marker)
    try:
        yield clock.now()
    finally:
        with _changed:
            markers.discard(marker)
            _changed.notify_all()


def let_waiting_reports_in(store: Store) -> None:
    """Returns at once on a pool that is not busy."""
    asked_at = clock.now()
    with _changed:
        markers = _in_flight[store.database.real_path]
        earlier = set(markers)
        _changed.wait_for(lambda: earlier.isdisjoint(markers), PATIENCE_SECONDS)
    seen, recent = _latest_reports(store, after=0)
    is_busy = any(_just_left_a_queue(*times) for times in recent) or was_just_held(store)
    while is_busy:
        pause_for_other_processes()
        seen, recent = _latest_reports(store, seen)
        is_busy = any(received_at < asked_at for received_at, _ in recent)


def was_just_held(store: Store) -> bool:
    return store.database.was_held_within(PAUSE_SECONDS)


def pause_for_other_processes() -> None:
    time.sleep(PAUSE_SECONDS)


def _latest_reports(store: Store, after: int) -> tuple[int, list[tuple[str, str]]]:
    """The log's length, and when its last few reports were received and written."""
    with store.database.transaction("write"):  # As a writer, to wait for what reports wait for.
        length = store.log.length()
        return length, store.log.reports_since(max(after, length - _ENTRIES_LOOKED_AT))


def _just_left_a_queue(received_at: str, written_at: str) -> bool:
    waited = clock.seconds_between(received_at, written_at)
    age = clock.seconds_between(written_at, clock.now())
    return waited > _QUEUED_SECONDS and 0 <= age < PAUSE_SECONDS
