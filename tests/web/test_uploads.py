"""An upload or an import keeps every question and mended cell, and adds no junk."""

import csv
from pathlib import Path

import pytest
from helpers import CASES, events_of, weights_of
from site_user import upload

import truecast as tc
from truecast.web.auth.safeguards import MAX_UPLOAD_FILES

GOOGLE_FORM = """Timestamp,Email Address,Your name,Will it rain?,Will it freeze?
2/14/2030 9:01:10,n@example.org,north,{},30
2/14/2030 9:11:10,s@example.org,south,40,50
"""
OVER_TIME = pytest.mark.pool(over_time=True)


@pytest.fixture(autouse=True)
def questions(still_clock, request):
    still_clock.move(days=-30)
    pool = request.getfixturevalue("pool")
    pool.join("north")
    for event, title in (("rain", "Will it rain?"), ("frost", "Will it freeze?")):
        pool.open(event, title=title, deadline="2030-03-02")
    still_clock.move(days=30)


def said(pool, name):
    return {row["event"]: row["report"] for row in pool.stakes(name)["events"]}


@pytest.mark.parametrize("over_time", [False, pytest.param(True, marks=OVER_TIME)])
@pytest.mark.parametrize("way", ["site", "command"])
def test_a_mended_cell_replaces_the_answer_in_scoring_and_in_the_export(
    way, over_time, pool, operator, enter, still_clock
):
    assert pool.standings()["over_time"] == over_time
    for number, cell in enumerate((10, 8, 10)):
        if way == "command":
            assert enter(GOOGLE_FORM.format(cell), "--percent").json["revised"] == bool(number)
            continue
        upload(operator, GOOGLE_FORM.format(cell), percent="yes")
        assert ("Rows that replace an earlier table's row" in operator.text) == bool(number)
        operator.press("Import it")
    still_clock.move(days=2)
    pool.lock("rain")
    pool.resolve("rain", "yes")
    briers = {row["forecaster"]: row["brier"] for row in pool.standings()["forecasters"]}
    assert briers == pytest.approx({"north": 0.81, "south": 0.36})
    pool.export("out.csv")
    rows = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert [(x["forecaster"], x["probability"], x["submitted_at"][11:]) for x in rows] == [
        ("north", "0.1", "09:01:10.000000Z"),
        ("south", "0.4", "09:11:10.000000Z"),
    ]
    assert pool.verify()["warnings"] == []


def test_a_mending_upload_confirms_no_guess_and_replaces_nobodys_own_answer(pool, operator):
    upload(operator, GOOGLE_FORM.format(87), percent="yes").press("Import it")
    right, wrong = (upload(operator, GOOGLE_FORM.format(x), percent="yes").text for x in (87, 12))
    assert right.replace("87%", "12%") == wrong != right
    pool.report("rain", "north", 0.6)
    upload(operator, GOOGLE_FORM.format(12), percent="yes").press("Import it")
    assert said(pool, "north")["rain"] == 0.6


def test_two_questions_with_one_id_stop_the_import(pool, enter, operator):
    text = (CASES / "repeated_id.csv").read_text()
    for message in (enter(text).err, upload(operator, text).all(".bad")[0]):
        assert all(x in message for x in ("line 2", "line 3", "Rome", "Bern", "id of its own"))
    assert "two different details" in enter("event,details\nx,Rome\nx,Bern\n").err
    assert "two different titles" in enter("event,title,a,b\nx,Rome?,0.2,\nx,Bern?,,0.3\n").err
    assert len(events_of(pool)) == 2
    assert enter(text.replace("Bern", "Rome")).json["opened"] == ["w2-2"]


def test_an_old_id_under_a_new_title_takes_no_forecast_and_hides_no_question(pool, enter):
    assert "give it a new id" in enter("event,title,north\nrain,Snow?,0.2\n").err
    pool.resolve("rain", "void")
    assert "give it a new id" in enter("event,title\nrain,Snow?\n").err
    pool.amend("frost", title="Will it freeze hard?")
    assert enter("event,title,north\nfrost,will it freeze?,0.2\n").json["reports"] == 1


def test_a_preview_shows_each_title_with_its_outcome(pool, operator, cli):
    for rain, shown in (("yes", "Yes"), ("no", "No")):
        upload(operator, results := f"event,outcome\nrain,{rain}\nfrost,cancelled\n", "outcomes")
        assert operator.all(".compact li") == [
            "Will it freeze? Void : nobody is scored",
            f"Will it rain? {shown}",
        ]
    Path("r.csv").write_text(results)
    printed = " ".join(cli("pool import p --outcomes r.csv --dry-run").out.split())
    assert "rain: Will it rain? no" in printed and "frost: Will it freeze? void" in printed


