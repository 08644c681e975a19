"""Which of a table's columns play which role."""

from collections import defaultdict
from typing import Literal, NamedTuple, TypeAlias

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import listed
from truecast.questions.probabilities import written_number
from truecast.tables import event_ids, forms, misread_warnings, shape_hints
from truecast.tables.cells import CellReader
from truecast.tables.claims import Claims
from truecast.tables.loading import Loaded, conditions, forecaster_name
from truecast.tables.options import (
    EVENT_TIMES,
    FORECAST_TIMES,
    ReadingOptions,
    column_name,
    event_names,
    texts,
)
from truecast.tables.table import Column, Located, NoSuchColumn, Table, header_key

#: A row is one forecast, one event, or one person.
Shape: TypeAlias = Literal["long", "wide", "form"]


class Roles(NamedTuple):
    """The forecasts' table, the outcomes' table if there is one, and the columns that matter."""

    table: Table
    outcomes: Table | None
    shape: Shape
    #: For each role, its column in every table that has one.
    columns: dict[str, list[Located]]
    #: The columns of probabilities: one, or one for each forecaster, or one for each event.
    reports: list[Column]
    unused: list[Located]
    notes: list[str]

    @property
    def asked(self) -> Table:
        """The table whose rows say which events were forecast."""
        return self.columns["event"][0].table if self.shape == "form" else self.table


def assign_roles(loaded: Loaded, options: ReadingOptions, *, needs_outcomes: bool) -> Roles:
    try:
        roles = _Layout(loaded, options).roles(needs_outcomes)
    except NoSuchColumn as error:
        hint = shape_hints.other_shape(loaded, options)
        raise InputError(f"{error}. {hint}" if hint else str(error)) from None
    if roles.shape == "wide" and (hint := shape_hints.other_shape(loaded, options)):
        roles.notes.insert(0, f"Each row was read as an event. {hint}.")
    return roles


