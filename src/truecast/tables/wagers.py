"""One event's reports and wagers, and their payouts in whole cents."""

import math
import re
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from truecast.core.errors import InputError
from truecast.scoring import squared_loss
from truecast.tables.cells import VOID, CellReader
from truecast.tables.names import number_names
from truecast.tables.sources import Opener
from truecast.tables.table import Column, Table
from truecast.wagering import payout

MAX_WAGER = 10**11

_AMOUNT = re.compile(
    r"(?P<whole>\d*|[1-9]\d{0,2}(?P<group>[,. '\xa0\u202f])\d{3}(?:(?P=group)\d{3})*)"
    r"(?:(?P<point>[.,])(?P<cents>\d\d?)0*)?",
    re.ASCII,
)


class Entry(NamedTuple):
    forecaster: str
    report: float
    #: In cents.
    wager: int
    payout: int


def _cents(text: str) -> float:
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


def whole_cent_payouts(wagers: list[int], losses: list[Fraction]) -> list[int]:
    """Exact payouts, rounded down; the odd cents go to the largest remainders, earliest first."""
    pot = sum(wagers)
    mean_loss = sum(map(Fraction.__mul__, losses, wagers), Fraction()) / (pot or 1)
    exact = [payout(wager, loss, mean_loss) for wager, loss in zip(wagers, losses, strict=True)]
    paid = [math.floor(amount) for amount in exact]
    by_remainder = sorted(range(len(paid)), key=lambda i: paid[i] - exact[i])
    for i in by_remainder[: pot - sum(paid)]:
        paid[i] += 1
    return paid


def settle_wagers(
    source: Any,
    *,
    outcome: str | None,
    forecaster: str,
    probability: str | None,
    wager: str,
    percent: bool,
    sheet: str | None,
) -> tuple[float, list[Entry]]:
    """The outcome, and everyone's payout. A void event returns the wagers."""
    expected = [forecaster, probability or "probability", "report", wager]
    table = Opener(expected, sheet=sheet).open(source)
    cells = CellReader(percent=percent, takes_options=False)
    result = _outcome(table, outcome, cells)
    people = table.require(forecaster, "--forecaster")
    reported = table.find("report") if probability is None else None
    reported = reported or table.require(probability or "probability", "--probability")
    reports = table.parse(reported, cells.probability)
    for row in np.flatnonzero(np.isnan(reports))[:1]:
        table.refuse(row, reported, "there is no report. Fill it in, or delete the row")
    wagers = table.parse(table.require(wager, "--wager"), _cents).astype(int).tolist()
    names, paid = _names(table, people), wagers
    if result != VOID:
        losses = [squared_loss(Fraction(str(report)), int(result)) for report in reports]
        paid = whole_cent_payouts(wagers, losses)
    return result, list(map(Entry, names, reports.tolist(), wagers, paid))


def _names(table: Table, column: Column) -> list[str]:
    names, numbers = number_names(column.texts, "merge", str)
    first_rows: dict[int, int] = {}
    for row in range(len(table)):
        text = column.text(row)
        if not text:
            table.refuse(row, column, "the forecaster is blank. Fill it in, or delete the row")
        if (first := first_rows.setdefault(numbers[text], row)) != row:
            problem = f"{text!r} already wagers on {table.place(first)}. Keep one row each"
            table.refuse(row, column, problem)
    return [names[number] for number in first_rows]


def _outcome(table: Table, given: str | None, cells: CellReader) -> float:
    values = [] if given is None else [cells.outcome(given.strip())]
    if column := table.find("outcome"):
        values += table.parse(column, cells.outcome).tolist()
    known = {value for value in values if not math.isnan(value)}
    if len(known) != 1:
        problem = "more than one outcome is given" if known else "the outcome is not given"
        raise InputError(f"{table.source}: {problem}. Give one, with --outcome yes, no or void")
    return known.pop()
