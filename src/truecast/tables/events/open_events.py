"""The events that have forecasts and no outcome. `waiting` is each forecaster's latest on them."""

from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.option_names import named
from truecast.engine.record import OpenEvent
from truecast.tables.columns.layout import Roles
from truecast.tables.diagnostics.misread_warnings import odd_events
from truecast.tables.events.events import NOT_GIVEN, TableEvents
from truecast.tables.reports.forecasts import Asked, Forecasts


def open_events(waiting: Forecasts, known: TableEvents, asked: Asked) -> list[OpenEvent]:
    """Those that lock soonest come first, and those with no lock time last."""
    if not len(waiting.rows):
        return []
    locks = known.planned_locks()[waiting.events]
    order = np.lexsort((waiting.authors, waiting.events, locks, locks == NOT_GIVEN))
    _, events, authors, reports = waiting.take(order)
    starts = [*np.flatnonzero(np.diff(events, prepend=-1)), len(events)]
    found = []
    for start, end in pairwise(starts):
        name, question = known.names[events[start]], asked.question(events[start])
        said = asked.reports(question, reports[start:end])
        found.append(OpenEvent(name, question, authors[start:end], said))
    return found


def open_warnings(
    waiting: Forecasts, known: TableEvents, roles: Roles, submitted: Ints
) -> Iterator[str]:
    names = [known.names[event] for event in np.unique(waiting.events)]
    yield from islice(odd_events(names), 3)
    if names and not roles.columns["event"]:
        yield (
            f"Events are called by their place in the table, such as {names[0]!r}. To use their "
            f"names, give the column with {named('event')}."
        )
    if roles.columns["locks_at"]:
        locks = known.planned_locks()[waiting.events]
        if late := np.count_nonzero((locks != NOT_GIVEN) & (submitted[waiting.rows] > locks)):
            yield (
                f"Forecasts made after an open event's lock time: {late:,}. They are used here, as "
                "the latest, but will not be scored."
            )
