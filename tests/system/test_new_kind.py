"""A kind of question whose outcome is a real number, added by one file and one registry line."""

from itertools import combinations

import numpy as np
import oracles
import pandas as pd
import pytest
from toy_kind import Temperature

import truecast as tc
from truecast.backtesting.replay import playing
from truecast.questions.registry import KINDS

NAMES = ["north", "south", "west"]


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(KINDS, Temperature.kind, Temperature)


def season(n_events=40):
    """Reports [event, forecaster] and outcomes, with the values that mean something for chances."""
    generator = np.random.default_rng(0)
    outcomes = generator.uniform(0, 200, n_events).round(1)
    reports = (outcomes[:, None] + generator.uniform(-1, 1, (n_events, 3)) * [5, 40, 90]).round(1)
    outcomes[:4] = -1, 0, 1, 250
    reports[:4] = [[-1, 0, 1], [-1, 37.5, 250], [1, -1, -1], [250, 200, -1]]
    return reports, outcomes


def as_table(reports, outcomes):
    rows = [
        (f"e{event:02}", name, said, outcome, Temperature.kind, event)
        for event, (row, outcome) in enumerate(zip(reports, outcomes, strict=True))
        for name, said in zip(NAMES, row, strict=True)
    ]
    columns = ["event", "forecaster", "probability", "outcome", "kind", "locks_at"]
    return pd.DataFrame(rows, columns=columns)


def blends_by_hand(reports, outcomes, eta):
    """One more than there are outcomes, if there are reports for it."""
    weights, blends = np.full(3, 1 / 3), []
    for event, said in enumerate(reports):
        blends.append(weights @ said)
        if event < len(outcomes):
            weights = oracles.wsu(weights, abs(said - outcomes[event]) / 400, eta)
    return np.array(blends)


def errors(result):
    return {row["name"]: row["brier"] for row in result.to_dict()["strategies"]}


def test_a_backtest_blends_scores_and_ranks_in_the_kinds_own_units():
    reports, outcomes = season()
    result = tc.backtest(as_table(reports, outcomes), learner="wsu:eta=0.4,alpha=0")
    blends, found = blends_by_hand(reports, outcomes, 0.4), result.to_dict()
    assert not any(result.dropped.values())
    assert result.forecasts["consensus"].to_numpy() == pytest.approx(blends, abs=1e-11)
    assert result.forecasts["outcome"].tolist() == outcomes.tolist()
    assert errors(result)["wsu"] == pytest.approx(abs(blends - outcomes).mean())
    assert errors(result)["mean"] == pytest.approx(abs(reports.mean(axis=1) - outcomes).mean())
    assert errors(result)["median"] == pytest.approx(abs(np.median(reports, 1) - outcomes).mean())
    own = abs(reports - outcomes[:, None])
    assert [row["forecaster"] for row in found["leaderboard"]] == NAMES
    assert [row["brier"] for row in found["leaderboard"]] == pytest.approx(own.mean(axis=0))
    low, high = found["leaderboard"][0]["interval"]
    assert low < (own[:, 0] - own.mean(axis=1)).mean() < high < -1


def test_seats_at_random_are_drawn_since_the_shortcut_is_for_squared_loss():
    reports, outcomes = season()
    result = tc.backtest(as_table(reports, outcomes), learner="panel:seats=2")
    pairs = [abs(reports[:, pair].mean(axis=1) - outcomes) for pair in combinations(range(3), 2)]
    standard_error = np.sqrt(np.var(pairs, axis=0).sum() / 256) / len(outcomes)
    assert errors(result)["random-hire:seats=2"] == pytest.approx(
        np.mean(pairs), abs=4 * standard_error
    )
    shortcut = abs(reports - outcomes[:, None]).mean() / 4 + 3 * errors(result)["mean"] / 4
    assert abs(shortcut - np.mean(pairs)) > 8 * standard_error


def test_the_compiled_replay_gives_the_same(monkeypatch):
    table = as_table(*season())
    plain = errors(tc.backtest(table, learner=["wsu", "wsu:eta=0.1", "hedge"]))
    monkeypatch.setattr(playing, "_WORTH_COMPILING", 0)
    monkeypatch.delattr(playing, "play_blend")
    assert errors(tc.backtest(table, learner=["wsu", "wsu:eta=0.1", "hedge"])) == pytest.approx(
        plain
    )


def test_an_open_event_is_forecast_and_nothing_is_shown_as_a_chance(cli, tmp_path):
    reports, outcomes = season()
    as_table(reports, [*outcomes[:-1], None]).to_csv(tmp_path / "t.csv", index=False)
    expected = blends_by_hand(reports, outcomes[:-1], 0.25)[-1]
    rule = "--learner wsu:alpha=0"
    (row,) = cli(f"forecast t.csv --json {rule}").json["open"]
    assert row["consensus"] == pytest.approx(expected) and expected > 1
    shown = cli(f"backtest t.csv --report r.html {rule}").out + cli(f"forecast t.csv {rule}").out
    for text in (shown, (tmp_path / "r.html").read_text()):
        assert f"{expected:.6g}" in text
        assert not [word for word in ("Brier", "chance of", "Calibration") if word in text]
