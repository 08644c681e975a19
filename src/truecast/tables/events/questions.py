"""What each event asks: its kind, and any options in their order."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from truecast.core.arrays import Flags, Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.questions.asking import ask, read_edges, with_options
from truecast.questions.options import WithOptions, in_numerical_order, option_key
from truecast.questions.question import Question
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import is_summary, likeness
from truecast.tables.table import first_true
from truecast.tables.values.event_rows import EventRows
from truecast.tables.values.forecasts import TableForecasts
from truecast.tables.values.kinds import StatedKinds
from truecast.tables.values.names import number_names, number_rows

#: In place of an option's number or position, for a cell that names none.
NO_OPTION = -1


class Questions(NamedTuple):
    by_event: list[Question]
    #: The events whose question is not known, since they were not forecast or were left out. Yes/no
    #: stands in for it.
    is_unknown: Flags
    #: In a table with options, each cell's option's position in its event's question.
    positions: Ints
    #: The ordered events whose order was taken from their rows.
    in_file_order: Flags
    warnings: list[str]


def find_questions(events: EventRows, kinds: StatedKinds, written: TableForecasts) -> Questions:
    roles, forecasts = events.roles, written.forecasts
    if roles.has_options:
        return _OptionFinder(events, kinds, written).questions()
    given = roles.given_options
    usual = YES_NO if roles.headings else ask(given.names, given.ordered, given.edges)
    questions = [kinds.fixed.get(event, usual) for event in range(len(events))]
    have_options = [event for event, each in kinds.fixed.items() if isinstance(each, WithOptions)]
    needs_options = events.flags(have_options) & ~events.excluded
    if (first := first_true(needs_options[forecasts.events] & forecasts.are_real)) is not None:
        event = forecasts.events[first]
        raise InputError(
            f"{roles.table.row_label(forecasts.rows[first])}: this is one probability, but event "
            f"{quoted(events.names[event])} has the options {listed(questions[event].fields)}. "
            f"Give a chance for each, and say where they are with {named('option')} or "
            + named("options")
        )
    is_unknown = events.excluded & roles.has_other_kinds
    return Questions(questions, is_unknown, written.columns, events.flags([]), [])


def _key(name: str) -> str:
    return option_key(likeness(name))


def position_among(question: Question, name: str) -> int:
    """The option's position in the question, or `NO_OPTION`. Its name may come with markup."""
    if not isinstance(question, WithOptions):
        return NO_OPTION
    positions = map(question.position_of, (name, likeness(name)))
    return next((position for position in positions if position is not None), NO_OPTION)


