"""Why a forecast is what it is, and the order and dates of the open events."""

import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import golden, golden_words

import truecast as tc

NOW = pd.Timestamp.now("UTC").floor("min")


def timid_crowd():
    """Three who say about 70% of what is all but certain. `next` is open."""
    generator = np.random.default_rng(0)
    outcomes = generator.integers(2, size=60)
    said = 0.3 + 0.4 * outcomes[:, None] + generator.normal(0, 0.03, (60, 3))
    table = pd.DataFrame([*said, [0.2, 0.3, 0.45]], columns=["a", "b", "c"])
    return table.assign(event=[*range(60), "next"], outcome=[*outcomes, None], locks_at=range(61))


def with_locks(**days):
    """An event that has resolved, and open ones that close so many days from now."""
    locks = [None if x is None else NOW + pd.Timedelta(days=x) for x in (-5000, *days.values())]
    return pd.DataFrame(
        {
            "event": ["past", *days],
            "a": 0.6,
            "b": 0.3,
            "locks_at": locks,
            "outcome": ["yes", *[None] * len(days)],
        }
    )


def test_the_question_whose_mean_is_forty_and_consensus_fourteen(cli, real_data):
    words = golden_words(golden("programmes")["predictionbook"], real_data)
    found = cli("forecast --json --explain 21589", *words).json
    text = found["explanation"]["text"]
    assert "14.1%" in text and "40.3%" in text and "has been too timid" in text
    assert found["advice"]["code"] == "switch" and found["open"][-1]["locks_at"].startswith("201")


def test_each_row_is_the_forecast_with_that_report_left_out():
    table = timid_crowd()
    found, skills = (
        tc.forecast(table).explain("next"),
        tc.backtest(table).leaderboard.set_index("forecaster")["skill"],
    )
    for row in found["reports"]:
        name = row["forecaster"]
        others = table.assign(**{name: table[name][:-1]})
        assert row["without"] == pytest.approx(tc.forecast(others).open["consensus"][0], abs=1e-12)
        assert (row["report"], row["skill"], row["events"]) == (table[name][60], skills[name], 60)
    moves = [abs(row["without"] - found["consensus"]) for row in found["reports"]]
    assert moves == sorted(moves, reverse=True) and len(moves) == 3


def test_the_causes_add_up_to_the_gap_and_timidity_needs_evidence():
    table = timid_crowd()
    found = tc.forecast(table).explain("next")
    moves = re.findall(r"A (rise|fall) of ([\d.]+) points", found["text"])
    total = sum(float(size) * (1 if way == "rise" else -1) for way, size in moves)
    assert total == pytest.approx(100 * (found["consensus"] - found["mean"]), abs=0.5)
    assert "too timid" in found["text"]
    assert "timid" not in tc.forecast(table[-1:]).explain("next")["text"]


def test_an_ensemble_gives_the_same_explanation():
    table, team = timid_crowd(), tc.Ensemble(["a", "b", "c"])
    for row in table.to_dict("records"):
        team.predict(row["event"], {name: row[name] for name in "abc"})
        if row["event"] != "next":
            team.resolve(row["event"], row["outcome"])
    assert team.explain("next")["text"] == tc.forecast(table).explain("next")["text"]


def test_ages_options_and_markup_in_the_terminal_and_on_the_page(cli, tmp_path):
    rows = [
        ("<b>cup", name, option, chance, NOW - pd.Timedelta(days=age))
        for name, age, chances in (("<i>old", 800, (0.7, 0.2, 0.1)), ("new", 3, (0.8, 0.1, 0.1)))
        for option, chance in zip("xyz", chances, strict=True)
    ]
    pd.DataFrame(
        rows, columns=["event", "forecaster", "option", "probability", "submitted_at"]
    ).to_csv(tmp_path / "t.csv", index=False)
    out = cli("forecast t.csv --option option --report r.html --explain <b>cup").out
    page = BeautifulSoup((tmp_path / "r.html").read_text(), "html.parser")
    for text in (out, page.select_one("#why details[open]").get_text(" ")):
        assert "For x, the consensus is" in text
        assert re.search(r"<i>old\s+x: 70%, y: 20%, z: 10%\s+2 years", text) and "3 days" in text
    assert page.select_one(page.select_one("#open a")["href"])


@pytest.mark.parametrize(
    ("event", "message"), [("nxt", "Did you mean 'next'"), (5, "'5' has resolved")]
)
def test_only_an_open_event_is_explained(event, message, tmp_path):
    with pytest.raises(tc.InputError, match=message):
        tc.forecast(timid_crowd(), explain=event, out=tmp_path / "f.csv")
    assert not list(tmp_path.iterdir())


def test_the_next_to_close_is_first_and_the_long_overdue_are_set_apart(capsys, tmp_path):
    table = with_locks(
        ancient=-4000, later=90, undated=None, stale=-31, closed=-29, soon=2, today=-0.5
    )
    result = tc.forecast(table, report=tmp_path / "f.html")
    rows = result.to_dict()["open"]
    assert [row["event"] for row in rows] == [
        "today",
        "soon",
        "later",
        "closed",
        "undated",
        "stale",
        "ancient",
    ]
    assert [row["overdue"] for row in rows] == [False] * 5 + [True] * 2
    assert (
        pd.Timestamp(rows[1]["locks_at"]) == NOW + pd.Timedelta(days=2)
        and rows[4]["locks_at"] is None
    )
    result.show()
    current, overdue = capsys.readouterr().out.split("Overdue")
    assert f"{NOW + pd.Timedelta(days=2):%Y-%m-%d}" in current and "ancient" in overdue
    tc.backtest(table, report=tmp_path / "b.html")
    for file in ("f.html", "b.html"):
        folded = BeautifulSoup((tmp_path / file).read_text(), "html.parser").select_one(
            "#open details"
        )
        assert "stale" in folded.text and "soon" not in folded.text


def test_an_old_table_is_judged_as_of_its_own_time():
    rows = tc.forecast(with_locks(second=-4990, first=-4999, forgotten=-6000)).to_dict()["open"]
    assert [(x["event"], x["overdue"]) for x in rows] == [
        ("first", False),
        ("second", False),
        ("forgotten", True),
    ]
