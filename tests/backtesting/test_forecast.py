"""Forecasts for events that have no outcome yet."""

import csv

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, golden, golden_words
from seasons import random_season

import truecast as tc

COLUMNS = ["consensus", "wsu", "mean"]


def long_table(*rows, columns="event forecaster probability outcome"):
    return pd.DataFrame([row.split(",") for row in rows], columns=columns.split())


def test_real_data(cli, real_data):
    expected = golden("programmes")["predictionbook"]
    result = cli("forecast --json --learner wsu:alpha=0", *golden_words(expected, real_data)).json
    assert (len(result["open"]), result["learned_from"]) == (800, expected["events"])
    rows = {row["event"]: row for row in result["open"]}
    for event, figures in expected["open"].items():
        assert {key: rows[event][key] for key in figures} == pytest.approx(figures, abs=1e-6)


def test_the_open_event_is_printed_given_as_json_and_saved(cli, tmp_path):
    result = cli("forecast --json --learner wsu:alpha=0 --out f.csv", CASES / "open.csv").json
    assert (result["learned_from"], result["warnings"]) == (2, [])
    (row,) = result["open"]
    # ana's weight is 0.53 after one event, and 0.53 (1 + 0.25 · 0.47 · 0.32) after two.
    assert row["wsu"] == pytest.approx(0.4 + 0.4 * 0.53 * (1 + 0.25 * 0.47 * 0.32))
    assert (row["event"], row["forecasters"], row["mean"]) == ("q3", 2, pytest.approx(0.6))
    saved = pd.read_csv(tmp_path / "f.csv")
    assert not row.pop("overdue") and saved.to_dict("records") == [pytest.approx(row)]
    assert f"{row['consensus']:.1%}" in cli("forecast", CASES / "open.csv").out
    assert "1 open event" in cli("backtest", CASES / "open.csv").out


@pytest.mark.parametrize("authors", [["f000", "f002"], ["f001", "new", "another"], ["new"]])
def test_an_open_event_is_forecast_as_if_it_locked_after_all_the_rest(authors):
    season, later = random_season(3, 40, 5), pd.Timestamp("2030-01-01", tz="UTC")
    extra = pd.DataFrame({"event": "next", "forecaster": authors})
    extra["probability"] = np.linspace(0.9, 0.2, len(authors))
    scored = pd.concat([season, extra.assign(outcome=1, locks_at=later, resolves_at=later)])
    expected = tc.backtest(scored, learner="wsu:eta=0.1").forecasts.iloc[-1]
    found = tc.forecast(pd.concat([season, extra]), learner="wsu:eta=0.1").open.iloc[0]
    assert found[COLUMNS].tolist() == pytest.approx(
        expected[["consensus", "wsu:eta=0.1", "mean"]].tolist(), abs=1e-12
    )


def test_open_events_affect_neither_the_backtest_nor_one_another():
    season = random_season(4, 60, 5).astype({"outcome": object})
    season.loc[season["event"] >= "e030", "outcome"] = None
    resolved, together = season.dropna(), tc.forecast(season).open.set_index("event")
    alone = tc.forecast(pd.concat([resolved, season.query("event == 'e040'")])).open
    assert alone.iloc[0][COLUMNS].tolist() == together.loc["e040", COLUMNS].tolist()
    with_open, without = (tc.backtest(t).to_dict() for t in (season, resolved))
    assert with_open | {"dropped": {}} == without
    shuffled = tc.forecast(season.sample(frac=1, random_state=0)).open.set_index("event")
    pd.testing.assert_frame_equal(shuffled, together)


@pytest.mark.parametrize("outcome", [{}, {"outcome": ""}, {"outcome": "pending"}])
def test_with_no_history_the_members_have_equal_weights(outcome):
    result = tc.forecast(pd.DataFrame({"event": ["e"], "a": 0.9, "b": 0.5, **outcome}))
    odds = np.array([3, 3**1.5])
    assert result.open[COLUMNS].iloc[0].tolist() == pytest.approx(
        [(7 * 0.7 + (odds / (1 + odds)).sum()) / 9, 0.7, 0.7]
    )
    assert result.learned_from == 0 and bool(result.warnings) == (not outcome)


def test_outcomes_under_another_name_are_pointed_out():
    table = long_table("q1,a,0.9,yes", "q2,a,0.3,", columns="event forecaster probability Result")
    assert "If the outcomes are in 'Result'" in tc.forecast(table).warnings[0]
    assert tc.forecast(table, outcome="Result").open["event"].tolist() == ["q2"]
    wide = pd.DataFrame({"a": [0.9, 0.3], "b": [0.4, 0.2], "won": [1, None]})
    assert "'won', which was read as forecasts" in tc.forecast(wide).warnings[0]
    with pytest.raises(tc.InputError, match="no column 'Resolved'"):
        tc.forecast(table, outcome="Resolved")


def test_the_latest_report_counts_and_void_or_dropped_events_are_not_open():
    table = long_table(
        "late,a,0.9,,9,3",
        "late,a,0.1,,9,1",
        "undated,a,0.4,,,1",
        "soon,a,0.2,,2,1",
        "soon,a,0.6,,2,5",
        "off,a,0.5,void,1,1",
        "unwanted,a,0.5,,1,1",
        columns="event forecaster probability outcome locks_at submitted_at",
    )
    result = tc.forecast(table, drop_event="unwanted")
    found = result.open
    assert "after an open event's lock time: 1." in result.warnings[0]
    assert found[["event", "mean"]].to_numpy().tolist() == [
        ["soon", 0.6],
        ["late", 0.9],
        ["undated", 0.4],
    ]


def test_a_doubt_about_an_open_event_stops_a_forecast_but_not_a_backtest():
    table = long_table("q1,a,0.9,yes", "q2,a,0.3,", "q2,a,0.7,")
    with pytest.raises(tc.InputError, match="two different forecasts for event 'q2'"):
        tc.forecast(table)
    assert tc.forecast(table, repeats="last").open["mean"].tolist() == [0.7]
    assert any("open events get no forecast" in each for each in tc.backtest(table).warnings)


def test_with_nothing_open_it_says_so(cli, tmp_path):
    result = cli("forecast --json --out f.csv", CASES / "three_events.csv")
    assert result.json["open"] == [] and "No event is open" in result.err
    assert (tmp_path / "f.csv").read_text().split() == ["event,forecasters,consensus,wsu,mean"]


def test_a_backtest_with_no_outcomes_points_to_forecast():
    with pytest.raises(tc.InputError, match="truecast forecast"):
        tc.backtest(long_table("q,a,0.3,"))


@pytest.mark.parametrize(
    "options", ["--out t.csv", "--out f.xlsx", "--learner hedge", "--learner wsu:eta=7"]
)
def test_refusals(cli, tmp_path, options):
    (tmp_path / "t.csv").write_bytes(before := (CASES / "open.csv").read_bytes())
    assert cli(f"forecast t.csv {options}").status == 2
    assert (tmp_path / "t.csv").read_bytes() == before


def test_names_stay_text(tmp_path, capsys):
    result = tc.forecast(long_table("=1+1,a,0.3,", "<b>\x1b[31m,a,0.3,"), out=tmp_path / "f.csv")
    result.show()
    assert "\x1b" not in capsys.readouterr().out and "<b>" not in result._repr_html_()
    with (tmp_path / "f.csv").open() as file:
        assert [row[0] for row in csv.reader(file)][1] == "'=1+1"
