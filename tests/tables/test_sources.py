"""The limits on what is read, and CSV for Excel."""

import codecs
import gzip
import zipfile

import pandas as pd
import pytest
from helpers import CASES, bearer, client_for

import truecast as tc
from truecast.tables.sources import limits

HEADER, ROW = "event,a,b,outcome\n", "e,0.1,0.2,1\n"


def means(table, **options):
    return tc.backtest(table, learner="wsu", **options).forecasts[["mean", "outcome"]].to_numpy()


@pytest.mark.parametrize("name", ["t.xlsx", "t.ods", "t.xls", "t.zip", "t.csv.gz", "t.parquet"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_text(HEADER + ROW)
    with pytest.raises(tc.InputError, match=name):
        tc.backtest(tmp_path / name)


def test_a_file_past_the_limit_is_not_opened(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(tc.InputError, match="past the limit of 1,000 MB"):
        tc.backtest(tmp_path / "huge.csv")


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip", "t.xlsx", "t.ods"])
def test_the_limit_is_on_what_a_file_unpacks_to(tmp_path, monkeypatch, name):
    text = (HEADER + ROW * 200_000).encode()
    if name.endswith(".gz"):
        (tmp_path / name).write_bytes(gzip.compress(text))
    else:
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("t.csv", text)
    monkeypatch.setattr(limits, "MAX_BYTES", 2 * 10**6)
    assert (tmp_path / name).stat().st_size < 10**5
    with pytest.raises(tc.InputError, match="past the limit of 2 MB, unpacked"):
        tc.backtest(tmp_path / name)


@pytest.mark.parametrize(
    ("limit", "value", "what"),
    [
        ("MAX_FORECASTS", 2, "2 rows"),
        ("MAX_FORECASTS", 5, "5 forecasts"),
        ("MAX_FORECASTERS", 1, "1 forecasters"),
        ("MAX_COLUMNS", 3, "3 columns"),
        ("MAX_CELLS", 11, "11 cells"),
        ("MAX_FILES", 2, "2 files"),
    ],
)
def test_each_limit_counts_all_the_files_together(tmp_path, monkeypatch, limit, value, what):
    for name in "xyz":
        (tmp_path / f"{name}.csv").write_text(HEADER + name + ROW)
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(tc.InputError, match=f"past the limit of {what}"):
        tc.backtest(tmp_path)


@pytest.mark.parametrize(("length", "what"), [(200_000, "a cell"), (11 * 10**6, "the line")])
def test_a_long_line_is_not_blamed_on_a_quotation_mark(tmp_path, length, what):
    (tmp_path / "t.csv").write_text(HEADER + ROW + "x" * length + ROW)
    with pytest.raises(tc.InputError, match=f"line 3: {what} is past the limit") as refusal:
        tc.backtest(tmp_path / "t.csv")
    assert "quotation" not in str(refusal.value).replace(str(tmp_path), "")


def test_a_quoted_note_may_run_over_lines(tmp_path):
    (tmp_path / "t.csv").write_text(HEADER + '"Rain, hail, sleet or snow,\nby 5 May",0.1,0.3,1\n')
    assert means(tmp_path / "t.csv").tolist() == [[pytest.approx(0.2), 1]]


def test_an_encoding_that_is_unknown_or_does_not_fit():
    with pytest.raises(tc.InputError, match="not a known encoding"):
        tc.backtest(CASES / "files" / "polish.csv", encoding="polish")
    with pytest.raises(tc.InputError, match="not text in utf-8"):
        tc.backtest(CASES / "files" / "polish.csv", encoding="utf-8")


def test_excel_adds_a_byte_order_mark_and_nothing_else(cli, tmp_path):
    pd.DataFrame({"Zoë": [0.1, 0.2], "b": 0.3, "outcome": [1, None]}).to_csv("t.csv", index=False)
    cli("pool create p")
    token = cli("pool token p --json").json["token"]
    for command in (
        "backtest t.csv --learner wsu --leaderboard-out",
        "backtest t.csv --learner wsu --forecasts-out",
        "forecast t.csv --out",
        "pool export p",
    ):
        assert cli(command, "plain.csv", "--overwrite").status == 0
        assert cli(command, "marked.csv", "--overwrite", "--excel").status == 0
        plain, marked = ((tmp_path / name).read_bytes() for name in ("plain.csv", "marked.csv"))
        assert marked == codecs.BOM_UTF8 + plain and plain[:1].isalpha()
    with client_for(tmp_path / "p") as client:
        assert client.get("/api/v1/export?excel=true", headers=bearer(token)).content == marked


def test_help_puts_the_common_options_first(cli):
    shown = cli("backtest --help").out
    order = ["--report ", "Which column is which:", "--by-person ", "--encoding ", "--seed "]
    assert sorted(order, key=shown.index) == order
