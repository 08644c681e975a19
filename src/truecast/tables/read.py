"""The order of the steps that read a table, for a backtest or a forecast, and for a pool's import.

1. `sources` reads files and frames as text, and keeps the wanted rows.
2. `columns` finds the table's shape and the role of each column.
3. `values` reads the times, ids, kinds and cells.
4. `events` finds each event's question, outcome and lock.
5. `reports` gathers whole reports, settles which of them count, and makes the `Record`.
6. `diagnostics` looks for signs that the table was misread.
7. `for_pool` matches a table to what a pool already has.

Each imports only those before it, and `options`, `table` and `cells`.
"""

from collections.abc import Mapping
from typing import Any

from truecast.core.arrays import distinct
from truecast.core.progress import Progress, no_progress
from truecast.engine.record import Record
from truecast.questions.question import Question
from truecast.tables.columns.roles import Roles, assign_roles
from truecast.tables.diagnostics.doubts import record_with_doubts
from truecast.tables.diagnostics.misread_warnings import on_open_events, on_reading
from truecast.tables.events.calendar import locks_and_resolutions
from truecast.tables.events.outcomes import read_outcomes
from truecast.tables.events.questions import find_questions
from truecast.tables.for_pool.imported_events import (
    TableImport,
    imported_events,
    to_enter,
    warn_of_new_events,
)
from truecast.tables.for_pool.known import KnownPool, respelled
from truecast.tables.for_pool.schedule import Schedule
from truecast.tables.for_pool.shapes import ImpliedOptions, for_results_alone, roles_for_import
from truecast.tables.options import ReadingOptions
from truecast.tables.reports.option_reports import whole_reports
from truecast.tables.reports.parsed import Notes, ParsedTable
from truecast.tables.reports.record import Counted
from truecast.tables.reports.standing import nothing_left, standing_at_the_lock, standing_now
from truecast.tables.reports.timelines import choose_scoring
from truecast.tables.sources.selection import read_tables, wanted_rows
from truecast.tables.values.event_rows import EventRows
from truecast.tables.values.forecasts import read_cells
from truecast.tables.values.kinds import stated_kinds


def read_record(
    source: Any,
    options: ReadingOptions,
    progress: Progress = no_progress,
    *,
    forecasting: bool = False,
) -> Record:
    """When `forecasting`, the open events are the point, and there need be no outcome at all."""
    tables = wanted_rows(read_tables(source, options, progress), options)
    progress("Checking", 0, 1)
    roles = assign_roles(tables, options, "forecast" if forecasting else "backtest")
    table = parse(roles, {})
    wanted, warnings = table.on_wanted_events(), table.notes.warnings
    resolved = table.on_resolved_events(wanted)
    locks, resolutions = locks_and_resolutions(table.events, distinct(resolved.events), warnings)
    scored, waiting = standing_at_the_lock(table, resolved, locks), standing_now(table, wanted)
    if not len(scored.rows) and not (forecasting and len(waiting.rows)):
        raise nothing_left(table)
    if forecasting:
        warnings += on_open_events(table.events, waiting)
    scoring = (None, "") if forecasting else choose_scoring(table, resolved, locks)
    record = record_with_doubts(table, Counted(scored, waiting, locks, resolutions, *scoring))
    progress("Checking", 1, 1)
    return record


def parse(roles: Roles, known: Mapping[str, Question]) -> ParsedTable:
    """The steps that every use of a table shares. `known` has a pool's questions."""
    events = EventRows(roles)
    kinds = stated_kinds(events, known)
    cells = read_cells(events, kinds)
    questions = find_questions(events, kinds, cells)
    notes = Notes(roles, cells)
    written = whole_reports(events, questions, cells, notes)
    outcomes = read_outcomes(events, questions)
    notes.warnings += on_reading(events, questions, written.forecasters)
    return ParsedTable(events, questions.by_event, outcomes, written, notes)


def open_import(source: Any, options: ReadingOptions, pool: KnownPool, progress: Progress) -> Roles:
    """The steps that read the files. With no source, the table of outcomes is imported alone."""
    if source is None:
        source, options = for_results_alone(options)
        tables = wanted_rows(read_tables(source, options, progress), options)
        return roles_for_import(tables, options, "results", pool)
    tables = read_tables(source, options, progress)
    implied = ImpliedOptions(tables.table, options, pool)
    roles = roles_for_import(wanted_rows(tables, implied.options), implied.options, "import", pool)
    return roles._replace(notes=[*implied.notes, *roles.notes])


def read_import(roles: Roles, pool: KnownPool, *, scored_only: bool) -> TableImport:
    """The other steps, which are taken again if the pool has changed meanwhile."""
    questions = {name: event.question for name, event in pool.events.items()}
    table = parse(respelled(roles, pool), questions)
    wanted = table.on_wanted_events()
    if scored_only:
        wanted = table.on_resolved_events(wanted)
    schedule = Schedule(table, pool, wanted)
    entered = to_enter(table, wanted, schedule.cutoffs)
    events = imported_events(table, schedule, entered, scored_only=scored_only)
    warn_of_new_events(table, pool, events)
    warnings = [*table.notes.warnings, *table.times.warnings()]
    if len(entered.standing.rows):  # An import draws the doubts that a backtest would.
        is_scored = table.outcomes.is_resolved[entered.standing.events]
        scored, waiting = map(entered.standing.take, (is_scored, ~is_scored))
        counted = Counted(scored, waiting, schedule.lock_turns, schedule.resolve_turns)
        warnings = list(dict.fromkeys(record_with_doubts(table, counted).warnings))
    dropped = table.notes.dropped_in_order()
    return TableImport(events, dropped, warnings, roles.table.row_label, table.events.label)
