"""A workbook reads as the text that its cells show."""

import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from helpers import CASES

import truecast as tc
from truecast.tables.sources.rows import Expectations
from truecast.tables.sources.source import Source, open_table

HEADER = "event,a,b,outcome\n"
SHEET = "xl/worksheets/sheet1.xml"


def means(table, **options):
    return tc.backtest(table, learner="wsu", **options).forecasts[["mean", "outcome"]].to_numpy()


def cells_of(path):
    table = open_table(Source(path), Expectations(["x"]))
    return [[column.text(row) for column in table.columns] for row in range(len(table))]


def rewritten(source, target, part, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()) if part in name else old.read(name))
    return target


@pytest.fixture
def xlsx(tmp_path):
    """A sheet with the header x, y above these rows of XML. It claims to have one row."""

    def make(rows):
        book = openpyxl.Workbook()
        book.active.append(["x", "y"])
        book.save(saved := tmp_path / "saved.xlsx")
        end = "</sheetData>"
        return rewritten(saved, tmp_path / "t.xlsx", SHEET, lambda x: x.replace(end, rows + end))

    return make


@pytest.fixture
def ods(tmp_path):
    def make(row, repeats=1):
        def change(xml):
            sheet = (
                f'<table:table table:name="s"><table:table-row>{ods_text("x")}{ods_text("y")}'
                f'</table:table-row><table:table-row table:number-rows-repeated="{repeats}">{row}'
                '</table:table-row></table:table><table:table table:name="lists" '
                f'table:style-name="off"><table:table-row>{ods_text("z")}</table:table-row>'
            )
            style = (
                '<style:style style:name="off"><style:table-properties table:display="false"/>'
                "</style:style>"
            )
            xml = xml[: xml.index("<table:table ")] + sheet + xml[xml.rindex("</table:table>") :]
            return xml.replace("<office:automatic-styles>", f"<office:automatic-styles>{style}")

        return rewritten(
            CASES / "workbooks" / "saved_by_calc.ods", tmp_path / "t.ods", "content.xml", change
        )

    return make


def ods_text(text, more=""):
    return (
        f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p>'
        "</table:table-cell>"
    )


@pytest.mark.parametrize("ending", ["xlsx", "ods", "xls"])
def test_percentages_formulas_merges_and_errors_in_each_kind_of_workbook(ending):
    path = CASES / "workbooks" / f"saved_by_calc.{ending}"  # By LibreOffice 7.4.
    read = means(path, sheet="good", percent=True).ravel()
    assert read == pytest.approx([0.55, 1, 0.15, 1, 0.275, 0])
    with pytest.raises(tc.InputError, match="row 3, column 'a': '#DIV/0!'"):
        tc.backtest(path, sheet="broken")


def test_a_hidden_sheet_and_a_merged_heading_are_not_data(tmp_path):
    book = openpyxl.Workbook()
    for row in (HEADER.strip().split(","), [1], ["e", 0.1, 0.3, 0]):
        book.active.append(row)
    book.active.merge_cells("A2:D2")
    lists = book.create_sheet("lists")
    lists["A1"], lists.sheet_state = "yes", "veryHidden"
    book.save(tmp_path / "t.xlsx")
    assert means(tmp_path / "t.xlsx").tolist() == [[pytest.approx(0.2), 0]]


def test_a_far_cell_that_holds_something_is_refused_by_its_place(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b", "outcome"], [0.1, 0.2, 1]):
        book.active.append(row)
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(tc.InputError, match="row 1,048,576 and column 16,384"):
        tc.backtest(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.626, "0%", "62.6%"),
        (1, "0.00%", "100%"),
        (70, '0"%"', "70"),
        (7.0, "General", "7"),
        (True, "General", "True"),
        (date(2024, 3, 14), "d/m/yy", "2024-03-14"),
        (datetime(2024, 3, 14, 18, 30), "d/m/yy", "2024-03-14 18:30:00"),
        ("a_x000D_b", "General", "a\rb"),
    ],
)
def test_a_cell_of_an_xlsx(tmp_path, value, number_format, text):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "x", value
    book.active["A2"].number_format = number_format
    book.save(tmp_path / "t.xlsx")
    assert cells_of(tmp_path / "t.xlsx") == [[text]]


@pytest.fixture
def formatted(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "y", "z"], [0.7, 0.125, date(2024, 3, 14)]):
        book.active.append(row)
    book.active["A1"].font = openpyxl.styles.Font(bold=True)  # Two styles with one number format.
    book.active["A2"].number_format, book.active["B2"].number_format = "0%", "0.0%"
    book.save(path := tmp_path / "saved.xlsx")
    return path


