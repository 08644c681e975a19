"""A table of text, whatever it came from, that can say where each cell was."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, NoReturn, SupportsIndex

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from truecast.core.arrays import Flags, Floats, Ints
from truecast.core.errors import InputError
from truecast.core.numbers import ambiguous_among, two_readings
from truecast.core.option_names import named
from truecast.core.text import folded, listed, quoted


@lru_cache(10_000)  # Many files have the same headings.
def header_key(name: str) -> str:
    """Headers match across case, spaces, hyphens and underscores: `Locks at` is `locks_at`."""
    return folded(name).replace("_", "").replace("-", "")


def closest_heading(name: str, headings: Sequence[str]) -> str | None:
    return next(iter(get_close_matches(name, headings, n=1, cutoff=0.75)), None)


@dataclass(frozen=True, eq=False)
class Column:
    """Each distinct text is held, and so parsed, only once."""

    name: str
    #: In order of first appearance, without padding.
    texts: Sequence[str]
    #: Each row's position in `texts`.
    codes: NDArray[np.int32]
    #: In a table joined from several files, one that has no such column.
    absent_from: str | None = None
    #: For cells gathered from several columns, the name of the one that each stood in.
    headings: "Column | None" = None

    @classmethod
    def of(cls, name: str, texts: Iterable[str], codes: NDArray[Any]) -> "Column":
        positions: dict[str, int] = {}
        merged = [positions.setdefault(text.strip(), len(positions)) for text in texts]
        return cls(name.strip(), list(positions), np.array(merged, dtype=np.int32)[codes])

    def respelled(self, texts: Iterable[str]) -> "Column":
        """With another text in place of each."""
        merged = Column.of(self.name, texts, self.codes)
        return replace(self, texts=merged.texts, codes=merged.codes)

    def text(self, row: SupportsIndex) -> str:
        return self.texts[int(self.codes[row])]

    def rows_where(self, test: Callable[[str], object]) -> Flags:
        return np.array([bool(test(text)) for text in self.texts], dtype=bool)[self.codes]

    def blanked(self, rows: Flags) -> "Column":
        codes = np.where(rows, len(self.texts), self.codes)
        return Column.of(self.name, [*self.texts, ""], codes).take(slice(None))

    def first_row(self, text: str) -> int:
        return int(np.argmax(self.codes == self.texts.index(text)))

    def take(self, rows: NDArray[Any] | slice) -> "Column":
        """Texts that no row holds any more are forgotten, so that they cannot be refused."""
        codes, kept = pd.factorize(self.codes[rows])
        return replace(
            self,
            texts=[self.texts[code] for code in kept.tolist()],
            codes=codes.astype(np.int32),
            headings=self.headings and self.headings.take(rows),
        )


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    columns: list[Column]
    #: Where each row is in the source, and whether such a place is a "line" or a "row".
    places: Ints
    unit: str = "line"
    header_place: int | None = None
    ragged_rows: int = 0
    #: In a table joined from several files, each row's file and unit, such as "a.csv, line".
    origins: Column | None = None
    warnings: Sequence[str] = ()
    #: Spreadsheets separate cells so where the comma marks decimals.
    has_semicolons: bool = False

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: NDArray[Any]) -> "Table":
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            places=self.places[rows],
            origins=self.origins and self.origins.take(rows),
        )

    def with_columns(self, changed: Mapping[Column, Column | None]) -> "Table":
        """Each takes another's place. None leaves that out."""
        columns = (changed.get(column, column) for column in self.columns)
        return replace(self, columns=list(filter(None, columns)))

    @cached_property
    def _by_key(self) -> dict[str, list[Column]]:
        alike = defaultdict(list)
        for column in self.columns:
            alike[header_key(column.name)].append(column)
        return alike

    def find(self, name: str) -> Column | None:
        alike = self._by_key.get(header_key(name), [])
        matches = [column for column in alike if column.name == name.strip()] or alike
        if len(matches) > 1:
            raise InputError(
                f"{self.header_label()}: {len(matches)} columns are named {quoted(name)}. "
                "Rename one"
            )
        return matches[0] if matches else None

    def require(self, name: str, option: str, *, guesses: bool = True) -> Column:
        """`option` is the keyword that names the column. With `guesses`, it takes only a name."""
        column = self.find(name)
        if column is None:
            names = [column.name for column in self.columns]
            remedy = f"Name the right one with {named(option)}"
            if guesses and (close := closest_heading(name, names)):
                remedy = f"If it is {close!r}, use {named(option, close)}"
            raise NoSuchColumn(
                f"{self.header_label()}: there is no column {quoted(name)}. The columns are "
                f"{listed(names, 30)}. {remedy}"
            )
        return column

    def header_label(self) -> str:
        place = "" if self.header_place is None else f", {self.unit} {self.header_place}"
        return self.source + place

    def place(self, row: SupportsIndex) -> str:
        """Enough to tell the row from the table's others."""
        return f"{self.origins.text(row) if self.origins else self.unit} {self.places[row]}"

    @property
    def may_be_typed(self) -> Flags:
        """By row: whether it is from a workbook or a frame, whose cells need not be text."""
        if self.origins:
            return self.origins.rows_where(lambda origin: origin.endswith("row"))
        return np.full(len(self), self.unit == "row")

    def row_label(self, row: SupportsIndex) -> str:
        return self.place(row) if self.origins else f"{self.source}, {self.place(row)}"

    def cell_label(self, row: int, column: Column) -> str:
        heading = column.headings.text(row) if column.headings else column.name
        return f"{self.row_label(row)}, column {quoted(heading)}"

    def refuse(self, row: int, column: Column, problem: str) -> NoReturn:
        raise InputError(f"{self.cell_label(row, column)}: {problem}")

    def refuse_text(self, text: str, column: Column, problem: str) -> NoReturn:
        """Refuse one of a column's texts, at the place where it first appears."""
        self.refuse(column.first_row(text), column, problem)

    def check_separators(self, columns: Sequence[Column]) -> None:
        """For numbers of any size, among which 1,500 could mean two things."""
        if text := ambiguous_among([text for column in columns for text in column.texts]):
            column = next(column for column in columns if text in column.texts)
            self.refuse_text(text, column, two_readings(text))

    def parse(
        self, column: Column, parser: Callable[[str], Any], dtype: type = float
    ) -> NDArray[Any]:
        """Each row's value."""
        return np.fromiter(self.parse_texts(column, parser), dtype)[column.codes]

    def parse_texts(self, column: Column, parser: Callable[[str], Any]) -> Iterator[Any]:
        """Each distinct text's value. The parser's `InputError` gets the place put in front."""
        for text in column.texts:
            try:
                yield parser(text)
            except InputError as error:
                self.refuse_text(text, column, str(error))


