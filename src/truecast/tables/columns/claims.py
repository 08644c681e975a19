"""Which option has taken each column, so that none is read as two different things."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import quoted
from truecast.tables.cells import CellReader
from truecast.tables.options import (
    TIMES,
    ReadingOptions,
    column_name,
    texts,
)
from truecast.tables.table import Column, Located, NoSuchColumn, Table

#: No row can do without these.
_ESSENTIAL = ("event", "forecaster", "probability", "option", "value", "level")
#: For these, a column with nothing in it is no column.
_MAY_BE_BLANK = ("event", "forecaster", "weight", *TIMES)


class Claims:
    def __init__(
        self, tables: Sequence[Table], options: ReadingOptions, people: Collection[str]
    ) -> None:
        """`people` are those in `ignore` that are no columns."""
        self._options: Mapping[str, Any] = options
        self._owners: dict[Column, str] = {}
        self.warnings: list[str] = []
        self._is_missing = CellReader(options).is_missing
        for name in (name for name in texts(options.get("ignore")) if name not in people):
            found = [column for table in tables if (column := table.find(name))]
            for column in found or [tables[0].require(name, "ignore")]:
                self._owners[column] = "ignore"

    def free(self, table: Table) -> list[Column]:
        return [column for column in table.columns if column not in self._owners]

    def take(
        self, role: str, within: Sequence[Table], name: str | None = None, *, required: bool = False
    ) -> list[Located]:
        """The role's column in each table that has it. One that the user named must be in some."""
        name = column_name(self._options, role) if name is None else name
        found = [Located(table, column) for table in within if (column := table.find(name))]
        if not self._options.get(role):
            found = [located for located in found if not self._rival(role, located.column)]
        if not found and within and (required or self._options.get(role)):
            found = [Located(within[-1], within[-1].require(name, role))]
        if role in _MAY_BE_BLANK and (
            blank := [x for x in found if self._is_blank(role, x.column)]
        ):
            self.set_aside((column for _, column in blank), role)
            found = [located for located in found if located not in blank]
            if not found:
                self._on_blank(role, blank[0], required=required)
        for table, column in found:
            if rival := self._rival(role, column):
                raise InputError(
                    f"{table.header_label()}: column {quoted(column.name)} cannot serve both "
                    f"{named(rival)} and {named(role)}"
                )
            self._check_every_file_has(column, role)
            self._owners.setdefault(column, role)
        return found

    def set_aside(self, columns: Iterable[Column], option: str) -> None:
        for column in columns:
            self._owners.setdefault(column, option)

    def _is_blank(self, role: str, column: Column) -> bool:
        """NA may be a name."""
        is_name = role in ("event", "forecaster")
        return column.texts == [""] if is_name else all(map(self._is_missing, column.texts))

    def _on_blank(self, role: str, blank: Located, *, required: bool) -> None:
        problem = f"column {quoted(blank.column.name)} is blank in every row"
        if required or (self._options.get(role) and role not in TIMES):
            raise NoSuchColumn(
                f"{blank.table.header_label()}: {problem}. Fill it in, or name another with "
                + named(role)
            )
        if self._options.get(role):
            self.warnings.append(f"The {problem}, so {named(role)} did nothing.")

    def _rival(self, role: str, column: Column) -> str | None:
        """The option that has already taken the column, if this role cannot share it."""
        owner = self._owners.get(column)
        # An event is often named by its date, so a time may share its column with another role.
        may_share = role in TIMES and owner != "ignore"
        return None if may_share or owner == role else owner

    def _check_every_file_has(self, column: Column, role: str) -> None:
        if column.absent_from is None or role == "keep":
            return
        problem = f"{column.absent_from} has no column {quoted(column.name)}, as other files have"
        if role in _ESSENTIAL:
            raise NoSuchColumn(
                f"{problem}. Rename its column, or leave the file out. If it holds the outcomes, "
                f"name it with {named('outcomes')}"
            )
        self.warnings.append(f"{problem}, so it is blank there.")
