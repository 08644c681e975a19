"""Files as people save them give the clean file's result, or a message that names the cause."""

import inspect
import io
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import truecast as tc
from truecast.tables.options import OPTIONS

CLEAN = """event,forecaster,probability,outcome,locks_at
007,Zoë,0.7,1,2024-03-14
007,NA,0.25,1,2024-03-14
7,Zoë,0.4,0,2024-04-02
7,NA,0.626,0,2024-04-02
x,NA,0.5,1,2024-01-05
x,Zoë,0.9,1,2024-01-05
"""
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype={"event": str}, keep_default_na=False)
DATES = ("2024-03-14", "2024-04-02", "2024-01-05")


@pytest.fixture
def read(tmp_path):
    def backtest(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tc.backtest(tmp_path / name, learner="wsu", **options)

    return backtest


def essence(result):
    return result.to_dict() | {"warnings": None}


def swapped(*pairs, text=CLEAN):
    for old, new in pairs:
        text = text.replace(old, new)
    return text


def dated(*spellings):
    return swapped(*zip(DATES, spellings, strict=True))


def test_the_clean_file(read):
    result = read(CLEAN)
    assert result.forecasts["event"].tolist() == ["x", "007", "7"]
    assert result.forecasts["mean"].tolist() == pytest.approx([0.7, 0.475, 0.513])
    assert result.leaderboard["forecaster"].tolist() == ["Zoë", "NA"]
    assert result.leaderboard["brier"][0] == pytest.approx((0.09 + 0.16 + 0.01) / 3)


VARIANTS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": swapped((",", "\t")).encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": swapped(("\n", "\r\n")),
    "cr": swapped(("\n", "\r")),
    "decimal commas": swapped((",", ";"), (".", ",")),
    "title": "Forecasts, spring 2024\n,,,,\n\n" + CLEAN,
    "separator line": "sep=;\n" + swapped((",", ";")),
    "blank rows": swapped(("\n7,", "\n\n,,,,\n7,")),
    "padding": swapped((",", " , ")),
    "trailing delimiter": swapped(("\n", ",\n")),
    "header case": swapped(("event,forecaster", "EVENT,Forecaster"), ("locks_at", "Locks At")),
    "percent signs": swapped(("0.7,", "70%,"), ("0.626", "62.6 %")),
    "words": swapped((",1,", ",YES,"), (",0,", ",false,")),
    "day first": dated("14/03/2024", "02/04/2024", "05/01/2024"),
    "month first": dated("3/14/24", "4/2/24", "1/5/24"),
    "dots": dated("14.03.2024 00:00", "2.4.2024 00:00", "5.1.2024 00:00"),
    "month names": dated("14 Mar 2024", '"April 2, 2024"', "05-Jan-2024"),
    "time first": dated("00:00 14-Mar-2024", "00:00 Apr-02-2024", "00:00 5 Jan 2024"),
    "zones": dated("2024-03-14T01:00+01:00", "2024-04-02T00:00Z", "2024-01-04 19:00 EST"),
    "offsets from UTC": dated(
        "2024-03-14 02:00 UTC +2", "2024-04-01 20:30 (gmt−3:30)", "2024-01-05 01:00:00 GMT+0100"
    ),
    "offsets with names": dated(
        "2024-03-14 05:30 +0530 (IST)", "1 Apr 2024 7:00 PM -0500", "2024-01-05 UTC+0"
    ),
    "zones after offsets": dated(
        "2024-03-14 00:00:00 +0000 UTC", "2024-04-01 19:00 (EST)", "2024-01-05 08:00 HKT"
    ),
    "clocks without colons": dated(
        "14.03.2024 01.02.00 +01:02", "2 Apr 2024 5.30 UTC+5:30", "2024-01-05T03-00-00+03:00"
    ),
    "outcomes as percentages": swapped((",1,", ",100%,"), (",0,", ",0%,")),
    "unix time": dated("1710374400", "1712016000", "1704412800"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_read_alike(read, variant):
    result, clean = read(VARIANTS[variant]), read(CLEAN)
    assert essence(result) == essence(clean)
    assert result.forecasts.equals(clean.forecasts)


@pytest.mark.parametrize("name", ["Вета Рабигу", "53 ℃, 89 µm", "ÉÉ", "疾袄垒顾", "±§¶"])
def test_short_files_keep_their_names(read, name):
    for encoding in ("utf-8", "utf-16", "cp1252"):
        text = f'"{name}",b,outcome\n0.9,0.4,1\n'
        if text.encode(encoding, "ignore").decode(encoding) == text:
            assert read(text.encode(encoding)).leaderboard["forecaster"][0] == name


@pytest.mark.parametrize(
    "slip",
    [
        "Zoë.",
        "Zoë;",
        "Zoë.\u200b",
        "Z\toë",
        '"Z\noë"',
        "<b>Zoë</b>",
        "Zo&euml;",
        "**Zoë**",
        "Zoë\tmore",
        '"Zoë\nmore"',
    ],
)
def test_a_slip_in_a_name_makes_no_new_forecaster(read, slip):
    text = swapped(("x,Zoë", f"x,{slip}"))
    with pytest.raises(tc.InputError, match="similar_names='merge'"):
        read(text)
    assert essence(read(text, similar_names="merge")) == essence(read(CLEAN))


@pytest.mark.parametrize("slip", ["Ｚoë", "\x1b[31mZoë\x1b[0m", "Zoë_x000D_", "Zo\u200bë", "Zoë\0"])
def test_a_slip_that_cannot_be_another_name_needs_no_option(read, slip):
    assert essence(read(swapped(("x,Zoë", f"x,{slip}")))) == essence(read(CLEAN))


def test_angle_brackets_that_are_no_tags_tell_names_apart(read):
    assert len(read("List<int>,List<str>,outcome\n0.1,0.2,1\n").leaderboard) == 2


@pytest.mark.parametrize(("year", "full"), [("68", 2068), ("69", 1969), ("70", 1970)])
def test_a_short_year_has_one_century_however_the_date_is_written(read, year, full):
    result = read(f"a,b,outcome,locks_at\n0.1,0.2,1,14 Mar {year}\n0.3,0.2,1,14/03/{year}\n")
    assert result.forecasts["locks_at"].dt.year.tolist() == [full, full]


@pytest.mark.parametrize(
    "zone",
    ["CST", "CET+1", "EST -5 EST", "UTC+5.5", "UTC +2 h", "UTC+25", "-20:00", "+01:00 UTC+2"],
)
def test_a_zone_in_doubt_is_refused(read, zone):
    with pytest.raises(tc.InputError, match="not a date"):
        read(dated(f"2024-03-14 12:00 {zone}", *DATES[1:]))


def test_other_formats_read_alike(read, tmp_path):
    typed = FRAME.assign(locks_at=pd.to_datetime(FRAME["locks_at"]), outcome=FRAME["outcome"] == 1)
    typed.to_parquet(tmp_path / "t.parquet")
    FRAME.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"notes": ["see the next sheet"]}).to_excel(book, sheet_name="About")
        typed.to_excel(book, sheet_name="Data", index=False, startrow=2)
    clean = essence(read(CLEAN))
    for table in (typed, pl.from_pandas(typed), tmp_path / "t.parquet", tmp_path / "t.jsonl"):
        assert essence(tc.backtest(table, learner="wsu")) == clean
    assert essence(tc.backtest(tmp_path / "t.xlsx", sheet="Data", learner="wsu")) == clean
    assert essence(tc.backtest(tmp_path / "t.xlsx", learner="wsu")) == clean
    with pd.ExcelWriter(tmp_path / "t.xlsx", mode="a", engine="openpyxl") as book:
        typed.to_excel(book, sheet_name="More", index=False)
    with pytest.raises(tc.InputError, match="`sheet`: 'About', 'Data' or 'More'"):
        tc.backtest(tmp_path / "t.xlsx")