@pytest.mark.parametrize(
    ("part", "usual", "odd"),
    [
        ("styles", "<fill>.*?</fill>", "<fill/>"),
        ("styles", 'color theme="1"', 'color rgb="FFF"'),
        ("styles", 'family val="2"', 'family val="34"'),
        ("styles", "<xf ", '<xf xxid="1" '),
        ("styles", "(<xf [^>]*)/>", r'\1><alignment vertical="middle"/></xf>'),
        ("styles", "<cellStyleXfs.*</cellStyleXfs>", ""),
        ("core.xml", r"T\d\d:\d\d:\d\dZ", ""),
        (
            "xl/workbook.xml",
            "<definedNames ?/>",
            '<definedNames><definedName name="_xlnm.Print_Titles" localSheetId="0">#N/A'
            "</definedName></definedNames>",
        ),
        (SHEET, 'left="0.75"', 'left=""'),
        (
            SHEET,
            "</sheetData>",
            '</sheetData><dataValidations><dataValidation sqref="A:A"/></dataValidations>',
        ),
    ],
    ids=["fill", "colour", "font", "xf", "align", "named", "created", "titles", "margin", "rule"],
)
def test_an_xlsx_is_read_whatever_other_programs_write_beside_its_cells(
    formatted, tmp_path, part, usual, odd
):
    def change(xml):
        assert re.search(usual, xml)
        return re.sub(usual, odd, xml)

    path = rewritten(formatted, tmp_path / "t.xlsx", part, change)
    assert cells_of(path) == [["70%", "12.5%", "2024-03-14"]]


def test_a_strict_xlsx_is_refused_with_the_cause_and_the_remedy(formatted, tmp_path):
    def strict(xml):
        usual = r"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006"
        xml = xml.replace("<workbook ", '<workbook conformance="strict" ')
        return re.sub(usual, r"purl.oclc.org/ooxml/\1", xml)

    with pytest.raises(tc.InputError, match=r"t\.xlsx .* Strict Open XML.* 'Excel Workbook"):
        cells_of(rewritten(formatted, tmp_path / "t.xlsx", "", strict))


def test_rows_past_the_stated_size_and_cells_with_no_stated_place_are_read(xlsx):
    rows = '<row><c><v>1</v></c><c t="str"><f>""</f><v/></c></row>'
    rows += '<row><c><f>1+1</f><v>2</v></c><c><f t="shared" si="0"/></c></row>'
    assert cells_of(xlsx(rows)) == [["1", ""], ["2", "="]]


@pytest.mark.parametrize(
    "rows",
    [
        '<row r="3"><c r="A3"><v>1</v></c></row><row r="2"><c r="A2"><v>2</v></c></row>',
        '<row r="2"><c r="B2"><v>1</v></c><c r="A2"><v>2</v></c></row>',
    ],
    ids=["rows", "cells"],
)
def test_nothing_that_is_saved_out_of_order_is_lost_in_silence(xlsx, rows):
    with pytest.raises(tc.InputError, match="save it again"):
        cells_of(xlsx(rows))


@pytest.mark.parametrize(
    ("attributes", "inside", "text"),
    [
        ('office:value-type="currency" office:value="2.5"', "<text:p>$2.50</text:p>", "2.5"),
        ('office:value-type="date" office:date-value="2024-03-14"', "", "2024-03-14"),
        ('office:value-type="boolean" office:boolean-value="false"', "", "False"),
        ('table:formula="of:=1-0.7"', "", "=1-0.7"),
        (
            'office:value-type="float" office:value="0" calcext:value-type="error"',
            "<text:p>#REF!</text:p>",
            "#REF!",
        ),
        (
            'office:value-type="float" office:value="0.46" table:style-name="error"',
            "<text:p>0.5</text:p>",
            "0.46",
        ),
        (
            'office:value-type="string"',
            "<office:annotation><text:p>note</text:p></office:annotation>"
            '<text:p>a<text:s text:c="2"/><text:span>b</text:span>c</text:p><text:p>d</text:p>',
            "a  bc\nd",
        ),
    ],
    ids=["currency", "date", "boolean", "formula", "error", "style", "text"],
)
def test_a_cell_of_an_ods(ods, attributes, inside, text):
    cell = f"<table:table-cell {attributes}>{inside}</table:table-cell>"
    assert cells_of(ods(f"<table:table-cell/>{cell}")) == [["", text]]


def test_an_ods_repeats_cells_but_not_past_the_limits(ods):
    assert cells_of(ods(ods_text("a", 'table:number-columns-repeated="2"'), 2)) == [["a", "a"]] * 2
    for columns, rows in ((10**9, 1), (1, 10**8)):
        with pytest.raises(tc.InputError, match="past the limit"):
            cells_of(ods(ods_text("a", f'table:number-columns-repeated="{columns}"'), rows))


def test_an_xlsb_is_read_with_a_warning(xlsx, tmp_path):
    """Its library goes by the content, so an .xlsx can stand in."""
    path = xlsx('<row r="2"><c r="B2"><v>1</v></c></row>').rename(tmp_path / "t.xlsb")
    assert cells_of(path) == [["", "1"]]
    assert "save it as .xlsx" in open_table(Source(path), Expectations()).warnings[0]
