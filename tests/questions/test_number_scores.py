"""The error of quantiles, and the bounded loss that credit and wagers go by."""

from itertools import combinations_with_replacement

import numbers_oracle as oracle
import numpy as np
import pytest
import scoringrules

import truecast as tc
from truecast.questions.number import Number
from truecast.questions.quantiles import error_parts

HUB_LEVELS = [0.01, 0.025, *(np.arange(1, 20) / 20), 0.975, 0.99]


def quantiles(levels, n=50):
    return np.sort(np.random.default_rng(0).normal(3, 10, (n, len(levels))))


@pytest.mark.parametrize("levels", [[0.5], [0.9], [0.05, 0.3, 0.4], HUB_LEVELS], ids=len)
@pytest.mark.parametrize("y", [-1, 2.5, 400])
def test_the_error_is_twice_the_mean_quantile_score(levels, y):
    said = quantiles(levels)
    theirs = scoringrules.quantile_score(y, said, np.array(levels), backend="numpy")
    ours = tc.score(said if levels[1:] else said[:, 0], y, levels=levels)
    assert ours == pytest.approx(2 * theirs.mean(axis=1), rel=1e-12)


@pytest.mark.parametrize("y", [-1.0, 2.5, 400.0])
def test_with_symmetric_levels_it_is_the_weighted_interval_score(y):
    said, alphas = quantiles(HUB_LEVELS), 2 * np.array(HUB_LEVELS[:11])
    terms = np.full(len(said), y), said[:, 11], said[:, :11], said[:, :11:-1], alphas
    # In scoringrules 0.10, the NumPy backend leaves the outcome out of the median's term.
    theirs = scoringrules.weighted_interval_score(*terms, backend="numba")
    assert tc.score(said, y, levels=HUB_LEVELS) == pytest.approx(theirs, rel=1e-12)


@pytest.mark.parametrize("y", [-1.0, 2.5, 400.0])
def test_the_parts_are_those_of_the_weighted_interval_score(y):
    said, halves = quantiles(HUB_LEVELS), np.array(HUB_LEVELS[:11])
    lows, middle, highs = said[:, :11], said[:, 11], said[:, :11:-1]
    expected = [
        (highs - lows) @ halves,
        np.maximum(lows - y, 0).sum(axis=1) + np.maximum(middle - y, 0) / 2,
        np.maximum(y - highs, 0).sum(axis=1) + np.maximum(y - middle, 0) / 2,
    ]
    found = error_parts(np.array(HUB_LEVELS), said, np.full(len(said), y))
    assert found == pytest.approx(np.array(expected) / 11.5, abs=1e-11)


def test_a_range_and_the_log_scale():
    assert tc.score(7, -1, number=True) == 8
    assert tc.score(700, 100, range=(0, 200)) == 3
    assert tc.score(-5, 9, scale="log") == pytest.approx(np.log(10))
    assert tc.score(99, 9, scale="log", range=(0, 999)) == pytest.approx(1 / 3)
    with pytest.raises(tc.InputError, match="below 0"):
        tc.score(1, -1, scale="log")


@pytest.mark.parametrize("levels", [(0.5,), (0.1, 0.5, 0.9), (0.6, 0.9)], ids=str)
@pytest.mark.parametrize("ends", [(0, 100), None], ids=str)
def test_a_wager_goes_by_the_bounded_loss(levels, ends):
    said, wagers = 30 + 3 * quantiles(levels, 5), np.arange(1.0, 6)
    said[0, -1] = 1e300
    for y in (-1, 44, 1e6):
        within = ends or oracle.range_for(levels, said.tolist())
        losses = np.array([oracle.bounded_loss(levels, x, y, *within) for x in said.tolist()])
        expected = wagers * (1 - losses + wagers @ losses / wagers.sum())
        found = tc.wager(said if levels[1:] else said[:, 0], wagers, y, levels=levels, range=ends)
        assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_honest_quantiles_earn_the_most_credit_by_enumeration(scale):
    """Two of the possible outcomes are beyond the range, and so are some of the reports."""
    levels, values = (0.1, 0.5, 0.9), np.array([0, 20, 50, 90, 400])
    reports = list(combinations_with_replacement([0, 20, 35, 50, 90, 100, 400], 3))

    def credit(report, y):
        team = tc.Ensemble(["me", "rival"])
        said = {"me": report, "rival": (15, 30, 80)}
        team.predict("e", said, levels=levels, range=(10, 100), scale=scale)
        team.resolve("e", y)
        return next(x["weight"] for x in team.standings()["forecasters"] if x["forecaster"] == "me")

    credits = np.array([[credit(report, int(y)) for y in values] for report in reports])
    for belief in np.random.default_rng(0).dirichlet(np.ones(len(values)), 300):
        honest = tuple(values[belief.cumsum().searchsorted(levels)])
        expected = credits @ belief
        best = np.array(reports)[expected > expected.max() - 1e-13]
        assert honest in map(tuple, best)
        assert (best.clip(10, 100) == np.clip(honest, 10, 100)).all()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("120,150,210", [120, 150, 210]),
        ("-3; 1,5; 2e3", [-3, 1.5, 2000]),
        ("210 120 150", [120, 150, 210]),
        ("[1.5, 2, 3]", [1.5, 2, 3]),
    ],
)
def test_a_typed_report(text, expected):
    assert Number((0.1, 0.5, 0.9)).read_report(text) == expected


@pytest.mark.parametrize("text", ["1,2", "1,000,2", "1,500; 2,000; 3,000", "1,2,inf", "a,b,c", ""])
def test_a_typed_report_that_is_not_three_clear_numbers_is_refused(text):
    with pytest.raises(tc.InputError):
        Number((0.1, 0.5, 0.9)).read_report(text)


@pytest.mark.parametrize(
    "terms",
    [
        {"levels": [0.5, 0.5]},
        {"levels": [0, 0.5]},
        {"range": (5, 5)},
        {"range": (0, np.inf)},
        {"range": (-1, 5), "scale": "log"},
        {"scale": "square"},
        {"range": (0, 1), "options": ["a", "b"]},
    ],
    ids=str,
)
def test_impossible_terms_are_refused(terms):
    with pytest.raises(tc.InputError):
        tc.Ensemble(["a"]).predict("e", {}, **terms)
