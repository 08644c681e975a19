"""The table of forecasts and any table of outcomes, and which of their rows are wanted."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Flags, Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.progress import Progress
from truecast.core.text import in_a_sentence, listed, quoted
from truecast.tables.cells import loose_key
from truecast.tables.options import (
    EVENT_TERMS,
    SPAN_TIMES,
    ReadingOptions,
    column_name,
    event_names,
    event_times,
    expanded,
    forecaster_name,
    score_columns,
    texts,
    time_roles,
    value_names,
)
from truecast.tables.sources import limits
from truecast.tables.sources.finding import files_on_disk, is_path, several
from truecast.tables.sources.rows import Expectations
from truecast.tables.sources.source import Source, open_table
from truecast.tables.table import Column, Quantiles, Table, header_key


class Tables(NamedTuple):
    table: Table
    #: If they have a table or a sheet of their own.
    outcomes: Table | None
    #: A form's rows of outcomes and times, each with its role.
    answers: Sequence[tuple[str, Table]] = ()
    #: How many of the table's rows were not wanted.
    filtered: int = 0
    #: Whether a filter applies to the outcomes alone, so that only their events are wanted.
    only_listed: bool = False
    #: A hub's reports, one for each row. They are too many to hold as text.
    quantiles: Quantiles | None = None
    #: How many of a hub's rows were of another output type.
    other_outputs: int = 0
    #: Those given to `ignore` that named forecasters, and not columns.
    ignored_people: Collection[str] = ()


def conditions(options: ReadingOptions) -> dict[str, list[str]]:
    """Under each column's name, the values that a wanted row may have."""
    names: dict[str, str] = {}
    values = defaultdict(list)
    for condition in texts(options.get("where")):
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"{named('where')} takes COLUMN=VALUE, not {quoted(condition)}")
        values[names.setdefault(header_key(name), name)].append(value)
    return values


def named_columns(options: ReadingOptions) -> list[str]:
    """The names of the columns that have a role, by an option or by default, other than reports."""
    names = [column_name(options, role) for role in ("forecaster", "outcome", *time_roles(options))]
    names += [*texts(options.get("forecaster")), *score_columns(options)]
    names += [*event_names(options), *conditions(options), *texts(options.get("ignore"))]
    only_if_named = "option", "kind", "level", *SPAN_TIMES, *EVENT_TERMS
    return [*names, *(column_name(options, role) for role in only_if_named if options.get(role))]


def read_tables(source: Any, options: ReadingOptions, progress: Progress) -> Tables:
    names = [column_name(options, "probability"), *texts(options.get("keep"))]
    names += [*named_columns(options), *texts(options.get("compare")), *value_names(options)]
    is_filtered = options.get("where") or options.get("keep")
    expected = Expectations(
        names,
        drop_ragged=bool(options.get("drop_ragged")),
        max_rows=None if is_filtered else limits.MAX_FORECASTS,
        drops_totals="*" not in texts(options.get("keep")),
    )
    second, sheet = options.get("outcomes"), options.get("outcomes_sheet")
    shares_a_file = sheet and options.get("sheet") not in (None, sheet)
    first = Source(
        source,
        options.get("sheet"),
        options.get("encoding"),
        options.get("forecaster_from"),
        but=[] if shares_a_file else files_on_disk(second),
        dated_column=options.get("from_name"),
    )
    table = open_table(first, expected, progress)
    if second is None and sheet is None:
        return Tables(table, None)
    given = source if second is None else second
    outcomes = Source(given, sheet, first.encoding, sheet_option="outcomes_sheet")
    # Joined without the date, one round's outcomes would settle every round's events.
    is_dated = header_key(first.dated_column or "") in map(header_key, event_names(options))
    if is_dated and all(map(is_path, several(given))):
        outcomes = outcomes._replace(dated_column=first.dated_column)
    return Tables(table, open_table(outcomes, expected))


def wanted_rows(tables: Tables, options: ReadingOptions) -> Tables:
    table, outcomes, answers = tables.table, tables.outcomes, tables.answers
    if options.get("by_person"):
        table, answers = _without_answers(table, options)
    wanted, only_listed = np.ones(len(table), dtype=bool), False
    for name, values in conditions(options).items():
        theirs = outcomes.find(name) if outcomes else None
        if outcomes and theirs and not table.find(name):
            outcomes = outcomes.take(_required_rows(outcomes, theirs, values, "where"))
            only_listed = True
            continue
        wanted &= _required_rows(
            table, table.require(name, "where", guesses=False), values, "where"
        )
        if outcomes and theirs and (rows := _rows_with(theirs, values)).any():
            outcomes = outcomes.take(rows)
    people, ignored = table.find(forecaster_name(options)), list[str]()
    if people and (kept := expanded(options.get("keep"), people.texts, loose_key)):
        kept += texts(options.get("compare"))
        wanted &= _required_rows(table, people, kept, "keep")
        if options.get("similar_names") == "separate":
            wanted &= people.rows_where(set(kept).__contains__)
    for name in texts(options.get("ignore")):
        if people and not (table.find(name) or (outcomes and outcomes.find(name))):
            rows = people.rows_where(set(expanded(name, people.texts, str)).__contains__)
            wanted, ignored = wanted & ~rows, ignored + [name] * bool(rows.any())
    if not wanted.any():
        given = [named(name) for name in ("where", "keep", "ignore") if options.get(name)]
        raise InputError(f"no row of {table.source} meets all of {in_a_sentence(given)}")
    filtered = len(table) - int(wanted.sum())
    table = table.take(wanted) if filtered else table
    return Tables(table, outcomes, answers, filtered, only_listed, ignored_people=ignored)


def _rows_with(column: Column, values: list[str]) -> Flags:
    keys = set(map(loose_key, values))
    return column.rows_where(lambda text: loose_key(text) in keys)


def _required_rows(table: Table, column: Column, values: list[str], option: str) -> Flags:
    if column.absent_from:
        raise InputError(
            f"{column.absent_from} has no column {quoted(column.name)}, which {named(option)} "
            "needs. Add it, or leave the file out"
        )
    present = set(map(loose_key, column.texts))
    if absent := [value for value in values if loose_key(value) not in present]:
        raise InputError(
            f"{table.source}: {named(option)} asks for {listed(absent)}, but column "
            f"{quoted(column.name)} holds only {listed(column.texts, 20)}"
        )
    return _rows_with(column, values)


def rows_called(column: Column, name: str) -> Ints:
    key = header_key(name)
    return np.flatnonzero(column.rows_where(lambda text: header_key(text) == key))


def _without_answers(
    table: Table, options: ReadingOptions
) -> tuple[Table, list[tuple[str, Table]]]:
    """Takes out each row that is called `outcome`, say, where a person's name would be."""
    labels = {table.columns[0], table.find(forecaster_name(options)) or table.columns[0]}
    roles = {
        row: role
        for role in ("outcome", *event_times(options))
        for column in labels
        for row in rows_called(column, column_name(options, role))
    }
    if len(roles) == len(table):
        raise InputError(f"{table.source} has no row of forecasts")
    answers = [(roles[row], table.take(np.array([row]))) for row in sorted(roles)]
    return table.take(np.delete(np.arange(len(table)), list(roles))), answers
