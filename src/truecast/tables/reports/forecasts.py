"""Who said what about which event, whatever the table's shape."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints
from truecast.core.errors import InputError
from truecast.core.numbers import plain_number
from truecast.core.option_names import named
from truecast.questions.options import WithOptions
from truecast.questions.question import Question
from truecast.tables.columns.layout import Roles
from truecast.tables.diagnostics.remedies import unreadable_probabilities
from truecast.tables.options import NamePolicy
from truecast.tables.sources import limits
from truecast.tables.table import Column, Table, first_true
from truecast.tables.values.cells import TAKEN_BACK, CellReader
from truecast.tables.values.names import number_names, number_rows, refuse_blank


class Forecasts(NamedTuple):
    rows: Ints
    events: Ints
    authors: Ints
    #: A probability or, once an event's options are gathered, a number that `Asked` can look up.
    #: Until revisions are settled, some may be `TAKEN_BACK`.
    reports: Floats

    def take(self, chosen: NDArray[Any] | slice) -> "Forecasts":
        return Forecasts._make(part[chosen] for part in self)

    def pairs(self, n_authors: int) -> Ints:
        """A key for each forecast, shared by those with the same event and author."""
        return self.events * n_authors + self.authors

    @property
    def are_real(self) -> NDArray[np.bool_]:
        real: NDArray[np.bool_] = self.reports != TAKEN_BACK
        return real


class Said(NamedTuple):
    names: list[str]
    forecasts: Forecasts
    #: A long table's rows that hold no probability.
    blanks: Forecasts
    #: Each forecast's position among the columns of reports, while it is one option's cell.
    columns: Ints | None


class Asked(NamedTuple):
    #: By event. In a table with options, None for one that nobody forecast.
    questions: Sequence[Question | None]
    #: For each number of options, the distinct reports [report, option].
    distributions: dict[int, Floats]

    def question(self, event: int) -> Question:
        question = self.questions[event]
        assert question
        return question

    def reports(self, question: Question, numbers: Floats) -> Floats:
        if not isinstance(question, WithOptions):
            return numbers
        return self.distributions[len(question.options)][numbers.astype(np.int64)]


def read_forecasts(
    roles: Roles, policy: NamePolicy | None, cells: CellReader, event_of: Ints
) -> Said:
    """`event_of` has the event of each row, or in a form, of each column of reports."""
    table = roles.table
    if roles.shape == "wide":
        written = [heading.name for heading in roles.headings]
        names, numbers = number_names(written, policy, lambda text: table.header_label())
        author_of = np.array([numbers[text] for text in written])
    else:
        names, numbered = number_rows(roles.columns["forecaster"], policy)
        author_of = numbered[table]
    if len(names) > limits.MAX_FORECASTERS:
        raise limits.past_limit(table.source, f"{limits.MAX_FORECASTERS:,} forecasters")
    rows, columns, reports = _filled_cells(roles, cells)
    events = event_of[columns if roles.shape == "form" else rows]
    authors = author_of[columns if roles.shape == "wide" else rows]
    if not names[0] and (nameless := first_true(authors == 0)) is not None:
        refuse_blank("forecaster", table, rows[nameless], roles.columns["forecaster"][0].column)
    empty = np.delete(np.arange(len(table)), rows) if roles.shape == "long" else rows[:0]
    blanks = Forecasts(empty, event_of[empty], author_of[empty], np.full(len(empty), np.nan))
    forecasts = Forecasts(rows, events, authors, reports)
    return Said(names, forecasts, blanks, columns if roles.has_options else None)


def _filled_cells(roles: Roles, cells: CellReader) -> tuple[Ints, Ints, Floats]:
    """Each one's row, its position among the columns of reports, and its probability."""
    read = cells.share if _may_be_of_any_size(roles, cells) else cells.probability
    try:
        meanings = [np.array(list(map(read, each.texts))) for each in roles.reports]
    except InputError:
        raise unreadable_probabilities(roles, cells, read) from None
    if cells.odds or read == cells.share:
        roles.table.check_separators(roles.reports)
    rows, reports, total = [], [], 0
    for column, meaning in zip(roles.reports, meanings, strict=True):
        _check_bare_ones(roles.table, column, cells)
        rows.append(np.flatnonzero(~np.isnan(meaning)[column.codes]))
        if (total := total + len(rows[-1])) > limits.MAX_FORECASTS:
            raise limits.past_limit(roles.table.source, f"{limits.MAX_FORECASTS:,} forecasts")
        reports.append(meaning[column.codes[rows[-1]]])
    columns = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    return np.concatenate(rows), columns, np.concatenate(reports)


def _may_be_of_any_size(roles: Roles, cells: CellReader) -> bool:
    """Not beside a 50%, where a bare 30 could be 30% or 3,000%."""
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
