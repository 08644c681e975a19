"""Prizes add up to the pot, follow their formulas, and reward what the output says they do."""

import numpy as np
import pandas as pd
import pytest
from helpers import bearer, client_for, golden, golden_words
from seasons import random_season

import truecast as tc


def prizes(table, pot, rule):
    board = tc.backtest(table, learner="wsu", prize=pot, prize_rule=rule).leaderboard
    return board.set_index("forecaster")["prize"]


@pytest.mark.parametrize("rule", ["shared", "squared"])
def test_the_flares(rule, cli, real_data):
    expected = golden("programmes")["flares_c1"]
    words = golden_words(expected, real_data)
    result = cli("backtest --twins separate --prize 5000 --json --prize-rule", rule, *words).json
    paid = {row["forecaster"]: row["prize"] for row in result["leaderboard"]}
    assert expected["prize_5000"][rule].items() <= paid.items()


@pytest.mark.parametrize("pot", ["0.01", "100", "$1,234,567.89"])
@pytest.mark.parametrize("seed", range(3))
def test_each_rule_pays_its_formula_to_the_cent(seed, pot):
    table, cents = random_season(seed, 30, 4), round(100 * float(pot.strip("$").replace(",", "")))
    losses = ((table["probability"] - table["outcome"]) ** 2).groupby(table["event"])
    relative = losses.transform(lambda each: each - each.mean())
    sizes = losses.transform("size")
    won = ((sizes > 1) * (1 - relative) / sizes).groupby(table["forecaster"]).sum()
    shared = won / (losses.size() > 1).sum()
    squared = relative.groupby(table["forecaster"]).sum().clip(upper=0) ** 2
    for rule, parts in (("shared", shared), ("squared", squared / squared.sum())):
        paid = (100 * prizes(table, pot, rule)).round()
        assert paid.sum() == cents and (abs(paid - cents * parts) < 1).all()


@pytest.mark.parametrize("rule", ["merit", "shared", "squared"])
def test_equals_get_equal_parts_and_the_alphabet_the_odd_cent(rule):
    table = pd.DataFrame({"c": [0.1, 0.7], "a": [0.1, 0.7], "b": [0.1, 0.7], "outcome": [0, 1]})
    assert prizes(table, 1, rule).to_dict() == {"a": 0.34, "b": 0.33, "c": 0.33}


@pytest.mark.parametrize(("rule", "best"), [("shared", 0.6), ("squared", 0.7)])
def test_only_the_shared_rule_pays_most_for_the_belief(rule, best):
    def expected(report):
        said = pd.DataFrame({"me": [report], "low": 0.55, "high": 0.65})
        return [0.4, 0.6] @ np.array(
            [prizes(said.assign(outcome=y), 1e6, rule)["me"] for y in (0, 1)]
        )

    assert max([0.5, 0.6, 0.7], key=expected) == best


def test_the_output_names_the_rule_and_what_it_rewards(cli, tmp_path):
    shown = cli("backtest --example --prize 500 --leaderboard-out l.csv").out
    assert "add up to 500.00, by the merit rule" in shown and "presence times bankroll" in shown
    saved = pd.read_csv(tmp_path / "l.csv")
    claims = saved["presence"] * saved["bankroll"]
    assert saved["prize"].tolist() == pytest.approx(500 * claims / claims.sum(), abs=0.01)
    assert cli("backtest --example --leaderboard-out l.csv").status == 0  # It knows its own.
    terms = cli("backtest --example --learner wsu --prize 5 --prize-rule squared --json").json[
        "prize"
    ]
    assert not terms["truthful"] and "rewards gambling" in terms["text"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--prize 0", "more than 0"),
        ("--prize=-5", "not an amount"),
        ("--prize 0.001", "in whole cents"),
        ("--prize 5,000", "could be 5000 or about 5"),
        ("--prize 5 --prize-rule top", "--prize-rule must be merit, shared or squared"),
        ("--prize-rule squared", "needs a pot"),
    ],
)
def test_a_bad_pot_is_refused(words, message, cli):
    refused = cli(f"backtest --example {words}")
    assert refused.status == 2 and message in refused.err


def test_a_live_pool_pays_what_a_backtest_does(cli, tmp_path):
    table = random_season(0, 12, 4)
    with tc.Programme.create(tmp_path / "p") as pool:
        pool.join("idle", table["forecaster"].unique())
        assert "nothing to award" in cli("pool prize p 100").err
        for event, rows in [
            *table.sort_values(["locks_at", "event"]).groupby("event", sort=False),
            ("void", table[:1]),
            ("waiting", table[:1]),
        ]:
            pool.open(event)
            for row in rows.itertuples():
                pool.report(event, row.forecaster, row.probability)
            pool.lock(event)
            if event != "waiting":
                pool.resolve(event, "void" if event == "void" else row.outcome)
        pool.leave(table["forecaster"][0])
        operator, forecaster = bearer(pool.token()), bearer(pool.token("idle"))
    for rule in ("merit", "shared", "squared"):
        result = cli("pool prize p 999.99 --json --prize-rule", rule).json
        paid = {row["forecaster"]: row["prize"] for row in result["prizes"]}
        assert paid == prizes(table, 999.99, rule).to_dict() and result["events"] == 12
        assert result["warnings"] == ["Events that have not resolved, and so do not count: 1."]
    assert "Prizes for 12 events" in cli("pool prize p 10").out
    with client_for(tmp_path / "p") as client:
        route = "/api/v1/prize?prize_rule=squared&pot="
        assert client.get(route + "999.99", headers=operator).json() == result
        assert client.get(route + "lots", headers=operator).status_code == 400
        assert client.get(route + "1", headers=forecaster).status_code == 403
