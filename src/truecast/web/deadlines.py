"""Locks events as they fall due, in a pool that was made to."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from truecast.core.errors import InputError
from truecast.core.text import printable
from truecast.pool import clock
from truecast.pool.actions import commands
from truecast.pool.queries import summaries as queries
from truecast.pool.storage.store import Store

_LOOK_SECONDS, _AFTER_A_FAILURE_SECONDS = 0.5, 10.0
#: `pool report` is in time if it starts by the deadline, so give it a moment to load and write.
_GRACE_SECONDS = 2.0


@contextmanager
def locking_when_due(store: Store) -> Iterator[None]:
    stopping = threading.Event()
    watcher = threading.Thread(target=_watch, args=(store, stopping), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()


def _watch(store: Store, stopping: threading.Event) -> None:
    log, pause = logging.getLogger("uvicorn.error"), 0.0
    while not stopping.wait(pause):
        try:
            for warning in _lock_due(store):
                log.warning("%s", printable(warning))
            pause = _LOOK_SECONDS
        except (InputError, OSError) as error:
            log.error("Events that are due could not be locked: %s", printable(str(error)))
            pause = _AFTER_A_FAILURE_SECONDS


def _lock_due(store: Store) -> list[str]:
    due_by = clock.now_plus(timedelta(seconds=-_GRACE_SECONDS))
    with store.reading(needs_credit=False) as state:
        if not queries.due_events(state, due_by):
            return []
    return commands.lock(store, (), due_by)["warnings"]
