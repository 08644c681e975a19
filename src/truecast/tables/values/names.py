"""Ids of events and forecasters. They are text: `007` is not `7`, and `NA` is somebody."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NoReturn

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import from_spreadsheet, listed, quoted
from truecast.tables.cells import as_seen, likeness, without_markup
from truecast.tables.options import NamePolicy
from truecast.tables.table import Column, Located, Table

_ERRORS = {"#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}


def number_names(
    texts: Iterable[str], policy: NamePolicy | None, locate: Callable[[str], str]
) -> tuple[list[str], dict[str, int]]:
    """The distinct names in order, and each text's position among them.

    The order is alphabetical, so that nothing depends on the order of rows.
    """
    spellings = {text: unicodedata.normalize("NFC", from_spreadsheet(text)) for text in texts}
    twins = [] if policy == "separate" else _twins(set(spellings.values()))
    # One spelling for each that a reader could tell from the others.
    visible = ([*{as_seen(name): name for name in group[::-1]}.values()] for group in twins)
    if policy is None and (doubted := [sorted(x, key=_plainest) for x in visible if x[1:]]):
        written = {name: text for text, name in spellings.items()}
        raise _twins_error(doubted, lambda name: locate(written[name]))
    chosen = {name: group[0] for group in twins for name in group}
    names = sorted({chosen.get(name, name) for name in spellings.values()})
    positions = {name: position for position, name in enumerate(names)}
    return names, {text: positions[chosen.get(name, name)] for text, name in spellings.items()}


def _twins(names: set[str]) -> list[list[str]]:
    """The groups that may each be one name, with the plainest spelling first."""
    keys = {name: likeness(name) for name in names}
    known, alike = set(keys.values()), defaultdict(list)
    for name, key in keys.items():
        # A pasted name may bring the next cell or line with it.
        start = key if name.isprintable() else likeness(re.split(r"[\t\r\n]", name)[0])
        alike[start if start in known else key].append(name)
    return sorted(sorted(group, key=_plainest) for group in alike.values() if len(group) > 1)


def _plainest(name: str) -> tuple[bool, str]:
    return as_seen(without_markup(name)) != name or not name.isprintable(), name


def _twins_error(twins: list[list[str]], locate: Callable[[str], str]) -> InputError:
    """The option settles every pair at once, so the user must see the others too."""
    (first, second, *_), *others = twins
    more = f" So are {'; '.join(map(listed, others[:10]))}" if others else ""
    if len(others) > 10:
        more += f"; and {len(others) - 10:,} more"
    return InputError(
        f"{locate(second)}: {quoted(second)} is nearly the same as {quoted(first)} "
        f"({locate(first)}).{more + '.' if more else ''} If near twins are always the same, add "
        f"{named('similar_names', 'merge')}; if never, {named('similar_names', 'separate')}"
    )


def number_rows(
    located: Sequence[Located], policy: NamePolicy | None
) -> tuple[list[str], dict[Table, Ints]]:
    """The names in a role's columns, and for each table, every row's number."""
    for table, column in located:
        if errors := _ERRORS.intersection(column.texts):
            problem = f"{min(errors)!r} is a spreadsheet's error, not a name. Mend it there"
            table.refuse_text(min(errors), column, problem)

    def locate(text: str) -> str:
        table, column = next(each for each in located if text in each.column.texts)
        return table.cell_label(column.first_row(text), column)

    written = (text for _, column in located for text in column.texts)
    names, numbers = number_names(written, policy, locate)
    return names, {
        table: np.array([numbers[text] for text in column.texts])[column.codes]
        for table, column in located
    }


def refuse_blank(role: str, table: Table, row: int, column: Column) -> NoReturn:
    table.refuse(row, column, f"the {role} is blank. Fill it in, or delete the row")
