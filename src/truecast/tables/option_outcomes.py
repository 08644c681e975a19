"""The outcomes in a table with options: an option's name, a number, or a 1 on its rows."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import from_spreadsheet, plain_number, quoted
from truecast.questions.numeric import Numeric
from truecast.questions.options import WithOptions
from truecast.questions.question import VOID, Question
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import CellReader
from truecast.tables.events import NOT_GIVEN, VOIDED, TableEvents, outcome_number
from truecast.tables.layout import Roles
from truecast.tables.remedies import SENTINEL
from truecast.tables.table import Column, Table, first_true

#: In place of an outcome's number, for a text that is none.
_UNKNOWN = -2


class OptionOutcomes(NamedTuple):
    roles: Roles
    events: TableEvents
    questions: Sequence[Question | None]
    cells: CellReader

    def read(self, table: Table, column: Column) -> Ints:
        """Each row's outcome, as `outcome_number` gives it."""
        events = self.events.of_row[table]
        outcomes = self._by_event(events, column, self._number)
        if (marked := self._marked(table, column, outcomes)) is not None:
            outcomes = marked
        if (row := first_true(outcomes == _UNKNOWN)) is not None:
            table.refuse(row, column, self._problem(events[row], column.text(row)))
        return outcomes

    def _by_event(
        self, events: Ints, column: Column, read: Callable[[Question | None, str], int]
    ) -> Ints:
        """Each row's text, read as its event's question would."""
        number, size, questions = cache(read), len(column.texts), self.questions
        codes, pairs = pd.factorize(events * size + column.codes)
        found = [number(questions[x // size], column.texts[x % size]) for x in pairs.tolist()]
        numbers: Ints = np.array(found, dtype=np.int64)[codes]
        return numbers

    def _number(self, question: Question | None, text: str) -> int:
        try:
            return outcome_number(question, text, self.cells) if question else NOT_GIVEN
        except InputError:
            return _UNKNOWN

    def _marked(self, table: Table, column: Column, named_outcomes: Ints) -> Ints | None:
        """The outcomes, if the column says of each row's option whether it happened."""
        options = next((x.column for x in self.roles.columns["option"] if x.table is table), None)
        if options is None:
            return None
        events, n_events = self.events.of_row[table], len(self.questions)
        theirs = np.array([isinstance(each, WithOptions) for each in self.questions])[events]
        marks = np.array([self._number(YES_NO, text) for text in column.texts])[column.codes]
        says_no, says_yes = (theirs & (marks == mark) for mark in (0, 1))
        has_no, has_yes = (np.bincount(events, x, n_events) > 0 for x in (says_no, says_yes))
        is_mostly_both = 2 * (has_no & has_yes).sum() > (has_no | has_yes).sum()
        if (theirs & (marks == _UNKNOWN)).any() or not (
            is_mostly_both or (theirs & (named_outcomes == _UNKNOWN)).any()
        ):
            return None
        positions = self._positions(events, options)
        winners = np.full(n_events, _UNKNOWN)
        winners[events[says_yes]] = positions[says_yes]
        is_winner = positions == winners[events]
        wrong = (says_yes & ~is_winner) | (says_no & (is_winner | ~has_yes[events]))
        outcomes = np.where(says_yes | says_no, winners[events], named_outcomes)
        outcomes[theirs & (marks == VOIDED)] = VOIDED
        if (row := first_true(wrong)) is not None and is_mostly_both:
            table.refuse(
                row,
                column,
                f"event {quoted(self.events.names[events[row]])} must have exactly one option "
                "marked as having happened. Correct the marks, or blank them while it is open",
            )
        return None if wrong.any() else outcomes

    def _positions(self, events: Ints, options: Column) -> Ints:
        def position(question: Question | None, text: str) -> int:
            if not isinstance(question, WithOptions):
                return _UNKNOWN
            found = question.position_of(from_spreadsheet(text))
            return _UNKNOWN if found is None else found

        return self._by_event(events, options, position)

    def _problem(self, event: int, text: str) -> str:
        question = self.questions[event]
        assert question
        problem = f"event {quoted(self.events.names[event])} cannot have this outcome"
        try:
            self.cells.outcome(question, text)
        except InputError as error:
            problem = f"for event {quoted(self.events.names[event])}, {error}"
        remedies = [problem]
        if not isinstance(question, WithOptions):
            remedies.append("It was read as a yes/no question, since its forecasts name no option")
        elif isinstance(question, Numeric):
            remedies.append("Correct it")
        elif plain_number(text) and not any(map(plain_number, question.options[:1])):
            remedies.append(f"If it is an amount, give the options' edges with {named('bins')}")
        elif YES_NO.outcome_named(text.casefold()) and (by_row := self.roles.option_by_row):
            where = named("where", f"{by_row.column.name}={question.options[0]}")
            remedies.append(
                f"Name the option that happened. Or if one means yes, read only its rows, as with "
                f"{where} in place of {named('option')}"
            )
        elif self.roles.wanted.names:
            remedies.append(f"Correct it, or add it to {named('options')}")
        else:
            remedies.append("Correct it, or if nobody named that option, add it with a chance of 0")
        if not plain_number(text) or SENTINEL.fullmatch(text):
            remedies.append(
                f"If the event was called off, add {named(VOID, text)}; if it is unresolved, "
                + named("missing", text)
            )
        return ". ".join(remedies)
