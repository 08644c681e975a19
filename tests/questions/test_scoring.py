"""`brier` and `score` against another library, and the ways to give them reports."""

import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import truecast as tc


@pytest.fixture(scope="module")
def scoringrules():
    """On NumPy. If it finds numba, it spends seconds compiling scores that are not used here."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "numba", None)
        import scoringrules

    return scoringrules


def test_brier_agrees_with_scoringrules(scoringrules):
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


@pytest.mark.parametrize("n_options", [2, 3, 7, 250, 500])
def test_the_losses_agree_with_scoringrules(scoringrules, n_options):
    generator = np.random.default_rng(n_options)
    reports = generator.dirichlet(np.full(n_options, 0.3), 30)
    outcomes = generator.integers(n_options, size=30)
    summed = scoringrules.brier_score(np.eye(n_options)[outcomes], reports).sum(axis=1)
    assert 2 * tc.score(reports, outcomes) == pytest.approx(summed, abs=1e-13)
    ranked = scoringrules.rps_score(outcomes + 1, reports)
    assert (n_options - 1) * tc.score(reports, outcomes, ordered=True) == pytest.approx(ranked)


def test_every_way_to_give_a_report_scores_alike():
    named = {"a": 0.2, "b": 0.5, "c": 0.3}
    frame = pd.DataFrame([named, {"a": 1, "b": 0, "c": 0}], index=["x", "y"])
    for report in ([0.2, 0.5, 0.3], [0.202, 0.505, 0.303], named, pd.Series(named)):
        assert tc.score(report, 2) == pytest.approx(0.39)
        assert tc.score(report, "C", options="a,b,c", ordered=True) == pytest.approx(0.265)
    outcomes = pd.Series({"y": "a", "x": "c"})
    assert tc.score(frame, outcomes) == pytest.approx([0.39, 0])
    shuffled = frame[["c", "a", "b"]]
    assert tc.score(shuffled, outcomes, options="a,b,c", ordered=True) == pytest.approx([0.265, 0])
    assert tc.score([named, {"a": 1}], ["c", "b"]) == pytest.approx([0.39, 1])
    assert tc.score([0.2, 0.5, 0.3], 3, options=[1, 2, 3]) == pytest.approx(0.39)


def test_names_count_for_more_than_positions():
    assert tc.score({"yes": 0.8, "no": 0.2}, 1) == pytest.approx(0.04)
    assert tc.score(pl.DataFrame({"y": [0.8], "x": [0.2]}), "x", options="x,y") == pytest.approx(
        0.64
    )
    assert tc.score({0: 0.2, 1: 0.5, 2: 0.3}, 2, options=[2, 1, 0]) == pytest.approx(0.39)
    assert tc.score({2: 0.5, 1: 0.2, 3: 0.3}, 3, ordered=True) == pytest.approx(0.265)
    assert tc.score(pd.DataFrame([[0.2, 0.5, 0.3]]), "c", options="a,b,c") == pytest.approx(0.39)


def test_a_number_on_an_edge_falls_in_the_lower_bin():
    sure = np.eye(3)[[0, 0, 1, 1, 2]]
    assert not tc.score(sure, [-9, 2.5, 2.5000001, 5, 5.1], bins=[2.5, 5]).any()
    assert not tc.score(sure, ["-9", "2,5", "2.5000001", "5", "5.1"], bins="2.5,5").any()


@pytest.mark.parametrize(
    ("reports", "outcome", "keywords", "says"),
    [
        ([[0.5, 0.5], [0.5, 0.47]], 0, {}, r"reports\[1\] add up to 97%"),
        ([0.5, 0.5], 2, {}, "one of the options"),
        ([0.5, 0.5], 0.5, {}, "one of the options"),
        ([0.5, 0.5], 0, {"options": [1, 2]}, "one of the options"),
        ([0.5, 0.5], 1, {"bins": [1, 2]}, "3 bins"),
        ([0.5, 0.3, 0.2], 1, {"bins": [2, 1]}, "out of order"),
        ([0.5, 0.3, 0.2], np.nan, {"bins": [1, 2]}, "finite"),
        ([0.5, 0.5], "a", {"options": "a,b,c"}, "for each of"),
        ({"a": 0.5, "d": 0.5}, "a", {"options": "a,b,c"}, "'d', which is not an option"),
        ([[0.5, 0.5]] * 2, [[0], [1]], {}, "do not match"),
        (0.5, 0, {}, "use brier"),
        ([[0.5, 0.5]] * 2, pd.Series(["0", None], dtype="string"), {}, "one of the options"),
        ([[0.5, 0.5]] * 2, [[0], [0, 1]], {"bins": [1]}, "one of the options"),
        ([{"b": 1}, {"a": 0.5, "b": 0.5}], "a", {"ordered": True}, "options' order"),
        (np.full(501, 1 / 501), 0, {}, "2 to 500 options"),
    ],
)
def test_score_refuses(reports, outcome, keywords, says):
    with pytest.raises(tc.InputError, match=says):
        tc.score(reports, outcome, **keywords)
