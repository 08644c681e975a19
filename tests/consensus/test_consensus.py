"""The consensus against its literal definition, its bound, and what it must leave alone."""

import consensus_oracle
import numpy as np
import pandas as pd
import pytest
from consensus_oracle import Oracle
from helpers import golden, golden_words
from hypothesis import given, settings
from hypothesis import strategies as st
from seasons import as_distribution, mixed_events, mixed_season, random_season, wide_season

import truecast as tc
from truecast.backtesting.replay import blends
from truecast.consensus.categorical.consensus import MEMBERS, CategoricalConsensus
from truecast.consensus.family import Votes
from truecast.questions.asking import ask
from truecast.questions.yes_no import YES_NO

BOUND = 2 * np.log(9)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("flares_c1", "switch"),
        ("afl", "switch"),
        ("metaculus_pros", "no_difference"),
        ("forecastbench", "no_difference"),
        ("predictionbook", "switch"),
    ],
)
def test_real_data(cli, real_data, name, advice):
    expected = golden("programmes")[name]
    result = cli(
        "backtest --json --members --learner wsu:alpha=0", *golden_words(expected, real_data)
    ).json
    scores = {row["name"]: row["brier"] for row in (*result["members"], result["consensus"])}
    assert {n: scores[n] for n in expected["brier"]} == pytest.approx(expected["brier"], abs=1e-8)
    assert result["advice"]["code"] == advice
    gain = 100 * (1 - scores["consensus"] / scores["mean"])
    assert result["advice"]["gain_percent"] == pytest.approx(gain)
    assert f"{gain:.1f}% less error" in result["advice"]["text"]


@pytest.mark.parametrize("name", ["football", "gjp", "flu_hub"])
def test_real_data_with_options(cli, real_data, name):
    expected = golden("programmes")[name]
    result = cli(
        "backtest --json --members --learner wsu:alpha=0", *golden_words(expected, real_data)
    ).json
    for key in ("events", "forecasters", "forecasts"):
        assert result[key] == expected[key]
    for row in (*result["members"], result["consensus"]):
        if wanted := expected["brier"].get(row["name"]):
            # The golden file's own tolerances: it may order events that resolve together otherwise.
            within = 1e-8 if row["name"] in ("mean", "wsu") else 0.003 * wanted
            assert row["brier"] == pytest.approx(wanted, abs=within)


def by_the_oracle(season, wsu):
    """Each event's forecasts of yes. The calendar is followed literally too."""
    oracle, waiting, found = Oracle(), [], {}
    for lock, slate in season.groupby("locks_at"):
        waiting.sort(key=lambda each: each[:3])
        while waiting and waiting[0][0] < lock:
            oracle.learn(*waiting.pop(0)[3:])
        oracle.join(slate["forecaster"])
        for event, rows in slate.groupby("event"):
            reports = {
                r.forecaster: np.array([1 - r.probability, r.probability])
                for r in rows.itertuples()
            }
            said = oracle.forecast(reports, np.array([1 - wsu[event], wsu[event]]))
            first = rows.iloc[0]
            waiting.append(
                (first.resolves_at, lock, event, reports, said, np.eye(2)[first.outcome])
            )
            found[event] = {name: forecast[1] for name, forecast in said.items()}
    return pd.DataFrame(found).T


@pytest.mark.parametrize("compiles", [False, True])
@pytest.mark.parametrize(
    ("seed", "n_events", "n_forecasters"), [(0, 60, 2), (1, 90, 9), (2, 12, 620)]
)
def test_a_backtest_follows_the_definition(monkeypatch, compiles, seed, n_events, n_forecasters):
    monkeypatch.setattr(blends, "_WORTH_COMPILING", 0 if compiles else np.inf)
    season = random_season(seed, n_events, n_forecasters)
    found = tc.backtest(season, learner="wsu", members=True).forecasts.set_index("event")
    expected = by_the_oracle(season, found["wsu"])
    assert found.loc[expected.index, expected.columns].to_numpy() == pytest.approx(
        expected.to_numpy(), abs=1e-11
    )


def test_the_members_follow_the_definition_with_three_outcomes():
    generator, oracle, consensus = np.random.default_rng(0), Oracle(), CategoricalConsensus()
    question = ask("a,b,c", False, None)
    oracle.join(range(4))
    consensus.join(4)
    for _ in range(40):
        present = np.sort(generator.permutation(4)[: generator.integers(1, 5)])
        reports, outcome = generator.dirichlet([0.4] * 3, len(present)), int(generator.integers(3))
        named = dict(zip(present, reports, strict=True))
        expected = oracle.forecast(named, reports[0])
        found = consensus.forecast(votes := Votes(question, present, reports, reports[0]))
        assert np.vstack([found.members, found.consensus]) == pytest.approx(
            np.array(list(expected.values())), abs=1e-11
        )
        oracle.learn(named, expected, np.eye(3)[outcome])
        consensus.learn(votes, found.working, outcome)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(0, 29))
