"""Chooses a workbook's sheet, and gives its rows with any merged cells filled in."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from truecast.core.errors import InputError
from truecast.core.numbers import written_number
from truecast.core.option_names import named
from truecast.core.text import listed
from truecast.tables.cells import is_yes_or_no
from truecast.tables.sources.finding import File
from truecast.tables.sources.limits import check_shape
from truecast.tables.sources.rows import Empty, Expectations, PlacedRow, in_batches, tabulate
from truecast.tables.sources.workbooks import FORMATS, SheetText, StrictOpenXml
from truecast.tables.table import Table, header_key

#: Blank cells that cost too little to object to.
_HARMLESS_CELLS = 2_000_000
#: As `header_key` spells them.
_NOTES = re.compile(
    r"readme(first)?|notes?|about|info|instructions|cover|codebook|(data)?dictionary|metadata"
)


def read_sheet(
    file: File, data: bytes, wanted: str | None, option: str, expected: Expectations
) -> Table:
    """The sheet that `option` names, or else the only visible one that holds a table."""
    filled = []
    try:
        sheets = list(FORMATS[file.suffix](data))
        for name, is_visible, fill in sheets:
            if name == wanted or (wanted is None and is_visible):
                fill(shown := SheetText(file.label, name))
                filled += [shown] if shown.rows else []
    except (InputError, MemoryError):
        raise
    except StrictOpenXml:
        raise InputError(
            f"{file.label} seems to be saved as Strict Open XML, which cannot be read. In Excel, "
            "choose Save As, and the type 'Excel Workbook (*.xlsx)'"
        ) from None
    except Exception as error:  # The libraries raise errors of every class for a damaged file.
        raise InputError(
            f"{file.label} cannot be read as a {file.suffix} workbook: {error}. "
            "If it opens in a spreadsheet, save it again from there, with no password"
        ) from None
    if not filled and wanted is None:
        raise Empty(f"{file.label} is empty")
    warnings = []
    if len(tables := [each for each in filled if not _is_notes(each)]) == 1 and filled[1:]:
        filled, warnings = tables, [f"Only {tables[0].label} was read. The others hold notes."]
    if len(filled) != 1:
        problem = "has several sheets" if filled else f"has no filled sheet {wanted!r}"
        names = listed([sheet.name for sheet in sheets], 30, "or")
        raise InputError(f"{file.label} {problem}. Choose one with {named(option)}: {names}")
    _check_extent(filled[0])
    table = tabulate(filled[0].label, "row", in_batches(_unmerged(filled[0])), expected)
    if file.suffix == ".xlsb":
        warnings.append(
            f"In {file.label}, an error cell is read as blank, 70% as 0.7, and a merged cell only "
            "in its first row. If it has any, save it as .xlsx."
        )
    return replace(table, warnings=warnings)


def _is_notes(shown: SheetText) -> bool:
    """By its name, or since it lacks two rows of two cells."""
    wide_rows = (cells for cells in shown.rows.values() if sum(map(bool, cells)) > 1)
    return bool(_NOTES.fullmatch(header_key(shown.name))) or len(list(islice(wide_rows, 2))) < 2


def _check_extent(shown: SheetText) -> None:
    used = {column for cells in shown.rows.values() for column, text in enumerate(cells) if text}
    height = max(shown.rows) - min(shown.rows) + 1
    if height * (shown.width - min(used)) > 4 * len(shown.rows) * len(used) + _HARMLESS_CELLS:
        raise InputError(
            f"{shown.label} reaches to row {max(shown.rows):,} and column {shown.width:,}, far "
            "past the rest of its cells. Press Ctrl+End to find the stray ones, and delete them"
        )
    check_shape(shown.label, height, shown.width)


def _unmerged(shown: SheetText) -> Iterator[PlacedRow]:
    """A merged cell belongs to every place that it covers, unless it is a title merged across."""
    starting = defaultdict(list)
    for left, top, right, bottom in shown.merged:
        starting[top].append((bottom, left - 1, right))
    covering: list[tuple[int, int, list[str]]] = []
    for place in range(min(shown.rows), max(shown.rows) + 1):
        cells = shown.rows.get(place, [])
        cells = cells + [""] * (shown.width - len(cells))
        for last, left, stop in starting.get(place, ()):
            covered = cells[left:stop]
            stands_alone = not any(cells[:left]) and not any(cells[stop:])
            if covered and (stop - left == 1 or (_is_value(covered[0]) and not stands_alone)):
                covering.append((last, left, covered[:1] * len(covered)))
        for _, left, texts in covering:
            cells[left : left + len(texts)] = texts
        covering = [each for each in covering if each[0] > place]
        yield place, cells


def _is_value(text: str) -> bool:
    return bool(written_number(text) or is_yes_or_no(text))
