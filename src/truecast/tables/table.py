"""A table of text, whatever it came from, that can say where each cell was."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple, NoReturn, SupportsIndex

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.text import folded


def header_key(name: str) -> str:
    """Headers match across case, spaces, hyphens and underscores: `Locks at` is `locks_at`."""
    return folded(name).replace("_", "").replace("-", "")


class Column(NamedTuple):
    """Each distinct text is held, and so parsed, only once."""

    name: str
    #: In order of first appearance, without padding.
    texts: Sequence[str]
    #: Each row's position in `texts`.
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, name: str, texts: Iterable[str], codes: NDArray[Any]) -> "Column":
        merged, distinct = pd.factorize(np.array([text.strip() for text in texts], dtype=object))
        return cls(name.strip(), distinct, merged.astype(np.int32)[codes])

    def text(self, row: int) -> str:
        return self.texts[int(self.codes[row])]


@dataclass(frozen=True)
class Table:
    source: str
    columns: list[Column]
    #: Where each row is in the source, and whether such a place is a "line" or a "row".
    places: Ints
    unit: str = "line"
    header_place: int | None = None
    ragged_rows: int = 0

    def __len__(self) -> int:
        return len(self.places)

    def find(self, name: str) -> Column | None:
        exact = [column for column in self.columns if column.name == name.strip()]
        alike = [column for column in self.columns if header_key(column.name) == header_key(name)]
        matches = exact or alike
        if len(matches) > 1:
            raise InputError(
                f"{self.header_label()}: {len(matches)} columns are named {name!r}. Rename one"
            )
        return matches[0] if matches else None

    def require(self, name: str, option: str) -> Column:
        column = self.find(name)
        if column is None:
            names = [column.name for column in self.columns]
            listed = ", ".join(map(repr, names[:30])) + (", …" if len(names) > 30 else "")
            guess = get_close_matches(name, names, n=1)
            raise InputError(
                f"{self.header_label()}: there is no column {name!r}. The columns are {listed}. "
                f"Name the right one with {option} {repr(guess[0]) if guess else 'COLUMN'}"
            )
        return column

    def header_label(self) -> str:
        place = "" if self.header_place is None else f", {self.unit} {self.header_place}"
        return self.source + place

    def place(self, row: SupportsIndex) -> str:
        return f"{self.unit} {self.places[row]}"

    def cell_label(self, row: int, column: Column) -> str:
        return f"{self.source}, {self.place(row)}, column {column.name!r}"

    def refuse(self, row: int, column: Column, problem: str) -> NoReturn:
        raise InputError(f"{self.cell_label(row, column)}: {problem}")

    def refuse_text(self, code: int, column: Column, problem: str) -> NoReturn:
        """Refuse one of a column's distinct texts, at the place where it first appears."""
        self.refuse(int(np.argmax(column.codes == code)), column, problem)

    def parse(
        self, column: Column, parser: Callable[[str], Any], dtype: type = float
    ) -> NDArray[Any]:
        """Each row's value. The parser's `InputError` gets the place put in front."""
        values: NDArray[Any] = np.empty(len(column.texts), dtype)
        for code, text in enumerate(column.texts):
            try:
                values[code] = parser(text)
            except InputError as error:
                self.refuse_text(code, column, str(error))
        return values[column.codes]


def first_true(flags: NDArray[np.bool_]) -> int | None:
    """The position of the first fault, for a message about it."""
    return int(flags.argmax()) if flags.any() else None


def as_text(value: object) -> str:
    """A typed cell, as it would be written in a CSV file. Spreadsheets hold the id 7 as 7.0."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0") if value == value else ""
    return "" if value is None else str(value)
