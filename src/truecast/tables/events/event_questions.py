"""What each event asks, in a table with options: its kind, and its options in their order."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.questions.asking import read_edges, with_options
from truecast.questions.options import WithOptions, in_numerical_order, option_key
from truecast.questions.question import Question
from truecast.questions.yes_no import YES_NO
from truecast.tables.columns.layout import Roles
from truecast.tables.diagnostics.misread_warnings import is_summary
from truecast.tables.events.events import NOT_GIVEN, TableEvents
from truecast.tables.reports.forecasts import Said
from truecast.tables.table import Column, Table, first_true, header_key
from truecast.tables.values.cells import CellReader
from truecast.tables.values.names import likeness, number_names, number_rows

#: In place of an option's number or position, for a cell that names none.
NO_OPTION = -1
_KINDS = {
    **dict.fromkeys(["yes/no", "yesno", "binary"], "yes/no"),
    **dict.fromkeys(["choice", "multiplechoice", "categorical", "nominal"], "choice"),
    **dict.fromkeys(["ordered", "ordinal"], "ordered"),
    "numeric": "numeric",
}
_KIND_NAMES = list(dict.fromkeys(_KINDS.values()))


class Found(NamedTuple):
    #: By event. None for one that nobody forecast, or that was left out.
    questions: list[Question | None]
    #: For each cell, its option's position in its event's question.
    positions: Ints
    #: The ordered events whose order was taken from their rows.
    in_file_order: NDArray[np.bool_]
    warnings: list[str]


def _key(name: str) -> str:
    return option_key(likeness(name))


def position_among(question: Question | None, name: str) -> int:
    """A table's name for an option may come with markup."""
    if not isinstance(question, WithOptions):
        return NO_OPTION
    positions = map(question.position_of, (name, likeness(name)))
    return next((position for position in positions if position is not None), NO_OPTION)


