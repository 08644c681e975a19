"""Each format of workbook, read as the text that its cells show."""

import io
import re
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, time
from decimal import Decimal
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, fromstring, iterparse, tostring

from truecast.tables.sources.limits import check_rows, check_shape
from truecast.tables.table import as_text

#: The most that any spreadsheet program has.
_MAX_ROWS = 2**24

_EXCEL = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_LIBRE_OFFICE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)


class SheetText:
    """A sheet's text. Rows and columns count from 1."""

    def __init__(self, file: str, name: str) -> None:
        self.name, self.label, self.width = name, f"{file}, sheet {name!r}", 0
        #: Only those that hold anything, and without their trailing blanks.
        self.rows: dict[int, list[str]] = {}
        #: The left, top, right and bottom of each merged range.
        self.merged: list[tuple[int, int, int, int]] = []

    def add(self, row: int, texts: Iterable[str], height: int = 1) -> None:
        cells = list(map(sys.intern, texts))
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            self.width = max(self.width, len(cells))
            check_rows(self.label, row + height - 1, _MAX_ROWS)
            check_shape(self.label, len(self.rows) + height, self.width)
            self.rows.update(dict.fromkeys(range(row, row + height), cells))


class Worksheet(NamedTuple):
    name: str
    is_visible: bool
    fill: Callable[[SheetText], None]


@cache
def _shows_percent(number_format: str) -> bool:
    """A per cent sign that is quoted or escaped is only a label, and does not scale the number."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def _number(value: float, is_percent: bool) -> str:
    return f"{Decimal(repr(float(value))).scaleb(2):f}%" if is_percent else as_text(value)


def _text(value: object) -> str:
    """A workbook holds a date as its midnight."""
    is_date = isinstance(value, datetime) and value.time() == time()
    return str(value)[:10] if is_date else as_text(value)


class StrictOpenXml(Exception):
    """Excel's other kind of .xlsx, in which openpyxl finds no sheet."""


class _NumberFormats(NamedTuple):
    """Stands in for an .xlsx's archive, to give its stylesheet without fonts, fills or borders."""

    archive: zipfile.ZipFile

    def read(self, path: str) -> bytes:
        given, kept = fromstring(self.archive.read(path)), Element("styleSheet")
        kept.extend(given.iterfind("{*}numFmts"))
        styles = SubElement(kept, "cellXfs")
        for style in given.iterfind("{*}cellXfs/{*}xf"):
            SubElement(styles, "xf", numFmtId=style.get("numFmtId", "0"))
        return bytes(tostring(kept))


def _xlsx(data: bytes) -> Iterator[Worksheet]:
    """openpyxl refuses any part that strays from the standard, so it reads only those needed."""
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.styles.stylesheet import apply_stylesheet

    reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    with warnings.catch_warnings(action="ignore"):  # Of features that a saved copy would lose.
        reader.read_manifest()
        reader.read_strings()
        reader.read_workbook()
        apply_stylesheet(_NumberFormats(reader.archive), reader.wb)
        reader.read_worksheets()
        paths = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
    if not paths:
        raise StrictOpenXml
    for sheet in reader.wb.worksheets:
        xml = reader.archive.open(paths[sheet.title])
        yield Worksheet(
            sheet.title, sheet.sheet_state == "visible", partial(_fill_xlsx, sheet, xml)
        )


def _fill_xlsx(sheet: Any, xml: Any, shown: SheetText) -> None:
    from openpyxl import utils
    from openpyxl.utils.escape import unescape

    def text(cell: Any) -> str:
        value = cell.value
        if type(value) in (int, float):
            return _number(value, cell.has_style and _shows_percent(cell.number_format))
        return unescape(value) if isinstance(value, str) else _text(value)

    # Read-only openpyxl leaves out merged ranges, and gives a formula with no value as a blank.
    formulas: dict[int, dict[int, str]] = {}
    last_row = 0
    for _, element in iterparse(xml):
        if element.tag == _EXCEL + "mergeCell":
            shown.merged.append(utils.range_boundaries(element.attrib["ref"]))
        elif element.tag == _EXCEL + "row":
            row, column = int(float(element.get("r", last_row + 1))), 0
            check_rows(shown.label, row, _MAX_ROWS)
            if row <= last_row:  # openpyxl would skip it.
                raise ValueError(f"row {row} comes after row {last_row}")
            last_row = row
            for cell in element:
                left, place = column, cell.get("r")
                column = utils.coordinate_to_tuple(place)[1] if place else column + 1
                if column <= left:
                    raise ValueError(f"cell {place} is out of order")
                formula = cell.findtext(_EXCEL + "f")
                if formula is not None and _has_no_value(cell):
                    formulas.setdefault(row, {})[column] = f"={formula}"
            element.clear()

    sheet.reset_dimensions()  # Some programs state too few rows, and the rest would be lost.
    with warnings.catch_warnings(action="ignore"):
        # It stops at the last row, since openpyxl may refuse the filters and margins that follow.
        for row, cells in enumerate(islice(sheet.iter_rows(), last_row), start=1):
            if not cells:  # There may be a million before a stray space.
                continue
            texts = ["" if cell.value is None else text(cell) for cell in cells]
            for column, formula in formulas.get(row, {}).items():
                texts[column - 1] = formula
            shown.add(row, texts)


