"""The user's description of a table, and which of its columns play which role."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from truecast.core.checks import one_of
from truecast.core.errors import InputError
from truecast.core.progress import Progress
from truecast.tables import misread_warnings
from truecast.tables.cells import CellReader
from truecast.tables.names import NamePolicy
from truecast.tables.sources import Opener
from truecast.tables.table import Column, Table, header_key
from truecast.tables.times import DateOrder

_ROLES = ("event", "forecaster", "probability", "outcome")
_TIME_ROLES = ("locks_at", "resolves_at", "submitted_at")
_CHOICES = {
    "date_order": ("day-first", "month-first"),
    "similar_names": ("merge", "separate"),
    "repeats": ("first", "last"),
}


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The options of `backtest` that are about reading. Its docstring describes them."""

    event: str | None = None
    forecaster: str | None = None
    probability: str | None = None
    outcome: str | None = None
    locks_at: str | None = None
    resolves_at: str | None = None
    submitted_at: str | None = None
    outcomes: Any = None
    sheet: str | None = None
    outcomes_sheet: str | None = None
    ignore: Sequence[str] = ()
    missing: Sequence[str] = ()
    percent: bool = False
    yes: Sequence[str] = ()
    no: Sequence[str] = ()
    void: Sequence[str] = ()
    date_order: DateOrder | None = None
    similar_names: NamePolicy | None = None
    repeats: Literal["first", "last"] | None = None
    drop_event: Sequence[str] = ()
    drop_ragged: bool = False

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if getattr(self, name) is not None:
                one_of(_option(name), getattr(self, name), allowed)

    def cell_reader(self) -> CellReader:
        return CellReader(
            missing=self.missing, percent=self.percent, yes=self.yes, no=self.no, void=self.void
        )

    def column_name(self, role: str) -> str:
        return str(getattr(self, role) or role)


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


def _option(role: str) -> str:
    return "--" + role.replace("_", "-")


def assign_roles(source: Any, layout: Layout, progress: Progress) -> Roles:
    expected = [layout.column_name(role) for role in (*_ROLES, *_TIME_ROLES)]
    table = Opener(expected, layout.drop_ragged, sheet=layout.sheet, progress=progress).open(source)
    outcomes = None
    if layout.outcomes is not None or layout.outcomes_sheet is not None:
        opener = Opener(
            expected,
            layout.drop_ragged,
            sheet=layout.outcomes_sheet,
            sheet_option="--outcomes-sheet",
        )
        outcomes = opener.open(source if layout.outcomes is None else layout.outcomes)
    tables = [table, outcomes] if outcomes else [table]
    ignored = [part.find(name) for name in layout.ignore for part in tables]
    for name in layout.ignore:
        if not any(part.find(name) for part in tables):
            table.require(name, "--ignore")
    claimed = {id(column): "--ignore" for column in ignored if column}

    def locate(role: str, within: list[Table], required: bool = False) -> list[Located]:
        name, named = layout.column_name(role), getattr(layout, role) is not None
        found = [Located(part, column) for part in within if (column := part.find(name))]
        if not named:
            found = [located for located in found if id(located.column) not in claimed]
        if not found and (required or named):
            found = [Located(within[-1], within[-1].require(name, _option(role)))]
        for part, column in found:
            if (other := claimed.setdefault(id(column), _option(role))) != _option(role):
                raise InputError(
                    f"{part.header_label()}: column {column.name!r} cannot serve both {other} "
                    f"and {_option(role)}"
                )
        return found

    columns = {"outcome": locate("outcome", tables[-1:], required=True)}
    columns["outcome"] += locate("outcome", [table]) if outcomes and table.find(expected[3]) else []
    columns["forecaster"] = locate("forecaster", [table])
    is_long = bool(columns["forecaster"])
    columns["probability"] = locate("probability", [table], required=is_long)
    if columns["probability"] and not is_long:
        table.require("forecaster", "--forecaster")
    needs_ids = is_long or outcomes is not None
    columns["event"] = [found for part in tables for found in locate("event", [part], needs_ids)]
    for role in _TIME_ROLES:
        # An event is often named by its date, so one column may be both the id and a time.
        shared = {key: claimed.pop(key) for key, by in list(claimed.items()) if by != "--ignore"}
        columns[role] = locate(role, [table] if role == "submitted_at" else tables)
        claimed.update(shared)

    spare = [column for column in table.columns if id(column) not in claimed]
    wide, notes = ([], []) if is_long else _forecaster_columns(table, spare, layout.cell_reader())
    unused = (column for part in tables for column in part.columns if id(column) not in claimed)
    notes += misread_warnings.unused_times(
        unused, [_option(r) for r in _TIME_ROLES if not columns[r]]
    )
    notes += misread_warnings.odd_forecasters(wide)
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
        elif not any(map(cells.is_number, filled)):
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
