"""One-off wagers, in Python and from a file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import truecast as tc


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1e6)), min_size=1), st.sampled_from([0, 1]))
def test_payouts_are_the_pot(players, outcome):
    reports, wagers = zip(*players, strict=True)
    paid = tc.wager(reports, wagers, outcome)
    assert (paid >= 0).all()
    assert paid.sum() == pytest.approx(sum(wagers), rel=1e-12, abs=1e-300)


def test_wagers_need_not_sum_to_one():
    assert tc.wager([1, 0], [1, 1], 1).tolist() == [1.5, 0.5]


def test_wager_command_pays_whole_cents(cli, tmp_path):
    (tmp_path / "w.csv").write_text(
        "Forecaster;Report;Wager\na;0,9;10\nb;40%;1.000,50\n=c;0,333;0,01\n"
    )
    result = cli("wager w.csv --outcome yes --json").json
    paid = [row["payout"] for row in result["payouts"]]
    assert sum(round(100 * amount) for amount in paid) == 101_051
    assert paid == pytest.approx(tc.wager([0.9, 0.4, 0.333], [10, 1000.5, 0.01], 1), abs=0.01)
    assert "1,010.51" in cli("wager w.csv --outcome yes").out
    void = cli("wager w.csv --outcome void --json").json
    assert [row["payout"] for row in void["payouts"]] == [10, 1000.5, 0.01]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('b,0.5,"1,000"', "could be 1000 or about 1"),
        ("b,0.5,-3", "not an amount"),
        ("b,0.5,0.001", "whole cents"),
        ("b,,3", "no report"),
        ("A,0.5,3", "already wagers"),
        ("b,70,3", "above 1"),
    ],
)
def test_wager_command_refuses(cli, tmp_path, row, message):
    (tmp_path / "w.csv").write_text(f"forecaster,report,wager\na,0.5,1\n{row}\n")
    result = cli("wager w.csv --outcome no")
    assert result.status == 2
    assert "line 3" in result.err and message in result.err