def workbook(tmp_path, changes, merged=None):
    book = openpyxl.Workbook()
    for row in [FRAME.columns, *FRAME.itertuples(index=False)]:
        book.active.append(list(row))
    for cell, value in changes.items():
        book.active[cell] = value
        if value.startswith("#"):  # openpyxl would save the newer errors as text.
            book.active[cell].data_type = "e"
    if merged:
        book.active.merge_cells(merged)
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


@pytest.mark.parametrize("value", ["#REF!", "#DIV/0!", "#SPILL!", "=1-0.7"])
def test_a_broken_cell_is_not_an_absence(tmp_path, value):
    with pytest.raises(tc.InputError, match=f"row 3, column 'probability': '{value}'"):
        tc.backtest(workbook(tmp_path, {"C3": value}))


def test_a_cell_merged_down_belongs_to_each_row(read, tmp_path):
    assert essence(tc.backtest(workbook(tmp_path, {}, "A2:A3"), learner="wsu")) == essence(
        read(CLEAN)
    )


@pytest.mark.parametrize(
    ("header", "cells", "warning"),
    [
        ("Timestamp", ["3/25/2026 10:00:01", "3/26/2026 9:15:00"], "`submitted_at`"),
        ("resolved_at", ["2026-12-01", "1 Dec 2026"], "`resolves_at`"),
        ("checked", [1, 1], "only 0 and 1"),
        ("event", ["Total", "e"], "scored as an event"),
    ],
)
def test_a_likely_mistake_draws_a_warning(read, header, cells, warning):
    rows = "".join(f"0.2,0.7,1,{n},{cell}\n" for n, cell in enumerate(cells))
    assert warning in " ".join(read(f"a,b,outcome,locks_at,{header}\n{rows}").warnings)


def test_a_wide_table_sets_text_aside(read):
    result = read(
        "event,question,Zoë,NA,outcome,locks_at\n007,Rain?,0.7,0.25,1,2024-03-14\n"
        "7,Sun?,0.4,0.626,0,2024-04-02\nx,Fog?,0.9,0.5,1,2024-01-05\n"
    )
    assert essence(result) == essence(read(CLEAN))
    assert "hold only text: 'question'" in result.warnings[0]


