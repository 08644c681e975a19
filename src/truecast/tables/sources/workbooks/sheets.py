"""Chooses a workbook's sheet, and gives its rows as text."""

import io
import struct
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

import python_calamine
import xlrd
import xlrd.compdoc

from truecast.core.errors import InputError
from truecast.core.numbers import written_number
from truecast.core.option_names import named
from truecast.core.text import listed
from truecast.questions.yes_no import YES_NO
from truecast.tables.sources.finding import File
from truecast.tables.sources.rows import Empty, PlacedRow, TextRows, in_batches
from truecast.tables.sources.workbooks import ods, xls, xlsx
from truecast.tables.sources.workbooks.prepared import Cell, Prepared
from truecast.tables.table import as_text

_PREPARE = {".xlsx": xlsx.prepare, ".xlsm": xlsx.prepare, ".ods": ods.prepare, ".xls": xls.prepare}
_VISIBLE = python_calamine.SheetVisibleEnum.Visible
_DAMAGED = (
    python_calamine.CalamineError,
    zipfile.BadZipFile,
    ElementTree.ParseError,
    xlrd.XLRDError,
    xlrd.compdoc.CompDocError,
    LookupError,
    ValueError,
    struct.error,
)


class Sheet(NamedTuple):
    """Which sheet of a workbook to read, and the option that names it, for messages."""

    name: str | None = None
    option: str = "sheet"


def read_sheet(file: File, data: bytes, wanted: Sheet) -> tuple[TextRows, list[str]]:
    """The rows of the wanted sheet, or of the only one that is filled, and any warning."""
    try:
        prepare = _PREPARE.get(file.suffix)
        prepared = prepare(file.label, data, wanted.name) if prepare else Prepared(data)
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(prepared.data))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.name == wanted.name or (wanted.name is None and sheet.visible == _VISIBLE)
        ]
        filled = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.start is not None]
    except InputError:
        raise
    except _DAMAGED as error:
        raise InputError(
            f"{file.label} cannot be read as a {file.suffix} workbook: {error}. If it opens in a "
            "spreadsheet, save it again from there, with no password"
        ) from None
    if len(filled) != 1:
        raise _no_single_sheet(file.label, len(filled), wanted, book.sheet_names)
    (sheet,) = filled
    merged = sheet.merged_cell_ranges or prepared.merged.get(sheet.name, ())
    rows = _rows(sheet, prepared.shown.get(sheet.name, {}))
    if merged:
        rows = _unmerged(rows, merged)
    warning = (
        f"In {file.label}, an error cell is read as blank, 70% as 0.7, and a merged cell only in "
        "its first row. If it has any, save it as .xlsx."
    )
    source = f"{file.label}, sheet {sheet.name!r}"
    return TextRows(source, "row", in_batches(rows)), [] if prepare else [warning]


def _no_single_sheet(label: str, filled: int, wanted: Sheet, names: list[str]) -> InputError:
    if not filled and wanted.name is None:
        return Empty(f"{label} is empty")
    problem = "has several sheets" if filled else f"has no filled sheet {wanted.name!r}"
    return InputError(
        f"{label} {problem}. Choose one with {named(wanted.option)}: {listed(names, 30, 'or')}"
    )


def _rows(sheet: Any, shown: Mapping[Cell, str]) -> Iterator[PlacedRow]:
    corrections = defaultdict(list)
    for (row, column), text in shown.items():
        corrections[row].append((column, text))
    margin = [""] * sheet.start[1]
    for row, values in enumerate(sheet.iter_rows()):
        cells = [*margin, *map(as_text, values)]
        for column, text in corrections.get(row, ()):
            cells[column] = text
        yield row + 1, cells


def _unmerged(
    rows: Iterator[PlacedRow], merged: Sequence[tuple[Cell, Cell]]
) -> Iterator[PlacedRow]:
    """A merged cell belongs to every place that it covers. But a title is merged across too."""
    starting = defaultdict(list)
    for (top, left), (bottom, right) in merged:
        starting[top + 1].append((bottom + 1, left, right + 1))
    covering: list[tuple[int, int, list[str]]] = []
    for place, row in rows:
        cells = list(row)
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
    return bool(written_number(text) or YES_NO.outcome_named(text.casefold()))
