"""The consensus of numbers: its formulas, its properties, and the golden figures."""

import numbers_oracle as oracle
import numpy as np
import pandas as pd
import pytest
from helpers import golden, golden_words
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numbers_oracle import MEMBERS, season

import truecast as tc

COMBINED = ["consensus", *MEMBERS]
LEVELS = [(0.5,), (0.1, 0.5, 0.9), (0.05, 0.2, 0.7, 0.8), (0.6, 0.9)]
seasons = st.builds(season, st.integers(0, 10**6), st.sampled_from(LEVELS), st.integers(2, 8))


def combined(table, **options):
    return tc.backtest(table, level="level", members=True, **options).forecasts.set_index("event")


@pytest.mark.parametrize("levels", LEVELS, ids=str)
@pytest.mark.parametrize("ends", [None, (0, 150)], ids=str)
def test_it_follows_the_formulas(levels, ends):
    table = season(1, levels)
    found = combined(table, range=ends)
    for event, expected in oracle.replay(table, levels, ends and 150).items():
        said = found.loc[[event], COMBINED].to_numpy().T
        assert said == pytest.approx(np.array(expected), rel=1e-10)


def test_the_log_scale_is_the_same_sums_on_logs():
    table = season(2)
    logs = table.assign(value=np.log1p(table.value), outcome=np.log1p(table.outcome))
    assert combined(table, scale="log")[COMBINED].to_numpy() == pytest.approx(
        np.expm1(combined(logs)[COMBINED].to_numpy())
    )


@settings(max_examples=15)
@given(seasons, st.integers(0, 7))
def test_no_forecast_looks_ahead(table, day):
    other = table.copy()
    other.loc[other.resolves_at >= day, "outcome"] += 17
    other.loc[other.locks_at > day, "value"] *= 3
    early = table.event[table.locks_at <= day].unique()
    before, after = (combined(x).loc[early, [*COMBINED, "wsu"]] for x in (table, other))
    pd.testing.assert_frame_equal(before, after, check_exact=True)


@settings(max_examples=15)
@given(seasons, st.sampled_from(["linear", "log"]), st.integers(0, 99))
def test_quantiles_never_cross_even_if_reports_do(table, scale, seed):
    table = table.assign(value=np.random.default_rng(seed).permutation(table.value))
    found = combined(table, scale=scale)[[*COMBINED, "wsu"]]
    assert (found.groupby("event").diff().fillna(0) >= 0).all(axis=None)


@settings(max_examples=15)
@given(seasons)
def test_a_thousand_times_the_numbers_gives_a_thousand_times_the_consensus(table):
    scaled = table.assign(value=1000 * table.value, outcome=1000 * table.outcome)
    before, after = (combined(x)[[*COMBINED, "wsu"]].to_numpy() for x in (table, scaled))
    assert after == pytest.approx(1000 * before, rel=1e-9)


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([1e300, -1e300]))
def test_one_wild_report_counts_as_no_more_than_a_far_one(seed, wild):
    table = season(seed, names="abcdefghi", days=5)
    is_wild = (table.event == "e00-0") & (table.forecaster == "a")
    far, vast = (table.assign(value=table.value.mask(is_wild, x)) for x in (wild / 1e294, wild))
    assume(table[table.event == "e00-0"].forecaster.nunique() >= 3)
    expected, found = (tc.backtest(x, level="level", prize=100) for x in (far, vast))
    pd.testing.assert_frame_equal(found.forecasts, expected.forecasts)
    for key in ("skill", "weight", "prize"):
        assert found.leaderboard[key].tolist() == pytest.approx(expected.leaderboard[key].tolist())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("names", ["a", "ab"])
