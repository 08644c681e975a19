"""Warnings about tables that can be read, but perhaps not as their owner meant.

Those that come from looking at the numbers are in `doubts`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.questions.yes_no import YES_NO
from truecast.tables.options import EVENT_TIMES
from truecast.tables.table import Column, header_key
from truecast.tables.values.cells import CellReader
from truecast.tables.values.times import looks_like_dates

_SUMMARIES = {"average", "avg", "mean", "median", "total", "grandtotal", "sum", "consensus"}
_WHEN = {
    "opens_at": "events opened",
    "locks_at": "forecasts closed",
    "resolves_at": "outcomes were known",
    "submitted_at": "forecasts were made",
    "withdrawn_at": "forecasts were taken back",
}


def is_summary(name: str) -> bool:
    return len(name) < 20 and header_key(name) in _SUMMARIES


def unused_times(
    columns: Iterable[Column], event_of_row: Ints | None, unset: Collection[str], cells: CellReader
) -> Iterator[str]:
    """Leaving such a column out can score late forecasts, or use outcomes before their time."""
    alike = defaultdict(list)
    for column in columns:
        if unset and looks_like_dates(cells.filled(column)):
            fitting = tuple(
                role for role in _roles_for(column, event_of_row, cells) if role in unset
            )
            alike[fitting].append(column.name)
    for roles, names in alike.items():
        if roles:
            uses = "; ".join(f"when {_WHEN[role]}, with {named(role)}" for role in roles)
            yield (
                f"The times in {listed(names)} were not used, which may flatter the results. Name "
                f"the column that says {uses}. Leave out any other with {named('ignore')}."
            )


def _roles_for(column: Column, event_of_row: Ints | None, cells: CellReader) -> tuple[str, ...]:
    """With no event for each row, the rows are people's."""
    filled = ~column.rows_where(cells.is_missing)
    if event_of_row is None:
        return ("submitted_at",) if filled.all() else ("submitted_at", "withdrawn_at")
    events, codes = event_of_row[filled], column.codes[filled]
    usual = np.full(event_of_row.max() + 1, -1)
    usual[events] = codes
    if (usual[events] != codes).any():
        return "submitted_at", "withdrawn_at"
    has_gaps = (usual[event_of_row[~filled]] >= 0).any() or 2 * filled.sum() < len(filled)
    return ("opens_at", *EVENT_TIMES, "submitted_at", *(["withdrawn_at"] if has_gaps else []))


def no_outcomes(
    spare: Iterable[Column], reports: Sequence[Column], cells: CellReader, *, is_form: bool
) -> str:
    """If they are there under another name, past events would be presented as open."""
    if is_form:
        return (
            "No row is called 'outcome', so every event is taken as open. If another row holds "
            f"the outcomes, name it with {named('outcome')}."
        )
    likely = [column for column in (*spare, *reports) if could_be_outcomes(column, cells)][:3]
    where = listed([column.name for column in likely], last="or") if likely else "another column"
    if any(column in reports for column in likely):
        where += ", which was read as forecasts"
    return (
        "There is no column 'outcome', so every event is taken as open. If the outcomes are in "
        f"{where}, name it with {named('outcome')}."
    )


def could_be_outcomes(column: Column, cells: CellReader) -> bool:
    try:
        outcomes = {cells.outcome(YES_NO, text) for text in column.texts}
    except InputError:
        return False
    return any(outcomes)


def odd_forecasters(names: Iterable[str], *, are_columns: bool) -> Iterator[str]:
    for name in filter(is_summary, names):
        remedy = f"use {named('ignore', name)}" if are_columns else "delete its rows"
        yield f"{quoted(name)} was scored as a forecaster. If it only sums up the others, {remedy}."


def odd_events(names: Iterable[str]) -> Iterator[str]:
    for name in filter(is_summary, names):
        remedy = named("drop_event", name)
        yield f"{quoted(name)} was scored as an event. If it only sums up the others, use {remedy}."


def margin_kept() -> str:
    return (
        "Each forecast is 1 divided by its odds. A lone price on yes does not show the "
        "bookmaker's margin, so that is left in, and the forecasts are a little high."
    )
