"""When each event locked and resolved."""

import math
from itertools import groupby
from typing import Any

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.option_names import named, named_with_few
from truecast.core.text import listed, natural_order
from truecast.tables.cells import looks_like_dates
from truecast.tables.events.outcomes import Outcomes
from truecast.tables.options import EVENT_TIMES
from truecast.tables.values.event_rows import NOT_GIVEN, EventRows

#: Outcomes were sorted, if their order would come about by chance less often than this.
_BY_CHANCE = 1e-3


def locks_and_resolutions(
    events: EventRows, scored: Ints, outcomes: Outcomes, notes: list[str], seed: int | None = 0
) -> tuple[Ints, Ints]:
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
        locks = first_rows(events)
        assumed = (
            "events follow one another in the order of the file, each resolving before the next"
        )
        if _is_by_outcome(events, scored[np.argsort(locks[scored])], outcomes):
            locks[scored] = np.random.default_rng(seed).permutation(np.sort(locks[scored]))
            assumed = (
                "events follow one another. The rows are sorted by outcome, which would give the "
                "answers away, so they were shuffled"
            )
    if len(scored):
        notes.append(
            f"There are no lock times ({named('locks_at')}), so {assumed}. This may overstate "
            "learning."
        )
    return locks, locks


def _is_by_outcome(events: EventRows, in_order: Ints, outcomes: Outcomes) -> bool:
    """A series that only has long runs is not. Nor is one whose ids show that time ordered it."""
    given: list[Any] = [outcomes.given[event] for event in in_order.tolist()]
    runs = [(outcome, len(list(run))) for outcome, run in groupby(given)]
    if len(runs) < 2 or len(dict(runs)) < len(runs):
        return False
    are_numbers, names = events.roles.has_numbers, events.names_of(in_order)
    if are_numbers and given not in (sorted(given), sorted(given, reverse=True)):
        return False
    has_own_order = looks_like_dates(names) or (are_numbers and events.roles.columns["event"])
    if has_own_order and names == sorted(names, key=natural_order):
        return False
    orders = math.log(2) if are_numbers else math.lgamma(len(runs) + 1)
    orders += sum(math.lgamma(size + 1) for _, size in runs)
    return orders - math.lgamma(len(given) + 1) < math.log(_BY_CHANCE)


def planned_locks(events: EventRows) -> Ints:
    """As they were given, which may be not at all. With no such column, the file's order."""
    return (
        events.given_times("locks_at") if events.roles.columns["locks_at"] else first_rows(events)
    )


def first_rows(events: EventRows) -> Ints:
    table = events.roles.event_table
    firsts = np.full(len(events), len(table))
    np.minimum.at(firsts, events.of_row[table], np.arange(len(table)))
    return firsts


def _required_times(events: EventRows, role: str, scored: Ints) -> Ints | None:
    if not (located := events.roles.columns[role]):
        return None
    times = events.given_times(role)
    if len(undated := scored[times[scored] == NOT_GIVEN]):
        names = events.names_of(undated)
        table, column = max(located, key=lambda each: undated[0] in events.of_row[each.table])
        remedy = f"leave out with {named_with_few('drop_event', names)}"
        if len(undated) == len(scored):
            remedy = f"go without the column, with {named('ignore', column.name)}"
        table.refuse(
            int(np.argmax(events.of_row[table] == undated[0])),
            column,
            f"there is an outcome but no time for event {listed(names, 6)}. Fill it in, or "
            + remedy,
        )
    return times
