"""Who said what about which event, cell by cell, whatever the table's shape."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Flags, Floats, Ints
from truecast.core.errors import InputError
from truecast.core.numbers import plain_number
from truecast.core.option_names import named
from truecast.core.text import from_spreadsheet
from truecast.questions.question import Question
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import CellReader, reads_itself
from truecast.tables.columns.roles import Roles
from truecast.tables.sources import limits
from truecast.tables.table import Column, Table, first_true
from truecast.tables.values.event_rows import EventRows
from truecast.tables.values.kinds import StatedKinds
from truecast.tables.values.names import number_names, number_rows, refuse_blank
from truecast.tables.values.remedies import unreadable_probabilities


class Forecasts(NamedTuple):
    rows: Ints
    events: Ints
    authors: Ints
    #: A probability, or for a whole report of another kind, its number in `TableForecasts`.
    reports: Floats
    #: False for a withdrawal, whose report is 0 and means nothing.
    are_real: Flags

    @classmethod
    def without_reports(cls, rows: Ints, events: Ints, authors: Ints) -> "Forecasts":
        return cls(rows, events, authors, np.zeros(len(rows)), np.zeros(len(rows), dtype=bool))

    def take(self, chosen: NDArray[Any] | slice) -> "Forecasts":
        return Forecasts._make(part[chosen] for part in self)

    def followed_by(self, others: "Forecasts") -> "Forecasts":
        return Forecasts._make(map(np.append, self, others))

    def pairs(self, n_authors: int) -> Ints:
        """A key for each forecast, shared by those with the same event and author."""
        return self.events * n_authors + self.authors

    def same(self, these: Ints | slice, those: Ints) -> Flags:
        """Whether each pair of positions holds one report, or two withdrawals."""
        same: Flags = self.reports[these] == self.reports[those]
        same &= self.are_real[these] == self.are_real[those]
        return same


class TableForecasts(NamedTuple):
    forecasters: list[str]
    forecasts: Forecasts
    #: A long table's rows that hold no probability.
    blanks: Forecasts
    #: While each forecast is one option's or level's cell, its place among the columns of reports.
    columns: Ints
    #: Under a batch key, the distinct reports. Yes/no questions need none.
    distinct: dict[Hashable, Floats]

    def reports(self, question: Question, numbers: Floats) -> Floats:
        if question == YES_NO:
            return numbers
        return self.distinct[question.batch_key][numbers.astype(np.int64)]


def read_cells(events: EventRows, kinds: StatedKinds) -> TableForecasts:
    roles, nothing = events.roles, np.zeros(0, dtype=np.int64)
    if not roles.headings:
        none = Forecasts.without_reports(nothing, nothing, nothing)
        return TableForecasts([], none, none, nothing, {})
    table, event_of = roles.table, events.of_row[roles.event_table]
    names, author_of = _authors(roles)
    others = {event: each for event, each in kinds.fixed.items() if reads_itself(type(each))}
    others = {} if roles.has_numbers else others
    # The kind of an event that is left out is not known, so its cells may be anything.
    is_other = events.flags(others) | (
        events.excluded & (roles.has_other_kinds and not roles.has_numbers)
    )
    rows, columns, reports, are_real = _filled_cells(roles, is_other[event_of])
    authors = author_of[columns if roles.shape == "wide" else rows]
    if not names[0] and (nameless := first_true(authors == 0)) is not None:
        refuse_blank("forecaster", table, rows[nameless], roles.columns["forecaster"][0].column)
    of_cell = event_of[columns if roles.shape == "form" else rows]
    forecasts = Forecasts(rows, of_cell, authors, reports, are_real)
    distinct = _read_other_kinds(roles, forecasts, columns, others) if others else {}
    empty = np.delete(np.arange(len(table)), rows) if roles.shape == "long" else nothing
    blanks = Forecasts.without_reports(empty, event_of[empty], author_of[empty])
    has_parts = roles.has_options or roles.has_numbers
    return TableForecasts(names, forecasts, blanks, columns if has_parts else nothing, distinct)


def _authors(roles: Roles) -> tuple[list[str], Ints]:
    """The forecasters, and the number of each row's or, in a wide table, of each column's."""
    table, policy = roles.table, roles.options.get("similar_names")
    if roles.shape == "wide":
        written = [heading.name for heading in roles.headings]
        names, numbers = number_names(written, policy, lambda text: table.header_label())
        author_of = np.array([numbers[text] for text in written])
    else:
        names, numbered = number_rows(roles.columns["forecaster"], policy)
        author_of = numbered[table]
    if len(names) > limits.MAX_FORECASTERS:
        raise limits.past_limit(table.source, f"{limits.MAX_FORECASTERS:,} forecasters")
    return names, author_of


def _filled_cells(roles: Roles, is_other: Flags) -> Iterator[NDArray[Any]]:
    """Each one's row, its position among the columns of reports, its probability and `are_real`.

    `is_other` marks the rows, or a form's columns, that hold no probabilities.
    """
    cells, parts, total = roles.cells, [], 0
    chances = _without(roles, is_other) if is_other.any() else roles
    for at, (column, values) in enumerate(zip(roles.reports, _chances(chances), strict=True)):
        is_real = np.array(list(map(cells.is_filled, column.texts)))
        rows = np.flatnonzero((is_real | list(map(cells.takes_back, column.texts)))[column.codes])
        if (total := total + len(rows)) > limits.MAX_FORECASTS:
            raise limits.past_limit(roles.table.source, f"{limits.MAX_FORECASTS:,} forecasts")
        reports = values[chances.headings[at].column.codes[rows]]
        parts.append((rows, np.full(len(rows), at, np.int32), reports, is_real[column.codes[rows]]))
    return map(np.concatenate, zip(*parts, strict=True))


def _without(roles: Roles, unwanted: Flags) -> Roles:
    headings = [
        each._replace(
            column=each.column.blanked(unwanted[at] if roles.shape == "form" else unwanted)
        )
        for at, each in enumerate(roles.headings)
    ]
    return roles._replace(headings=headings)


def _chances(roles: Roles) -> list[Floats]:
    """For each column of reports, the probability in each of its texts, or 0 if it has none."""
    if roles.has_numbers:
        return [np.nan_to_num(roles.amounts[column]) for column in roles.reports]
    cells, is_any_size = roles.cells, _may_be_of_any_size(roles)
    read = cells.share if is_any_size else cells.probability
    try:
        chances = [np.array(list(map(read, column.texts))) for column in roles.reports]
    except InputError:
        raise unreadable_probabilities(roles, read) from None
    if cells.odds or is_any_size:
        roles.table.check_separators(roles.reports)
    for column in roles.reports:
        _check_bare_ones(roles.table, column, cells)
    return [np.where(np.isnan(each), 0.0, each) for each in chances]


def _read_other_kinds(
    roles: Roles, forecasts: Forecasts, columns: Ints, questions: Mapping[int, Question]
) -> dict[Hashable, Floats]:
    """Gives the distinct reports on these events, and puts their numbers in `forecasts`."""
    numbers: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)

    @cache
    def number(question: Question, text: str) -> int:
        report, seen = question.read_report(from_spreadsheet(text)), numbers[question.batch_key]
        return seen.setdefault(tuple(report) if np.ndim(report) else report, len(seen))

    for cell in np.flatnonzero(np.isin(forecasts.events, list(questions)) & forecasts.are_real):
        row, column = forecasts.rows[cell], roles.headings[columns[cell]].column
        try:
            forecasts.reports[cell] = number(questions[forecasts.events[cell]], column.text(row))
        except InputError as error:
            roles.table.refuse(row, column, str(error))
    return {key: np.array(list(seen), dtype=float) for key, seen in numbers.items()}


def _may_be_of_any_size(roles: Roles) -> bool:
    """Reports that will be scaled may be. But beside 50%, a bare 30 could be 30% or 3,000%."""
    cells = roles.cells
    if not (roles.has_options and cells.normalise) or cells.odds:
        return False
    return cells.percent or not any(x.endswith("%") for each in roles.reports for x in each.texts)


def _check_bare_ones(table: Table, column: Column, cells: CellReader) -> None:
    if cells.percent or not any(text.endswith("%") for text in column.texts):
        return
    if {text for text in column.texts if plain_number(text)} - {"0"} == {"1"}:
        problem = (
            "a bare 1 among percentages could be 1% or 100%. Write which, or if every bare number "
            f"in the table is a percentage, add {named('percent', True)}"
        )
        table.refuse_text("1", column, problem)
