"""The options for a table, as a guess fills them in."""

from collections.abc import Collection
from typing import Any

from truecast.tables.cells import CellReader
from truecast.tables.columns.clues import Clues
from truecast.tables.columns.report_columns import is_counter
from truecast.tables.options import (
    OPTIONS,
    TIMES,
    ReadingOptions,
    column_name,
    texts,
    value_names,
)
from truecast.tables.sources.selection import Tables, named_columns
from truecast.tables.table import Table, closest_heading, header_key

#: The options that name a column.
_ROLES = "event", "forecaster", "probability", "value", "outcome", "option", "level", *TIMES


class Draft:
    def __init__(self, tables: Tables, options: ReadingOptions, needs: Collection[str]) -> None:
        """`needs` are the roles that a table of any shape must have."""
        self.table, self.key, self.needs = tables.table, tables.outcomes, needs
        self.tables = [self.table, self.key] if self.key else [self.table]
        self._given, self.cells = options, CellReader(options)
        self.clues = {x: Clues(x, self.cells) for table in self.tables for x in table.columns}
        #: None stands for an option to leave out.
        self.changes: dict[str, Any] = {}
        #: Under each role that needs a column and lacked one, the name that was looked for.
        self.missing: dict[str, str] = {}
        #: A sentence for each choice that its option does not explain.
        self.reasons: list[str] = []

    @property
    def options(self) -> Any:
        return {**self._given, **self.changes}

    def has(self, *names: str) -> bool:
        """Whether any of these options is set."""
        values = map(self.options.get, names)  # Some are frames or arrays, which have no truth.
        return any(bool(x) if isinstance(x, bool | str | list) else x is not None for x in values)

    def add(self, **options: Any) -> None:
        """Those that are not set yet."""
        self.changes |= {name: x for name, x in options.items() if x and not self.has(name)}

    def column(self, role: str, table: Table | None = None) -> Clues | None:
        """The one that has the role. Of several, it is the first."""
        names = value_names(self.options) if role == "value" else texts(self.options.get(role))
        is_by_default = not names and role not in ("option", "level", "value")
        found = filter(None, map((table or self.table).find, [role] if is_by_default else names))
        return next((self.clues[column] for column in found if any(column.texts)), None)

    def take(self, role: str, *columns: Clues | None) -> None:
        """Gives a role that needs a column those that were found for it."""
        self.missing.setdefault(role, role)
        if names := [each.name for each in columns if each]:
            self.changes[role] = names if OPTIONS[role].repeats else names[0]

    def spare(self, table: Table | None = None, but: str | None = None) -> list[Clues]:
        """The filled columns with no role, or with only that one."""
        options = self.options | ({but: None} if but else {})
        if self.key and table is not self.key:  # A contest's solution is headed as its entries are.
            options["outcome"] = None
        names = [*named_columns(options), *value_names(options)]
        taken = set(map(header_key, [*names, column_name(options, "probability")]))
        named = (self.clues[column] for column in (table or self.table).columns if column.name)
        return [x for x in named if x.texts and header_key(x.name) not in taken]

    def reports(self) -> list[Clues]:
        """The spare columns that may hold forecasts."""
        numeric = [x for x in self.spare() if x.is_numeric and not is_counter(x.column, self.cells)]
        numeric = [x for x in numeric if not (x.may_be_ids and x.fit("event"))]
        if self.has("numbers"):
            return [x for x in numeric if x.fit("level") < 2]
        chances = (x for x in numeric if x.may_be_chances)
        return [
            x for x in chances if x.has_fractions or x.fit("probability") or max(x.numbers) > 20
        ]

    def ids(self) -> list[Clues]:
        """The spare columns that may name something."""
        reports = set(self.reports())
        return [x for x in self.spare() if x.may_be_ids and x not in reports and not x.is_yes_or_no]

    def mend_names(self) -> None:
        """An option that names no column gets the nearest name, or else is left to be guessed."""
        names = [column.name for column in self.clues]
        may_be_other = ("outcome", "locks_at", "resolves_at") * self.has("by_person")  # Rows.
        may_be_other += ("probability", "value") * self.has("options", "levels")  # Stems.
        for role in (role for role in _ROLES if role not in may_be_other):
            given = texts(self.options.get(role))
            if absent := [x for x in given if not any(table.find(x) for table in self.tables)]:
                mended = [closest_heading(x, names) if x in absent else x for x in given]
                self.changes[role], self.missing[role] = None, absent[0]
                if None not in mended:
                    self.changes[role] = mended if OPTIONS[role].repeats else mended[0]
