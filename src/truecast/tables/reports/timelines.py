"""Whether a table is scored over time and, if so, when each forecast stood."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from truecast.core.arrays import Ints, distinct
from truecast.core.errors import InputError
from truecast.core.option_names import named, named_with_few
from truecast.core.text import listed
from truecast.scoring.contest import Contest
from truecast.scoring.over_time import Span, Spells
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.reports.standing import Revisions
from truecast.tables.table import first_true
from truecast.tables.values.event_rows import NOT_GIVEN, EventRows
from truecast.tables.values.forecasts import Forecasts
from truecast.tables.values.times import NO_TIME

_NEEDED = {"submitted_at": "each forecast was made", "locks_at": "each event was to lock"}
_MANY_REVISED = 0.1


class Timelines:
    def __init__(self, table: ParsedTable, forecasts: Forecasts, locks: Ints) -> None:
        """`forecasts` are all those on the events that resolved."""
        _check_times(table, forecasts)
        self._table, self._locks, times = table, locks, table.times
        forecasts, made, ended = Revisions(table).over_time(table.in_time(forecasts, locks))
        withdrawn = times.withdrawn_before(forecasts.rows, locks[forecasts.events])
        ended[withdrawn] = np.minimum(ended, times.withdrawn[forecasts.rows])[withdrawn]
        order = np.flatnonzero(forecasts.are_real)
        order = order[np.argsort(locks[forecasts.events[order]], kind="stable")]
        self._forecasts, self._made, self._ended = forecasts.take(order), made[order], ended[order]
        firsts = np.flatnonzero(np.diff(self._forecasts.events, prepend=-1))
        self._events, self._starts = self._forecasts.events[firsts], np.append(firsts, len(order))
        self._opens, self._due = self._spans(table.events)
        table.notes.warnings += self._warnings()

    def _spans(self, events: EventRows) -> tuple[Ints, Ints]:
        """When each event opened and was due."""
        opens, due, planned = (
            events.given_times(role)[self._events] for role in ("opens_at", "due_at", "locks_at")
        )
        due = np.where(due == NOT_GIVEN, planned, due)
        if names := events.names_of(self._events[opens > due]):
            raise InputError(
                f"event {listed(names, 6)} opens after it was to lock. Correct its times, "
                f"or leave out with {named_with_few('drop_event', names)}"
            )
        if (unknown := opens == NOT_GIVEN).any():
            opens[unknown] = np.minimum.reduceat(self._made, self._starts[:-1])[unknown]
            self._table.notes.warnings.append(on_guessed_openings(int(unknown.sum())))
        return opens, due

    def _warnings(self) -> Iterator[str]:
        opens, due, sizes = self._opens, self._due, np.diff(self._starts)
        has_span = opens < due
        oddities = {
            "Events that were open for no time, and so scored on their last forecasts": ~has_span,
            "Events that had ended by the time they opened, on which everyone scores 0": (
                has_span & (self._locks[self._events] <= opens)
            ),
            f"Forecasts made after {named('due_at')}, which count for credit but not for a rank": (
                has_span.repeat(sizes) & (self._made > due.repeat(sizes))
            ),
        }
        yield from (f"{what}: {flags.sum():,}." for what, flags in oddities.items() if flags.any())

    def contest(self, joining: Ints) -> Contest:
        spans = Span(self._opens, self._due, self._locks[self._events])
        spells = Spells.within(spans, np.diff(self._starts), self._made, self._ended)
        return replace(self._table.contest(self._forecasts, self._locks, joining), spells=spells)


def choose_scoring(
    table: ParsedTable, forecasts: Forecasts, locks: Ints
) -> tuple[Timelines | None, str]:
    """Timelines if the table is scored over time, and why it is or is not, to follow "since"."""
    roles = table.roles
    if asked := next(filter(roles.options.get, ("over_time", "at_lock")), None):
        timelines = Timelines(table, forecasts, locks) if asked == "over_time" else None
        return timelines, f"{named(asked, True)} was given"
    if roles.shape == "form":
        return None, "this is a form"
    if not all(roles.columns[role] for role in _NEEDED):
        return (
            None,
            f"there are no {'lock' if roles.columns['submitted_at'] else 'submission'} times",
        )
    if not table.notes.dropped["superseded"]:
        return None, "none of them were revised"
    revised = _part_revised(table, in_time := table.in_time(forecasts, locks))
    if revised < _MANY_REVISED:
        return None, f"{'under a tenth' if revised else 'none'} of them were revised"
    if (table.times.submitted[in_time.rows] == locks[in_time.events]).mean() > 1 / 2:
        return None, "most bear the very time of their lock, and so stood for no time"
    try:
        return Timelines(table, forecasts, locks), f"{revised:.0%} of them were revised"
    except InputError as fault:
        table.notes.warnings.append(
            f"{revised:.0%} of the forecasts were revised, but they cannot be scored over time. "
            f"{fault}."
        )
        return None, "their times have a fault"


def _part_revised(table: ParsedTable, forecasts: Forecasts) -> float:
    """Of the pairs of an event and a forecaster. Saying the same again is no revision."""
    pairs = forecasts.pairs(len(table.written.forecasters))
    order = np.argsort(pairs)
    is_new = np.diff(pairs[order]) != 0
    has_changed = ~is_new & ~forecasts.same(order[:-1], order[1:])
    return len(distinct(np.cumsum(is_new)[has_changed])) / int(is_new.sum() + 1)


def on_guessed_openings(count: int) -> str:
    return (
        f"Events with no opening time ({named('opens_at')}): {count:,}. Each is taken to open at "
        "its first forecast, so whoever came first set its length."
    )


def _check_times(table: ParsedTable, forecasts: Forecasts) -> None:
    for role, what in _NEEDED.items():
        if not table.roles.columns[role]:
            raise InputError(
                f"{named('over_time', True)} needs to know when {what}. Name that column with "
                f"{named(role)}"
            )
    if (undated := first_true(table.times.submitted[forecasts.rows] == NO_TIME)) is not None:
        _, column = table.roles.columns["submitted_at"][0]
        problem = "there is no time, which scoring over time needs. Fill it in"
        table.roles.table.refuse(forecasts.rows[undated], column, problem)
