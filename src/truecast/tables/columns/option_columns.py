"""Tables with a column for each option: `B365H`, `Winner [north]`, or a cell with a list."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from truecast.core.errors import InputError
from truecast.core.numbers import plain_number, split_numbers
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.questions.asking import read_edges, read_options, with_options
from truecast.tables.cells import CellReader, likeness
from truecast.tables.options import ReadingOptions
from truecast.tables.table import Column, Table, header_key

_SEPARATORS = " _-.:|/([\t\n\xa0–"
#: The last bracket after a space opens the option, which may be an interval such as [0,1).
_GRID = re.compile(r"(.+\s|[^\[]+)\[(.+)\]", re.DOTALL)


class Heading(NamedTuple):
    """What a column of forecasts is about."""

    column: Column
    #: The forecaster in a wide table, or the event in a form.
    name: str
    #: Blank unless the column is one option's.
    option: str = ""
    #: If it is one quantile's.
    level: float | None = None


class GivenOptions(NamedTuple):
    """What the user said about the options."""

    names: tuple[str, ...] | None
    ordered: bool
    edges: tuple[float, ...] | None
    #: Where each event has edges of its own.
    edges_column: str | None

    @classmethod
    def of(cls, options: ReadingOptions) -> "GivenOptions":
        bins = options.get("bins")
        column = bins if isinstance(bins, str) and bins[:1].isalpha() and "," not in bins else None
        names, edges = read_options(options.get("options")), None if column else read_edges(bins)
        if names is not None:
            with_options(names, False, edges)  # So that a fault in them is not blamed on a row.
        return cls(names, bool(options.get("ordered")), edges, column)


def _stem(name: str, option: str) -> str | None:
    """What comes before the option, in a name that ends with it."""
    words = r"[\s_-]*".join(map(re.escape, re.split(r"[\s_]+", option)))
    found = re.search(rf"{words}[)\]]?$", name, re.IGNORECASE)
    return name[: found.start()].rstrip(_SEPARATORS) if found else None


def by_stem(columns: Sequence[Column], options: Sequence[str]) -> dict[str, list[Heading]]:
    """Every way to read a column's name as a stem and an option, under the stem's key."""
    stems = defaultdict(list)
    endings = [(option, header_key(option).rstrip(")]")) for option in sorted(options, key=len)]
    for column in columns:
        key = header_key(column.name).rstrip(")]")
        # Under one stem the longest option wins, so that X-1 is X's chance of -1, and not of 1.
        readings = {
            header_key(stem): Heading(column, stem, option)
            for option, ending in endings
            if key.endswith(ending) and (stem := _stem(column.name, option)) is not None
        }
        for stem_key, heading in readings.items():
            stems[stem_key].append(heading)
    return stems


def lacking(headings: Sequence[Heading], options: Sequence[str]) -> list[str]:
    present = {heading.option for heading in headings}
    return [option for option in options if option not in present]


def _hold_numbers(headings: Sequence[Heading], cells: CellReader) -> bool:
    return any(cells.has_numbers(each.column) for each in headings)


def full_sets(
    table: Table, stems: dict[str, list[Heading]], options: Sequence[str], cells: CellReader
) -> dict[str, list[Heading]]:
    """The stems that have a column for every option, and some numbers."""
    full = {
        key: each
        for key, each in stems.items()
        if not lacking(each, options) and _hold_numbers(each, cells)
    }
    owners: dict[object, Heading] = {}
    for key, headings in full.items():
        for heading in headings:
            table.find(heading.column.name)  # It refuses two columns with one name.
            for claim in (heading.column, (key, heading.option)):
                if (other := owners.setdefault(claim, heading)) is not heading:
                    raise InputError(
                        f"{table.header_label()}: column {quoted(heading.column.name)} could be "
                        f"option {quoted(heading.option)} of {quoted(heading.name)}, but "
                        f"{quoted(other.column.name)} is read as option {quoted(other.option)} of "
                        f"{quoted(other.name)}. Rename one, as in {other.name}_{other.option}"
                    )
    return {key: [each._replace(name=set_[0].name) for each in set_] for key, set_ in full.items()}


def no_full_set(
    table: Table, free: Sequence[Column], options: Sequence[str], problem: str
) -> InputError:
    keys = set(map(header_key, options))
    likely = [x.name for x in free if len(keys.intersection(map(header_key, x.texts[:999]))) > 1]
    if likely:
        remedy = f"If a row is one option's, add {named('option', likely[0])}"
    else:
        remedy = (
            f"The columns are {listed([column.name for column in table.columns], 30)}. Check "
            f"{named('options')}, or if a row is one option's, name the column that says which "
            f"with {named('option')}"
        )
    return InputError(f"{table.header_label()}: {problem}. {remedy}")


def from_lists(
    table: Table, column: Column, options: Sequence[str], cells: CellReader
) -> list[Heading]:
    """A column whose cells are whole reports, as a column for each option and one for yes/no."""
    parts = {text: split_numbers(text) for text in cells.filled(column)}
    lists = {text: each for text, each in parts.items() if len(each) == len(options)}
    if not any("." in text for text in parts):  # Then 0,8 is one number.
        lists = {text: each for text, each in lists.items() if not plain_number(text)}
    if not lists:
        return []
    for text in parts:
        if text not in lists and len(parts[text]) > 1 and not plain_number(text):
            problem = (
                f"{quoted(text)} is not a list of {len(options)} numbers. Give one for each of "
                f"{listed(options)}, in that order"
            )
            table.refuse_text(text, column, problem)

    def part(texts: list[str]) -> Column:
        return Column.of(column.name, texts, column.codes)

    headings = [
        Heading(part([lists[x][at] if x in lists else "" for x in column.texts]), "", option)
        for at, option in enumerate(options)
    ]
    plain = part(["" if text in lists else text for text in column.texts])
    return [*headings, Heading(plain, "")]


def grid_question(column: Column) -> str:
    """Its heading, without any option in brackets."""
    return found[1] if (found := _GRID.fullmatch(column.name)) else column.name


def grids(columns: Sequence[Column], answered: Collection[str], cells: CellReader) -> list[Heading]:
    """A form's choices. A heading that the outcomes name in full is a question of its own."""
    known, stems = set(map(likeness, answered)), defaultdict(list)
    plain = {likeness(column.name) for column in columns}  # A quiz has Q, Q [Score] and so on.
    for column in columns:
        if found := _GRID.fullmatch(column.name):
            stems[likeness(found[1])].append(Heading(column, found[1].strip(), found[2].strip()))
    return [
        heading._replace(name=grid[0].name)
        for stem, grid in stems.items()
        if len(grid) > 1
        and stem not in plain
        and _hold_numbers(grid, cells)
        and not any(likeness(each.column.name) in known for each in grid)
        for heading in grid
    ]