def test_outcomes_in_a_second_table(read):
    outcomes = FRAME[["event", "outcome", "locks_at"]].drop_duplicates()
    result = tc.backtest(FRAME.iloc[:, :3], outcomes=outcomes, learner="wsu")
    assert essence(result) == essence(read(CLEAN))
    with pytest.raises(tc.InputError, match="compared as text"):
        tc.backtest(FRAME.iloc[:, :3], outcomes=outcomes.assign(event=["a", "b", "c"]))


@pytest.mark.parametrize(
    ("text", "place", "remedy", "options"),
    [
        (
            dated("03/04/2024", "04/05/2024", "01/02/2024"),
            "line 2",
            "date_order='day-first'",
            {"date_order": "day-first"},
        ),
        (
            swapped(("0.7,", "70,")),
            "line 2, column 'probability'",
            "percent=True",
            {"percent": True, "keep": "*"},
        ),
        (
            swapped(("0.4,", "-9,")),
            "line 4, column 'probability'",
            "missing=['-9']",
            {"missing": -9},
        ),
        (swapped(("0.4,0,", "0,4,0,")), "line 4", "drop_ragged=True", {"drop_ragged": True}),
        (swapped(("0.4,0,", "0.4,1,")), "line 5", "drop_event=['7']", {"drop_event": "7"}),
        (
            CLEAN + "x,NA,0.6,1,2024-01-05\n",
            "line 6 and line 8",
            "repeats='last'",
            {"repeats": "last"},
        ),
        (
            swapped(("x,Zoë", "x,zoë")),
            "line 7",
            "similar_names='merge'",
            {"similar_names": "merge"},
        ),
        (swapped((",0,", ",draw,")), "line 4, column 'outcome'", "void='draw'", {"void": "draw"}),
        (swapped(("outcome", "result")), "line 1", "outcome='result'", {"outcome": "result"}),
    ],
)
def test_doubt_names_the_place_and_the_option_that_settles_it(read, text, place, remedy, options):
    with pytest.raises(tc.InputError) as refusal:
        read(text)
    assert f"t.csv, {place}" in str(refusal.value) and remedy in str(refusal.value)
    assert " --" not in str(refusal.value)
    result = read(text, **options).to_dict()
    assert result["forecasts"] + sum(result["dropped"].values()) == text.count("\n") - 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (CLEAN.splitlines()[0], "no rows"),
        (swapped(("x,NA", 'x,"NA')), "never closes"),
        (dated("14/03/2024", "04/22/2024", "01/05/2024"), "one order"),
        (dated("2024-03-14", "2024-02-30", "2024-01-05"), "not a date"),
        (dated("March 2024", "April 2024", "May 2024"), "not a date"),
        (swapped(("x,NA", "x,")), "blank"),
        (swapped(("x,NA", "#REF!,NA")), "error, not a name"),
        (dated("26/03/14", "26/04/02", "26/01/05"), "may start with the year"),
        ("a,b,outcome\n80%,0.5,1\n1,0.5,0\n", "1% or 100%"),
        (bytes(range(256)) * 9, "not text"),
    ],
)
def test_unusable_files(read, content, message):
    with pytest.raises(tc.InputError, match=message):
        read(content)


def test_every_row_is_used_or_counted(read):
    result = read(
        "event,forecaster,probability,outcome,locks_at,submitted_at\n"
        "a,p,0.2,yes,10,9\na,p,0.9,yes,10,1\na,p,0.2,yes,10,9\na,p,1,yes,10,11\na,q,n/a,yes,10,1\n"
        "b,p,0.5,Annulled,11,1\nc,p,0.5,,12,1\na,r,0.6,yes,10,10\n"
    )
    reasons = "void_event unresolved_event after_lock superseded duplicate missing_probability"
    assert result.dropped == dict.fromkeys(reasons.split(), 1)
    assert result.forecasts["mean"].tolist() == pytest.approx([0.4])


def test_a_question_that_resolved_before_its_lock_time_locks_then(read):
    result = read(
        "event,forecaster,probability,outcome,locks_at,resolves_at,submitted_at\n"
        "a,p,0.2,yes,10,5,4\na,p,1,yes,10,5,6\n"
    )
    assert result.dropped == {"after_lock": 1}
    assert "1 question was settled early" in " ".join(result.warnings)


def test_float32_and_datetimes_in_frames():
    frame = pd.DataFrame(
        {"a": np.float32([0.1]), "b": [0.3], "outcome": [1.0], "locks_at": [datetime(2024, 1, 1)]}
    )
    assert tc.backtest(frame, learner="wsu").forecasts["mean"][0] == pytest.approx(0.2, abs=1e-15)


def test_python_and_the_command_take_the_same_reading_options(cli):
    keywords, shown = inspect.signature(tc.backtest).parameters, cli("backtest --help").out
    assert len(OPTIONS) > 20
    for name in OPTIONS:
        assert name in keywords and f"--{name.replace('_', '-')} " in shown
    with pytest.raises(TypeError, match="lock_at"):
        tc.backtest(FRAME, lock_at="when")
    once = tc.backtest(FRAME, learner="wsu", drop_event=iter(FRAME["event"][:1]))
    assert once.dropped["dropped_event"] == 2
