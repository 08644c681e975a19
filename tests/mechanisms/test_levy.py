"""The levy: its formula, its bounds, the comeback that it allows, and where its promise ends."""

import math
from itertools import product

import numpy as np
import oracles
import pandas as pd
import pytest
from helpers import golden, golden_words, play

import truecast as tc
from truecast.learners.registry import RULES

LEVIED = [name for name, rule in RULES.items() if rule.takes_levy]


@pytest.mark.parametrize(("name", "n"), [("wsu", 3), ("chord-exp3", 3), *product(LEVIED, [25])])
def test_a_learner_mixes_after_each_update_as_the_simulator_does(name, n):
    step = oracles.BANDIT[name][0] if RULES[name].bandit else None
    rates = {"eta": 0.005} | ({"gamma": 0.4} if "gamma" in RULES[name].rate_names else {})
    learner, pi = tc.make_learner(f"{name}:alpha=0.01", n, seed=7, **rates), np.full(n, 1 / n)
    losses, paid = np.random.default_rng(0).random((60, n)), 0
    for row in losses:
        paid += learner.probabilities @ row
        if step:
            learner.update(hire := learner.select(), row[hire])
            pi = step(pi, hire, row[hire], **rates)
        else:
            learner.update(row)
            pi = oracles.wsu(pi, row, 0.005)
        pi, learner = 0.99 * pi + 0.01 / n, tc.learner_from_dict(learner.to_dict())
    assert learner.weights == pytest.approx(pi, abs=1e-14)
    simulated = tc.simulate(name, losses, seed=7, replicates=1, alpha=0.01, **rates)
    assert simulated.regret == pytest.approx(paid - losses.sum(axis=0).min(), abs=1e-10)
    assert simulated.parameters == learner.parameters == rates | {"alpha": 0.01}
    assert (simulated.bound is None) == (name not in ("wsu", "chord-exp3"))


@pytest.mark.parametrize("pool", [False, True])
@pytest.mark.parametrize("name", ["wsu", "chord-exp3"])
@pytest.mark.usefixtures("short_audits")
def test_it_stays_truthful(name, pool):
    assert not tc.audit(name, alpha=0.05, pool=pool, history=64).lie_found


@pytest.mark.parametrize("name", ["hedge", "mwu", "exp3"])
def test_a_rule_that_cannot_run_live_takes_none(name):
    with pytest.raises(tc.InputError, match="takes eta, not 'alpha'"):
        tc.make_learner(name, 2, horizon=10, alpha=0.01)


@pytest.mark.parametrize(("n", "switches"), [(2, 1), (7, 3), (20, 9)])
def test_the_bound_on_regret_with_switches_holds_only_with_a_levy(n, switches):
    eta, alpha, horizon = 0.02, 1e-4, 100_000
    best = np.arange(horizon) * (switches + 1) // horizon % n
    chances = np.where(np.arange(n) == best[:, None], 0.1, 0.9)
    losses = (np.random.default_rng(0).random((horizon, n)) < chances).astype(float)
    logs = math.log(n) + switches * math.log(n / alpha) + horizon * math.log(1 / (1 - alpha))

    def regret(**levy):
        paid = tc.simulate("wsu", losses, eta=eta, **levy).regret + losses.sum(axis=0).min()
        return paid - losses[np.arange(horizon), best].sum()

    assert regret(alpha=alpha) < eta * horizon + logs / eta < regret()


@pytest.mark.parametrize("name", ["wsu", "chord-exp3"])
def test_the_bound_against_one_expert_allows_for_the_levy(name):
    losses = tc.scenarios.Constant([0, 1, 1], 100_000)
    plain, levied = (tc.simulate(name, losses, alpha=alpha) for alpha in (0, 2e-4))
    cost = 100_000 * math.log(1 / (1 - 2e-4)) / levied.parameters["eta"]
    assert levied.bound == pytest.approx(plain.bound + cost)
    assert plain.bound < levied.regret < levied.bound


def test_only_someone_who_still_forecasts_draws_the_warning():
    table = pd.DataFrame({"good": [1.0] * 99, "bad": 0.0, "outcome": 1})
    assert "alpha" in " ".join(tc.forecast(table, learner="wsu:alpha=0").warnings)
    guesses = pd.DataFrame(np.random.default_rng(0).integers(2, size=(600, 5)))
    hiring = tc.backtest(guesses.set_axis([*"abcd", "outcome"], axis=1), learner="panel:alpha=0")
    assert "panel:alpha=0.001" in " ".join(hiring.warnings)
    # Nothing is settled until all have locked, and by then nobody forecasts any more.
    late = table.assign(locks_at=range(99), resolves_at=100)
    assert "alpha" not in " ".join(tc.backtest(late, learner="wsu:alpha=0").warnings)


def test_the_flares(cli, real_data):
    expected = golden("programmes")["flares_c1"]
    words = golden_words(expected, real_data)
    result = cli("backtest --learner wsu:alpha=0.003 --json", *words).json
    weights = [row["weight"] for row in result["leaderboard"]]
    found = result["strategies"][-1]["brier"], max(weights), min(weights)
    assert found == pytest.approx(tuple(expected["wsu:alpha=0.003"].values()), abs=1e-8)


def credits(pool):
    return {row["forecaster"]: row["credit"] for row in pool.standings()["forecasters"]}


def test_a_pool_levies_the_members_free_credit_unless_the_event_is_void(tmp_path):
    with tc.Programme.create(tmp_path / "p", "wsu:alpha=0.1") as pool:
        pool.join("a", "b", "leaver")
        play(pool, "waits", {"a": 0.5, "leaver": 0.5})
        pool.leave("leaver")
        play(pool, "void", {"a": 1, "b": 0}, "void")
        assert credits(pool) == {"a": 1, "b": 1, "leaver": 1}
        play(pool, "scored", {"a": 1, "b": 0}, "yes")
        won = 0.1875 * 0.25 / 0.4375
        levy = 0.1 * (0.875 - (0.75 + won))
        assert credits(pool) == pytest.approx(
            {"a": 1 + won + levy, "b": 1 - won - levy, "leaver": 1}
        )
        row = pool.history("a")["events"][-1]
        assert (row["change"], row["levy"], row["weight_before"]) == pytest.approx(
            (won, levy, 1 / 3)
        )
        pool.resolve("scored", "void", correct=True)
        assert credits(pool) == {"a": 1, "b": 1, "leaver": 1}
        pool.verify()


@pytest.mark.parametrize("learner", ["wsu:eta=0.5,alpha=0", "wsu:eta=0.5"])
def test_a_lock_warns_of_a_weight_that_has_faded(learner, tmp_path):
    with tc.Programme.create(tmp_path / "p", learner) as pool:
        pool.join("good", "bad")
        locks = [play(pool, f"e{n}", {"good": 1, "bad": 0}, "yes") for n in range(33)]
        assert not locks[28]["warnings"] and not play(pool, "alone", {"good": 1})["warnings"]
        warning = " ".join(locks[-1]["warnings"])
        assert ("'bad'" in warning and "alpha" in warning) == ("alpha" in learner)


def test_a_lie_pays_if_the_outcome_decides_how_many_levies_follow():
    def weight(report, outcome):
        learner = tc.WSU(2, eta=0.25, alpha=0.003)
        learner.update(tc.brier([report, 0.5], outcome))
        for _ in range(100 * outcome):
            learner.update([0, 0])
        return learner.weights[0]

    reports = np.arange(0.4, 0.52, 0.005)
    assert max(reports, key=lambda r: weight(r, 0) + weight(r, 1)) == pytest.approx(0.425)
