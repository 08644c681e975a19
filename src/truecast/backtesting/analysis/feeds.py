"""The alerts on a table: its latest resolved events and its open ones, as the alerts see them."""

from itertools import count

import numpy as np

from truecast.core.times import now_in_microseconds
from truecast.engine.alerts import Observed, first_recent
from truecast.engine.engine import Engine
from truecast.engine.record import Record
from truecast.reporting.alerts import AlertRow, alert_rows


def alerts_on(record: Record, engine: Engine) -> list[AlertRow]:
    """`engine` has played the record. Overdue events are left out, as being of the past."""
    events = []
    for event in range(first_recent(record.slates), len(record.events)):
        outcome = record.questions[event].decode(record.outcomes[event])
        seen = Observed(
            record.events[event], record.answers(event), None, int(record.locks[event]), outcome
        )
        events.append(seen)
    current = [event for event in record.open if event.stage != "overdue"]
    now, later = (
        now_in_microseconds(),
        count(1 + max([0, *record.locks[-1:], *(x.locks or 0 for x in current)])),
    )
    for waiting in current:
        locks = next(later) if waiting.locks is None else waiting.locks
        # Until it closes, nobody is late.
        asked = (
            np.zeros(0, dtype=np.int64)
            if record.dated and waiting.stage == "closing" and locks > now
            else None
        )
        events.append(Observed(waiting.name, waiting.answers, asked, locks, is_open=True))
    events.sort(key=lambda event: event.slate)
    names = record.contest.forecasters
    return alert_rows(engine, events, names, range(len(names)))