def test_a_preview_shows_the_answers_as_read_and_queries_a_fraction(pool, operator, enter):
    upload(operator, GOOGLE_FORM.format("0.7%"), percent="yes")
    assert "Will it rain? north 0.7% south 40%" in operator.text and "under 1%" not in operator.text
    upload(operator, GOOGLE_FORM.format(0.7), percent="yes")
    assert operator.all("section.warn li") == ["Will it rain? north 0.7%"]
    assert operator.press("Import it").status == 400 and said(pool, "north")["rain"] is None
    assert "under 1%" in enter(GOOGLE_FORM.format(0.7), "--percent --dry-run").err
    operator.press("Preview again").press("Import it", confirm="yes")
    assert said(pool, "north")["rain"] == 0.007


def test_a_form_is_known_by_its_headings_and_its_errors_advice_is_safe(pool, operator):
    late = "3/14/2030 9:00:00,w@example.org,west,99,99\n"
    assert "“Percent”" in upload(operator, GOOGLE_FORM.format(80) + late).all(".bad")[0]
    for setting in ("Timestamp", "Your name"):
        assert (
            "this is a form" in operator.press("Preview again", event=setting, forecaster="").text
        )
    assert operator.press("Preview again", event="Timestamp", forecaster="Your name").status == 400
    operator.press("Preview again").press("Import it")
    assert weights_of(pool).keys() == {"north", "south"} and len(events_of(pool)) == 2
    assert said(pool, "north") == {"rain": 0.8, "frost": 0.3}


def test_a_form_that_is_recognised_guesses_no_question_and_no_name(pool, enter):
    assert "no question 'Age'" in enter("Name,rain,Age\nwest,70,31\n", "--percent").err
    assert "--forecaster" in enter("Email,rain\nw@example.org,70\n", "--percent").err
    assert "--forecaster" in enter("Name,Invited by,rain\nwest,north,0.7\n").err
    pool.open("cup", title="Who wins?", options="home,away")
    enter("Name,Who wins? [home],Who wins? [away]\nwest,0.7,0.3\n")
    assert said(pool, "west")["cup"] == {"home": 0.7, "away": 0.3}


def test_a_forecaster_may_share_a_questions_name(pool, enter):
    assert enter("event,rain,north\nfrost,0.1,0.2\n", "--keep rain").json["joined"] == ["rain"]
    assert enter("event,rain,north\nfrost,0.1,0.2\n").json["reports"] == 1


GOOGLE_QUIZ = (
    "Completion time,Total score,Name,Name [Score],Name [Feedback],Rain?,Rain? [Score],"
    "Rain? [Feedback],Frost?,Frost? [Score],Frost? [Feedback]\n"
    "3/14/26 9:02:00,1,north,-- / 0,,80,1,,10,0,\n3/14/26 9:12:00,0,south,-- / 0,,40,0,,50,0,\n"
)


@pytest.mark.parametrize(
    "quiz",
    [
        (CASES / "ms_forms_quiz.csv").read_text(),
        GOOGLE_QUIZ,
        GOOGLE_QUIZ.replace("[Score]", "[SCORE]"),
    ],
)
def test_a_quizs_marks_are_not_questions(quiz, cli):
    Path("t.csv").write_text(quiz)
    reading = "--by-person", "--forecaster", "Name", "--submitted-at", "Completion time"
    reading += "--percent", "--outcomes", CASES / "ms_forms_key.csv", "--json"
    result = cli("backtest t.csv", *reading).json
    assert (result["events"], result["dropped"]) == (2, {})
    assert result["strategies"][0]["brier"] == pytest.approx(0.125)
    cli("pool create new")
    receipt = cli("pool import new t.csv", *reading).json
    assert (sorted(receipt["opened"]), receipt["joined"]) == (
        ["Frost?", "Rain?"],
        ["north", "south"],
    )


def test_a_quiz_needs_no_setting_but_percent_where_the_pool_has_its_questions(pool, enter):
    pool.amend("rain", title="Rain?")
    pool.amend("frost", title="Frost?")
    receipt = enter((CASES / "ms_forms_quiz.csv").read_text(), "--percent").json
    assert (receipt["opened"], receipt["joined"], receipt["reports"]) == ([], ["south"], 4)


