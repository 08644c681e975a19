"""The events that have forecasts and no outcome, the next to close first."""

from itertools import pairwise
from typing import get_args

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.times import now_in_microseconds
from truecast.engine.record import OVERDUE_DAYS, OpenEvent, Stage
from truecast.tables.events.calendar import planned_locks
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.values.event_rows import NOT_GIVEN
from truecast.tables.values.forecasts import Forecasts
from truecast.tables.values.times import DAY, NO_TIME

_STAGES: tuple[Stage, ...] = get_args(Stage)


def open_events(table: ParsedTable, waiting: Forecasts, past_locks: Ints) -> list[OpenEvent]:
    """By stage. Those that have closed run from the latest to the earliest."""
    if not len(waiting.rows):
        return []
    locks, dated = planned_locks(table.events)[waiting.events], table.times.dated
    is_given = (locks != NOT_GIVEN) & bool(table.roles.columns["locks_at"])
    stages = np.where(is_given, _STAGES.index("closing"), _STAGES.index("undated"))
    is_past = np.zeros(len(locks), dtype=bool)
    if dated and is_given.any():
        today = _today(locks[is_given], np.append(past_locks, table.times.submitted))
        # A date alone is the start of its day, and today's events must stay at the top.
        is_past = is_given & (locks < today - DAY)
        stages[is_past] = _STAGES.index("closed")
        stages[is_past & (locks < today - OVERDUE_DAYS * DAY)] = _STAGES.index("overdue")
    order = np.lexsort((waiting.authors, waiting.events, np.where(is_past, -locks, locks), stages))
    waiting, found = waiting.take(order), []
    times = table.times.submitted[waiting.rows] if dated else np.full(len(order), NO_TIME)
    starts = np.flatnonzero(np.diff(waiting.events, prepend=-1))
    for start, end in pairwise([*starts, len(order)]):
        question, authors = (
            table.questions[event := waiting.events[start]],
            waiting.authors[start:end],
        )
        made = zip(authors.tolist(), times[start:end].tolist(), strict=True)
        found.append(
            OpenEvent(
                table.events.names[event],
                question,
                authors,
                table.written.reports(question, waiting.reports[start:end]),
                {author: time for author, time in made if time != NO_TIME},
                int(locks[order[start]]) if is_given[order[start]] else None,
                _STAGES[stages[order[start]]],
            )
        )
    return found


def _today(open_locks: Ints, activity: Ints) -> int:
    """If every open event closed long ago, the table is old, and stands at its last entry."""
    now = now_in_microseconds()
    if open_locks.max() >= now - OVERDUE_DAYS * DAY:
        return now
    return min(int(open_locks.max()), int(activity.max(initial=int(open_locks.min()))))
