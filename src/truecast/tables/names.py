"""Ids of events and forecasters. They are text: `007` is not `7`, and `NA` is somebody."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.text import folded, from_spreadsheet
from truecast.tables.options import NamePolicy
from truecast.tables.table import Column, Table, first_true


def number_names(
    texts: Iterable[str], policy: NamePolicy | None, locate: Callable[[str], str]
) -> tuple[list[str], dict[str, int]]:
    """The distinct names in order, and each text's position among them.

    The order is alphabetical, so that nothing depends on the order of rows.
    """
    spellings = {text: unicodedata.normalize("NFC", from_spreadsheet(text)) for text in texts}
    alike = defaultdict(set)
    for name in spellings.values():
        alike[name if policy == "separate" else folded(name)].add(name)
    chosen = {}
    for group in alike.values():
        if len(group) > 1 and policy is None:
            first, second = sorted(group)[:2]
            one, other = (
                next(text for text in spellings if spellings[text] == name)
                for name in (first, second)
            )
            raise InputError(
                f"{locate(other)}: {second!r} is nearly the same as {first!r} "
                f"({locate(one)}). Add --similar-names merge if they are the same, or "
                "--similar-names separate if not"
            )
        chosen.update(dict.fromkeys(group, min(group)))
    names = sorted(set(chosen.values()))
    positions = {name: position for position, name in enumerate(names)}
    return names, {text: positions[chosen[name]] for text, name in spellings.items()}


def number_rows(
    role: str, located: Sequence[tuple[Table, Column]], policy: NamePolicy | None
) -> tuple[list[str], dict[int, Ints]]:
    """The names in a role's columns, and every row's number, under its table's identity."""
    for table, column in located:
        if (row := first_true((np.asarray(column.texts) == "")[column.codes])) is not None:
            table.refuse(row, column, f"the {role} is blank. Fill it in, or delete the row")

    def locate(text: str) -> str:
        table, column = next((part, each) for part, each in located if text in list(each.texts))
        row = int(np.argmax(column.codes == list(column.texts).index(text)))
        return table.cell_label(row, column)

    written = (text for _, column in located for text in column.texts)
    names, numbers = number_names(written, policy, locate)
    return names, {
        id(table): np.array([numbers[text] for text in column.texts])[column.codes]
        for table, column in located
    }
