"""The same forecasts give the same result in every shape, and a part of them the part's result."""

import gzip
import io
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seasons import random_season

import truecast as tc

SEASON = random_season(3, 30, 5)
SAID = SEASON[["event", "forecaster", "probability"]]
KEY = SEASON.drop(columns=["forecaster", "probability"]).drop_duplicates()
GRID = SAID.pivot(index="event", columns="forecaster", values="probability")
WIDE, FORM = KEY.merge(GRID.reset_index()), GRID.T.reset_index()


def backtest(table, **options):
    return tc.backtest(table, learner="wsu", **options)


def figures(table, **options):
    return backtest(table, **options).to_dict() | {"dropped": None, "warnings": None}


def frame(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


EXPECTED = figures(SEASON)


def save(table, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False)
    return path


def test_files_are_joined_by_column_name_whatever_their_format(tmp_path):
    save(SEASON[:40], tmp_path / "a.csv")
    save(SEASON[40:60].iloc[:, ::-1].rename(columns=str.upper), tmp_path / "deeper" / "b.csv.gz")
    SEASON[60:].to_parquet(tmp_path / "c.parquet")
    for clutter in (".DS_Store", "~$a.xlsx", "notes.txt", "empty.csv"):
        (tmp_path / clutter).touch()
    assert figures(tmp_path) == figures([SEASON[:9], SEASON[9:]]) == EXPECTED
    warnings = " ".join(backtest(tmp_path).warnings)
    assert "notes.txt" in warnings and "empty.csv" in warnings and "DS_Store" not in warnings


def test_a_warning_names_a_file_however_long_its_path(tmp_path):
    save(SEASON, (folder := tmp_path / ("deep" * 30)) / "a.csv")
    (folder / "notes.txt").touch()
    assert "notes.txt" in " ".join(backtest(folder).warnings)


def test_a_file_or_folder_for_each_forecaster(tmp_path):
    for name, own in SAID.groupby("forecaster"):
        own = own.drop(columns="forecaster")
        save(own, tmp_path / "files" / f"{name}.csv")
        save(own[:3], tmp_path / "folders" / name / "week1.csv")
        save(own[3:], tmp_path / "folders" / name / "week2.csv")
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("__MACOSX/._f000.csv", b"\0\5")
        for path in (tmp_path / "files").iterdir():
            archive.writestr(f"entries/{path.name}.gz", gzip.compress(path.read_bytes()))
    key, files = save(KEY, tmp_path / "files" / "key.csv"), tmp_path / "files"
    for source in (files, files / "*.csv", files.glob("f*"), tmp_path / "all.zip"):
        assert figures(source, forecaster_from="file", outcomes=key) == EXPECTED
    assert figures(tmp_path / "folders", forecaster_from="folder", outcomes=key) == EXPECTED
    with pytest.raises(tc.InputError, match=r"different forecasters'.*`forecaster_from`"):
        backtest(tmp_path / "folders", forecaster_from="file", outcomes=key)


def test_files_with_no_times_follow_one_another_as_they_are_numbered(tmp_path):
    for week in (1, 2, 10):
        (tmp_path / f"week{week}.csv").write_text(f"event,a,b,outcome\nw{week},0.2,0.4,1\n")
    assert backtest(tmp_path).forecasts["event"].tolist() == ["w1", "w2", "w10"]


def test_a_fault_among_several_files_names_its_own(tmp_path):
    first = save(SEASON[:9], tmp_path / "a.csv")
    renamed = save(SEASON[9:].rename(columns={"probability": "p"}), tmp_path / "b.csv")
    with pytest.raises(tc.InputError, match=r"b\.csv has no column 'probability'"):
        backtest([first, renamed])
    spoilt = save(SEASON[9:].assign(probability="x"), tmp_path / "b.csv")
    with pytest.raises(tc.InputError, match=r"b\.csv, line 2, column 'probability'"):
        backtest([first, spoilt])
    with pytest.raises(tc.InputError, match="would replace"):
        backtest(tmp_path, leaderboard_out=first)


def test_a_form_with_a_key_or_with_rows_of_answers():
    assert figures(FORM, by_person=True, outcomes=KEY) == EXPECTED
    key = KEY.rename(columns={"event": "Question"})
    assert figures(FORM, by_person=True, outcomes=key, event="Question") == EXPECTED
    answers = KEY.set_index("event").T.rename_axis("forecaster").reset_index()
    assert figures(pd.concat([answers, FORM]).astype(object), by_person=True) == EXPECTED


def test_a_later_response_replaces_only_what_it_answers_in_time():
    form = frame("at,Name,Q1,Q2,Q3\n1,ivy,10,20,30\n1,jon,50,50,50\n5,ivy,90,,70\n,,,,\n2,kit,,,\n")
    key = frame("event,outcome,locks_at\nQ1,yes,6\nQ2,no,7\nQ3,yes,4\n")
    options = {"forecaster": "Name", "submitted_at": "at", "percent": True, "outcomes": key}
    result = backtest(form, by_person=True, **options)
    means = dict(zip(result.forecasts["event"], result.forecasts["mean"], strict=True))
    assert means == pytest.approx({"Q1": 0.7, "Q2": 0.35, "Q3": 0.4})
    assert result.dropped == {"after_lock": 1, "superseded": 1, "missing_probability": 1}


def test_a_form_with_no_outcomes_is_forecast_or_pointed_out():
    form = frame("Name,Q1,Q2\nivy,0.2,0.6\njon,0.4,0.8\n")
    result = tc.forecast(form, by_person=True, forecaster="Name").open
    assert result["event"].tolist() == ["Q1", "Q2"]
    assert result["mean"].tolist() == pytest.approx([0.3, 0.7])
    with pytest.raises(tc.InputError, match=r"add forecaster=\['Name'\], by_person=True$"):
        tc.forecast(form)
    with pytest.raises(tc.InputError, match="no row is called 'outcome'"):
        backtest(form, by_person=True, forecaster="Name")


def test_keep_and_where_give_the_result_of_the_part():
    two, is_early = ["f001", "f003"], SEASON["event"] < "e015"
    part = figures(SEASON[SEASON["forecaster"].isin(two)])
    assert figures(SEASON, keep=two) == figures(WIDE.assign(goals=7), keep=two) == part
    assert figures(FORM, by_person=True, outcomes=KEY, keep=two) == part
    # What is filtered out need not be readable.
    spoilt = SEASON.assign(
        year=is_early + 2030.0, probability=SAID["probability"].where(is_early, 9)
    )
    assert figures(spoilt, where="Year=2031") == figures(SEASON[is_early])
    key = KEY.assign(topic=(KEY["event"] < "e015").map({True: "Rain", False: "Fog"}))
    result = backtest(SAID, outcomes=key, where={"topic": "rain"})
    assert result.dropped == {"filtered": (~is_early).sum()}
    assert figures(SAID, outcomes=key, where=["topic=Rain", "topic=Fog"]) == EXPECTED
    assert figures(WIDE.assign(year=1), where={"year": 1}) == EXPECTED


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "f01"}, "asks for 'f01'.*holds only"),
        ({"where": "event"}, "COLUMN=VALUE"),
        ({"where": "evnt=e001"}, "no column 'evnt'"),
        ({"where": ["event=e001", "probability=0.12345"]}, "asks for '0.12345'"),
        ({"percent": True, "odds": True}, "cannot be used together"),
        ({"forecaster_from": "file"}, "only to files"),
        ({"excel": True}, "name a file"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(options, message):
    with pytest.raises(tc.InputError, match=message):
        backtest(SEASON, **options)


def test_outcomes_are_joined_on_the_event_columns_that_they_have():
    said = frame("day,seat,a,b\nmon,Elm,0.2,0.4\ntue,Elm,0.6,0.8\nmon,Oak,0.1,0.1\nmon,Yew,0,0\n")
    key = frame("seat,outcome\nOak,no\nAsh,no\nElm,yes\n")
    result = backtest(said, event=["day", "seat"], outcomes=key)
    assert result.forecasts[["event", "outcome"]].to_numpy().tolist() == [
        ["mon | Elm", 1],
        ["tue | Elm", 1],
        ["mon | Oak", 0],
    ]
    assert result.dropped == {"unresolved_event": 2}
    assert "no column 'day'" in result.warnings[0]
    shouted = backtest(said, event=["day", "seat"], outcomes=key.replace("Elm", "ELM"))
    assert shouted.forecasts.equals(result.forecasts)


def test_ids_of_several_columns_cannot_collide_or_go_blank_unremarked():
    with pytest.raises(tc.InputError, match=r"two different events would be called 'p \| q \| r'"):
        backtest(frame("x,y,a,b,outcome\np | q,r,0,0,1\np,q | r,1,1,1\n"), event=["x", "y"])
    result = backtest(frame("x,y,a,b,outcome\np,q,0.1,0.2,1\n,r,0.3,0.4,1\n"), event=["x", "y"])
    assert "row 2, column 'x': part of the event's name is blank" in result.warnings[0]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["0.1", "0.9", "back"]), max_size=6), st.randoms())
