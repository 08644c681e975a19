"""Which of the columns with no other role hold probabilities, and whose or what about."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.tables.cells import CellReader, is_a_list, is_yes_or_no, likeness
from truecast.tables.columns import option_columns, shape_hints
from truecast.tables.columns.claims import Claims
from truecast.tables.columns.option_columns import Heading
from truecast.tables.options import ReadingOptions, column_name, expanded, texts
from truecast.tables.table import Column, NoSuchColumn, Table, header_key

#: As `header_key` spells them.
_COUNTER = re.compile(
    r"(response|question|game|match)?(id|no|nr|number|#|week|round|day)(no|number|#)?"
    r"|wk|gw|month|quarter|year|season|order|index|row|points|weight"
)
_QUIZ_TOTAL = re.compile(r"total(points|score)|score|quizfeedback")
#: Microsoft Forms adds the first to each question of a quiz, and Google Forms the second.
_MARK = re.compile(r"(?:Points|Feedback)\s-\s(.+)|(.+)\s\[(?:Score|Feedback)\]", re.DOTALL | re.I)


def is_counter(column: Column, cells: CellReader) -> bool:
    """Such as `week` or `ID`, unless it holds a fraction or a percentage."""
    if not _COUNTER.fullmatch(header_key(column.name)) or "%" in "".join(column.texts):
        return False
    return all(number.is_integer() for number in cells.numbers(column))


def counts_upwards(column: Column, cells: CellReader) -> bool:
    """As 1, 2, 3 and so on, each of which may fill several rows."""
    if len(column.texts) < 3 or not all(
        x.isdigit() for x in column.texts[:3] if cells.is_filled(x)
    ):
        return False
    numbers, codes = cells.numbers(column), column.codes[column.rows_where(cells.is_filled)]
    return len(numbers) > 2 and {*np.diff(numbers)} == {1} and bool(np.diff(codes).min() >= 0)


def added_by_a_form(
    table: Table, columns: Sequence[Column], events: Collection[str], cells: CellReader
) -> Iterator[Column]:
    """A response's number, and a quiz's marks. A heading that is among `events` is a question."""
    headings, known = {likeness(x.name) for x in table.columns}, set(map(likeness, events))
    for column in columns:
        mark = _MARK.fullmatch(column.name)
        is_mark = mark and likeness(mark[1] or mark[2]) in headings
        is_total = _QUIZ_TOTAL.fullmatch(header_key(column.name))
        numbers_rows = len(column.texts) == len(table) and counts_upwards(column, cells)
        is_added = is_mark or is_total or numbers_rows or is_counter(column, cells)
        if is_added and likeness(column.name) not in known:
            yield column


def with_an_outcome(answers: Sequence[tuple[str, Table]]) -> list[str]:
    """The headings under which a form's own row of outcomes says yes or no."""
    cells = (column for role, row in answers if role == "outcome" for column in row.columns)
    return [cell.name for cell in cells if is_yes_or_no(cell.text(0))]


