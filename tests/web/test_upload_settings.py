"""An upload's settings are suggested and remembered, and its times and titles go where meant."""

from pathlib import Path

import pytest
from helpers import client_for, events_of, suggested
from site_user import User, upload

pytestmark = pytest.mark.pool("north", "south")
EXPORT = "Match ID,Tipster,Confidence\n{0}1,north,80\n{0}1,south,40\n{0}2,north,30\n{0}2,south,55\n"
FORM = "Timestamp,Name,Will it rain?\n"


def said(pool, name):
    return {row["event"]: row["report"] for row in pool.stakes(name)["events"] if row["report"]}


def setting(operator, name):
    box = operator.page.select_one(f"form[enctype] [name={name}]")
    return (
        box.has_attr("checked") if box.get("type") == "checkbox" else box.get("value") or box.text
    )


def test_settings_are_filled_in_and_then_remembered(pool, operator, tmp_path):
    upload(operator, EXPORT.format("a"))
    assert "no column 'event', 'forecaster' or 'probability'" in operator.all(".bad")[0]
    assert setting(operator, "probability") == "Confidence" and setting(operator, "percent")
    assert "Probability: 'Confidence'; Percent: ticked" in operator.text and not events_of(pool)
    operator.press("Preview again").press("Import it")
    with client_for(tmp_path / "p") as restarted:
        later = User(restarted, pool.token())
        assert "those of the last upload" in later.open("upload").text
        upload(later, EXPORT.format("b")).press("Import it")
        assert said(pool, "south") == {"a1": 0.4, "a2": 0.55, "b1": 0.4, "b2": 0.55}
        upload(later, "event,title\nc,Snow?\n")  # They do not fit this one, and are taken out.
        assert "New questions: 1" in later.press("Preview again").text
        assert not setting(later.open("upload").click("Clear them"), "percent")


def test_an_import_prints_its_command_too(pool, enter, cli):
    cli(*suggested(enter(EXPORT.format("a"))))
    assert said(pool, "north") == {"a1": 0.8, "a2": 0.3}


def test_an_import_is_told_its_command_though_every_other_column_could_be_read(enter):
    assert "--event" in suggested(enter("question,north,south\nq1,0.8,0.4\n"))


def test_an_import_is_given_no_command_that_leaves_out_a_person(enter):
    rows = "".join(f"q{n},lucky,{n % 2},{n % 2}\nq{n},north,0.5,{n % 2}\n" for n in range(4))
    stop = enter("event,forecaster,probability,outcome\n" + rows).err
    assert "'lucky' equals the outcome" in stop and "truecast pool" not in stop


def test_a_members_odd_answers_do_not_stop_an_import_but_a_new_column_does(pool, enter):
    rows = "".join(f"q{n},0.{n},1,{n % 2}\n" for n in range(1, 7))
    assert "'flag' never changes" in enter("event,north,flag,outcome\n" + rows).err
    assert enter("event,north,south,outcome\n" + rows).json["reports"] == 12


@pytest.mark.parametrize("way", ["site", "command"])
def test_an_answer_from_berlin_ten_minutes_before_the_deadline(
    way, still_clock, pool, served, enter
):
    pool.open("rain", title="Will it rain?", deadline="2030-03-02 18:00+01:00")
    still_clock.move(days=2)
    text = FORM + "2030-03-02 17:50,north,0.8\n2030-03-02 18:10,south,0.4\n"
    if way == "site":
        operator = User(served, pool.token())
        operator.open("zone").press("Save", zone="Europe/Berlin")
        upload(operator, text).press("Import it")
    else:
        assert "'north' on 'rain'" in (stop := enter(text).err) and "--zone" in stop
        enter(text, "--zone Europe/Berlin")
    assert (said(pool, "north"), said(pool, "south")) == ({"rain": 0.8}, {})


@pytest.fixture(params=["w1", "Will it rain?"], ids=["title", "id"])
def second_week(request, still_clock, pool):
    """The first week's question is locked. The second opened on 8 March, with its title."""
    pool.open(request.param, title="Will it rain?")
    pool.report(request.param, "north", 0.3)
    still_clock.move(days=7)
    pool.lock(request.param)
    pool.open("w2", title="Will it rain?")
    still_clock.move(days=2)
    return request.param


@pytest.mark.parametrize(
    "text",
    [
        FORM + "2030-03-02 10:00,south,0.1\n2030-03-09 10:00,north,0.8\n",
        "event,forecaster,probability,submitted_at\nWill it rain?,south,0.1,2030-03-02\n"
        "Will it rain?,north,0.8,2030-03-09\n",
    ],
)
def test_answers_under_a_reused_title_go_to_the_open_question(text, second_week, pool, enter):
    assert "from before 'w2' opened: 1" in " ".join(enter(text).json["warnings"])
    assert (said(pool, "north"), said(pool, "south")) == ({second_week: 0.3, "w2": 0.8}, {})


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("Name,Will it rain?\nnorth,0.8\n", ""),
        (FORM + ",north,0.8\n2030-03-09 10:00,south,0.1\n", ""),
        (FORM + "2030-03-02 10:00,south,0.1\n", ""),
        (FORM + "2030-03-09 10:00,north,0.8\n,outcome,yes\n", ""),
        (FORM + "2030-03-09 10:00,north,0.8\n", "--outcomes key.csv"),
        ("event,north,submitted_at,outcome\nWill it rain?,0.8,2030-03-09,yes\n", ""),
    ],
)
def test_an_old_file_never_reaches_the_new_question(text, flags, second_week, pool, enter):
    Path("key.csv").write_text("event,outcome\nWill it rain?,yes\n")
    finished = enter(text, flags)
    assert events_of(pool)["w2"].items() >= {"status": "open", "reports": 0}.items()
    assert second_week != "w1" or "is the title of" in finished.err


def test_a_zone_that_could_change_the_week_is_pointed_out(second_week, pool, enter):
    soon_after, just_before = "2030-03-08 12:30,north,0.8\n", "2030-03-08 11:30,south,0.1\n"
    assert "--zone" in enter(FORM + soon_after + just_before).err and not said(pool, "south")
    assert "their zone could decide" in " ".join(enter(FORM + soon_after).json["warnings"])


def test_a_title_that_two_open_questions_share_stops(still_clock, pool, enter):
    for event in ("w1", "w2"):
        pool.open(event, title="Will it rain?")
        still_clock.move(days=2)
    assert "more than one was open" in enter(FORM + "2030-03-04 10:00,north,0.8\n").err


@pytest.mark.parametrize(("heading", "cell"), [("", ""), (",week", ",1")])
def test_a_last_question_called_total_that_sums_nothing_up_is_asked(pool, operator, heading, cell):
    upload(operator, f"event{heading}\nSpread{cell}\nMoneyline{cell}\nTotal{cell}\n")
    operator.press("Import it")
    assert len(events_of(pool)) == 3
