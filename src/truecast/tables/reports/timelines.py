"""When each forecast stood, and each event was open, for scoring over time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named, named_with_few
from truecast.core.text import listed
from truecast.engine.record import ranks_of_names
from truecast.scoring.over_time import Scores, Span, Spells, score_over_time
from truecast.scoring.scoresheet import Scoresheet
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.reports.standing import Revisions
from truecast.tables.table import first_true
from truecast.tables.values.event_rows import NOT_GIVEN, EventRows
from truecast.tables.values.forecasts import Forecasts
from truecast.tables.values.times import NO_TIME

_NEEDED = {"submitted_at": "each forecast was made", "locks_at": "each event was to lock"}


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

    def scoresheet(self, joining: Ints) -> Scoresheet:
        """`joining` has the authors in the order that the record numbers them."""
        table, forecasts, locks = self._table, self._forecasts, self._locks[self._events]
        outcomes = table.outcomes.encoded(self._events, table.questions)
        questions = [table.questions[event] for event in self._events.tolist()]
        said = table.batched(forecasts.reports, self._events, self._starts)
        losses = said.losses(outcomes.repeat(np.diff(self._starts)))
        spells = Spells(forecasts.authors, self._made, self._ended, losses)
        spans = map(Span._make, np.column_stack([self._opens, self._due, locks]).tolist())
        by_event = [
            score_over_time(Spells._make(part[start:end] for part in spells), span)
            for (start, end), span in zip(pairwise(self._starts.tolist()), spans, strict=True)
        ]
        scores = Scores._make(map(np.concatenate, zip(*by_event, strict=True)))
        event_of = np.repeat(np.arange(len(by_event)), [len(each.authors) for each in by_event])
        return Scoresheet(
            forecasters=[table.written.forecasters[author] for author in joining],
            slates=np.unique(locks, return_inverse=True)[1],
            outcomes=outcomes,
            happened=ranks_of_names(questions, outcomes),
            event_of=event_of,
            authors=np.argsort(joining)[scores.authors],
            losses=scores.losses,
            relative=scores.relative,
            reports=said.take(self._starts[event_of] + scores.longest),
            covered=scores.covered,
        )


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
        problem = f"there is no time, which {named('over_time', True)} needs. Fill it in"
        table.roles.table.refuse(forecasts.rows[undated], column, problem)