class _Layout:
    def __init__(self, loaded: Loaded, options: ReadingOptions) -> None:
        self._table, self._outcomes, self._answers = loaded.table, loaded.outcomes, loaded.answers
        self._options, self._cells = options, CellReader(options)
        self._columns: dict[str, list[Located]] = defaultdict(list)
        self._notes: list[str] = []
        if self._outcomes and not options.get("by_person"):
            self._outcomes, self._notes = event_ids.spread(
                self._outcomes, self._table, event_names(options), options.get("similar_names")
            )
        self._tables = [self._table, self._outcomes] if self._outcomes else [self._table]
        self._claims = Claims(self._tables, options)

    def roles(self, needs_outcomes: bool) -> Roles:
        claims, columns = self._claims, self._columns
        needs_outcomes = needs_outcomes or self._outcomes is not None
        is_form = self._options.get("by_person")
        shape = self._take_form(needs_outcomes) if is_form else self._take_rows(needs_outcomes)
        for role in FORECAST_TIMES:
            columns[role] = claims.take(role, [self._table])
        for name in conditions(self._options):
            for table in self._tables:
                claims.set_aside(table.find(name), "where")
        reports = self._reports(shape)
        if is_form:
            turned = list(forms.event_columns(self._table, reports, self._answers))
            for role, located in reversed(turned):
                columns[role].insert(0, located)
        unused = [Located(table, column) for table in self._tables for column in claims.free(table)]
        if not columns["outcome"]:
            spare = [column for _, column in unused]
            note = misread_warnings.no_outcomes(spare, reports, self._cells, is_form=bool(is_form))
            self._notes.insert(0, note)
        if self._options.get("forecaster_from") and self._table.find("forecaster") in claims.free(
            self._table
        ):
            self._notes.append(
                f"Column 'forecaster' was not used, since {named('forecaster_from')} names them."
            )
        read = [warning for table in self._tables for warning in table.warnings]
        notes = list(dict.fromkeys([*self._notes, *read, *claims.warnings]))
        return Roles(self._table, self._outcomes, shape, columns, reports, unused, notes)

    def _take_rows(self, needs_outcomes: bool) -> Shape:
        claims, columns, table, options = self._claims, self._columns, self._table, self._options
        columns["outcome"] = claims.take("outcome", self._tables[-1:], required=needs_outcomes)
        if self._outcomes and table.find(column_name(options, "outcome")):
            columns["outcome"] += claims.take("outcome", [table])
        columns["forecaster"] = claims.take("forecaster", [table], forecaster_name(options))
        is_long = bool(columns["forecaster"])
        columns["probability"] = claims.take("probability", [table], required=is_long)
        if columns["probability"] and not is_long:
            table.require("forecaster", "forecaster")
        for each in self._tables:
            self._take_ids(each, required=is_long or self._outcomes is not None)
        for role in EVENT_TIMES:
            columns[role] = claims.take(role, self._tables)
        return "long" if is_long else "wide"

    def _take_form(self, needs_outcomes: bool) -> Shape:
        claims, columns, options = self._claims, self._columns, self._options
        name = forecaster_name(options)
        columns["forecaster"] = claims.take("forecaster", [self._table], name, required=True)
        if options.get("event") and (not self._outcomes or len(event_names(options)) > 1):
            raise InputError(
                f"with {named('by_person', True)} the headings name the events, and "
                f"{named('event')} can only name the one column of them in {named('outcomes')}"
            )
        answered = {role for role, _ in self._answers}
        for role in forms.ANSWER_ROLES:
            is_needed = (role == "outcome" and needs_outcomes) or bool(options.get(role))
            if role in answered and not any(
                table.find(column_name(options, role)) for table in self._tables[1:]
            ):
                continue
            if is_needed and not self._outcomes:
                raise InputError(
                    f"{self._table.source}: no row is called {column_name(options, role)!r}. Add "
                    f"one, with that in place of a name; or name another with {named(role)}; or "
                    f"give a table with a row for each question with {named('outcomes')}"
                )
            columns[role] = claims.take(role, self._tables[1:], required=is_needed)
        if self._outcomes:
            self._take_ids(self._outcomes, required=True)
        return "form"

    def _take_ids(self, table: Table, *, required: bool) -> None:
        parts = [
            column
            for name in event_names(self._options)
            for _, column in self._claims.take("event", [table], name, required=required)
        ]
        if parts:
            self._columns["event"].append(Located(table, event_ids.joined(table, parts)))
        if table is self._table:
            self._notes += event_ids.gap_warnings(table, parts)

    def _reports(self, shape: Shape) -> list[Column]:
        if shape == "long":
            return [self._columns["probability"][0].column]
        if shape == "wide" and (kept := texts(self._options.get("keep"))):
            found = (self._claims.take("keep", [self._table], name)[0].column for name in kept)
            return list(dict.fromkeys(found))
        reports, aside = self._columns_of_numbers()
        notes = [
            f"Columns set aside because they {why}: {listed(aside[why], 30)}." for why in aside
        ]
        if shape == "form" and not reports:
            raise InputError(
                f"{self._table.header_label()}: no column holds numbers, so none can be a "
                f"question. A forecast is a probability, such as 0.7 or 70%. {' '.join(notes)}"
            )
        if shape == "wide" and len(reports) < 2 and ("hold only text" in aside or not reports):
            raise NoSuchColumn(
                f"{self._table.header_label()}: there is no column 'forecaster', so each column "
                f"was taken for a forecaster, but {'only one holds' if reports else 'none holds'} "
                f"numbers. {''.join(note + ' ' for note in notes)}{shape_hints.if_long()}"
                + (f". If there is one forecaster, use {named('keep')}" if reports else "")
            )
        self._notes += notes
        for column in reports:
            self._claims.set_aside(column, "keep")
        return reports

    def _columns_of_numbers(self) -> tuple[list[Column], dict[str, list[str]]]:
        """Among those with no role. Also the names of the others, under the reason."""
        table, numeric, aside = self._table, [], defaultdict(list)
        for column in self._claims.free(table):
            filled = self._cells.filled(column)
            if not column.name or header_key(column.name) == "unnamed:0":
                if filled and column is not table.columns[0]:
                    problem = "this column holds values but has no name. Name it, or delete it"
                    table.refuse_text(filled[0], column, problem)
                if filled:
                    aside["have no name, and begin with"].append(filled[0])
            elif not filled:
                aside["are empty"].append(column.name)
            elif not any(map(written_number, filled)):
                aside["hold only text"].append(column.name)
            else:
                numeric.append(table.require(column.name, "ignore"))
        return numeric, aside