def test_flipping_an_outcome_changes_no_earlier_forecast(seed, number):
    season = random_season(seed, 30, 4)
    rows = season["event"] == f"e{number:03}"
    flipped = season.assign(outcome=season["outcome"] ^ rows)
    before, after = (
        tc.backtest(t, learner="wsu", members=True).forecasts for t in (season, flipped)
    )
    known = before["locks_at"] > season.loc[rows, "resolves_at"].iloc[0]
    changed = (before != after).drop(columns="outcome")
    assert not changed[~known].any(axis=None)
    assert changed["consensus"][known].any() or not known.any()


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_the_consensus_never_changes_credit(seed):
    def run():
        result = tc.backtest(random_season(seed, 30, 4), learner="wsu")
        return result.to_dict(), result.forecasts["wsu"].tolist()

    usual, usual_blend = run()
    with pytest.MonkeyPatch.context() as patch:
        for name in MEMBERS:
            patch.setitem(MEMBERS, name, MEMBERS["log-odds-1.5"])
        other, other_blend = run()
    assert other["consensus"] != usual["consensus"]
    assert (other["leaderboard"], other["strategies"]) == (
        usual["leaderboard"],
        usual["strategies"],
    )
    assert other_blend == usual_blend


def regret_against_an_adversary(rounds, target):
    """It sees every forecast, and picks the outcome that most favours one member."""
    consensus = CategoricalConsensus()
    consensus.join(3)
    regrets, worst = np.zeros(len(MEMBERS)), 0.0
    for said, blend in rounds:
        votes = Votes(YES_NO, np.arange(len(said)), np.array(said), blend)
        own, members, working = consensus.forecast(votes)
        outcome = int(members[target] > own)
        consensus.learn(votes, working, outcome)
        regrets += (own - outcome) ** 2 - (members - outcome) ** 2
        worst = max(worst, regrets.max())
    return worst


chances = st.sampled_from([0.0, 1.0, 0.5]) | st.floats(0, 1)


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.lists(chances, min_size=1, max_size=3), chances), min_size=1, max_size=6),
    st.integers(0, 8),
)
def test_the_bound_holds_on_hostile_sequences(pattern, target):
    assert regret_against_an_adversary(pattern * (200 // len(pattern)), target) <= BOUND


def test_an_adversary_comes_close_to_the_bound():
    """So the test above is one that a weaker combination would fail."""
    assert 0.75 * BOUND < regret_against_an_adversary([([0.0], 0.2)] * 600, 1) <= BOUND


@pytest.mark.parametrize(
    "reports",
    [
        {"a": [0, 1, 1, 0], "b": [1, 0, 1, 0]},
        {"a": [1, 1, 0, 0], "b": [1, 1, 0, 0]},
        {"a": [0, 0, 1, 1], "b": [0, 0, 1, 1]},
        {"a": [0.1] * 4, "b": [0.1] * 4, "c": [0.1] * 4},
        {"a": [0, 1, 0.3, 1]},
        {"a": [1e-300, 1 - 1e-16, 5e-324, 1e-13], "b": [0, 1, 0, 0]},
    ],
)
@pytest.mark.parametrize("repeats", [1, 10])
def test_extreme_reports_give_no_nan(reports, repeats, cli, tmp_path):
    table = pd.concat(
        [pd.DataFrame(reports).assign(outcome=[1, 1, 0, 0])] * repeats + [pd.DataFrame(reports)]
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    said = tc.backtest(table, learner="wsu", members=True, keep="*").forecasts[
        [*MEMBERS, "consensus"]
    ]
    assert ((said >= 0) & (said <= 1)).all(axis=None)
    assert cli("backtest t.csv --keep * --learner wsu --members --json --report r.html").json[
        "consensus"
    ]
    assert all(
        0 <= row["consensus"] <= 1 for row in cli("forecast t.csv --keep * --json").json["open"]
    )
    page = (tmp_path / "r.html").read_text()
    assert "nan" not in page and "nan" not in cli("backtest t.csv --keep * --learner wsu").out


def test_members_show_only_when_asked_for(cli):
    wide_season(["a", "b"], 5).to_csv("t.csv", index=False)
    command = "backtest t.csv --learner wsu"
    assert "ml-poly" not in cli(command).out and "members" not in cli(command, "--json").json
    assert all(name in cli(command, "--members").out for name in ("ml-poly", "boa"))


def test_the_wsu_member_is_the_first_wsu_or_else_the_default():
    def scores(*learners):
        found = tc.backtest(example=True, learner=learners, members=True).to_dict()
        return found["members"][1]["brier"], [row["brier"] for row in found["strategies"][3:]]

    member, (_, first, second) = scores("lb-prod", "wsu:eta=0.02", "wsu")
    assert member == first != second == scores("lb-prod")[0]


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

    events = sorted(mixed_events(season), key=lambda each: each[1]["locks_at"])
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