def _has_no_value(cell: Element) -> bool:
    """A formula that gave an empty text has a type, which one that was never calculated lacks."""
    return cell.get("t", "n") == "n" and not cell.findtext(_EXCEL + "v")


def _xls(data: bytes) -> Iterator[Worksheet]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )

    def text(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(cell.value, "#ERROR!"))
        if cell.ctype == xlrd.XL_CELL_DATE:
            when = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return _text(when if cell.value >= 1 else when.time())
        if cell.ctype == xlrd.XL_CELL_NUMBER:
            style = book.format_map[book.xf_list[cell.xf_index].format_key]
            return _number(cell.value, _shows_percent(style.format_str or ""))
        return _text(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)

    def fill(sheet: Any, shown: SheetText) -> None:
        for top, bottom, left, right in sheet.merged_cells:
            shown.merged.append((left + 1, top + 1, right, bottom))
        for row, cells in enumerate(sheet.get_rows(), start=1):
            shown.add(row, map(text, cells))

    return (Worksheet(x.name, not x.visibility, partial(fill, x)) for x in book.sheets())


def _xlsb(data: bytes) -> Iterator[Worksheet]:
    import python_calamine as calamine

    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))

    def fill(name: str, shown: SheetText) -> None:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            shown.merged.append((left + 1, top + 1, right + 1, bottom + 1))
        for row, values in enumerate(sheet.to_python(skip_empty_area=False), start=1):
            shown.add(row, map(as_text, values))

    for sheet in book.sheets_metadata:
        is_visible = sheet.visible == calamine.SheetVisibleEnum.Visible
        yield Worksheet(sheet.name, is_visible, partial(fill, sheet.name))


def _ods(data: bytes) -> Iterator[Worksheet]:
    """The libraries for this format either hold the whole document or hide its percentages."""
    hidden, rows = set(), []
    content = zipfile.ZipFile(io.BytesIO(data)).open("content.xml")  # noqa: SIM115 - in memory
    for _, element in iterparse(content):
        if element.tag == _STYLE + "style":
            if element.find(f"{_STYLE}table-properties[@{_TABLE}display='false']") is not None:
                hidden.add(element.get(_STYLE + "name"))
        elif element.tag == _TABLE + "table-row":
            rows.append((_count(element, "rows-repeated"), list(_ods_cells(element))))
            element.clear()
        elif element.tag == _TABLE + "table":
            if name := element.get(_TABLE + "name"):
                is_visible = element.get(_TABLE + "style-name") not in hidden
                yield Worksheet(name, is_visible, partial(_fill_ods, rows))
            rows = []


class _OdsCell(NamedTuple):
    text: str
    #: From 1, with how many columns repeat it, and how many rows and columns it is merged over.
    column: int
    repeats: int
    down: int
    across: int


def _ods_cells(row: Element) -> Iterator[_OdsCell]:
    column = 1
    for cell in row:
        repeats = _count(cell, "columns-repeated")
        if (text := _ods_text(cell)).strip():
            spans = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            yield _OdsCell(sys.intern(text), column, repeats, *spans)
        column += repeats


def _fill_ods(rows: list[tuple[int, list[_OdsCell]]], shown: SheetText) -> None:
    top = 1
    for height, cells in rows:
        texts: list[str] = []
        for text, left, repeats, down, across in cells:
            check_shape(shown.label, height, left - 1 + repeats)  # Before it is repeated.
            texts += [""] * (left - 1 - len(texts)) + [text] * repeats
            if down > 1 or across > 1:
                shown.merged.append((left, top, left + across - 1, top + down - 1))
        shown.add(top, texts, height)
        top += height


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _ods_text(cell: Element) -> str:
    kind = cell.get(_OFFICE + "value-type")
    is_error = cell.get(_LIBRE_OFFICE + "value-type") == "error"  # It may have the value 0.
    if kind in ("float", "currency", "percentage") and not is_error:
        return _number(float(cell.attrib[_OFFICE + "value"]), kind == "percentage")
    if kind == "date":
        return _text(datetime.fromisoformat(cell.attrib[_OFFICE + "date-value"]))
    if kind == "boolean":
        return str(cell.attrib[_OFFICE + "boolean-value"].lower() in ("true", "1"))
    paragraphs = cell.findall(_TEXT + "p")
    if not kind and not paragraphs:  # A blank, or a formula that was never calculated.
        return cell.get(_TABLE + "formula", "").removeprefix("of:")
    return cell.get(_OFFICE + "string-value") or "\n".join(map(_ods_words, paragraphs))


def _ods_words(element: Element) -> str:
    if element.tag == _TEXT + "s":
        return " " * min(int(element.get(_TEXT + "c", 1)), 1000)
    own = {_TEXT + "tab": "\t", _TEXT + "line-break": "\n"}.get(element.tag, element.text or "")
    return own + "".join(_ods_words(child) + (child.tail or "") for child in element)


#: By a file's ending, what lists its sheets.
FORMATS = {".xlsx": _xlsx, ".xlsm": _xlsx, ".xls": _xls, ".xlsb": _xlsb, ".ods": _ods}
