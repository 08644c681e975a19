"""Which events are about the same thing at different times, going by the parts of their ids."""

from contextlib import suppress

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.engine.record import Point
from truecast.tables.cells import looks_like_dates, time_in
from truecast.tables.options import EVENT_TIMES
from truecast.tables.table import Column
from truecast.tables.values.event_rows import NOT_GIVEN, EventRows


def points_of(events: EventRows, scored: Ints) -> list[Point]:
    roles, table = events.roles, events.roles.event_table
    rows = np.zeros(len(events), dtype=np.int64)
    rows[events.of_row[table]] = np.arange(len(table))
    rows, parts = rows[scored], [x.column for x in roles.columns["event_part"] if x.table is table]
    timed = [column for role in EVENT_TIMES for _, column in roles.columns[role]]
    dates = [part for part in parts if part in timed or looks_like_dates(part.texts)]
    things = [part for part in parts if part not in dates]
    keys = list(zip(*(part.codes[rows].tolist() for part in things), strict=True)) or [()] * len(
        rows
    )
    labels = {
        key: ", ".join(
            f"{part.name} {part.texts[code]}" for part, code in zip(things, key, strict=True)
        )
        for key in set(keys)
    }
    if len(labels) == len(rows):  # Each id is a name of its own, so they make one series.
        labels = dict.fromkeys(labels, "")
    times = _times(events, scored, rows, [part for part in dates if part not in timed])
    return [Point(labels[key], time) for key, time in zip(keys, times, strict=True)]


def _times(events: EventRows, scored: Ints, rows: Ints, dates: list[Column]) -> list[int | None]:
    """What each is about: when it resolves, or else a date in its id, or else when it locks."""
    columns = events.roles.columns
    if dates and columns["resolves_at"] in ([], columns["locks_at"]):
        order = events.roles.options.get("date_order")
        with suppress(InputError):
            if order or all(text[4:5] == "-" for text in dates[-1].texts):
                return [time_in(dates[-1].text(row), order or "day-first")[0] for row in rows]
    role = "resolves_at" if columns["resolves_at"] else "locks_at"
    times = events.per_event(role, events.times.of)[scored].tolist()
    return [time if events.times.dated and time != NOT_GIVEN else None for time in times]