def test_withdrawals_match_a_replay_of_each_row(said, random):
    lock, standing = 3, None
    for text in said[: lock + 1]:
        standing = None if text == "back" else float(text)
    rows = [("ivy", text, time) for time, text in enumerate(said)] + [("jon", "0.5", 0)]
    random.shuffle(rows)
    table = pd.DataFrame(rows, columns=["forecaster", "probability", "submitted_at"])
    result = backtest(table.assign(event="e", outcome=1, locks_at=lock), withdrawn="back")
    assert result.forecasts["mean"][0] == pytest.approx((0.5 + (standing or 0.5)) / 2)
    assert result.to_dict()["forecasts"] + sum(result.dropped.values()) == len(rows)


def test_a_withdrawal_counts_only_before_the_lock_on_open_events_too():
    table = frame(
        "event,forecaster,probability,withdrawn_at,locks_at,outcome\n"
        "e,a,0.1,4,5,1\ne,b,0.2,5,5,1\ne,c,0.6,,5,1\nf,a,0.1,8,9,\nf,b,0.3,9,9,\ng,a,0.1,8,,\n"
    )
    assert backtest(table).forecasts["mean"].tolist() == pytest.approx([0.4])
    assert tc.forecast(table).open[["event", "mean"]].to_numpy().tolist() == [["f", 0.3]]


