"""Rewrites the cells of an .xlsx that calamine would misread, as the text that they show."""

import io
import re
import zipfile
from collections.abc import Collection
from xml.etree import ElementTree

from truecast.tables.sources.workbooks.prepared import (
    Prepared,
    as_percent,
    check_extent,
    part,
    shows_percent,
    with_parts,
)

_BUILT_IN_PERCENTAGES = {"9", "10"}

# A tree of the sheet would take ten times its size in memory, so these go by its text.
_FORMULA = rb"<f\b[^>]*?(?:/>|>(?P<formula>[^<]*)</f>)"
_UNCALCULATED = re.compile(
    rb'<c(?P<cell>(?: (?!t="(?!n"))[^\s>]+)*)>\s*' + _FORMULA + rb"\s*(?:<v ?/>|<v></v>)?\s*</c>"
)
_INLINE_BLANK = re.compile(rb"<c [^>]*><is><t[^>]*>(?:\s|\xc2\xa0)*</t></is></c>")
_FILLED = re.compile(rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?!/)')
_TYPE = re.compile(rb' t="\w+"')


def prepare(label: str, data: bytes, wanted: str | None) -> Prepared:
    archive = zipfile.ZipFile(io.BytesIO(data))
    book = _Book(archive)
    percentages, blanks = book.percent_styles(), book.blank_strings()
    changed = {}
    for name, path in book.sheets().items():
        if wanted in (None, name):
            written = part(archive, path)
            sheet = _as_shown(_without_prefix(written), percentages, blanks)
            _check_extent(f"{label}, sheet {name!r}", sheet)
            if sheet != written:
                changed[path] = sheet
    return Prepared(with_parts(archive, changed) if changed else data)


class _Book:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._links = list(self._tree("xl/_rels/workbook.xml.rels"))

    def sheets(self) -> dict[str, str]:
        """Each one's path in the archive."""
        paths = {link.get("Id"): _path(link) for link in self._links}
        return {
            sheet.attrib["name"]: paths[link]
            for sheet in self._tree("xl/workbook.xml").iterfind(".//{*}sheet")
            for key, link in sheet.attrib.items()
            if key.endswith("}id") and link in paths
        }

    def percent_styles(self) -> list[int]:
        if (path := self._linked("styles")) is None:
            return []
        styles = self._tree(path)
        formats = _BUILT_IN_PERCENTAGES | {
            each.get("numFmtId")
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
            if shows_percent(each.get("formatCode", ""))
        }
        listed = styles.iterfind("{*}cellXfs/{*}xf")
        return [number for number, style in enumerate(listed) if style.get("numFmtId") in formats]

    def blank_strings(self) -> list[int]:
        if (path := self._linked("sharedStrings")) is None:
            return []
        blanks = []
        for _, element in ElementTree.iterparse(io.BytesIO(part(self._archive, path))):
            if element.tag.endswith("}si"):
                blanks.append(not "".join(element.itertext()).strip())
                element.clear()
        return [number for number, is_blank in enumerate(blanks) if is_blank]

    def _linked(self, kind: str) -> str | None:
        paths = (_path(link) for link in self._links if link.get("Type", "").endswith(kind))
        return next((path for path in paths if path in self._archive.namelist()), None)

    def _tree(self, path: str) -> ElementTree.Element:
        return ElementTree.fromstring(part(self._archive, path))


def _path(link: ElementTree.Element) -> str:
    target = link.attrib["Target"]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _without_prefix(sheet: bytes) -> bytes:
    """Some programs write <x:c> for <c>. Calamine takes either."""
    root = re.search(rb"<(\w+:)worksheet", sheet[:1000])
    return sheet.replace(b"<" + root[1], b"<").replace(b"</" + root[1], b"</") if root else sheet


def _as_shown(sheet: bytes, percentages: Collection[int], blanks: Collection[int]) -> bytes:
    sheet = sheet.replace(b' t="e"', b' t="str"')
    if b"<f" in sheet:
        sheet = _UNCALCULATED.sub(lambda m: _text(m["cell"], b"=" + (m["formula"] or b"")), sheet)
    if b"<is>" in sheet:
        sheet = _INLINE_BLANK.sub(b"<c/>", sheet)
    if blanks:
        sheet = re.sub(rb'<c [^>]*\bt="s"[^>]*><v>%b</v></c>' % _any_of(blanks), b"<c/>", sheet)
    if percentages:
        cell = rb'<c(?![^>]* t="(?!n"))(?P<cell>[^>]* s="%b"[^>]*)>' % _any_of(percentages)
        number = rb"\s*(?:%b)?\s*<v>(?P<number>[^<]+)</v>\s*</c>" % _FORMULA
        sheet = re.sub(
            cell + number,
            lambda m: _text(m["cell"], as_percent(m["number"].decode()).encode()),
            sheet,
        )
    return sheet


def _text(attributes: bytes, text: bytes) -> bytes:
    return b'<c%b t="str"><v>%b</v></c>' % (_TYPE.sub(b"", attributes), text)


def _any_of(numbers: Collection[int]) -> bytes:
    return b"(?:%b)" % b"|".join(b"%d" % number for number in numbers)


def _check_extent(label: str, sheet: bytes) -> None:
    letters, numbers = set(), set()
    for cell in _FILLED.finditer(sheet):
        letters.add(cell[1])
        numbers.add(cell[2])
    columns = {sum(26**at * (x - 64) for at, x in enumerate(each[::-1])) - 1 for each in letters}
    check_extent(label, {int(number) - 1 for number in numbers}, columns)
