"""Which of a table's columns play which role."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from truecast.core.errors import InputError
from truecast.core.progress import Progress
from truecast.questions.probabilities import written_number
from truecast.tables import misread_warnings
from truecast.tables.cells import CellReader
from truecast.tables.options import ReadingOptions, flag, texts
from truecast.tables.rows import Expectations
from truecast.tables.sources import Sheet, open_table
from truecast.tables.table import Column, Table, header_key

#: Each is also the option that names its column, and the column's default name.
_ROLES = ("event", "forecaster", "probability", "outcome")
_TIME_ROLES = ("locks_at", "resolves_at", "submitted_at")


class Located(NamedTuple):
    table: Table
    column: Column


class Roles(NamedTuple):
    """The forecasts' table, the outcomes' table if there is one, and the columns that matter."""

    table: Table
    outcomes: Table | None
    #: For each role, the column in either table, or in both.
    columns: dict[str, list[Located]]
    #: One column of probabilities for each forecaster. Empty for a long table.
    wide: list[Column]
    notes: list[str]


def _column_name(options: Mapping[str, Any], role: str) -> str:
    return str(options.get(role) or role)


def open_tables(
    source: Any, options: ReadingOptions, progress: Progress
) -> tuple[Table, Table | None]:
    """The forecasts, and the outcomes if they have a table or a sheet of their own."""
    names = [_column_name(options, role) for role in (*_ROLES, *_TIME_ROLES)]
    expected = Expectations(names, drop_ragged=bool(options.get("drop_ragged")))
    table = open_table(source, expected, Sheet(options.get("sheet")), progress)
    second, sheet = options.get("outcomes"), options.get("outcomes_sheet")
    if second is None and sheet is None:
        return table, None
    second_source = source if second is None else second
    return table, open_table(second_source, expected, Sheet(sheet, "--outcomes-sheet"))


class _Claims:
    """Which option has taken each column, so that none is read as two different things."""

    def __init__(self, tables: list[Table], options: ReadingOptions) -> None:
        self._options: Mapping[str, Any] = options
        self._owners: dict[int, str] = {}
        for name in texts(options.get("ignore")):
            found = [column for table in tables if (column := table.find(name))]
            for column in found or [tables[0].require(name, "--ignore")]:
                self._owners[id(column)] = "--ignore"

    def is_free(self, column: Column) -> bool:
        return id(column) not in self._owners

    def take(self, role: str, within: list[Table], *, required: bool = False) -> list[Located]:
        name, is_named = _column_name(self._options, role), self._options.get(role) is not None
        found = [Located(table, column) for table in within if (column := table.find(name))]
        if not is_named:
            found = [located for located in found if not self._rival(role, located.column)]
        if not found and (required or is_named):
            found = [Located(within[-1], within[-1].require(name, flag(role)))]
        for table, column in found:
            if rival := self._rival(role, column):
                raise InputError(
                    f"{table.header_label()}: column {column.name!r} cannot serve both {rival} "
                    f"and {flag(role)}"
                )
            self._owners.setdefault(id(column), flag(role))
        return found

    def _rival(self, role: str, column: Column) -> str | None:
        """The option that keeps the column from this role."""
        owner = self._owners.get(id(column))
        # An event is often named by its date, so a time may share its column with another role.
        may_share = role in _TIME_ROLES and owner != "--ignore"
        return None if may_share else owner


def assign_roles(
    table: Table, outcomes: Table | None, options: ReadingOptions, *, needs_outcomes: bool
) -> Roles:
    tables = [table, outcomes] if outcomes else [table]
    claims = _Claims(tables, options)
    needs_outcomes = needs_outcomes or outcomes is not None
    columns = {"outcome": claims.take("outcome", tables[-1:], required=needs_outcomes)}
    if outcomes and table.find(_column_name(options, "outcome")):
        columns["outcome"] += claims.take("outcome", [table])
    columns["forecaster"] = claims.take("forecaster", [table])
    is_long = bool(columns["forecaster"])
    columns["probability"] = claims.take("probability", [table], required=is_long)
    if columns["probability"] and not is_long:
        table.require("forecaster", "--forecaster")
    needs_ids = is_long or outcomes is not None
    columns["event"] = [
        found for part in tables for found in claims.take("event", [part], required=needs_ids)
    ]
    for role in _TIME_ROLES:
        columns[role] = claims.take(role, [table] if role == "submitted_at" else tables)

    spare = list(filter(claims.is_free, table.columns))
    wide, notes = ([], []) if is_long else _forecaster_columns(table, spare, CellReader(options))
    unused = (column for part in tables for column in part.columns if claims.is_free(column))
    unset = [flag(role) for role in _TIME_ROLES if not columns[role]]
    notes += misread_warnings.unused_times(unused, unset)
    notes += misread_warnings.odd_forecasters(wide)
    if not columns["outcome"]:
        notes.insert(0, misread_warnings.no_outcomes(spare, wide, CellReader(options)))
    return Roles(table, outcomes, columns, wide, notes)


def _forecaster_columns(
    table: Table, spare: list[Column], cells: CellReader
) -> tuple[list[Column], list[str]]:
    forecasters: list[Column] = []
    aside: dict[str, list[str]] = {"hold only text": [], "are empty": [], "have no name": []}
    for column in spare:
        filled = [text for text in column.texts if not cells.is_missing(text)]
        if not column.name or header_key(column.name) == "unnamed:0":
            if filled and column is not table.columns[0]:
                problem = "this column holds values but has no name. Name it, or delete it"
                table.refuse_text(list(column.texts).index(filled[0]), column, problem)
            aside["have no name"] += ["the first"] if filled else []
        elif not filled:
            aside["are empty"].append(repr(column.name))
        elif not any(map(written_number, filled)):
            aside["hold only text"].append(repr(column.name))
        else:
            forecasters.append(table.require(column.name, "--ignore"))
    notes = [
        f"Columns set aside because they {why}: {', '.join(names)}."
        for why, names in aside.items()
        if names
    ]
    if len(forecasters) < 2 and (aside["hold only text"] or not forecasters):
        raise InputError(
            f"{table.header_label()}: there is no column 'forecaster', so each column was taken "
            f"for a forecaster, but {'only one holds' if forecasters else 'none holds'} numbers. "
            "If a row is one forecast, name the columns with --event, --forecaster and "
            f"--probability. Otherwise --ignore the text columns. {' '.join(notes)}".strip()
        )
    return forecasters, notes
