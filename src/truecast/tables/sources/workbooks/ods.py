"""Rewrites the cells of an .ods that calamine would misread, and finds the merged ones."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from truecast.tables.sources.limits import check_rows, check_shape
from truecast.tables.sources.workbooks.prepared import (
    Cell,
    Prepared,
    as_percent,
    check_extent,
    part,
    with_parts,
)

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"

#: The most that a spreadsheet program has.
_MAX_ROWS = 2**24

_CELL = rb"<table:table-cell ([^>]*%b[^>]*)>"
_ERROR = re.compile(_CELL % b'calcext:value-type="error"')
_PERCENTAGE = re.compile(_CELL % b'office:value-type="percentage"')
_BLANK = re.compile(
    _CELL % b'office:value-type="string"'
    + rb"\s*<text:p>(?:\s|\xc2\xa0|<text:s\b[^>]*/>)*</text:p>(?=\s*</table:table-cell>)"
)
_VALUE = re.compile(rb'(?:office|calcext):(?:value-type|value|string-value)="[^"]*"')


def prepare(label: str, data: bytes, wanted: str | None) -> Prepared:
    archive = zipfile.ZipFile(io.BytesIO(data))
    content = part(archive, "content.xml")
    # With a type and no value, a cell is read from the text inside it.
    content = _ERROR.sub(lambda cell: _retyped(cell, b'office:value-type="string"'), content)
    content = _PERCENTAGE.sub(_as_shown, content)
    content = _BLANK.sub(lambda cell: _retyped(cell, b""), content)
    return Prepared(
        with_parts(archive, {"content.xml": content}), dict(_survey(label, content, wanted))
    )


def _retyped(cell: re.Match[bytes], value: bytes) -> bytes:
    return b"<table:table-cell %b %b>" % (value, _VALUE.sub(b"", cell[1]))


def _as_shown(cell: re.Match[bytes]) -> bytes:
    (number,) = re.findall(r'office:value="([^"]*)"', cell[1].decode())
    shown = f'office:value-type="string" office:string-value="{as_percent(number)}"'
    return _retyped(cell, shown.encode())


def _survey(
    label: str, content: bytes, wanted: str | None
) -> Iterator[tuple[str, list[tuple[Cell, Cell]]]]:
    """Each sheet's merged ranges, once its extent has been checked."""
    sheet = _Sheet(label)
    for _, element in ElementTree.iterparse(io.BytesIO(content)):
        if element.tag == _TABLE + "table-row":
            sheet.add(element)
            element.clear()
        elif element.tag == _TABLE + "table":
            if wanted in (None, name := element.attrib[_TABLE + "name"]):
                check_extent(f"{label}, sheet {name!r}", sheet.rows, sheet.columns)
                yield name, sheet.merged
            sheet = _Sheet(label)


class _Sheet:
    def __init__(self, label: str) -> None:
        self._label, self._top = label, 0
        self.rows: set[int] = set()
        self.columns: set[int] = set()
        self.merged: list[tuple[Cell, Cell]] = []

    def add(self, row: ElementTree.Element) -> None:
        top, left, height = self._top, 0, _count(row, "rows-repeated")
        for cell in row:
            width = _count(cell, "columns-repeated")
            if _VALUE_TYPE in cell.attrib:
                # A few bytes can repeat a cell a billion times.
                check_shape(self._label, height, width)
                check_rows(self._label, top + height, _MAX_ROWS)
                self.columns.update(range(left, left + width))
                if top not in self.rows:
                    self.rows.update(range(top, top + height))
                down, across = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if down > 1 or across > 1:
                    self.merged.append(((top, left), (top + down - 1, left + across - 1)))
            left += width
        self._top += height


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