class ReportColumns:
    """Each method takes the columns for one shape. `notes` says which were set aside."""

    def __init__(self, table: Table, claims: Claims, options: ReadingOptions) -> None:
        self._table, self._claims, self._options = table, claims, options
        self._cells = CellReader(options)
        self.notes: list[str] = []

    def of_forecasters(self) -> list[Heading]:
        table = self._table
        if self._options.get("keep"):
            free = filter(self._cells.has_numbers, self._claims.free(table))
            kept = self._kept(x.name for x in free if x.name and not is_counter(x, self._cells))
            kept += texts(self._options.get("compare"))
            found = (self._claims.take("keep", [table], name)[0].column for name in kept)
            return [Heading(column, column.name) for column in dict.fromkeys(found)]
        numeric, aside = self._columns_of_numbers()
        if len(numeric) < 2 and ("hold only text" in aside or not numeric):
            raise NoSuchColumn(
                f"{table.header_label()}: there is no column 'forecaster', so each column "
                f"was taken for a forecaster, but {'only one holds' if numeric else 'none holds'} "
                f"numbers. {''.join(note + ' ' for note in self.notes)}{shape_hints.if_long()}"
                + (f". If there is one forecaster, use {named('keep')}" if numeric else ""),
                {"keep": [numeric[0].name]} if numeric else None,
            )
        return self._taken([Heading(column, column.name) for column in numeric])

    def set_aside_bookkeeping(self, questions: Collection[str]) -> None:
        """Leaves out the columns that a form adds, unless they are among the `questions`."""
        table, claims = self._table, self._claims
        if added := list(added_by_a_form(table, claims.free(table), questions, self._cells)):
            names = listed([column.name for column in added], 6)
            self.notes.append(
                f"Columns set aside because they number or mark responses: {names}. If one is a "
                "question, rename it, or give it an outcome."
            )
            claims.set_aside(added, "ignore")

    def of_questions(self, answered: Collection[str]) -> list[Heading]:
        """`answered` has the events that a table of outcomes or a pool names."""
        free = self._claims.free(self._table)
        grids = self._taken(option_columns.grids(free, answered, self._cells))
        for heading in grids:
            self._table.require(heading.column.name, "ignore")  # It must be the only one.
        # A pool's question about a number is answered in one cell, as 120, 150, 210.
        known = set(map(likeness, answered))
        lists = [x for x in free if likeness(x.name) in known and any(map(is_a_list, x.texts))]
        grids += self._taken([Heading(column, column.name) for column in lists])
        plain = [Heading(column, column.name) for column in self._columns_of_numbers()[0]]
        if not grids and not plain:
            raise InputError(
                f"{self._table.header_label()}: no column holds numbers, so none can be a "
                f"question. A forecast is a probability, such as 0.7 or 70%. {' '.join(self.notes)}"
            )
        place = {column: position for position, column in enumerate(free)}
        return sorted([*grids, *self._taken(plain)], key=lambda heading: place[heading.column])

    def of_forecasters_and_options(self, options: Sequence[str]) -> list[Heading]:
        table, free = self._table, self._claims.free(self._table)
        stems = option_columns.by_stem(free, options)
        whole = (x[0].name for x in stems.values() if not option_columns.lacking(x, options))
        if kept := self._kept(whole):
            for name in kept:
                if absent := option_columns.lacking(stems.get(header_key(name), ()), options):
                    examples = listed([name + option for option in absent], 3, "or")
                    problem = f"{named('keep', name)} finds no column {examples}"
                    raise option_columns.no_full_set(table, free, options, problem)
            stems = {key: stems[key] for key in map(header_key, kept)}
        sets = option_columns.full_sets(table, stems, options, self._cells)
        if "" in sets:
            raise NoSuchColumn(
                f"{table.header_label()}: the columns {listed(options, 4)} name no forecaster. "
                f"Name the column of forecasters with {named('forecaster')}, or use "
                f"{named('forecaster_from')}. If they hold no forecasts, use {named('keep')}"
            )
        if not sets:
            example = listed([f"X{option}" for option in options], 3)
            problem = f"no forecaster X has a column for each option, as {example}"
            raise option_columns.no_full_set(table, free, options, problem)
        headings = self._taken([heading for each in sets.values() for heading in each])
        # A column with the bare name holds that forecaster's yes/no forecasts.
        headings += self._taken(
            [
                Heading(column, sets[key][0].name)
                for column in self._claims.free(table)
                if (key := header_key(column.name)) in sets and self._cells.numbers(column)
            ]
        )
        if not kept and (rest := [x.name for x in self._columns_of_numbers()[0]]):
            self.notes.append(
                "Columns set aside because they are not part of a set with one for every option: "
                f"{listed(rest, 30)}."
            )
        return headings

    def of_options(self, options: Sequence[str]) -> list[Heading]:
        """Where a row is one whole report. `probability` may name its column, or their stem."""
        table, free = self._table, self._claims.free(self._table)
        stems = option_columns.by_stem(free, options)
        sets = option_columns.full_sets(table, stems, options, self._cells)
        name = column_name(self._options, "probability")
        plain = table.find(name)
        chosen = header_key(name)
        if chosen in sets or ("" in sets and not self._options.get("probability")):
            sets = {"": sets.get(chosen) or sets[""]}
        if plain and (lists := option_columns.from_lists(table, plain, options, self._cells)):
            self._claims.take("probability", [table], name)
            return lists
        if len(sets) > 1:
            raise InputError(
                f"{table.header_label()}: the forecasts could be in the columns that start with "
                f"{listed([each[0].name for each in sets.values()], last='or')}. Choose with "
                + named("probability")
            )
        if not sets or (self._options.get("probability") and not plain and chosen not in stems):
            problem = (
                f"there is no column for each of {listed(options, 4)}, and none called "
                f"{quoted(name)} whose cells list {len(options)} probabilities"
            )
            raise option_columns.no_full_set(table, free, options, problem)
        (headings,) = sets.values()
        return self._taken([*headings, *([Heading(plain, "")] if plain and plain in free else [])])

    def _kept(self, names: Iterable[str]) -> list[str]:
        return expanded(self._options.get("keep"), names, header_key)

    def _taken(self, headings: list[Heading]) -> list[Heading]:
        self._claims.set_aside((heading.column for heading in headings), "keep")
        return headings

    def _columns_of_numbers(self) -> tuple[list[Column], Collection[str]]:
        """Among those with no role. Also the reasons for which the others were set aside."""
        table, numeric, aside = self._table, [], defaultdict(list)
        for column in self._claims.free(table):
            filled = self._cells.filled(column)
            if not column.name or header_key(column.name) == "unnamed:0":
                if filled and column is not table.columns[0]:
                    problem = "this column holds values but has no name. Name it, or delete it"
                    table.refuse_text(filled[0], column, problem)
                if filled:
                    aside["have no name, and hold values such as"].append(filled[0])
            elif not filled:
                aside["are empty"].append(column.name)
            elif not self._cells.has_numbers(column):
                aside["hold only text"].append(column.name)
            else:
                numeric.append(table.require(column.name, "ignore"))
        self.notes += [
            f"Columns set aside because they {why}: {listed(aside[why], 30)}." for why in aside
        ]
        return numeric, aside
