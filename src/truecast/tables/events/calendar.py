"""When each event locked and resolved."""

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.option_names import named, named_with_few
from truecast.core.text import listed
from truecast.tables.options import EVENT_TIMES
from truecast.tables.values.event_rows import NOT_GIVEN, EventRows


def locks_and_resolutions(events: EventRows, scored: Ints, notes: list[str]) -> tuple[Ints, Ints]:
    """Only the scored events need have times. Any warning is added to `notes`."""
    locks, resolutions = (_required_times(events, role, scored) for role in EVENT_TIMES)
    if locks is not None and resolutions is not None:
        if early := np.count_nonzero(resolutions[scored] < locks[scored]):
            notes.append(
                f"{early:,} {'question was' if early == 1 else 'questions were'} settled early. "
                "Forecasts made after that were not scored."
            )
        return np.minimum(locks, resolutions), resolutions
    if locks is not None:
        return locks, locks
    if resolutions is not None:
        locks, assumed = resolutions, "each event is taken to lock when it resolved"
    else:
        locks = _first_rows(events)
        assumed = (
            "events follow one another in the order of the file, each resolving before the next"
        )
    if len(scored):
        notes.append(
            f"There are no lock times ({named('locks_at')}), so {assumed}. This may overstate "
            "learning."
        )
    return locks, locks


def planned_locks(events: EventRows) -> Ints:
    """As they were given, which may be not at all. With no such column, the file's order."""
    return (
        events.given_times("locks_at") if events.roles.columns["locks_at"] else _first_rows(events)
    )


def _first_rows(events: EventRows) -> Ints:
    table = events.roles.event_table
    first_rows = np.full(len(events), len(table))
    np.minimum.at(first_rows, events.of_row[table], np.arange(len(table)))
    return first_rows


def _required_times(events: EventRows, role: str, scored: Ints) -> Ints | None:
    if not (located := events.roles.columns[role]):
        return None
    times = events.given_times(role)
    if len(undated := scored[times[scored] == NOT_GIVEN]):
        names = events.names_of(undated)
        table, column = max(located, key=lambda each: undated[0] in events.of_row[each.table])
        table.refuse(
            int(np.argmax(events.of_row[table] == undated[0])),
            column,
            f"there is an outcome but no time for event {listed(names, 6)}. Fill it in, or "
            f"leave out with {named_with_few('drop_event', names)}",
        )
    return times
