"""Losses over options against other sources, and backtests of them against literal definitions."""

from itertools import product

import consensus_oracle
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scoringrules
from oracles import loss_over_options
from scipy.optimize import minimize
from seasons import KINDS, mixed_season, random_season, wide_season

import truecast as tc
from truecast.backtesting.replay import blends
from truecast.questions.asking import ask
from truecast.questions.reports import Batch, Reports
from truecast.reporting.calibration import calibration_of
from truecast.reporting.distributions import condensed

LEARNERS = ["wsu", "hedge", "chord-exp3"]


@pytest.mark.parametrize("n_options", [2, 3, 7, 250, 500])
def test_the_losses_agree_with_scoringrules(n_options):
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


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("seed", range(3))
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


def as_distribution(rows, column):
    chances = rows[column].to_numpy()
    return np.append(chances, 1 - chances) if len(chances) == 1 else chances


def events_of(season):
    """Each one's rows, reports by name, outcome's position, and whether it is ordered."""
    for event, rows in season.groupby("event"):
        first, options = rows.iloc[0], list(rows["option"].unique())
        reports = {who: as_distribution(x, "probability") for who, x in rows.groupby("forecaster")}
        happened = (options if options[1:] else ["yes", "no"]).index(first["outcome"])
        yield event, first, reports, happened, first["kind"] == "ordered"


def test_a_mixed_backtest_follows_the_definitions():
    season = mixed_season(0, 60, 4)
    result, events = tc.backtest(season, option="option").to_dict(), list(events_of(season))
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


@pytest.mark.parametrize("compiles", [False, True])
def test_the_consensus_of_mixed_kinds_follows_the_definition(monkeypatch, compiles):
    monkeypatch.setattr(blends, "_WORTH_COMPILING", 0 if compiles else np.inf)
    season = mixed_season(1, 70, 5)
    result = tc.backtest(season, option="option", learner="wsu", members=True)
    found = dict(list(result.forecasts.groupby("event")))
    as_a_choice, oracle, waiting = consensus_oracle.phi, consensus_oracle.Oracle(), []

    def in_order(chances):
        sums = np.cumsum(chances, axis=-1)[..., :-1]
        return sums / np.sqrt(sums.shape[-1])

    events = sorted(events_of(season), key=lambda each: each[1]["locks_at"])
    for event, first, reports, happened, ordered in events:
        waiting.sort(key=lambda each: each[:3])
        while waiting and waiting[0][0] < first["locks_at"]:
            *_, phi, lesson = waiting.pop(0)
            monkeypatch.setattr(consensus_oracle, "phi", phi)
            oracle.learn(*lesson)
        oracle.join(season["forecaster"][season["locks_at"] == first["locks_at"]])
        said = oracle.forecast(reports, as_distribution(found[event], "wsu"))
        for name, expected in said.items():
            assert as_distribution(found[event], name) == pytest.approx(expected, abs=1e-10)
        lesson = reports, said, np.eye(len(said["mean"]))[happened]
        times = first["resolves_at"], first["locks_at"]
        waiting.append((*times, event, in_order if ordered else as_a_choice, lesson))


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
