"""Small files of kinds that are easy to misread or refuse, each with its right result."""

import gzip
import os
import shutil
import time

import pytest
from helpers import CASES

ODDS = "decimal_odds.csv --outcome Result --locks-at Date --yes H --no D --no A"
ENTRIES = "entry_alder.csv entry_birch.csv --event id --probability pred"
ENTRIES += " --outcomes entry_results.csv"
FORM = "form_responses.csv --forecaster Name --outcomes form_responses_key.csv"
GRID = "--by-person --forecaster Name --submitted-at Timestamp --percent"


@pytest.fixture
def run(cli, tmp_path):
    for case in CASES.glob("*/*"):
        shutil.copy(case, tmp_path)
    return lambda arguments: cli(f"backtest {arguments} --learner wsu --json")


def mean_of(result):
    return next(row["brier"] for row in result["strategies"] if row["name"] == "mean")


def names_in(result):
    return sorted(row["forecaster"] for row in result["leaderboard"])


def warning_with(result, *words):
    return [each for each in result["warnings"] if all(word in each for word in words)]


@pytest.mark.parametrize(
    ("arguments", "events", "mean", "dropped"),
    [
        ("flag_columns.csv --keep rating_model --keep bookie", 30, 0.216057, {}),
        ("outcome_copy.csv --ignore host_won", 30, 0.216057, {}),
        ("constant_column.csv --ignore lead_days", 8, 0.282772, {}),
        (f"{ODDS} --odds", 4, 0.119413, {}),
        ("two_column_event.csv --event issued --event seat", 4, 0.1625, {}),
        ("options_one_title.csv --event title --event option", 3, 0.278333, {}),
        ("options.csv --where option=a", 2, 0.16, {"filtered": 4}),
        ("end_time.csv --withdrawn-at end_time", 2, 0.065, {"withdrawn": 1}),
        (
            "withdrawn.csv --withdrawn withdrawn",
            2,
            0.065,
            {"withdrawn": 1, "missing_probability": 1},
        ),
        ("zones.csv", 1, 0.36, {"after_lock": 1}),
        ("truth_only_rows.csv", 2, 0.19625, {"missing_probability": 2}),
        ("void_minus_one.csv --void=-1", 1, 0.2025, {"void_event": 2}),
        ("zipped.csv.zip", 2, 0.1625, {}),
        (f"{ENTRIES} --forecaster-from file", 2, 0.14125, {"unresolved_event": 2}),
        (f"{FORM} --by-person", 3, 0.078889, {}),
        ("form_with_answer_row.csv --by-person --forecaster Name", 3, 0.078889, {}),
        (
            f"form_with_grid.csv {GRID} --outcomes form_with_grid_key.csv",
            2,
            0.1975,
            {"superseded": 1},
        ),
        ("stray_row.xlsx", 30, 0.2525, {}),
        ("merged.ods", 3, 0.240833, {}),
    ],
)
def test_the_right_result(run, arguments, events, mean, dropped):
    result = run(arguments).json
    assert (result["events"], result["dropped"]) == (events, dropped)
    assert mean_of(result) == pytest.approx(mean, abs=5e-7)
    assert "check the table" not in result["advice"]["text"].lower()


@pytest.mark.parametrize(
    ("arguments", "says", "does_not_say"),
    [
        (ODDS, ["look like decimal odds", "--odds", "only if 2.5 means 2.5%"], "add --percent"),
        ("options.csv", ["times tie", "column 'option'", "--where option=VALUE"], "--repeats"),
        ("quotes.tsv", ["line 2", "quotation mark", "line 5"], "--drop-ragged"),
        (
            "numeric_extras.csv",
            ["'year', 'host_goals', 'guest_goals' and 'crowd'", "--keep"],
            "add --percent",
        ),
        (FORM, ["looks like a form", "--by-person"], "--repeats"),
        ("form_with_answer_row.csv", ["--forecaster Name --by-person"], "no rows"),
        (ENTRIES, ["--forecaster-from file"], "--by-person"),
        ("withdrawn.csv", ["--missing withdrawn", "--withdrawn withdrawn"], "--percent"),
        ("two_column_event.csv --event seat", ["--event seat --event issued"], "--where"),
    ],
)
def test_the_right_refusal(run, arguments, says, does_not_say):
    status, _, message = run(arguments)
    assert status == 2 and does_not_say not in message
    assert [words for words in says if words not in message] == []


def test_odds_come_with_a_word_on_the_margin_and_percent_with_a_doubt(run):
    assert warning_with(run(f"{ODDS} --odds").json, "margin")
    assert warning_with(run(f"{ODDS} --percent").json, "worse than", "50%", "--odds")


def test_an_option_of_one_value_warns_when_it_is_repeated(run):
    finished = run("zones.csv --outcome event --outcome outcome")
    assert warning_with(finished.json, "--outcome takes one value", "'outcome'")
    assert "--outcome takes one value" in finished.err


@pytest.mark.parametrize(
    "arguments", ["options_one_title.csv --event title", "options.csv --repeats last"]
)
def test_revisions_that_differ_in_an_unused_column(run, arguments):
    status, _, message = run(arguments)
    assert status == 2 and "unused column 'option'" in message and "--event option" in message
    assert run(f"{arguments} --ignore option").json["dropped"]["superseded"]


def test_a_sign_of_a_withdrawal_draws_a_warning(run):
    result = run("withdrawn.csv --missing withdrawn").json
    assert warning_with(result, "later row has no probability", "line 3", "--withdrawn withdrawn")


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be set on this system")
@pytest.mark.parametrize("zone", ["UTC0", "CST6CDT", "CST-8"])
def test_no_time_depends_on_the_machines_zone(run, tmp_path, monkeypatch, zone):
    (tmp_path / "t.csv").write_text((tmp_path / "zones.csv").read_text().replace("UTC +2", "CST"))
    try:
        with monkeypatch.context() as patch:
            patch.setitem(os.environ, "TZ", zone)
            time.tzset()
            assert "12:00 CST' is not a date" in run("t.csv").err
            assert mean_of(run("zones.csv").json) == pytest.approx(0.36)
    finally:
        time.tzset()


def test_a_guessed_encoding_shows_its_names(run):
    assert warning_with(run("appended.csv").json, "Windows-1252", "'José' and 'JosÃ©'")
    assert warning_with(run("polish.csv").json, "'£ukasz'", "--encoding")
    result = run("polish.csv --encoding cp1250").json
    assert names_in(result) == ["Łukasz", "Żaneta"] and not warning_with(result, "encoding")


def test_a_cell_that_shows_a_percentage_is_one(run, tmp_path):
    (tmp_path / "t.csv").write_text("event,a,b,outcome\ne1,0.7,0.4,1\ne2,0.2,0.6,0\n")
    assert run("pct_long.xlsx --percent").json["leaderboard"] == run("t.csv").json["leaderboard"]


def test_gz_is_read(run, tmp_path):
    (tmp_path / "z.csv.gz").write_bytes(gzip.compress((tmp_path / "zones.csv").read_bytes()))
    assert run("z.csv.gz").json == run("zones.csv").json
