"""Each event's outcome: yes or no, an option's name, a number, or a 1 on an option's rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Flags, Ints
from truecast.core.errors import InputError
from truecast.core.numbers import has_decimal_comma, plain_number, written_amount
from truecast.core.option_names import named
from truecast.core.text import from_spreadsheet, quoted
from truecast.questions.numeric import Numeric
from truecast.questions.options import WithOptions
from truecast.questions.question import VOID, Encoded, Outcome, Question
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import CODE_FOR_MISSING, is_yes_or_no, likeness
from truecast.tables.columns.derived import SCORELINE
from truecast.tables.events.questions import NO_OPTION, Questions, by_question, position_among
from truecast.tables.table import Column, Located, Misread, Table, first_true
from truecast.tables.values.event_rows import NOT_GIVEN, EventRows, Numbering
from truecast.tables.values.remedies import if_scores, unreadable_outcomes

#: The status of a cell that is no outcome of its event.
_UNREADABLE = object()


class Outcomes(NamedTuple):
    #: By event: an outcome of its question, `VOID`, or None while it is open.
    given: list[Outcome | None]
    is_open: Flags
    is_void: Flags

    @property
    def is_resolved(self) -> Flags:
        return ~(self.is_open | self.is_void)

    def encoded(self, events: Ints, questions: Sequence[Question]) -> Encoded:
        """For these events, which must have resolved. `questions` is by event."""
        numbers = [questions[event].encode(self.given[event]) for event in events.tolist()]
        return np.array(numbers, dtype=None if numbers else np.int64)


def read_outcomes(events: EventRows, questions: Questions) -> Outcomes:
    reader = _OutcomeReader(events, questions)
    numbers = events.per_event("outcome", reader.read)
    is_void = numbers == reader.numbering.number(VOID)
    return Outcomes(reader.numbering.values(numbers), numbers == NOT_GIVEN, is_void)


def check_join(events: EventRows, forecast: Ints, outcomes: Outcomes) -> Iterator[str]:
    """Compares the events that were forecast with those in a second table, and gives warnings."""
    tables, names = events.roles.tables, events.names
    if (table := tables.outcomes) is None:
        return
    is_part = bool(tables.filtered or tables.only_listed)
    known, asked = np.unique(events.of_row[table]), np.unique(forecast)
    unlisted, unasked = np.setdiff1d(asked, known), np.setdiff1d(known, asked)
    if len(asked) and len(unlisted) == len(asked):
        filters = f". Or the rows that {named('where')} left have no event in common"
        raise InputError(
            f"no event in {events.roles.event_table.source}, such as {names[asked[0]]!r}, is in "
            f"{table.source}, whose events are like {names[known[0]]!r}. Ids are compared as "
            f"text: write them alike, or check {named('event')}{filters if is_part else ''}"
        )
    unmatched = {
        "Events with forecasts but no row among the outcomes": unlisted[outcomes.is_open[unlisted]],
        "Events among the outcomes that nobody forecast": unasked[:0] if is_part else unasked,
    }
    for problem, found in unmatched.items():
        if len(found):
            yield f"{problem}: {len(found):,}, such as {names[found[0]]!r}."
    if table.ragged_rows:
        yield f"Ragged rows left out of the outcomes: {table.ragged_rows:,}."


class _OutcomeReader:
    """In its arrays, `numbering` stands for each outcome and status."""

    def __init__(self, events: EventRows, questions: Questions) -> None:
        self.events, self.roles, self.cells = events, events.roles, events.roles.cells
        self.questions, self._is_unknown = questions.by_event, questions.is_unknown
        self.numbering = Numbering()
        self._unreadable = self.numbering.number(_UNREADABLE)

    def read(self, table: Table, column: Column) -> Ints:
        """Each row's outcome."""
        roles, events = self.roles, self.events.of_row[table]
        if not (roles.has_options or roles.has_other_kinds) and set(self.questions) == {YES_NO}:
            if self._unreadable in (outcomes := self._as_yes_or_no(column)):
                raise unreadable_outcomes(table, column, self.cells)
            return outcomes
        outcomes = by_question(self._number, self.questions, events, column.texts, column.codes)
        outcomes[self._is_unknown[events]] = NOT_GIVEN
        marked = self._marked(table, column, outcomes)
        outcomes = outcomes if marked is None else marked
        if (row := first_true(outcomes == self._unreadable)) is not None:
            problem = self._problem(events[row], column.text(row), column)
            raise Misread(f"{table.cell_label(row, column)}: {problem}")
        if marked is None:
            self._check_amounts(table, column, outcomes)
        return outcomes

    def _as_yes_or_no(self, column: Column) -> Ints:
        return np.array([self._number(YES_NO, text) for text in column.texts])[column.codes]

    def _number(self, question: Question, text: str) -> int:
        for spelling in (text, likeness(text)) if isinstance(question, WithOptions) else (text,):
            with suppress(InputError):
                return self.numbering.number(self.cells.outcome(question, spelling))
        return self._unreadable

    def _option(self, question: Question, text: str) -> int:
        at = position_among(question, from_spreadsheet(text))
        return self._unreadable if at == NO_OPTION else self.numbering.number(question.decode(at))

    def _rows_of(self, kind: type, table: Table) -> Flags:
        by_event = np.array([isinstance(each, kind) for each in self.questions])
        return by_event[self.events.of_row[table]]

    def _marked(self, table: Table, column: Column, by_name: Ints) -> Ints | None:
        """The outcomes, if the column says of each row's option whether it happened."""
        options = next((x.column for x in self.roles.columns["option"] if x.table is table), None)
        if options is None:
            return None
        events, theirs = self.events.of_row[table], self._rows_of(WithOptions, table)
        marks, unreadable = self._as_yes_or_no(column), self._unreadable
        says_no, says_yes, says_void = (
            theirs & (marks == self.numbering.number(mark)) for mark in ("no", "yes", VOID)
        )
        if (theirs & (marks == unreadable)).any() or not says_yes.any():
            return None

        of_row = by_question(self._option, self.questions, events, options.texts, options.codes)
        winners = np.full(len(self.questions), unreadable)
        winners[events[says_yes]] = of_row[says_yes]
        outcomes = np.select([says_yes | says_no, says_void], [winners[events], marks], by_name)
        is_winner = (of_row == winners[events]) & (of_row != unreadable)
        # A wrong row's event has no winner, or several.
        wrong = (says_yes & ~is_winner) | (says_no & (is_winner | (winners[events] == unreadable)))

        # A column of outcomes never has both a 0 and a 1 for one event.
        has_both = np.isin(events[says_no], events[says_yes]).any()
        names_fail = (theirs & (by_name == unreadable)).any()
        if (row := first_true(wrong)) is not None:
            some_are_right = not np.isin(events[says_yes], events[wrong]).all()
            if not has_both and not (names_fail and some_are_right):
                return None
            table.refuse(
                row,
                column,
                f"event {quoted(self.events.names[events[row]])} must have exactly one of its "
                "options marked as having happened. Correct the marks, or blank them while it is "
                "open",
            )
        row = first_true(outcomes != by_name)
        if row is not None and not has_both and not names_fail:
            table.refuse(
                row,
                column,
                f"{quoted(column.text(row))} could be the outcome itself, or could mark option "
                f"{quoted(options.text(row))} as having happened. Give the outcome on each "
                "of the event's rows, or give every other option a row with 0",
            )
        return outcomes

    def _check_amounts(self, table: Table, column: Column, outcomes: Ints) -> None:
        """Two amounts for one event are a fault, even if they fall in one bin."""
        amounts = np.array([float(written_amount(text) or "nan") for text in column.texts])
        amounts, events = amounts[column.codes], self.events.of_row[table]
        resolved = (outcomes != NOT_GIVEN) & (outcomes != self.numbering.number(VOID))
        rows = np.flatnonzero(self._rows_of(Numeric, table) & resolved & ~np.isnan(amounts))
        _, firsts, of_row = np.unique(events[rows], return_index=True, return_inverse=True)
        earlier, here = rows[firsts][of_row], Located(table, column)
        if (at := first_true(differs := amounts[rows] != amounts[earlier])) is not None:
            self.events.refuse_clash(
                "outcome", here, rows[at], here, earlier[at], events[rows][differs]
            )
        # Where the forecasts or other outcomes have a decimal comma, a point may mark thousands.
        texts = (text for each in (column, *self.roles.reports) for text in each.texts)
        if len(rows) and any(map(has_decimal_comma, texts)):
            for row in rows[firsts]:
                question = self.questions[events[row]]
                assert isinstance(question, Numeric)
                try:
                    question.check_thousands(column.text(row))
                except InputError as error:
                    table.refuse(row, column, str(error))

    def _problem(self, event: int, text: str, column: Column) -> str:
        question = self.questions[event]
        problem = f"event {quoted(self.events.names[event])} cannot have this outcome"
        try:
            self.cells.outcome(question, text)
        except InputError as error:
            problem = f"for event {quoted(self.events.names[event])}, {error}"
        if SCORELINE.fullmatch(text) and not isinstance(question, Numeric):
            return f"{problem}. {if_scores(column)}"
        remedies = [problem]
        if question == YES_NO:
            remedies.append("It was read as a yes/no question, since its forecasts name no option")
        elif isinstance(question, Numeric) or not isinstance(question, WithOptions):
            remedies += [] if written_amount(text) else ["Correct it"]
        elif plain_number(text) and not any(map(plain_number, question.options[:1])):
            remedies.append(f"If it is an amount, give the options' edges with {named('bins')}")
        elif is_yes_or_no(text) and (by_row := self.roles.option_by_row):
            where = named("where", f"{by_row.column.name}={question.options[0]}")
            remedies.append(
                f"Name the option that happened. Or if one means yes, read only its rows, as with "
                f"{where} in place of {named('option')}"
            )
        elif self.roles.given_options.names:
            remedies.append(f"Correct it, or add it to {named('options')}")
        else:
            remedies.append("Correct it, or if nobody named that option, add it with a chance of 0")
        if self.roles.option_by_row and text.isalpha() and len(set(self.cells.filled(column))) == 2:
            remedies.append(
                f"If such words mark each option's row, name them with {named('yes')} and "
                + named("no")
            )
        if not written_amount(text) or CODE_FOR_MISSING.fullmatch(text):
            remedies.append(
                f"If the event was called off, add {named(VOID, text)}; if it is unresolved, "
                + named("missing", text)
            )
        return ". ".join(remedies)