def by_question(
    read: Callable[[Question, str], int],
    questions: Sequence[Question],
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


class _OptionFinder:
    def __init__(self, events: EventRows, kinds: StatedKinds, written: TableForecasts) -> None:
        self._roles, self._events, self._given = events.roles, events, events.roles.given_options
        self._cells, self._columns = written.forecasts, written.columns
        self._labels, self._of_cell, self._listed = self._numbered()
        (self._kinds, self._fixed), self._edges = kinds, events.given_values("bins", read_edges)
        self._orders: dict[frozenset[int], list[int]] = {}
        self._in_file_order = events.flags([])
        self._with_options = cache(with_options)

    def questions(self) -> Questions:
        cells, events = self._cells, self._events
        counted = cells.are_real & ~events.excluded[cells.events]
        answered, firsts = np.unique(cells.events[counted], return_index=True)
        has_options = events.flags(cells.events[counted & (self._of_cell != NO_OPTION)])
        questions = [self._fixed.get(event, YES_NO) for event in range(len(events))]
        for event, cell in zip(answered.tolist(), np.flatnonzero(counted)[firsts], strict=True):
            try:
                questions[event] = self._question(event, bool(has_options[event]))
            except InputError as error:
                self._refuse(cell, f"event {quoted(events.names[event])} cannot be read: {error}")
        is_unknown = ~(events.flags(answered) | events.flags(self._fixed))
        positions, warnings = self._positions(questions), list(self._warnings(questions))
        return Questions(questions, is_unknown, positions, self._in_file_order, warnings)

    def _numbered(self) -> tuple[list[str], Ints, dict[int, list[int]]]:
        """The options' names, each cell's among them, and each event's in the order they appear."""
        roles, of_row = self._roles, self._events.of_row[self._roles.event_table]
        if by_row := roles.option_by_row:
            spellings, numbered = number_rows([by_row], "merge")
            of_place, places = numbered[by_row.table], self._cells.rows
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

    def _question(self, event: int, has_options: bool) -> Question:
        kind, known, given = self._kinds[event], self._fixed.get(event), self._given
        if isinstance(known, WithOptions):
            return known
        if not has_options or self._is_only_yes(self._listed[event]):
            if kind not in (None, (known or YES_NO).kind):
                raise InputError(f"its kind is {kind}, but it has no options. Correct either")
            return known or YES_NO
        if known:
            where = "" if kind == known.kind != YES_NO.kind else "in the pool "
            raise InputError(f"it has options here, but {where}it is a {known.kind} question")
        edges = self._edges[event] if kind != "choice" else None
        edges = edges or (given.edges if kind in (None, "numeric") else None)
        if kind == "numeric" and not edges:
            raise InputError(f"it is numeric, but has no edges. Give them with {named('bins')}")
        is_ordered = kind in ("ordered", "numeric") or bool(edges) or (given.ordered and not kind)
        names = given.names or self._names_from_table(event, is_ordered, bool(edges))
        return self._with_options(names, is_ordered, edges)

    def _is_only_yes(self, labels: list[int]) -> bool:
        """Exports give a yes/no question the one option `Yes`, or `NA`."""
        if len(labels) != 1:
            return False
        name = self._labels[labels[0]]
        is_wanted = _key(name) in map(_key, self._given.names or ())
        return not is_wanted and (name.casefold() == "yes" or self._roles.cells.is_missing(name))

    def _names_from_table(self, event: int, is_ordered: bool, has_edges: bool) -> tuple[str, ...]:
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
            if by_size == names or has_edges or not (labels := self._agreed_order(event)):
                return by_size
            self._in_file_order[event] = True
            return tuple(self._labels[label] for label in labels)
        self._in_file_order[event] = True
        if not self._kinds[event]:  # One scale for them all, so that a shuffled table is noticed.
            labels = self._orders.setdefault(frozenset(labels), labels)
        return tuple(self._labels[label] for label in labels)

    @cached_property
    def _by_event(self) -> list[Ints]:
        """The cells of each that name an option."""
        cells = np.flatnonzero(self._of_cell != NO_OPTION)
        sizes = np.bincount(events := self._cells.events[cells], minlength=len(self._events))
        return np.split(cells[np.argsort(events, kind="stable")], np.cumsum(sizes)[:-1])

    def _agreed_order(self, event: int) -> list[int]:
        """As of weeks 51, 52 and 1. Empty if the reports differ, or were sorted in another way."""
        cells, reports = self._cells.take(at := self._by_event[event]), defaultdict[Any, Any](dict)
        made = self._events.times.submitted[cells.rows]
        for key, label, chance in zip(
            zip(cells.authors.tolist(), made.tolist(), strict=True),
            self._of_cell[at].tolist(),
            cells.reports.tolist(),
            strict=True,
        ):
            reports[key][label] = chance
        order = list(max(reports.values(), key=len))
        names, chances = [self._labels[x] for x in order], [[*x.values()] for x in reports.values()]
        is_agreed = all(
            [x for x in order if x in report] == [*report] for report in reports.values()
        )
        by_chance = all(each == sorted(each, reverse=True) for each in chances)
        return order if is_agreed and names != sorted(names) and not by_chance else []

    def _positions(self, questions: list[Question]) -> Ints:
        cells, labels = self._cells, ["", *self._labels]  # The blank is for `NO_OPTION`.
        found = by_question(position_among, questions, cells.events, labels, self._of_cell + 1)
        has_options = np.array([isinstance(each, WithOptions) for each in questions])
        needs_one = has_options[cells.events] & (cells.are_real | (self._of_cell != NO_OPTION))
        if (cell := first_true(needs_one & (found == NO_OPTION))) is not None:
            self._refuse_option(cell, questions[cells.events[cell]])
        return found

    def _refuse_option(self, cell: int, question: Question) -> NoReturn:
        label, event = self._of_cell[cell], quoted(self._events.names[self._cells.events[cell]])
        if label == NO_OPTION:
            self._refuse(
                cell,
                f"this forecast names no option, but event {event} has the options "
                f"{listed(question.fields)}. Give it one, or delete it",
            )
        self._refuse(
            cell,
            f"{quoted(self._labels[label])} is not among the options, {listed(question.fields)}. "
            f"Correct it, or add it to {named('options')}. If such rows are other kinds of "
            f"forecast, read only the rest, with {named('where')}",
        )

    def _refuse(self, cell: int, problem: str) -> NoReturn:
        by_row = self._roles.option_by_row
        column = by_row.column if by_row else self._roles.reports[self._columns[cell]]
        self._roles.table.refuse(self._cells.rows[cell], column, problem)

    def _warnings(self, questions: list[Question]) -> Iterator[str]:
        for name in filter(is_summary, self._labels):
            yield f"{quoted(name)} was read as an option. If it only sums up the others, delete it."
        guessed = (questions[event] for event in np.flatnonzero(self._in_file_order))
        orders = list(dict.fromkeys(question.fields for question in guessed))
        if not orders:
            return
        others = f", and likewise for {len(orders) - 1:,} more" if len(orders) > 1 else ""
        yield (
            f"Ordered options were taken in the order of their rows: {listed(orders[0], 12)}"
            f"{others}. If that is wrong, sort the rows or give it with {named('options')}."
        )