ENDING = "event,forecaster,probability,submitted_at,withdrawn_at,locks_at,outcome\n"


@pytest.mark.parametrize(("ends", "mean"), [("2020-02-01", 0.1), ("2250-01-01", 0.5)])
def test_a_withdrawal_that_is_only_planned_leaves_an_open_forecast_standing(ends, mean):
    table = frame(f"{ENDING}q,a,0.9,2020-01-01,{ends},2251-01-01,\nq,b,0.1,2020-01-01,,,\n")
    result = tc.forecast(table)
    assert result.open["mean"].tolist() == pytest.approx([mean])
    assert ("taken back: 1" in " ".join(result.warnings)) == (mean == 0.1)


def test_overlapping_exports_agree_on_a_withdrawal_in_either_order():
    table = frame(f"{ENDING}q,a,0.8,1,5,9,1\nq,a,0.8,1,,9,1\nq,b,0.3,1,,9,1\n")
    assert (
        backtest(table).dropped == backtest(table[::-1]).dropped == {"withdrawn": 1, "duplicate": 1}
    )


@pytest.mark.parametrize(("repeats", "mean"), [("first", 0.8), ("last", 0.3)])
def test_repeats_go_by_position_when_one_row_has_no_time(repeats, mean):
    table = frame(f"{ENDING}q,a,0.8,1,,9,1\nq,a,0.3,,,9,1\n")
    assert backtest(table, repeats=repeats).forecasts["mean"].tolist() == [mean]


def test_a_zero_for_absent_odds_is_still_the_outcome_no():
    table = frame("a,b,outcome\n0,2,1\n4,4,0\n")
    result = backtest(table, odds=True, missing=0).forecasts
    assert result[["mean", "outcome"]].to_numpy().tolist() == [[0.5, 1], [0.25, 0]]
    assert backtest(table, odds=True, missing=0, no=2).dropped == {"unresolved_event": 2}


def test_the_outcomes_may_be_in_an_entrants_workbook_or_in_the_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("key.csv", KEY.to_csv(index=False))
        for name, own in SAID.groupby("forecaster"):
            picks = own.drop(columns="forecaster")
            archive.writestr(f"{name}\\picks.csv", picks.to_csv(index=False))
            with pd.ExcelWriter(tmp_path / f"{name}.xlsx") as book:
                picks.to_excel(book, sheet_name="picks", index=False)
                KEY.astype(str).to_excel(book, sheet_name="key", index=False)
    sheets = {"sheet": "picks", "outcomes": tmp_path / "f000.xlsx", "outcomes_sheet": "key"}
    assert figures(tmp_path / "*.xlsx", forecaster_from="file", **sheets) == EXPECTED
    key = tmp_path / "all.zip" / "key.csv"
    assert figures(tmp_path / "all.zip", forecaster_from="folder", outcomes=key) == EXPECTED


def test_files_that_may_have_been_taken_for_one_are_pointed_out(tmp_path):
    for day, name in enumerate(["ivy", "jon"]):
        save(frame(f"submitted_at,Q1\n{day},0.{day + 1}\n"), tmp_path / name / "entry.csv")
    key = frame("event,outcome\nQ1,1\n")
    with pytest.raises(tc.InputError, match=r"in another file: 1.*forecaster_from='folder'"):
        backtest(tmp_path, by_person=True, forecaster_from="file", outcomes=key)
    result = backtest(
        tmp_path, by_person=True, forecaster_from="file", outcomes=key, repeats="last"
    )
    assert "forecaster_from='folder'" in " ".join(result.warnings)
