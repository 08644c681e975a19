"""The events that an import brings, each with its wording, statements, outcome and times."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Flags, Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named, named_with_few
from truecast.core.text import folded, listed
from truecast.questions.question import Outcome, Question, Report
from truecast.questions.yes_no import YES_NO
from truecast.tables.columns.roles import Roles
from truecast.tables.diagnostics.misread_warnings import on_missing_outcomes, on_summary_events
from truecast.tables.for_pool.known import KnownPool
from truecast.tables.for_pool.schedule import Schedule
from truecast.tables.options import WORDING
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.reports.standing import Revisions, standing_at
from truecast.tables.sources import limits
from truecast.tables.table import first_true
from truecast.tables.values.event_rows import EventRows
from truecast.tables.values.forecasts import Forecasts
from truecast.tables.values.times import NO_TIME

#: Each becomes an entry, and all are held in memory until they are written together.
MAX_IMPORTED = 1_000_000


class Statement(NamedTuple):
    forecaster: str
    #: In microseconds since 1970, as every time here is, if the table says.
    time: int | None
    #: None for a withdrawal.
    report: Report | None
    row: int
    #: Whether it is a chance of yes that was written as 0.7, say, and read as 0.7%.
    may_be_a_fraction: bool


class TableEvent(NamedTuple):
    name: str
    question: Question
    title: str | None
    details: str | None
    statements: list[Statement]
    outcome: Outcome | None
    opens: int | None
    deadline: int | None
    #: The last moment at which a forecast counts.
    cutoff: int | None
    locks: int | None
    resolves: int | None
    will_lock: bool
    lock_turn: int
    resolve_turn: int


class TableImport(NamedTuple):
    #: In the order of their ids.
    events: list[TableEvent]
    dropped: dict[str, int]
    warnings: list[str]
    #: For messages: where a row is, and where an event has that role's column filled in.
    row_label: Callable[[int], str]
    event_label: Callable[[str, str], str]


class Entered(NamedTuple):
    #: By event and then time, with when each was made.
    statements: Forecasts
    times: Ints
    #: The forecasts that stand after them all.
    standing: Forecasts


def to_enter(table: ParsedTable, forecasts: Forecasts, cutoffs: Ints) -> Entered:
    withdrawn_by = np.minimum(cutoffs, table.times.now())
    standing = standing_at(table, forecasts, cutoffs, withdrawn_by)
    in_time, dropped = table.in_time(forecasts, cutoffs), table.notes.dropped
    if not table.roles.options.get("over_time"):
        return Entered(*_last_statements(table, in_time, standing), standing)
    del dropped["superseded"], dropped["withdrawn"]  # They count for as long as they stood.
    return Entered(*_every_statement(table, in_time, withdrawn_by), standing)


def _last_statements(
    table: ParsedTable, in_time: Forecasts, standing: Forecasts
) -> tuple[Forecasts, Ints]:
    """Those that stand, and a withdrawal for each that does not, with when each was made."""
    times, n_authors = table.times, len(table.written.forecasters)
    gone = in_time.take(~np.isin(in_time.pairs(n_authors), standing.pairs(n_authors)))
    ended = np.maximum(times.submitted, times.withdrawn)[gone.rows]
    latest_first = np.argsort(ended)[::-1]
    last = latest_first[np.unique(gone.pairs(n_authors)[latest_first], return_index=True)[1]]
    return _merged(standing, times.submitted[standing.rows], gone.take(last), ended[last])


def _every_statement(
    table: ParsedTable, in_time: Forecasts, withdrawn_by: Ints
) -> tuple[Forecasts, Ints]:
    """For scoring over time, with when each was made."""
    times = table.times
    if (undated := first_true(times.submitted[in_time.rows] == NO_TIME)) is not None:
        raise InputError(
            f"{table.roles.table.row_label(in_time.rows[undated])}: this pool scores over "
            "time, so a forecast needs the time when it was made, in the column of "
            f"{named('submitted_at')}"
        )
    said, made, replaced = Revisions(table).over_time(in_time)
    ended = np.maximum(made, times.withdrawn[said.rows])
    is_cut_short = times.withdrawn_before(said.rows, withdrawn_by[said.events]) & (ended < replaced)
    return _merged(said, made, said.take(is_cut_short), ended[is_cut_short])


def _merged(said: Forecasts, made: Ints, gone: Forecasts, ended: Ints) -> tuple[Forecasts, Ints]:
    """By event and then time. A withdrawal follows a forecast that was made at the same time."""
    withdrawals = Forecasts.without_reports(gone.rows, gone.events, gone.authors)
    both, times = said.followed_by(withdrawals), np.append(made, ended)
    order = np.lexsort((both.authors, times, both.events))
    return both.take(order), times[order]


def imported_events(
    table: ParsedTable, schedule: Schedule, entered: Entered, *, scored_only: bool
) -> list[TableEvent]:
    if len(entered.times) > MAX_IMPORTED:
        limit = f"{MAX_IMPORTED:,} forecasts in one import"
        raise limits.past_limit(table.roles.table.source, limit)
    events = table.events
    is_wanted = _in_pool_or_new(table, entered.statements, schedule.is_known) & ~events.excluded
    if scored_only:
        is_wanted &= table.outcomes.is_resolved
    starts = np.searchsorted(entered.statements.events, np.arange(len(events) + 1)).tolist()
    titles, details = (_wording(events, role) for role in WORDING)
    times = schedule.opens, schedule.deadlines, schedule.cutoffs, schedule.locks
    opens, deadlines, cutoffs, locks = map(schedule.moments, times)
    resolutions, made = schedule.moments(schedule.resolutions), schedule.moments(entered.times)
    fractions = cache(partial(_rows_with_fractions, table.roles))

    def statements(event: int) -> Iterator[Statement]:
        question, span = table.questions[event], slice(*starts[event : event + 2])
        rows, _, authors, numbers, real = entered.statements.take(span)
        reports = iter(
            table.written.reports(question, numbers[real]).tolist() if real.any() else ()
        )
        said = zip(authors.tolist(), made[span], real.tolist(), rows.tolist(), strict=True)
        for author, time, is_real, row in said:
            report: Any = next(reports) if is_real else None
            in_doubt = is_real and question == YES_NO and 0 < report < 0.01 and row in fractions()
            yield Statement(table.written.forecasters[author], time, report, row, in_doubt)

    return [
        TableEvent(
            name=events.names[event],
            question=table.questions[event],
            title=titles.get(event),
            details=details.get(event),
            statements=list(statements(event)),
            outcome=table.outcomes.given[event],
            opens=opens[event],
            deadline=deadlines[event],
            cutoff=cutoffs[event],
            locks=locks[event],
            resolves=resolutions[event],
            will_lock=bool(schedule.will_lock[event]),
            lock_turn=int(schedule.lock_turns[event]),
            resolve_turn=int(schedule.resolve_turns[event]),
        )
        for event in np.flatnonzero(is_wanted).tolist()
    ]


def warn_of_new_events(table: ParsedTable, pool: KnownPool, events: list[TableEvent]) -> None:
    roles, warnings = table.roles, table.notes.warnings
    new = [event.name for event in events if event.name not in pool.events]
    newcomers = set(table.written.forecasters) - set(pool.forecasters)
    lacks_outcomes = roles.headings and not roles.columns["outcome"]
    if lacks_outcomes and (new or _may_be_an_answer_key(newcomers, events)):
        warnings.insert(0, on_missing_outcomes(roles))
    warnings += on_summary_events(new)
    if roles.options.get("bins_include") == "lower" and any(x.outcome is None for x in events):
        warnings.append(
            f"The pool does not keep {named('bins_include')}. Give it again with later results, or "
            "resolve by the bin's name."
        )


def _may_be_an_answer_key(names: set[str], events: list[TableEvent]) -> bool:
    """Whether one of them only ever says 0 or 1. Read as a percentage, 1 is 0.01."""
    for name, _, report, *_ in (each for event in events for each in event.statements):
        if name in names and not {*np.ravel(report or 0)} <= {0, 0.01, 1}:
            names = names - {name}
    return bool(names)


def _in_pool_or_new(table: ParsedTable, statements: Forecasts, is_known: Flags) -> Flags:
    """Whether each event is in the pool, or is to be opened."""
    events = table.events
    if table.roles.headings:
        return is_known | events.flags(statements.events[statements.are_real])
    is_stray = ~is_known & ~events.excluded & ~table.outcomes.is_open
    if strays := events.names_of(np.flatnonzero(is_stray)):
        raise InputError(
            f"{events.label(strays[0], 'outcome')}: there is an outcome for {listed(strays, 6)}, "
            "but the pool has no such event. Correct the id, or leave it out with "
            + named_with_few("drop_event", strays)
        )
    return is_known | (table.roles.purpose != "results")


def _rows_with_fractions(roles: Roles) -> set[int]:
    flags = (column.rows_where(roles.cells.may_be_a_fraction) for column in roles.reports)
    return {row for each in flags for row in np.flatnonzero(each).tolist()}


def _wording(events: EventRows, role: str) -> dict[int, str]:
    # Refuses two wordings for one id, which may be two questions.
    events.given_values(role, folded)
    found: dict[int, str] = {}
    for table, column in events.roles.columns[role]:
        for row in np.flatnonzero(~column.rows_where(events.roles.cells.is_missing)):
            found.setdefault(int(events.of_row[table][row]), column.text(row))
    return found
