import numpy as np
import pandas as pd
import pytest
import scoringrules
from hypothesis import given
from hypothesis import strategies as st

import truecast as tc


def test_brier_agrees_with_scoringrules():
    reports, outcomes = np.linspace(0, 1, 12), np.arange(12) % 2
    expected = scoringrules.brier_score(outcomes, reports, backend="numpy")
    assert tc.brier(reports, outcomes) == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize(
    "arguments", [(1.2, 1), (np.nan, 0), (0.5, 2), ("x", 1), ([0, 1], [0] * 3)]
)
def test_brier_refuses(arguments):
    with pytest.raises(tc.InputError):
        tc.brier(*arguments)


def test_brier_refuses_a_column_against_a_row_and_broadcasts_the_rest():
    column, flat = np.array([[1], [0], [1]]), np.array([1, 0, 1])
    for arguments in ((column, flat), (flat, column), (pd.DataFrame(column), pd.Series(flat))):
        with pytest.raises(tc.InputError, match=r"(?=.*\(3, 1\))(?=.*\(3,\))"):
            tc.brier(*arguments)
    for shapes in [
        ((3, 2), (3, 1)),
        ((2, 3), (3,)),
        ((3, 1), (2,)),
        ((3, 1), (1, 3)),
        ((1, 1), (1,)),
    ]:
        assert tc.brier(*map(np.ones, shapes)).shape == np.broadcast_shapes(*shapes)


def test_pandas_objects_are_paired_by_label():
    reports, outcomes = (
        pd.Series({"a": 0.9, "b": 0.2, "c": 0.7}),
        pd.Series({"b": 0, "c": 1, "a": 1}),
    )
    expected = [0.01, 0.04, 0.09]
    assert tc.brier(reports, outcomes) == pytest.approx(expected)
    assert tc.brier(reports.to_frame(), outcomes.to_frame())[:, 0] == pytest.approx(expected)
    assert tc.brier(reports.to_frame().T, outcomes)[0] == pytest.approx(expected)
    for labels in (["x", "y", "z"], ["a", "a", "b"], [0, 1, 2]):
        assert tc.brier(reports, outcomes.set_axis(labels)) == pytest.approx([0.81, 0.64, 0.09])
    pairs = pd.MultiIndex.from_tuples([(1, "a"), (1, "b"), (2, "a")])
    assert tc.brier(reports.set_axis(pairs), pd.Series([1, 0, 1], pairs)[::-1]) == pytest.approx(
        expected
    )
    wagers = pd.Series({"c": 5, "a": 1, "b": 2})
    assert tc.wager(reports, wagers, 1).tolist() == tc.wager([0.9, 0.2, 0.7], [1, 2, 5], 1).tolist()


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