def by_question(
    read: Callable[[Question | None, str], int],
    questions: Sequence[Question | None],
    events: Ints,
    texts: Sequence[str],
    codes: NDArray[Any],
) -> Ints:
    """What each of `texts[codes]` means to its event's question. No pair is read twice."""
    read_once, size = cache(read), len(texts)
    numbered, pairs = pd.factorize(events * size + codes)
    found = [read_once(questions[pair // size], texts[pair % size]) for pair in pairs.tolist()]
    meanings: Ints = np.array(found, dtype=np.int64)[numbered]
    return meanings


class EventQuestions:
    def __init__(self, roles: Roles, events: TableEvents, said: Said, cells: CellReader) -> None:
        assert said.columns is not None
        self._roles, self._events, self._cells, self._wanted = roles, events, cells, roles.wanted
        self._said, self._columns = said.forecasts, said.columns
        self._labels, self._of_cell, self._listed = self._numbered()
        self._kinds, self._edges = self._given_kinds(), self._given_edges()
        self._orders: dict[frozenset[int], list[int]] = {}
        self._in_file_order = np.zeros(len(events.names), dtype=bool)
        self._asked = cache(with_options)

    def found(self, known: Mapping[int, Question]) -> Found:
        """`known` has the events whose questions are already fixed."""
        said, events = self._said, self._events
        counted = said.are_real & ~events.excluded[said.events]
        answered, firsts = np.unique(said.events[counted], return_index=True)
        has_options = np.bincount(
            said.events[counted & (self._of_cell != NO_OPTION)], minlength=len(events.names)
        )
        questions = list(map(known.get, range(len(events.names))))
        for event, cell in zip(answered.tolist(), np.flatnonzero(counted)[firsts], strict=True):
            try:
                questions[event] = self._question(event, bool(has_options[event]), known.get(event))
            except InputError as error:
                self._refuse(cell, f"event {quoted(events.names[event])} cannot be read: {error}")
        positions = self._positions(questions)
        return Found(questions, positions, self._in_file_order, list(self._warnings(questions)))

    def _numbered(self) -> tuple[list[str], Ints, dict[int, list[int]]]:
        """The options' names, each cell's among them, and each event's in the order they appear."""
        roles, of_row = self._roles, self._events.of_row[self._roles.asked]
        if by_row := roles.option_by_row:
            spellings, numbered = number_rows([by_row], "merge")
            of_place, places = numbered[by_row.table], self._said.rows
        else:
            written = [heading.option for heading in roles.headings]
            spellings, numbers = number_names(written, "merge", str)
            of_place, places = np.array([numbers[text] for text in written]), self._columns
        first: dict[str, int] = {"": NO_OPTION}
        merged = [first.setdefault(_key(name), number) for number, name in enumerate(spellings)]
        of_place = np.array(merged)[of_place]
        listed = defaultdict(list)
        if by_row or roles.shape == "form":
            size = len(spellings)
            pairs = pd.unique((of_row * size + of_place)[of_place != NO_OPTION])
            for event, label in zip(*(x.tolist() for x in np.divmod(pairs, size)), strict=True):
                listed[event].append(label)
        return spellings, of_place[places], listed

    def _question(self, event: int, has_options: bool, known: Question | None) -> Question:
        kind, wanted = self._kinds[event], self._wanted
        if isinstance(known, WithOptions):
            return known
        if not has_options or self._is_only_yes(self._listed[event]):
            if kind not in (None, "yes/no"):
                raise InputError(f"its kind is {kind}, but it has no options. Correct either")
            return YES_NO
        if known:
            raise InputError("it has options here, but in the pool it is a yes/no question")
        edges = self._edges[event] if kind != "choice" else None
        edges = edges or (wanted.edges if kind in (None, "numeric") else None)
        if kind == "numeric" and not edges:
            raise InputError(f"it is numeric, but has no edges. Give them with {named('bins')}")
        is_ordered = kind in ("ordered", "numeric") or bool(edges) or (wanted.ordered and not kind)
        names = wanted.names or self._names_from_table(event, is_ordered)
        return self._asked(names, is_ordered, edges)

    def _is_only_yes(self, labels: list[int]) -> bool:
        """Exports give a yes/no question the one option `Yes`, or `NA`."""
        if len(labels) != 1:
            return False
        name = self._labels[labels[0]]
        is_wanted = _key(name) in map(_key, self._wanted.names or ())
        return not is_wanted and (name.casefold() == "yes" or self._cells.is_missing(name))

    def _names_from_table(self, event: int, is_ordered: bool) -> tuple[str, ...]:
        labels = self._listed[event]
        names = tuple(self._labels[label] for label in labels)
        if len(names) == 1:
            raise InputError(
                f"its only option is {quoted(names[0])}. For a yes/no question, leave the option "
                f"blank. Otherwise add the others, or list them all with {named('options')}"
            )
        if not is_ordered or not self._roles.option_by_row:
            return names
        if by_size := in_numerical_order(names):
            return by_size
        self._in_file_order[event] = True
        if not self._kinds[event]:  # One scale for them all, so that a shuffled table is noticed.
            labels = self._orders.setdefault(frozenset(labels), labels)
        return tuple(self._labels[label] for label in labels)

    def _positions(self, questions: list[Question | None]) -> Ints:
        said, labels = self._said, ["", *self._labels]  # The blank is for `NO_OPTION`.
        found = by_question(position_among, questions, said.events, labels, self._of_cell + 1)
        has_options = np.array([isinstance(each, WithOptions) for each in questions])
        needs_one = has_options[said.events] & (said.are_real | (self._of_cell != NO_OPTION))
        if (cell := first_true(needs_one & (found == NO_OPTION))) is not None:
            self._refuse_option(cell, questions[said.events[cell]])
        return found

    def _refuse_option(self, cell: int, question: Question | None) -> NoReturn:
        assert question
        label, event = self._of_cell[cell], quoted(self._events.names[self._said.events[cell]])
        if label == NO_OPTION:
            self._refuse(
                cell,
                f"this forecast names no option, but event {event} has the options "
                f"{listed(question.outcomes)}. Give it one, or delete it",
            )
        self._refuse(
            cell,
            f"{quoted(self._labels[label])} is not among the options, {listed(question.outcomes)}. "
            f"Correct it, or add it to {named('options')}. If such rows are other kinds of "
            f"forecast, read only the rest, with {named('where')}",
        )

    def _refuse(self, cell: int, problem: str) -> NoReturn:
        by_row = self._roles.option_by_row
        column = by_row.column if by_row else self._roles.reports[self._columns[cell]]
        self._roles.table.refuse(self._said.rows[cell], column, problem)

    def _given_kinds(self) -> list[str | None]:
        def read(table: Table, column: Column) -> Ints:
            def number(text: str) -> int:
                if self._cells.is_missing(text):
                    return NOT_GIVEN
                if header_key(text) not in _KINDS:
                    raise InputError(
                        f"{quoted(text)} is not a kind of question. Write "
                        f"{listed(_KIND_NAMES, last='or')}. If the column says something else, "
                        f"add {named('ignore', column.name)}"
                    )
                return _KIND_NAMES.index(_KINDS[header_key(text)])

            return table.parse(column, number, np.int64)

        numbers = self._events.per_event("kind", read).tolist()
        return [None if number == NOT_GIVEN else _KIND_NAMES[number] for number in numbers]

    def _given_edges(self) -> list[tuple[float, ...] | None]:
        distinct: dict[tuple[float, ...] | None, int] = {None: NOT_GIVEN}

        def number(text: str) -> int:
            edges = None if self._cells.is_missing(text) else read_edges(text)
            return distinct.setdefault(edges, len(distinct))

        numbers = self._events.per_event("bins", lambda t, c: t.parse(c, number, np.int64))
        edges_of = {number: edges for edges, number in distinct.items()}
        return [edges_of[number] for number in numbers.tolist()]

    def _warnings(self, questions: list[Question | None]) -> Iterator[str]:
        for name in filter(is_summary, self._labels):
            yield f"{quoted(name)} was read as an option. If it only sums up the others, delete it."
        guessed = (questions[event] for event in np.flatnonzero(self._in_file_order))
        orders = list(dict.fromkeys(question.outcomes for question in guessed if question))
        if not orders:
            return
        others = f", and likewise for {len(orders) - 1:,} more" if len(orders) > 1 else ""
        yield (
            f"Ordered options were taken in the order of their rows: {listed(orders[0], 12)}"
            f"{others}. If that is wrong, sort the rows or give it with {named('options')}."
        )