@pytest.mark.parametrize("flags", ["", "--percent"])
@pytest.mark.parametrize(
    ("extra", "deadline"),
    [
        ("week 1", "locks_at"),
        ("Week 12.0", "Deadline"),
        ("Round 1", "due date"),
        ("# 1", "Deadline"),
        ("topic weather", "due date"),
        ("notes ", "locks_at"),
    ],
)
def test_a_list_of_questions_with_other_columns(pool, enter, extra, deadline, flags):
    name, value = extra.split(" ")
    text = f"{name},event,title,{deadline}\n{value},snow,Snow?,2099-03-01 18:00\n"
    receipt = enter(text, flags).json
    assert (receipt["opened"], receipt["joined"], receipt["reports"]) == (["snow"], [], 0)
    assert events_of(pool)["snow"]["deadline"] == "2099-03-01T18:00:00.000000Z"


@pytest.mark.parametrize(
    ("column", "value", "remedy"),
    [
        ("until", "2099-03-01", "--locks-at until"),
        ("result", "yes", "--outcomes"),
        ("options", "a;b", "--options"),
        ("batch", "1", "--ignore batch"),
        ("deadline", "46037.75", "plain numbers"),
        ("west", "70", "--percent"),
        ("west", "~70%", "one number"),
        ("west", "2/3", "one number"),
    ],
)
def test_a_column_that_could_matter_is_not_set_aside(pool, enter, column, value, remedy):
    text = f"event,title,{column}\nsnow,Snow?,{value}\n"
    assert remedy in enter(text).err and "snow" not in events_of(pool)
    assert enter(text, f"--ignore {column}").json["opened"] == ["snow"]


def test_a_counter_beside_forecasts_does_not_join(enter):
    assert enter("event,week,north,west\nrain,1,0.2,0.3\n").json["joined"] == ["west"]


def test_an_upload_takes_a_file_from_everyone_and_states_its_limit(operator):
    def send(number):
        files = [("table", (f"f{n}.csv", "event,probability\nrain,0.5\n")) for n in range(number)]
        key = operator.open("upload").page.select_one("[name=key]")["value"]
        form = {"key": key, "forecaster_from": "file"}
        return operator.client.post("/upload", data=form, files=files).text

    assert "New forecasters: 1,999" in send(1999) and "up to 10,000 files" in operator.text
    assert "can have 10,000 files" in send(MAX_UPLOAD_FILES + 1)


def test_a_preview_can_be_sent_twice(operator):
    first = upload(operator, GOOGLE_FORM.format(80)).page
    for _ in range(2):
        assert "Answers: 4" in operator.press("Preview again", within=first, percent="yes").text


def test_a_question_with_an_outcome_is_one_whatever_it_is_called(tmp_path):
    (tmp_path / "t.csv").write_text(
        "forecaster,ID,Score,Rain\na,1,80,10\nb,2,40,50\noutcome,,yes,no\n"
    )
    result = tc.backtest(tmp_path / "t.csv", by_person=True, percent=True, learner="wsu")
    assert result.forecasts["event"].tolist() == ["Score", "Rain"]


def test_a_form_whose_headings_match_nothing_still_makes_no_question_a_person(pool, enter):
    form = GOOGLE_FORM.format(80).replace("?", "? (0-100)")
    for flags in ("", "--event Timestamp", "--event Your_name"):
        assert "this is a form" in enter(form, f"--percent {flags}").err
    receipt = enter(form, "--percent --by-person --forecaster Your_name").json
    assert (receipt["joined"], len(receipt["opened"])) == (["south"], 2)


@pytest.mark.parametrize("first", [{"by_person": "yes"}, {"ignore": "Timestamp"}])
def test_a_cell_can_be_mended_whichever_way_its_form_was_first_read(pool, operator, first):
    upload(operator, GOOGLE_FORM.format(8), percent="yes", **first).press("Import it")
    upload(operator, GOOGLE_FORM.format(10), percent="yes").press("Import it")
    assert said(pool, "north")["rain"] == 0.1 and pool.verify()["warnings"] == []


def test_a_lists_titles_and_deadlines_are_not_dropped_and_forecasts_lock_nothing(pool, enter):
    assert "call it 'title'" in enter("event,question,deadline\nsnow,Snow?,2099-03-01\n").err
    enter("event,title,locks_at,deadline\nsnow,Snow?,,2099-03-01\n")
    assert events_of(pool)["snow"]["deadline"].startswith("2099-03-01")
    pool.open("fog")
    assert enter("event,deadline,north,west\nfog,2001-01-01,0.2,0.3\n").json["locked"] == []


@OVER_TIME
def test_mending_a_revision_that_no_longer_stands_draws_a_warning(enter):
    rows = "event,forecaster,probability,submitted_at\nrain,north,{},2030-02-14\n"
    rows += "rain,north,0.5,2030-02-15\n"
    enter(rows.format(0.08))
    assert "only the latest report can be mended" in enter(rows.format(0.1)).err
