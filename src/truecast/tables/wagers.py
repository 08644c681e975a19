"""A table of one event's reports and wagers."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.core.money import read_cents
from truecast.core.option_names import named
from truecast.questions.categorical import LooksLikePercent
from truecast.questions.number import Number, needs_range, on_no_range
from truecast.questions.question import Outcome, Question, UnknownOutcome
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import CellReader, is_a_list
from truecast.tables.columns.roles import assign_roles
from truecast.tables.columns.shape_hints import if_numbers, if_options
from truecast.tables.options import ReadingOptions, column_name, time_roles
from truecast.tables.read import parse
from truecast.tables.sources.rows import Expectations
from truecast.tables.sources.selection import Tables
from truecast.tables.sources.source import Source, open_table
from truecast.tables.table import Column, Table, first_true
from truecast.tables.values.names import number_names, number_rows, refuse_blank

_NO_REPORT = "there is no report. Fill it in, or delete the row"


class WagerTable(NamedTuple):
    question: Question
    outcome: Outcome
    forecasters: list[str]
    reports: Floats
    cents: list[int]
    warnings: list[str]


def read_wagers(
    source: Any, outcome: str | None, wager: str, options: ReadingOptions
) -> WagerTable:
    """`options` may say how the reports are written, as for a table of forecasts."""
    forecaster, probability = column_name(options, "forecaster"), options.get("probability")
    expected = [forecaster, probability or "probability", "report", wager]
    given = Source(source, options.get("sheet"), options.get("encoding"))
    table, cells = open_table(given, Expectations(expected)), CellReader(options)
    people, amounts = table.require(forecaster, "forecaster"), table.require(wager, "wager")
    name = probability or ("report" if table.find("report") else "probability")
    if options.get("option") or options.get("options") is not None or options.get("numbers"):
        return _as_forecasts(table, outcome, amounts, {**options, "probability": name})
    if stray := [key for key in ("ordered", "bins", "normalise") if options.get(key)]:
        raise InputError(f"{named(stray[0])} needs {named('options')} or {named('option')}")
    try:
        column, read = table.find("outcome"), partial(cells.outcome, YES_NO)
        stated = table.parse(column, read, object).tolist() if column else []
        result = _outcome(table, outcome, stated, YES_NO, cells)
    except UnknownOutcome as error:
        raise InputError(f"{error}. {if_numbers()}. {if_options()}") from None
    reported = table.require(name, "probability")
    reports = table.parse(reported, partial(_report, cells))
    if (row := first_true(np.isnan(reports))) is not None:
        table.refuse(row, reported, _NO_REPORT)
    cents = table.parse(amounts, read_cents, np.int64).tolist()
    return WagerTable(YES_NO, result, _names(table, people), reports, cents, list(table.warnings))


def _as_forecasts(
    table: Table, outcome: str | None, amounts: Column, options: ReadingOptions
) -> WagerTable:
    """It is read as a table of forecasts on one event."""
    name = options.get("probability")
    event = Column.of("the event", [table.source], np.zeros(len(table), dtype=np.int32))
    table = replace(table, columns=[*table.columns, event])
    options = {**options, "event": [event.name], "ignore": [amounts.name]}
    options["similar_names"] = "merge"
    if name and not table.find(name):  # Then each option has a column of its own.
        options["probability"] = None if name == "probability" else name
    if options.get("value"):
        options["probability"] = None
    roles = assign_roles(Tables(table, None), options, "wager")
    # A wager is not revised, so no time matters, and nor does any unused column.
    roles.columns.update({role: [] for role in time_roles(options)})
    parsed = parse(roles._replace(unused=[], notes=list(table.warnings)), {})
    (question,), (stated,), written = parsed.questions, parsed.outcomes.given, parsed.written
    forecasts = written.forecasts.take(np.argsort(written.forecasts.rows))
    people = roles.columns["forecaster"][0].column
    names = _names(table.take(forecasts.rows), people.take(forecasts.rows))
    authors = number_rows(roles.columns["forecaster"], "merge")[1][table]
    if (row := first_true(~np.isin(authors, forecasts.authors))) is not None:
        blank = next((x for x in roles.reports if not roles.cells.is_filled(x.text(row))), None)
        table.refuse(row, blank or roles.reports[0], _NO_REPORT)
    wagers = _one_wager_each(table, amounts, authors.tolist())
    cents = [wagers[author] for author in forecasts.authors.tolist()]
    warnings = [*parsed.notes.warnings, *(doubt.warning for doubt in parsed.notes.doubts)]
    if needs_range(question):
        warnings.append(on_no_range())
    result = _outcome(table, outcome, [stated], question, roles.cells)
    reports = written.reports(question, forecasts.reports)
    return WagerTable(question, result, names, reports, cents, warnings)


def _one_wager_each(table: Table, amounts: Column, authors: list[int]) -> dict[int, int]:
    """It may be on one of a forecaster's rows, or repeated on several."""
    wagers: dict[int, int] = {}
    given = table.parse(amounts, lambda text: read_cents(text) if text else None, object)
    for row, (author, cents) in enumerate(zip(authors, given, strict=True)):
        if cents is not None and wagers.setdefault(author, cents) != cents:
            problem = (
                "this forecaster has another wager on another row. One covers the whole report"
            )
            table.refuse(row, amounts, f"{problem}, so give it once, or the same on every row")
    if (gap := first_true(~np.isin(authors, list(wagers)))) is not None:
        table.refuse(gap, amounts, "there is no wager. Fill it in, or delete the row")
    return wagers


def _report(cells: CellReader, text: str) -> float:
    try:
        return cells.probability(text)
    except LooksLikePercent as error:
        raise InputError(
            f"{error}. If it means {text}%, write it so, or if every report is a percentage, add "
            f"{named('percent', True)}"
        ) from None
    except InputError as error:
        if is_a_list(text):
            raise InputError(f"{error}. If it is a list, name its {named('options')}") from None
        raise


def _names(table: Table, column: Column) -> list[str]:
    names, numbers = number_names(column.texts, "merge", str)
    first_rows: dict[int, int] = {}
    for row in range(len(table)):
        text = column.text(row)
        if not text:
            refuse_blank("forecaster", table, row, column)
        if (first := first_rows.setdefault(numbers[text], row)) != row:
            problem = f"{text!r} already wagers on {table.place(first)}. Keep one row each"
            table.refuse(row, column, problem)
    return [names[number] for number in first_rows]


def _outcome(
    table: Table, given: str | None, stated: list[Outcome], question: Question, cells: CellReader
) -> Outcome:
    """`stated` is what the table itself says."""
    values = [*stated, None if given is None else cells.outcome(question, given.strip())]
    known = {value for value in values if value is not None}
    if len(known) != 1:
        problem = "more than one outcome is given" if known else "the outcome is not given"
        choices = {YES_NO.kind: "yes, no", Number.kind: "and a number"}.get(
            question.kind, "and an option"
        )
        raise InputError(f"{table.source}: {problem}. Give one, with --outcome {choices} or void")
    return known.pop()
