"""Warnings that come from the columns and names. Those from the numbers are in `doubts`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress, islice

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import CellReader, is_summary, looks_like_dates
from truecast.tables.columns.clues import Clues
from truecast.tables.columns.roles import Roles
from truecast.tables.events.calendar import planned_locks
from truecast.tables.events.questions import Questions
from truecast.tables.options import EVENT_TIMES, event_times, texts, time_roles
from truecast.tables.table import Column, Table, first_true, header_key
from truecast.tables.values.event_rows import NOT_GIVEN, EventRows
from truecast.tables.values.forecasts import Forecasts
from truecast.tables.values.times import DAY, NO_TIME, TableTimes

_WHEN = {
    "opens_at": "events opened",
    "locks_at": "forecasts closed",
    "resolves_at": "outcomes were known",
    "submitted_at": "forecasts were made",
    "withdrawn_at": "forecasts were taken back",
}


def on_reading(events: EventRows, questions: Questions) -> Iterator[str]:
    roles = events.roles
    if roles.purpose == "forecast" and not roles.columns["outcome"]:
        yield on_missing_outcomes(roles)
    yield from roles.notes
    if roles.headings:
        for table in filter(None, (roles.table, roles.tables.outcomes)):
            yield from _unused_times(roles, table, events.of_row.get(table))
    yield from _on_withdrawals(roles, events.times)
    yield from questions.warnings
    known = compress(questions.by_event, ~questions.is_unknown)
    if roles.cells.odds and roles.headings and YES_NO in known:
        yield (
            "Each forecast is 1 divided by its odds. A lone price on yes does not show the "
            "bookmaker's margin, so that is left in, and the forecasts are a little high."
        )


def _unused_times(roles: Roles, table: Table, event_of_row: Ints | None) -> Iterator[str]:
    """Leaving such a column out can score late forecasts, or use outcomes before their time."""
    possible = (time_roles if table is roles.table else event_times)(roles.options)
    unset, cells = [role for role in possible if not roles.columns[role]], roles.cells
    alike = defaultdict(list)
    for owner, column in roles.unused:
        if owner is table and unset and looks_like_dates(cells.filled(column)):
            fitting = tuple(
                role for role in _roles_for(column, event_of_row, cells) if role in unset
            )
            alike[fitting].append(column.name)
    for fitting, names in alike.items():
        if fitting:
            uses = "; ".join(f"when {_WHEN[role]}, with {named(role)}" for role in fitting)
            yield (
                f"The times in {listed(names)} were not used, which may flatter the results. Name "
                f"the column that says {uses}. Leave out any other with {named('ignore')}."
            )


def _roles_for(column: Column, event_of_row: Ints | None, cells: CellReader) -> tuple[str, ...]:
    """The roles that its times could have. In a form, rows have no event."""
    filled = ~column.rows_where(cells.is_missing)
    if event_of_row is None:
        return ("submitted_at",) if filled.all() else ("submitted_at", "withdrawn_at")
    if (clues := Clues(column, cells)).varies_within(event_of_row):
        return "submitted_at", "withdrawn_at"
    has_gaps = clues.has_gaps_within(event_of_row) or filled.mean() < 0.5
    return ("opens_at", *EVENT_TIMES, "submitted_at", *(["withdrawn_at"] if has_gaps else []))


def on_missing_outcomes(roles: Roles) -> str:
    """If they are there under another name, past events would be presented as open."""
    if roles.shape == "form":
        return (
            "No row is called 'outcome', so every event is taken as open. If another row holds "
            f"the outcomes, name it with {named('outcome')}."
        )
    spare, reports = (column for _, column in roles.unused), roles.reports
    likely = list(filter(roles.cells.could_be_outcomes, (*spare, *reports)))[:3]
    where = listed([column.name for column in likely], last="or") if likely else "another column"
    if any(column in reports for column in likely):
        where += ", which was read as forecasts"
    return (
        "There is no column 'outcome', so every event is taken as open. If the outcomes are in "
        f"{where}, name it with {named('outcome')}."
    )


def _on_withdrawals(roles: Roles, times: TableTimes) -> Iterator[str]:
    cells = roles.cells
    markers = texts(roles.options.get("withdrawn"))
    if markers and not any(cells.takes_back(x) for column in roles.reports for x in column.texts):
        yield (
            f"No cell has {listed(markers, last='or')} in place of a probability, so "
            f"{named('withdrawn')} took nothing back."
        )
    for _, column in roles.unused:
        if "withdraw" not in header_key(column.name):
            continue
        if (filled := cells.filled(column)) and not looks_like_dates(filled):
            yield (
                f"Column {quoted(column.name)} was not used. If it marks forecasts that were taken "
                f"back, read only the others, with {named('where', column.name + '=VALUE')}."
            )
    for table, column in roles.columns["withdrawn_at"]:
        is_early = (times.withdrawn != NO_TIME) & (times.withdrawn + DAY < times.submitted)
        if (row := first_true(is_early)) is not None:
            yield (
                f"{table.cell_label(row, column)}: the forecast was taken back before it was made. "
                f"If that time means never, add {named('missing', column.text(row))}."
            )


def on_summary_events(names: Iterable[str]) -> Iterator[str]:
    for name in islice(filter(is_summary, names), 3):
        remedy = named("drop_event", name)
        yield f"{quoted(name)} was scored as an event. If it only sums up the others, use {remedy}."


def on_open_events(events: EventRows, waiting: Forecasts) -> Iterator[str]:
    names = events.names_of(np.unique(waiting.events))
    yield from on_summary_events(names)
    if names and not events.roles.columns["event"]:
        yield (
            f"Events are called by their place in the table, such as {names[0]!r}. To use their "
            f"names, give the column with {named('event')}."
        )
    if events.roles.columns["locks_at"]:
        locks, made = planned_locks(events)[waiting.events], events.times.submitted[waiting.rows]
        if late := np.count_nonzero((locks != NOT_GIVEN) & (made > locks)):
            yield (
                f"Forecasts made after an open event's lock time: {late:,}. They are used here, as "
                "the latest, but will not be scored."
            )
