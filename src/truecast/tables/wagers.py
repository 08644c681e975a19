"""A table of one event's reports and wagers."""

import re
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.questions.probabilities import LooksLikePercent
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import CellReader
from truecast.tables.names import number_names, refuse_blank
from truecast.tables.sources.opening import Source, open_table
from truecast.tables.sources.rows import Expectations
from truecast.tables.sources.workbooks.sheets import Sheet
from truecast.tables.table import Column, Table, first_true

MAX_WAGER = 10**11

_AMOUNT = re.compile(
    r"(?P<whole>\d*|[1-9]\d{0,2}(?P<group>[,. '\xa0\u202f])\d{3}(?:(?P=group)\d{3})*)"
    r"(?:(?P<point>[.,])(?P<cents>\d\d?)0*)?",
    re.ASCII,
)


class WagerTable(NamedTuple):
    outcome: str
    forecasters: list[str]
    reports: list[float]
    cents: list[int]
    warnings: list[str]


def _cents(text: str) -> int:
    bare = text.strip("$€£ \xa0")
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", bare):
        raise InputError(
            f"{text!r} could be {bare[:-4]}{bare[-3:]} or about {bare[:-4]}. Write it without the "
            "thousands separator, or with two decimals"
        )
    match = _AMOUNT.fullmatch(bare)
    if not bare or not match or (match["point"] and match["point"] == match["group"]):
        raise InputError(f"{text!r} is not an amount of 0 or more in whole cents, such as 12.50")
    whole = int(re.sub(r"\D", "", match["whole"]) or 0)
    if whole >= MAX_WAGER:
        raise InputError(f"{text} is past the limit of {MAX_WAGER:,}")
    return 100 * whole + int((match["cents"] or "0").ljust(2, "0"))


def read_wagers(
    source: Any,
    *,
    outcome: str | None,
    forecaster: str,
    probability: str | None,
    wager: str,
    percent: bool,
    sheet: str | None,
    encoding: str | None,
) -> WagerTable:
    expected = [forecaster, probability or "probability", "report", wager]
    table = open_table(Source(source, Sheet(sheet), encoding), Expectations(expected))
    cells = CellReader({"percent": percent})
    result = _outcome(table, outcome, cells)
    people = table.require(forecaster, "forecaster")
    reported = table.find("report") if probability is None else None
    reported = reported or table.require(probability or "probability", "probability")
    reports = table.parse(reported, partial(_report, cells))
    if (row := first_true(np.isnan(reports))) is not None:
        table.refuse(row, reported, "there is no report. Fill it in, or delete the row")
    cents = table.parse(table.require(wager, "wager"), _cents, np.int64)
    names = _names(table, people)
    return WagerTable(result, names, reports.tolist(), cents.tolist(), list(table.warnings))


def _report(cells: CellReader, text: str) -> float:
    try:
        return cells.probability(text)
    except LooksLikePercent as error:
        raise InputError(
            f"{error}. If it means {text}%, write it so, or if every report is a percentage, add "
            f"{named('percent', True)}"
        ) from None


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


def _outcome(table: Table, given: str | None, cells: CellReader) -> str:
    read = partial(cells.outcome, YES_NO)
    values = [] if given is None else [read(given.strip())]
    if column := table.find("outcome"):
        values += table.parse(column, read, object).tolist()
    known = {value for value in values if value is not None}
    if len(known) != 1:
        problem = "more than one outcome is given" if known else "the outcome is not given"
        raise InputError(f"{table.source}: {problem}. Give one, with --outcome yes, no or void")
    return known.pop()
