"""A pool and a backtest of the same events agree on who leads."""

import re

import numpy as np
import pandas as pd
import pytest

import truecast as tc
from truecast.scoring.intervals import mean_interval, widened


def test_a_pool_ranks_as_its_backtest_does_though_another_has_more_weight(tmp_path):
    """`steady` answers twice as often, and so wins more credit with less skill."""
    said = {"steady": [0.8] * 8, "sharp": [0.95, None] * 4, "poor": [0.6] * 8, "once": [None] * 8}
    said["once"][1] = 1.0
    table = pd.DataFrame(said).assign(outcome="yes", event=list("abcdefgh"))
    with tc.Programme.create(tmp_path / "p") as pool:
        pool.join(*said)
        for row in table.to_dict("records"):
            pool.open(row["event"])
            for name in said:
                if not np.isnan(row[name]):
                    pool.report(row["event"], name, row[name])
            pool.lock(row["event"])
            pool.resolve(row["event"], "yes")
        rows = pool.standings()["forecasters"]
    expected = {"sharp": 1, "steady": 2, "poor": 3, "once": None}
    assert max(rows, key=lambda row: row["weight"])["forecaster"] == "steady"
    assert {row["forecaster"]: row["rank"] for row in rows} == expected
    leaderboard = tc.backtest(table).to_dict()["leaderboard"]
    assert {row["forecaster"]: row["rank"] for row in leaderboard} == expected


def test_those_with_no_rank_follow_in_a_backtests_order(cli, make_pool):
    pool = make_pool("idle", "once", "north", "south", events="abc")
    pool.report("a", "once", 0.1)
    for event in "abc":
        pool.report(event, "north", 0.9), pool.report(event, "south", 0.6)
        pool.lock(event), pool.resolve(event, "yes")
    shown = re.findall(r"^(\S) +(idle|once|north|south) ", cli("pool standings p").out, re.M)
    assert shown == [("1", "north"), ("2", "south"), ("–", "once"), ("–", "idle")]


def test_a_pool_of_sole_hires_says_why_nobody_has_a_rank(cli, make_pool):
    pool = make_pool("north", "south", learner="chord-exp3", events="a")
    pool.lock("a"), pool.resolve("a", "yes")
    assert "the order is by error" in cli("pool standings p").out
    assert "nothing to judge by" in cli("pool prize p 10").err


def test_an_interval_scales_with_its_values():
    values, slates = np.random.default_rng(0).normal(0.1, 0.2, 50), np.arange(50)
    small, large = mean_interval(values, slates), mean_interval(1000 * values, slates)
    assert large == pytest.approx(1000 * np.array(small))
    assert widened(large, 100, 500) == (-400, 600)
