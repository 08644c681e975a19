"""Recognises a form by the pool's questions, and a list of questions by its lack of forecasts.

An import cannot be undone, so neither may be read as a table with a column for each forecaster.
"""

import re
from typing import Any

from truecast.core.errors import InputError
from truecast.core.option_names import named, named_with_few
from truecast.core.text import listed, quoted
from truecast.tables.cells import CellReader, is_a_list, likeness, looks_like_dates
from truecast.tables.columns import event_columns, shape_hints
from truecast.tables.columns.option_columns import grid_question
from truecast.tables.columns.report_columns import added_by_a_form, is_counter
from truecast.tables.columns.roles import Purpose, Roles, assign_roles
from truecast.tables.for_pool.known import KnownPool
from truecast.tables.options import (
    NAMED_AFTER,
    WORDING,
    ReadingOptions,
    column_name,
    event_names,
    forecaster_name,
    texts,
    value_names,
)
from truecast.tables.sources.selection import Tables, named_columns
from truecast.tables.table import Column, NoSuchColumn, Table, header_key

#: Headings, as `header_key` spells them. The first two are Google Forms' and Microsoft Forms'.
_RESPONSE_TIMES = "timestamp", "completiontime"
_DEADLINES = "deadline", "due", "duedate", "closes", "closesat", "closedate", "closingdate"
_ABOUT_OPTIONS = "options", "choices", "answers", "bins", "kind", "type"
#: Such as ~70%, 2/3 or 0.2;0.8.
_NEARLY_A_CHANCE = re.compile(r".{0,8}\d ?%|\W*\d[\W\d]*")


