"""The alerts on a table: its latest resolved events and its open ones, as the alerts see them."""

from itertools import count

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
    last_lock = max([0, *record.locks[-1:]])
    now = now_in_microseconds() if record.dated else last_lock
    later = count(1 + max([last_lock, *(event.locks or 0 for event in current)]))
    for waiting in current:
        locks = next(later) if waiting.locks is None else waiting.locks
        has_closed = waiting.locks is not None and locks <= now
        events.append(Observed(waiting.name, waiting.answers, None, locks, None, True, has_closed))
    events.sort(key=lambda event: event.slate)
    names = record.contest.forecasters
    return alert_rows(engine, events, names, range(len(names)))
