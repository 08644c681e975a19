"""Finds the errors and percentages in an .xls, which cannot be rewritten as the newer kinds can."""

import io
from collections.abc import Iterator
from typing import Any

import xlrd

from truecast.tables.sources.workbooks.prepared import Cell, Prepared, as_percent, shows_percent


def prepare(label: str, data: bytes, wanted: str | None) -> Prepared:
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    sheets = [sheet for sheet in book.sheets() if wanted in (None, sheet.name)]
    return Prepared(data, shown={sheet.name: dict(_misread(book, sheet)) for sheet in sheets})


def _misread(book: Any, sheet: Any) -> Iterator[tuple[Cell, str]]:
    formats = (book.format_map[style.format_key].format_str or "" for style in book.xf_list)
    is_percent = list(map(shows_percent, formats))
    for row, cells in enumerate(sheet.get_rows()):
        for column, cell in enumerate(cells):
            if cell.ctype == xlrd.XL_CELL_ERROR:
                yield (row, column), xlrd.error_text_from_code.get(cell.value, "#ERROR!")
            elif cell.ctype == xlrd.XL_CELL_NUMBER and is_percent[cell.xf_index]:
                yield (row, column), as_percent(str(cell.value))
