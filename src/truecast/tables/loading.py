"""Opens the forecasts and the outcomes, and keeps the rows that are wanted."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.progress import Progress
from truecast.core.text import listed, quoted, without_point_zero
from truecast.tables.columns import forms
from truecast.tables.options import (
    FORECAST_TIMES,
    ReadingOptions,
    column_name,
    event_names,
    event_times,
    texts,
)
from truecast.tables.sources import limits
from truecast.tables.sources.finding import files_on_disk
from truecast.tables.sources.opening import NAMED_AFTER, Source, open_table
from truecast.tables.sources.rows import Expectations
from truecast.tables.sources.sheets import Sheet
from truecast.tables.table import Column, Table, header_key
from truecast.tables.values.names import likeness


class Loaded(NamedTuple):
    table: Table
    #: If they have a table or a sheet of their own.
    outcomes: Table | None
    #: A form's rows of outcomes and times, each with its role.
    answers: list[tuple[str, Table]]
    #: How many of the table's rows were not wanted.
    filtered: int
    #: Whether a filter applies to the outcomes alone, so that only their events are wanted.
    only_listed: bool


def forecaster_name(options: ReadingOptions) -> str:
    return NAMED_AFTER if options.get("forecaster_from") else column_name(options, "forecaster")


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


def load(source: Any, options: ReadingOptions, progress: Progress) -> Loaded:
    return wanted_rows(*open_tables(source, options, progress), options)


def wanted_rows(table: Table, outcomes: Table | None, options: ReadingOptions) -> Loaded:
    answers: list[tuple[str, Table]] = []
    if options.get("by_person"):
        table, answers = forms.without_answers(table, forecaster_name(options), options)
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
    if (kept := texts(options.get("keep"))) and (people := table.find(forecaster_name(options))):
        wanted &= _required_rows(table, people, kept, "keep")
        if options.get("similar_names") == "separate":
            wanted &= people.rows_where(set(kept).__contains__)
    if not wanted.any():
        raise InputError(
            f"no row of {table.source} meets all of {named('where')} and {named('keep')}"
        )
    filtered = len(table) - int(wanted.sum())
    return Loaded(
        table.take(wanted) if filtered else table, outcomes, answers, filtered, only_listed
    )


def open_tables(
    source: Any, options: ReadingOptions, progress: Progress
) -> tuple[Table, Table | None]:
    roles = ("forecaster", "probability", "outcome", *event_times(options), *FORECAST_TIMES)
    names = [column_name(options, role) for role in roles]
    names += [*event_names(options), *conditions(options)]
    names += [*texts(options.get("keep")), *texts(options.get("ignore"))]
    names += [*texts(options.get("option")), *texts(options.get("kind"))]
    is_filtered = options.get("where") or options.get("keep")
    expected = Expectations(
        names,
        drop_ragged=bool(options.get("drop_ragged")),
        max_rows=None if is_filtered else limits.MAX_FORECASTS,
    )
    second, sheet = options.get("outcomes"), options.get("outcomes_sheet")
    shares_a_file = sheet and options.get("sheet") not in (None, sheet)
    first = Source(
        source,
        Sheet(options.get("sheet")),
        options.get("encoding"),
        options.get("forecaster_from"),
        but=[] if shares_a_file else files_on_disk(second),
    )
    table = open_table(first, expected, progress)
    if second is None and sheet is None:
        return table, None
    given = source if second is None else second
    return table, open_table(
        Source(given, Sheet(sheet, "outcomes_sheet"), first.encoding), expected
    )


def _key(text: str) -> str:
    return without_point_zero(likeness(text))


def _rows_with(column: Column, values: list[str]) -> NDArray[np.bool_]:
    keys = set(map(_key, values))
    return column.rows_where(lambda text: _key(text) in keys)


def _required_rows(
    table: Table, column: Column, values: list[str], option: str
) -> NDArray[np.bool_]:
    if column.absent_from:
        raise InputError(
            f"{column.absent_from} has no column {quoted(column.name)}, which {named(option)} "
            "needs. Add it, or leave the file out"
        )
    present = set(map(_key, column.texts))
    if absent := [value for value in values if _key(value) not in present]:
        raise InputError(
            f"{table.source}: {named(option)} asks for {listed(absent)}, but column "
            f"{quoted(column.name)} holds only {listed(column.texts, 20)}"
        )
    return _rows_with(column, values)
