"""The outcomes in a table with options: an option's name, a number, or a 1 on its rows."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.numbers import plain_number, ungrouped, without_percent, written_number
from truecast.core.option_names import named
from truecast.core.text import from_spreadsheet, quoted
from truecast.questions.numeric import Numeric
from truecast.questions.options import WithOptions
from truecast.questions.question import VOID, Question
from truecast.questions.yes_no import YES_NO
from truecast.tables.columns.layout import Roles
from truecast.tables.diagnostics.remedies import SENTINEL
from truecast.tables.events.event_questions import NO_OPTION, by_question, position_among
from truecast.tables.events.events import NOT_GIVEN, VOIDED, TableEvents, outcome_number
from truecast.tables.table import Column, Located, Table, first_true
from truecast.tables.values.cells import CellReader
from truecast.tables.values.names import likeness

#: In place of an outcome's number, for a text that is none.
_UNKNOWN = -2


class _Marks(NamedTuple):
    options: Column
    #: The rest are by row. A wrong row's event has no winner, or several.
    says_no: NDArray[np.bool_]
    says_yes: NDArray[np.bool_]
    wrong: NDArray[np.bool_]
    outcomes: Ints


def _amount(text: str) -> str | None:
    return ungrouped(without_percent(text))


def _position(question: Question | None, text: str) -> int:
    found = position_among(question, from_spreadsheet(text))
    return _UNKNOWN if found == NO_OPTION else found


class OptionOutcomes(NamedTuple):
    roles: Roles
    events: TableEvents
    questions: Sequence[Question | None]
    cells: CellReader

    def read(self, table: Table, column: Column) -> Ints:
        """Each row's outcome, as `outcome_number` gives it."""
        events = self.events.of_row[table]
        outcomes = by_question(self._number, self.questions, events, column.texts, column.codes)
        marked = self._marked(table, column, outcomes)
        outcomes = outcomes if marked is None else marked
        if (row := first_true(outcomes == _UNKNOWN)) is not None:
            table.refuse(row, column, self._problem(events[row], column.text(row), column))
        if marked is None:
            self._check_amounts(table, column, outcomes)
        return outcomes

    def _number(self, question: Question | None, text: str) -> int:
        for spelling in (text, likeness(text)) if isinstance(question, WithOptions) else (text,):
            with suppress(InputError):
                return outcome_number(question, spelling, self.cells) if question else NOT_GIVEN
        return _UNKNOWN

    def _rows_of(self, kind: type, table: Table) -> NDArray[np.bool_]:
        by_event = np.array([isinstance(each, kind) for each in self.questions])
        return by_event[self.events.of_row[table]]

    def _marked(self, table: Table, column: Column, by_name: Ints) -> Ints | None:
        """The outcomes, if the column says of each row's option whether it happened."""
        if (marks := self._marks(table, column, by_name)) is None:
            return None
        events = self.events.of_row[table]
        # A column of outcomes never has both a 0 and a 1 for one event.
        has_both = np.isin(events[marks.says_no], events[marks.says_yes]).any()
        names_fail = (self._rows_of(WithOptions, table) & (by_name == _UNKNOWN)).any()
        if (row := first_true(marks.wrong)) is not None:
            some_are_right = not np.isin(events[marks.says_yes], events[marks.wrong]).all()
            if not has_both and not (names_fail and some_are_right):
                return None
            table.refuse(
                row,
                column,
                f"event {quoted(self.events.names[events[row]])} must have exactly one of its "
                "options marked as having happened. Correct the marks, or blank them while it is "
                "open",
            )
        row = first_true(marks.outcomes != by_name)
        if row is not None and not has_both and not names_fail:
            table.refuse(
                row,
                column,
                f"{quoted(column.text(row))} could be the outcome itself, or could mark option "
                f"{quoted(marks.options.text(row))} as having happened. Give the outcome on each "
                "of the event's rows, or give every other option a row with 0",
            )
        return marks.outcomes

    def _marks(self, table: Table, column: Column, by_name: Ints) -> _Marks | None:
        """The column read as marks, if it holds nothing else on the events with options."""
        options = next((x.column for x in self.roles.columns["option"] if x.table is table), None)
        if options is None:
            return None
        events, theirs = self.events.of_row[table], self._rows_of(WithOptions, table)
        marks = np.array([self._number(YES_NO, text) for text in column.texts])[column.codes]
        says_no, says_yes = (theirs & (marks == mark) for mark in (0, 1))
        if (theirs & (marks == _UNKNOWN)).any() or not says_yes.any():
            return None
        positions = by_question(_position, self.questions, events, options.texts, options.codes)
        winners = np.full(len(self.questions), _UNKNOWN)
        winners[events[says_yes]] = positions[says_yes]
        is_winner = (positions == winners[events]) & (positions != _UNKNOWN)
        wrong = (says_yes & ~is_winner) | (says_no & (is_winner | (winners[events] == _UNKNOWN)))
        outcomes = np.where(says_yes | says_no, winners[events], by_name)
        outcomes[theirs & (marks == VOIDED)] = VOIDED
        return _Marks(options, says_no, says_yes, wrong, outcomes)

    def _check_amounts(self, table: Table, column: Column, outcomes: Ints) -> None:
        """Two amounts for one event are a fault, even if they fall in one bin."""
        amounts = np.array([float(_amount(text) or "nan") for text in column.texts])
        amounts, events = amounts[column.codes], self.events.of_row[table]
        rows = np.flatnonzero(self._rows_of(Numeric, table) & (outcomes >= 0) & ~np.isnan(amounts))
        _, firsts, of_row = np.unique(events[rows], return_index=True, return_inverse=True)
        earlier, here = rows[firsts][of_row], Located(table, column)
        if (at := first_true(differs := amounts[rows] != amounts[earlier])) is not None:
            self.events.refuse_clash(
                "outcome", here, rows[at], here, earlier[at], events[rows][differs]
            )
        # Where forecasts have a decimal comma, a point may separate thousands.
        texts = (text for each in self.roles.reports for text in each.texts)
        if len(rows) and any("," in text and written_number(text) for text in texts):
            for row in rows[firsts]:
                question = self.questions[events[row]]
                assert isinstance(question, Numeric)
                try:
                    question.check_thousands(column.text(row))
                except InputError as error:
                    table.refuse(row, column, str(error))

    def _problem(self, event: int, text: str, column: Column) -> str:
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
            remedies += [] if _amount(text) else ["Correct it"]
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
        if self.roles.option_by_row and text.isalpha() and len(set(self.cells.filled(column))) == 2:
            remedies.append(
                f"If such words mark each option's row, name them with {named('yes')} and "
                + named("no")
            )
        if not _amount(text) or SENTINEL.fullmatch(text):
            remedies.append(
                f"If the event was called off, add {named(VOID, text)}; if it is unresolved, "
                + named("missing", text)
            )
        return ". ".join(remedies)
