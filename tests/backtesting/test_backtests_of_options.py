"""Backtests and forecasts of questions with options, against literal definitions."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from oracles import loss_over_options
from scipy.optimize import minimize
from seasons import KINDS, mixed_events, mixed_season, random_season, wide_season

import truecast as tc
from truecast.questions.asking import ask
from truecast.questions.reports import Batch, Reports
from truecast.reporting.calibration import calibration_of
from truecast.reporting.distributions import condensed

LEARNERS = ["wsu", "hedge", "chord-exp3"]


def figures_of(result):
    """Every number in the JSON, under its place."""

    def leaves(value, place):
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                yield from leaves(value[key], f"{place}.{key}")
        elif not isinstance(value, str):
            yield place, value

    printed = result.to_dict()
    del printed["hindsight"]["best_blend"], printed["advice"]["gain_percent"]
    return dict(leaves(printed, ""))


@pytest.mark.parametrize(("seed", "ordered"), [(0, False), (1, True)])
def test_yes_no_with_two_options_is_the_same(seed, ordered):
    plain = random_season(seed, 80, 7)
    no = plain.assign(option="no", probability=1 - plain["probability"])
    both = pd.concat([plain.assign(option="yes"), no])
    expected = figures_of(tc.backtest(plain, learner=LEARNERS, members=True))
    found = tc.backtest(both, option="option", ordered=ordered, learner=LEARNERS, members=True)
    assert figures_of(found) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("options", ["yes,no", "no,yes"])
def test_so_it_is_where_events_have_no_ids_and_lock_together(options):
    plain = (
        wide_season(["a", "b", "c"], 60).drop(columns="event").assign(locks_at=np.arange(60) // 6)
    )
    both = plain[["outcome", "locks_at"]].copy()
    for name in "abc":
        both[f"{name}_yes"], both[f"{name}_no"] = plain[name], 1 - plain[name]
    expected = figures_of(tc.backtest(plain, learner=LEARNERS))
    found = figures_of(tc.backtest(both, options=options, learner=LEARNERS))
    assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_a_choices_options_changes_nothing(seed):
    season = mixed_season(seed, 70, 6, KINDS[:4])
    results = [
        tc.backtest(table, option="option", learner=LEARNERS, members=True)
        for table in (season, season.sample(frac=1, random_state=seed))
    ]
    assert figures_of(results[1]) == pytest.approx(figures_of(results[0]), abs=1e-12)
    one, other = (each.forecasts.fillna({"option": ""}) for each in results)
    assert one["option"].tolist() != other["option"].tolist()
    pd.testing.assert_frame_equal(
        *(each.set_index(["event", "option"]).sort_index() for each in (one, other)), atol=1e-12
    )


def test_a_mixed_backtest_follows_the_definitions():
    season = mixed_season(0, 60, 4)
    result, events = (
        tc.backtest(season, option="option", learner="wsu").to_dict(),
        list(mixed_events(season)),
    )
    names = sorted(set(season["forecaster"]))

    def score(combine):
        return np.mean([loss_over_options(combine(said), *rest) for _, _, said, *rest in events])

    def median(said):
        medians = np.median(list(said.values()), axis=0)
        return medians / medians.sum()

    def blend(weights):
        def combine(said):
            mean = np.mean(list(said.values()), axis=0)
            return weights @ np.array([said.get(name, mean) for name in names])

        return score(combine)

    scores = {row["name"]: row["brier"] for row in result["strategies"]}
    assert scores["mean"] == pytest.approx(score(lambda said: np.mean(list(said.values()), 0)))
    assert scores["median"] == pytest.approx(score(median))
    for row in result["leaderboard"]:
        who = row["forecaster"]
        own = [loss_over_options(said[who], *rest) for _, _, said, *rest in events if who in said]
        assert (row["events"], row["brier"]) == (len(own), pytest.approx(np.mean(own)))
    hindsight, simplex = result["hindsight"], {"type": "eq", "fun": lambda w: w.sum() - 1}
    assert hindsight["best_forecaster_brier"] == pytest.approx(min(map(blend, np.eye(4))))
    best = minimize(blend, np.full(4, 0.25), bounds=[(0, 1)] * 4, constraints=simplex, tol=1e-13)
    assert hindsight["best_blend_brier"] == pytest.approx(best.fun, abs=1e-9)


def test_calibration_counts_every_option():
    reports = Reports(
        [
            Batch(ask("a,b,c", False, None), np.array([0, 2]), np.array([[0.8, 0.1, 0.1]] * 2)),
            Batch(ask(None, False, None), np.array([1]), np.array([0.9])),
        ]
    )
    found = calibration_of(reports, np.array([0, 1, 2]))
    assert found.sizes.tolist() == [4, 0, 3]
    assert found.said == pytest.approx([0.1, 2.5 / 3]) and found.happened.tolist() == [1 / 4, 2 / 3]


@pytest.mark.parametrize("n_options", [13, 40, 500])
@pytest.mark.parametrize("peak", [0, 0.5, 1])
def test_many_options_are_shown_in_few_rows_that_lose_nothing(n_options, peak):
    places = np.linspace(0, 1, n_options)
    chances = np.exp(-(((places - peak) / np.array([[0.02], [0.4]])) ** 2))
    chances /= chances.sum(axis=1, keepdims=True)
    for question, rows in product(
        [ask(range(n_options), False, None), ask(None, False, places[1:])], [chances, chances[::-1]]
    ):
        labels, shown = condensed(question, rows)
        assert len(set(labels)) == shown.shape[1] <= 12
        assert shown.sum(axis=1) == pytest.approx(1)


def test_open_events_get_a_chance_for_each_option(cli, tmp_path):
    rows = ["q,a,=x,0.2", "q,a,$y$,0.8", "q,b,=x,0.6", "q,b,$y$,0.4", "r,a,,0.3"]
    (tmp_path / "t.csv").write_text("\n".join(["event,forecaster,option,probability", *rows]))
    choice, plain = cli("forecast t.csv --option option --out o.csv --plot o.svg --json").json[
        "open"
    ]
    assert choice["mean"] == pytest.approx({"=x": 0.4, "$y$": 0.6}) and plain["mean"] == 0.3
    assert sum(choice["consensus"].values()) == pytest.approx(1)
    saved = pd.read_csv(tmp_path / "o.csv", keep_default_na=False)
    assert saved["option"].tolist() == ["'=x", "$y$", ""]
    assert saved["mean"].tolist() == pytest.approx([0.4, 0.6, 0.3])
    assert ">$y$<" in (tmp_path / "o.svg").read_text()
    result = tc.forecast(tmp_path / "t.csv", option="option")
    (axes,) = result.plot("q").axes
    assert [bar.get_width() for bar in axes.patches] == list(choice["consensus"].values())
    with pytest.raises(tc.InputError, match="no open event 's'"):
        result.plot("s")


@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_draws_each_open_distribution(browser, tmp_path, width):
    season = mixed_season(0, 30, 3, [("choice", ["<b>x</b>", "y" * 120, "z"]), KINDS[0]])
    season.loc[season["event"] >= "e024", "outcome"] = ""
    tc.backtest(season, option="option", learner="wsu", report=tmp_path / "page.html")
    expected = [x["consensus"] for x in tc.forecast(season, option="option").to_dict()["open"]]
    expected = [list(each.values()) for each in expected if isinstance(each, dict)]
    browser.set_viewport_size({"width": width, "height": 800})
    browser.goto((tmp_path / "page.html").as_uri())
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    figures = browser.locator("figure.bars").all()
    assert len(figures) == len(expected) > 1
    for figure, chances in zip(figures, expected, strict=True):
        assert "<b>x</b>" in figure.inner_text()
        lengths = np.array([bar.bounding_box()["width"] for bar in figure.locator("b").all()])
        assert lengths / lengths.sum() == pytest.approx(chances, abs=0.005)
