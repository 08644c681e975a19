"""Importing into a pool that is running: questions, responses and results, and faults in them."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import events_of, log_entries, rechained, weights_of

import truecast as tc
from truecast.pool.verification import verify_lines
from truecast.tables.for_pool import imported_events as reader

LONG = "event,forecaster,probability"


def open_two_events(pool):
    pool.open("rain", title="Will it rain?", deadline="2999-01-01")
    pool.open("cup", title="Who wins?", options="home,draw,away")


pytestmark = pytest.mark.pool("Ana", "Ben", prepare=open_two_events)


@pytest.fixture
def enter(cli, pool):
    def run(text, flags=""):
        Path("t.csv").write_text(text, encoding="utf-8")
        return cli(f"pool import p --json {flags} t.csv")

    return run


def standing(pool, name):
    return {row["event"]: row["report"] for row in pool.stakes(name)["events"]}


def test_a_list_of_questions_opens_them(pool, enter):
    text = (
        "event,title,details,locks_at\nsnow,Snow?,At the airport,2999-02-01 18:00+01:00\nfog,,,\n"
    )
    assert sorted(enter(text).json["opened"]) == ["fog", "snow"]
    snow, fog = map(events_of(pool).get, ("snow", "fog"))
    assert (snow["title"], snow["details"], snow["deadline"][:16], snow["status"]) == (
        "Snow?",
        "At the airport",
        "2999-02-01T17:00",
        "open",
    )
    assert (fog["title"], fog["deadline"]) == (None, None)
    assert not enter(text).json["changed"]
    assert "only `amend` changes" in enter(text.replace("Snow?", "Sleet?")).json["warnings"][0]


def test_a_spreadsheets_day_numbers_are_not_silently_taken_for_rounds(pool, enter):
    assert "46037.75 are plain numbers" in enter("event,locks_at\nsnow,46037.75\n").err
    assert "snow" not in events_of(pool)
    (warning,) = enter(f"{LONG},submitted_at\nrain,Ana,0.1,46037.75\n").json["warnings"]
    assert "46037.75 are plain numbers" in warning and "set no deadline" in warning


def test_a_form_may_head_its_columns_with_titles_old_or_new(pool, enter):
    pool.amend("rain", title="Will it rain on Monday?")
    form = (
        "Name,Will it rain?,Who wins? [away],Who wins? [home],Who wins? [draw]\n"
        "Ana,70%,10%,60%,30%\nCy,20%,,,\n"
    )
    receipt = enter(form, "--by-person --forecaster Name").json
    assert (receipt["joined"], receipt["opened"], receipt["reports"]) == (["Cy"], [], 3)
    assert standing(pool, "Ana") == {"rain": 0.7, "cup": {"home": 0.6, "draw": 0.3, "away": 0.1}}
    assert events_of(pool)["rain"]["yet_to_report"] == ["Ben"] and receipt["warnings"] == []


@pytest.mark.parametrize("key", ["0", "1", "100"])
def test_a_newcomer_who_may_be_the_answer_key_draws_a_warning(enter, key):
    receipt = enter(f"Name,rain\nAna,70\nKey,{key}\n", "--by-person --forecaster Name --percent")
    assert "If another row holds the outcomes" in receipt.json["warnings"][0]


def test_results_lock_together_and_resolve_as_the_commands_would(pool, enter, tmp_path):
    pool.report("rain", "Ana", 0.9)
    pool.report("rain", "Ben", 0.2)
    pool.report("cup", "Ana", [0.2, 0.3, 0.5])
    pool.report("cup", "Ben", [0.6, 0.3, 0.1])
    pool.backup(tmp_path / "by hand")
    receipt = enter("event,outcome\nrain,Y\ncup,home\n", "--outcomes").json
    assert sorted(receipt["resolved"]) == ["cup", "rain"]
    assert "'rain' locked before the deadline" in receipt["warnings"][0]
    with tc.Programme.load(tmp_path / "by hand") as by_hand:
        by_hand.lock("rain", "cup")
        for event in receipt["resolved"]:
            by_hand.resolve(event, {"rain": "yes", "cup": "home"}[event])
        assert weights_of(pool) == pytest.approx(weights_of(by_hand), abs=1e-15)


def test_a_changed_row_revises_and_an_old_file_does_not_undo_it(pool, enter):
    enter(f"{LONG}\nrain,Ana,0.1\nrain,Ben,0.2\n")
    receipt = enter(f"{LONG}\nrain,Ana,0.6\nrain,Ben,20%\n").json
    assert (receipt["reports"], receipt["revised"], receipt["repeated"]) == (1, 1, 1)
    again = enter(f"{LONG}\nrain,Ana,0.1\n").json
    assert not again["changed"] and "outdated report" in again["warnings"][0]
    pool.withdraw("rain", "Ben")
    assert not enter(f"{LONG}\nrain,Ben,0.2\n").json["changed"]
    assert (standing(pool, "Ana")["rain"], standing(pool, "Ben")["rain"]) == (0.6, None)


def test_a_dated_row_replaces_only_what_is_older(pool, enter):
    pool.report("rain", "Ana", 0.5)
    rows = "rain,Ana,0.1,2020-01-01\nrain,Ben,0.1,2020-01-01\nrain,Ben,0.3,2020-01-02\n"
    receipt = enter(f"{LONG},submitted_at\n{rows}").json
    assert (receipt["reports"], receipt["dropped"]) == (1, {"superseded": 2})
    assert (standing(pool, "Ana")["rain"], standing(pool, "Ben")["rain"]) == (0.5, 0.3)


def test_the_pools_deadline_decides_what_is_late(pool, enter):
    pool.amend("rain", deadline="2020-06-01T12:00Z")
    rows = "rain,Ana,0.1,2020-06-01 13:00+02:00\nrain,Ben,0.3,2020-06-01 13:00Z\n"
    receipt = enter(f"{LONG},submitted_at\n{rows}").json
    assert receipt["reports"] == 1 and "after the pool's deadline" in receipt["warnings"][0]
    assert events_of(pool)["rain"]["reports"] == 1 and standing(pool, "Ana")["rain"] == 0.1
    assert "taken as made in time" in enter(f"{LONG}\nrain,Ben,0.3\n").json["warnings"][0]
    assert pool.verify()["warnings"] == []


def test_a_dry_run_says_what_the_import_then_does(pool, enter, cli, tmp_path):
    text, before = f"{LONG},outcome\nold,Cy,0.1,no\nold,Ana,0.4,no\n", (tmp_path / "p").read_bytes()
    planned = enter(text, "--dry-run").json
    shown = cli("pool import p t.csv --dry-run").out
    assert "Cy" in shown and "dry run, so nothing changed" in shown
    assert (tmp_path / "p").read_bytes() == before and not planned["changed"]
    done = enter(text).json
    assert done["changed"] and done["resolved"] == ["old"]
    assert {key for key in done if done[key] != planned[key]} == {"changed", "dry_run", "head"}


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("new,Ben,1.2,", "1.2"),
        ("new,Ben,maybe,", "maybe"),
        ("new,Ben,0.5,perhaps", "perhaps"),
        ("new,,0.5,", "forecaster"),
        ("new,ben,0.5,", "nearly the same as the pool's 'Ben'"),
        ("Rain,Ben,0.5,", "nearly the same as the pool's 'rain'"),
        ("cup,Ben,0.5,", "has the options"),
        ("done,Ana,0.2,yes", "has locked, with another report"),
        ("done,Ben,0.2,yes", "has locked, with no report"),
        ("done,Ana,0.9,no", "already resolved 'yes'"),
        ("new,Gone,0.5,", "has left"),
        ("closed,Ben,0.5,", "not among those available"),
        (f"new,{'x' * 201},0.5,", "200"),
        (f"{'x' * 201},Ben,0.5,", "200"),
    ],
)
def test_one_bad_row_names_its_line_and_nothing_is_added(pool, enter, tmp_path, row, problem):
    pool.join("Gone")
    pool.leave("Gone")
    pool.open("closed", available=["Ana"])
    pool.open("done")
    pool.report("done", "Ana", 0.9)
    pool.lock("done")
    pool.resolve("done", "yes")
    before, head = (tmp_path / "p").read_bytes(), pool.standings()["head"]
    text = f"{LONG},outcome\nold,Cy,0.1,no\nold,Ana,0.4,no\n{row}\nrain,Ana,0.3,\n"
    result = enter(text)
    assert result.status == 2 and "t.csv, line 4" in result.err and problem in result.err
    with pytest.raises(tc.InputError):
        pool.import_table(tmp_path / "t.csv")
    assert (tmp_path / "p").read_bytes() == before and pool.standings()["head"] == head
    assert enter(text.replace(f"{row}\n", "")).json["reports"] == 3


@pytest.mark.parametrize(
    ("text", "flags", "problem"),
    [
        ("Ana,Ben,outcome\n0.1,0.2,yes\n", "", "needs an id for each event"),
        ("event,outcome\nrian,yes\n", "--outcomes", "no such event"),
        (f"{LONG}\nrain,Ana,0.1\n", "--over-time", "chosen when a pool is created"),
        ("", "", "empty"),
    ],
)
def test_a_table_that_cannot_be_imported(enter, text, flags, problem):
    result = enter(text, flags)
    assert result.status == 2 and problem in result.err


def test_near_twins_are_merged_only_when_asked(pool, enter):
    assert enter(f"{LONG}\nRAIN,ana,0.3\n", "--similar-names merge").json["joined"] == []
    assert standing(pool, "Ana")["rain"] == 0.3


def test_a_correction_outlasts_the_file_that_had_the_mistake(pool, enter):
    enter(text := f"{LONG},outcome\nold,Ana,0.1,no\nold,Ben,0.4,no\n")
    pool.resolve("old", "yes", correct=True)
    receipt = enter(text).json
    assert not receipt["changed"] and "differ from a correction" in receipt["warnings"][0]


def test_past_the_limit_it_is_refused(enter, monkeypatch):
    monkeypatch.setattr(reader, "MAX_IMPORTED", 1)
    assert "1 forecasts in one import" in enter(f"{LONG}\nrain,Ana,0.1\nrain,Ben,0.2\n").err


def test_a_report_that_lands_during_an_import_is_kept_and_scored(pool, tmp_path):
    table = pd.DataFrame([("rain", "Ana", 0.9, "yes")], columns=[*LONG.split(","), "outcome"])
    with tc.Programme.load(tmp_path / "p") as other:

        def meanwhile(task, done, total):
            if task == "Importing" and not events_of(other)["rain"]["reports"]:
                other.report("rain", "Ben", 0.1)

        pool.import_table(table, progress=meanwhile)
        assert events_of(other)["rain"]["reports"] == 2
        assert weights_of(other)["Ana"] == pytest.approx(
            0.5 * (1 + 0.999 * 0.25 * 0.5 * (0.81 - 0.01))
        )
    pool.verify()


def test_a_hiring_pool_takes_its_hires_reports_and_results_but_no_draws(tmp_path):
    with tc.Programme.create(tmp_path / "hiring", "chord-exp3") as pool:
        pool.join("a", "b")
        hire = pool.open("e")["hire"]
        table = pd.DataFrame({"event": ["e"], "a": 0.2, "b": 0.7, "outcome": "yes"})
        with pytest.raises(tc.InputError, match=r"Draws cannot be imported.*weights"):
            pool.import_table(table.assign(event="f"))
        assert pool.import_table(table)["dropped"] == {"not_hired": 1}
        assert events_of(pool)["e"]["forecast"] == table[hire][0]
        entries = log_entries(pool)
    verify_lines(rechained(entries), None)
    entries[2] |= {"imported": True, "original_time": None}
    with pytest.raises(tc.InputError, match="a draw cannot be imported"):
        verify_lines(rechained(entries), None)