class ImpliedOptions:
    """`options` are the user's, with any that the table's shape implies. `notes` says which."""

    def __init__(self, table: Table, options: ReadingOptions, known: KnownPool) -> None:
        self.options, self.notes = options.copy(), list[str]()
        self._table, self._cells = table, CellReader(options)
        self._members = set(map(likeness, known.forecasters))
        self._questions = {likeness(name) for name in known.wordings}
        if any(map(table.find, [column_name(options, "probability"), *value_names(options)])):
            return
        ids = list(filter(None, map(table.find, event_names(options))))
        lists = [each for each in self._spare() if any(map(is_a_list, each.texts))]
        asked = list(filter(self._is_a_question, [*self._of_newcomers(), *lists]))
        if asked and (options.get("by_person") or not ids):
            self._take_as_form(asked)
        elif not (options.get("by_person") or options.get("keep") or self._has("forecaster")):
            self._refuse_questions_as_people(asked, ids)
            if ids:
                self._take_as_wide(ids)

    def _has(self, role: str) -> bool:
        """Whether an option names the role's column, or a filled one has its default name."""
        name = forecaster_name(self.options) if role == "forecaster" else role
        found = self._table.find(name)
        return bool(self.options.get(role) or (found and self._is_filled(found)))

    def _spare(self) -> list[Column]:
        """The filled columns that no option names, of the user's or of those added so far."""
        taken = set(map(header_key, [*named_columns(self.options), *WORDING, NAMED_AFTER]))
        spare = (x for x in self._table.columns if header_key(x.name) not in taken)
        return list(filter(self._is_filled, spare))

    def _is_filled(self, column: Column) -> bool:
        return any(map(self._cells.is_filled, column.texts))

    def _of_newcomers(self) -> list[Column]:
        """The spare columns of numbers, but not those of the pool's forecasters."""
        numeric = filter(self._cells.has_numbers, self._spare())
        return [column for column in numeric if likeness(column.name) not in self._members]

    def _is_a_question(self, column: Column) -> bool:
        return not self._questions.isdisjoint(map(likeness, (column.name, grid_question(column))))

    def _called(self, keys: tuple[str, ...]) -> Column | None:
        return next((x for x in self._spare() if header_key(x.name) in keys), None)

    def _take_as_form(self, asked: list[Column]) -> None:
        options, found = self.options, []
        if not self._has("forecaster") and (people := self._people()):
            options["forecaster"] = people.name
            found.append(f"The names are in {quoted(people.name)}.")
        if not self._has("submitted_at") and (times := self._called(_RESPONSE_TIMES)):
            options["submitted_at"] = times.name
            found.append(f"The times are in {quoted(times.name)}.")
        if not options.get("by_person"):
            self._refuse_unknown_questions()
            options["by_person"], example = True, quoted(asked[0].name)
            found.insert(
                0, f"The table is read as a form, since {example} is one of the questions."
            )
        self.notes += [" ".join(found)] if found else []

    def _people(self) -> Column | None:
        """Only if one column fits. Addresses are not made into names unasked."""
        words = [x for x in self._spare() if not self._cells.has_numbers(x)]
        with_members = [x for x in words if self._members.intersection(map(likeness, x.texts))]
        likely = [
            column
            for column in filter(shape_hints.may_name_people, words)
            if column in with_members
            or not (with_members or "mail" in header_key(column.name) or "@" in column.texts[0])
        ]
        return likely[0] if len(likely) == 1 else None

    def _refuse_unknown_questions(self) -> None:
        numeric = list(filter(self._cells.has_numbers, self._spare()))
        added = set(added_by_a_form(self._table, numeric, (), self._cells))
        if names := [x.name for x in numeric if x not in added and not self._is_a_question(x)]:
            raise InputError(
                f"{self._table.header_label()}: this is a form, but the pool has no question "
                f"{listed(names, 6, 'or')}. Correct the heading, or leave it out with "
                f"{named_with_few('ignore', names)}. To add it as a new question, use "
                + named("by_person", True)
            )

    def _refuse_questions_as_people(self, asked: list[Column], ids: list[Column]) -> None:
        if asked:
            why = f"the pool has the question {quoted(asked[0].name)}"
        elif self._has_a_row_for_each_response(ids):
            why = "each row has a person and a time. No heading is one of the pool's questions"
        else:
            return
        without = f"Leave out {named('event')}. " if self.options.get("event") else ""
        raise InputError(
            f"{self._table.header_label()}: this is a form, since {why}. {without}Head each column "
            f"with its question's title or id, or to add new questions, use "
            f"{named('by_person', True)}. If the columns really are forecasters', name each with "
            + named("keep")
        )

    def _has_a_row_for_each_response(self, ids: list[Column]) -> bool:
        times = [x for x in self._table.columns if header_key(x.name) in _RESPONSE_TIMES]
        people = list(filter(shape_hints.may_name_people, self._table.columns))
        return bool(times and people) and {*ids} <= {*times, *people} and not self._has("outcome")

    def _take_as_wide(self, ids: list[Column]) -> None:
        """Or as a list of questions, which is a wide table with no forecaster."""
        self._set_aside([x for x in self._of_newcomers() if is_counter(x, self._cells)])
        deadline = None if self._has("locks_at") else self._called(_DEADLINES)
        has_terms = deadline or any(map(self._has, (*WORDING, "locks_at")))
        if not has_terms or self._has("outcome") or self.options.get("outcomes") is not None:
            return
        if numeric := [
            x for x in self._spare() if self._cells.has_numbers(x) and x is not deadline
        ]:
            self._refuse_if_no_forecasts(numeric)
            return
        if deadline:
            self.options["locks_at"] = deadline.name
        if len(event_columns.joined(self._table, ids).texts) == len(self._table):
            for column in self._spare():
                self._refuse_if_needed(column)
            self._set_aside(self._spare())

    def _refuse_if_no_forecasts(self, numeric: list[Column]) -> None:
        is_binary = all({*self._cells.numbers(column)} <= {0, 1} for column in numeric)
        if is_binary and numeric == self._of_newcomers():
            names = [column.name for column in numeric]
            raise InputError(
                f"{self._table.header_label()}: there is only 0 or 1 under {listed(names, 6)}. If "
                f"this is a list of questions, add {named_with_few('ignore', names)}. If those "
                f"are forecasts, add {named_with_few('keep', names)}"
            )

    def _refuse_if_needed(self, column: Column) -> None:
        """Setting one of these aside could open the questions on the wrong terms."""
        filled = self._cells.filled(column)
        if looks_like_dates(filled) and not self._has("locks_at"):
            remedy = f"If it holds the deadlines, add {named('locks_at', column.name)}"
        elif self._cells.could_be_outcomes(column):
            remedy = f"If it holds the results, give the table with {named('outcomes')}"
        elif header_key(column.name) in _ABOUT_OPTIONS:
            remedy = f"A list's questions are yes or no, or all have the same {named('options')}"
        elif likeness(column.name) in self._members or (
            any(map(_NEARLY_A_CHANCE.fullmatch, filled)) and not looks_like_dates(filled)
        ):
            remedy = f"If it holds forecasts, write each as one number, or see {named('options')}"
        elif not self._has("title"):
            remedy = "If it holds the questions, call it 'title'"
        else:
            return
        raise InputError(
            f"{self._table.header_label()}: this is a list of questions, with the unused column "
            f"{quoted(column.name)}. {remedy}. To go on without it, add "
            + named("ignore", column.name)
        )

    def _set_aside(self, columns: list[Column]) -> None:
        if names := [column.name for column in columns]:
            self.options["ignore"] = [*texts(self.options.get("ignore")), *names]
            self.notes.append(
                f"Columns set aside because they hold no forecasts: {listed(names)}. If one does, "
                f"name each forecaster with {named('keep')}."
            )


def for_results_alone(options: ReadingOptions) -> tuple[Any, ReadingOptions]:
    """The source and options with which the table of outcomes is read as the only table."""
    if (source := options.get("outcomes")) is None:
        raise InputError(f"name a table to import, or one of results with {named('outcomes')}")
    sheet = options.get("outcomes_sheet") or options.get("sheet")
    options = options | {"outcomes": None, "outcomes_sheet": None}
    return source, options | {"sheet": sheet, "by_person": False, "forecaster": None}


def roles_for_import(
    tables: Tables, options: ReadingOptions, purpose: Purpose, pool: KnownPool
) -> Roles:
    try:
        roles = assign_roles(tables, options, purpose, pool.wordings)
    except InputError as error:
        has_outcomes = not tables.outcomes and tables.table.find(column_name(options, "outcome"))
        if purpose == "results" or not has_outcomes:
            raise
        hint = f"If it holds only results, give it with {named('outcomes')}"
        error.args = (f"{error}. {hint}",)
        raise
    if not roles.columns["event"]:
        raise NoSuchColumn(
            f"{tables.table.header_label()}: an import needs an id for each event, since row "
            "numbers would collide with those of the next file. Name that column with "
            f"{named('event')}. If a row is one person's answers, use {named('by_person', True)}"
        )
    return roles