class Quantiles(NamedTuple):
    #: In rising order.
    levels: Floats
    #: [report, level], with NaN where there is none.
    values: Floats


class Located(NamedTuple):
    table: Table
    column: Column


class Misread(InputError):
    """Other options may put it right. `mend` has the likeliest, with None for one to leave out."""

    def __init__(self, message: str, mend: Mapping[str, Any] | None = None, why: str = "") -> None:
        """`why` is a sentence on the mend, for a message that is about something else."""
        super().__init__(message)
        self.mend, self.why = mend or {}, why


class NoSuchColumn(Misread):
    """The table may have another shape than the one that it was read as."""


def first_true(flags: Flags) -> int | None:
    """The position of the first fault, for a message about it."""
    return int(flags.argmax()) if flags.any() else None


def combinations_of(columns: Sequence[NDArray[Any]]) -> tuple[Ints, Ints]:
    """Each row's combination of codes, numbered as they appear, and the first row of each."""
    numbers = np.zeros(len(columns[0]), dtype=np.int64)
    for codes in columns:
        numbers = pd.factorize(numbers * (int(codes.max(initial=0)) + 1) + codes)[0]
    return numbers, np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def as_text(value: object) -> str:
    """A typed cell, as it would be written in a CSV file. Spreadsheets hold the id 7 as 7.0."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0") if value == value else ""
    return "" if value is None else str(value)
