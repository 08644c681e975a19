"""Which option has taken each column, so that none is read as two different things."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import quoted
from truecast.tables.options import (
    TIMES,
    ReadingOptions,
    column_name,
    texts,
)
from truecast.tables.table import Column, Located, NoSuchColumn, Table

#: No row can do without these.
_ESSENTIAL = ("event", "forecaster", "probability", "option", "value", "level")


class Claims:
    def __init__(self, tables: Sequence[Table], options: ReadingOptions) -> None:
        self._options: Mapping[str, Any] = options
        self._owners: dict[Column, str] = {}
        self.warnings: list[str] = []
        for name in texts(options.get("ignore")):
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
