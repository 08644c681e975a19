"""A sheet's cells as its user sees them."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import python_calamine

from truecast.core.errors import InputError

SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def read_sheet(path: Path, wanted: str | None, option: str) -> tuple[str, list[list[Any]]]:
    """The name and cells of the wanted sheet, or of the only one that is filled."""
    try:
        book = python_calamine.CalamineWorkbook.from_path(path)
        sheets = {n: book.get_sheet_by_name(n) for n in book.sheet_names if wanted in (None, n)}
    except python_calamine.CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from None
    filled = [name for name, sheet in sheets.items() if sheet.start is not None]
    if len(filled) != 1:
        problem = "has several sheets" if filled else f"has no filled sheet {wanted or ''}"
        names = ", ".join(map(repr, book.sheet_names))
        raise InputError(f"{path} {problem.strip()}. Choose one with {option}: {names}")
    (name,) = filled
    cells: list[list[Any]] = sheets[name].to_python(skip_empty_area=False)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        for row, column, text in _valueless_cells(path, name):
            cells += ([] for _ in range(row + 1 - len(cells)))
            cells[row] += [""] * (column + 1 - len(cells[row]))
            cells[row][column] = text
    width = max(map(len, cells))
    for values in cells:
        values += [""] * (width - len(values))
    # A cell merged down several rows belongs to each. One merged across is usually a title.
    for (top, left), (bottom, right) in sheets[name].merged_cell_ranges or ():
        if left == right < width:
            for values in cells[top + 1 : bottom + 1]:
                values[left] = cells[top][left]
    return name, cells


def _valueless_cells(path: Path, sheet: str) -> Iterator[tuple[int, int, str]]:
    """Errors such as #REF!, and formulas never calculated. The library gives them as blanks."""
    with zipfile.ZipFile(path) as archive:
        listed = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        attributes = next(each.attrib for each in listed if each.get("name") == sheet)
        link = next(value for key, value in attributes.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if not re.search(rb't="e"|[<:]f[ >]', xml):
        return
    for cell in ElementTree.fromstring(xml).iterfind(".//{*}c[@r]"):
        value, formula = cell.findtext("{*}v"), cell.findtext("{*}f")
        uncalculated = formula is not None and not value and cell.get("t", "n") == "n"
        if uncalculated or cell.get("t") == "e":
            letters = cell.attrib["r"].rstrip("0123456789")
            column = sum(26**place * (ord(x) - 64) for place, x in enumerate(reversed(letters)))
            yield int(cell.attrib["r"][len(letters) :]) - 1, column - 1, value or f"={formula}"