@pytest.mark.parametrize(
    ("wild", "terms"), [(1e300, {}), (1e300, {"scale": "log"}), (1e4, {"range": (0, 150)})], ids=str
)
def test_a_wild_report_that_moves_the_median_teaches_nothing(names, wild, terms):
    table = season(3, names=names, days=6, events=1)
    table.loc[(table.event == "e01-0") & (table.forecaster == "a"), "value"] = wild
    without = combined(table[table.event != "e01-0"], **terms)[COMBINED]
    pd.testing.assert_frame_equal(combined(table, **terms).drop("e01-0")[COMBINED], without)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("changes", "names", "error"),
    [
        ({"value": 0, "outcome": 0}, "abc", 0),
        ({"value": 0, "outcome": -1}, "abc", 1),
        ({"value": 7, "outcome": -1}, "a", 8),
        ({"value": 1e300, "outcome": 0}, "a", 1e300),
    ],
    ids=str,
)
def test_edge_cases_are_finite_and_right(cli, tmp_path, changes, names, error):
    season(4, names=names).assign(**changes).to_csv(tmp_path / "t.csv", index=False)
    options = "backtest t.csv --level level --members --forecasts-out f.csv"
    found = cli(f"{options} --json").json
    rows = [found["consensus"], *found["members"], *found["strategies"], *found["leaderboard"]]
    assert [row["error"] for row in rows] == pytest.approx([error] * len(rows))
    assert found["advice"]["code"] != "switch" and found["events"] == 24
    assert (pd.read_csv(tmp_path / "f.csv").consensus == changes["value"]).all()
    printed = cli(f"{options} --report r.html").out + (tmp_path / "r.html").read_text()
    assert not {"nan", "inf", "nan%", "inf%"} & set(printed.split())


def test_one_forecaster_is_the_consensus():
    table = season(5, names="a")
    found = combined(table)
    assert all(found[name].tolist() == table.value.tolist() for name in [*COMBINED, "wsu"])


@pytest.mark.parametrize("terms", [{}, {"range": (0, 150), "scale": "log"}], ids=str)
def test_an_ensemble_gives_the_backtest_s_forecasts_and_survives_saving(terms, tmp_path):
    table, team, waiting, said = season(6, events=1, days=25), tc.Ensemble(list("abcde")), [], []
    for event, rows in table.groupby("event"):
        for resolves_at, earlier, outcome in sorted(waiting):
            if resolves_at < rows.locks_at.iloc[0] and earlier in team.open:
                team.resolve(earlier, outcome)
        forecast = team.predict(event, oracle.reports_in(rows), levels=[0.1, 0.5, 0.9], **terms)
        said += forecast.values()
        waiting.append((rows.resolves_at.iloc[0], event, rows.outcome.iloc[0]))
        team.save(tmp_path / "team.json")
        team = tc.Ensemble.load(tmp_path / "team.json")
    assert said == pytest.approx(combined(table, **terms).consensus.tolist(), rel=1e-12)


@pytest.mark.parametrize(
    ("name", "scale"),
    [("power_prices", "linear")]
    + [(hub, scale) for hub in ("flusight", "metrocast") for scale in ("linear", "log")],
)
def test_the_golden_figures(cli, real_data, name, scale):
    expected = golden("decisions")[name]
    words = golden_words(expected, real_data)
    found = cli("backtest --members --json --scale", scale, *words).json
    for key in {"events", "forecasters", "forecasts"} & expected.keys():
        assert found[key] == expected[key]
    errors = {row["name"]: row["error"] for row in (found["consensus"], *found["members"])}
    assert errors == pytest.approx(expected.get(f"--scale {scale}", expected)["error"], rel=1e-8)
    assert name != "metrocast" or found["advice"]["code"] != "switch"
    if scale == "linear":
        own = {row["forecaster"]: row["error"] for row in found["leaderboard"]}
        for forecaster, error in expected["own_error"].items():
            assert own[forecaster] == pytest.approx(error, rel=1e-8)
        compared = {row["name"]: row for row in found["compared"]}
        assert compared.keys() == expected.get("compared", {}).keys()
        for model, figures in expected.get("compared", {}).items():
            assert {key: compared[model][key] for key in figures} == pytest.approx(
                figures, rel=1e-8
            )
