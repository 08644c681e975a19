"""Each rule against its literal formula, the reference steps and the numerical traps."""

import copy
import json
import math
import pickle

import numpy as np
import oracles
import pytest

import truecast as tc

LOSSES = np.random.default_rng(0).random((40, 4))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("wsu-ux:eta=0.02,gamma=0.15", [0.507363636364, 0.304418181818, 0.188218181818]),
        ("wsu-ux-biased:eta=0.02,gamma=0.15", [0.506694214876, 0.304016528926, 0.189289256198]),
        ("lb-prod:eta=0.2", [0.521315789474, 0.307673684211, 0.171010526316]),
        ("exp3:eta=0.1", [0.535678684793, 0.321407210876, 0.142914104331]),
        ("chord-exp3:eta=0.1", [0.534593296906, 0.320755978143, 0.144650724951]),
        ("tsallis-inf", [0.534303625129, 0.316487892183, 0.149208482688]),
        ("chord-tsallis", [0.532902471744, 0.315808797474, 0.151288730782]),
    ],
)
def test_golden_steps(name, expected):
    saved = tc.make_learner(name, 3, weights=[0.5, 0.3, 0.2]).to_dict()
    learner = tc.learner_from_dict(saved | {"rounds": 99})
    learner.update(2, 0.81)
    assert learner.weights == pytest.approx(expected, abs=1e-12)


def test_golden_wsu_step_is_a_wager():
    learner = tc.WSU(2, eta=0.25)
    assert learner.predict([0.9, 0.4]) == pytest.approx(0.65)
    learner.update(tc.brier([0.9, 0.4], 1))
    assert learner.weights == pytest.approx([0.521875, 0.478125], abs=1e-12)
    assert learner.weights == pytest.approx(0.375 + tc.wager([0.9, 0.4], [0.125] * 2, 1), abs=1e-15)


@pytest.mark.parametrize("name", oracles.FULL)
def test_full_information_formulas(name):
    learner, pi = tc.make_learner(name, 4, eta=0.2), np.full(4, 0.25)
    for losses in LOSSES:
        learner.update(losses)
        pi = oracles.FULL[name](pi, losses, 0.2)
    assert learner.weights == pytest.approx(pi, abs=1e-12)


@pytest.mark.parametrize("name", [*oracles.BANDIT, "tsallis-inf", "chord-tsallis"])
def test_bandit_formulas(name):
    step, rates = oracles.BANDIT.get(name, (getattr(oracles, name.replace("-", "_")), {}))
    learner, pi = tc.make_learner(name, 4, seed=1, **rates), np.full(4, 0.25)
    for t, losses in enumerate(LOSSES, start=1):
        drawn = learner.select()
        learner.update(drawn, losses[drawn])
        pi = step(pi, drawn, losses[drawn], **(rates or {"t": t}))
    assert learner.weights == pytest.approx(pi, abs=1e-11)


def test_ml_prod_adapts_and_with_one_rate_is_wsu():
    adaptive, fixed, wsu = tc.MLProd(4), tc.MLProd(4, eta=0.3), tc.WSU(4, eta=0.3)
    all_losses = np.random.default_rng(1).integers(0, 2, (200, 4)).astype(float)
    for losses in all_losses:
        for learner in (adaptive, fixed, wsu):
            learner.update(losses)
    assert adaptive.weights == pytest.approx(oracles.ml_prod(all_losses), abs=1e-12)
    assert fixed.weights == pytest.approx(wsu.weights, abs=1e-12)


def test_elf_x_lottery():
    winners = []
    for seed in range(3000):
        learner = tc.ELFX(3, seed=seed)
        learner.update([0, 0.5, 1])
        winners.append(learner.weights)
    assert np.mean(winners, axis=0) == pytest.approx([1 / 2, 1 / 3, 1 / 6], abs=4 * 0.5 / 3000**0.5)


@pytest.mark.parametrize("name", ["wsu", "exp3", "chord-exp3"])
def test_unknown_horizon_mixes_at_the_pace_of_the_rate(name):
    def rate(t):
        return (
            min(0.5, math.sqrt(math.log(4) / t))
            if name == "wsu"
            else math.sqrt(math.log(4) / 4 / t)
        )

    learner, pi = tc.make_learner(name, 4), np.full(4, 0.25)
    for t, losses in enumerate(LOSSES, start=1):
        seen = [losses] if name == "wsu" else [t % 4, losses[0]]
        learner.update(*seen)
        kept = rate(t + 1) / rate(t)
        pi = kept * getattr(oracles, name.replace("-", "_"))(pi, *seen, rate(t)) + (1 - kept) / 4
    assert learner.weights == pytest.approx(pi, abs=1e-12)


K, T, LOG_K = 5, 10_000, math.log(5)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("wsu", [math.sqrt(LOG_K / T)]),
        ("mwu", [math.sqrt(LOG_K / T)]),
        ("hedge", [math.sqrt(8 * LOG_K / T)]),
        ("exp3", [math.sqrt(2 * LOG_K / K / T)]),
        ("chord-exp3", [math.sqrt(2 * LOG_K / K / T)]),
        ("wsu-ux", [(K * LOG_K / 4 / T) ** (2 / 3) / K, (K * LOG_K / 4 / T) ** (1 / 3)]),
        ("wsu-ux-biased", [math.sqrt(LOG_K / 22 / T), 10 * math.sqrt(LOG_K / 22 / T)]),
        ("lb-prod", [math.sqrt(K * math.log(T) / 2 / T)]),
    ],
)
def test_tunings(name, expected):
    assert list(tc.make_learner(name, K, horizon=T).parameters.values()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("wsu:eta=0.6", {}, "0 < eta ≤ 1/2"),
        ("wsu:eta=nan", {}, "0 < eta ≤ 1/2"),
        ("wsu:gamma=0.1", {}, "takes eta"),
        ("wsu-ux:eta=0.2,gamma=0.4", {}, "eta·K/gamma ≤ 1/2"),
        ("wsu-ux", {}, "give horizon"),
        ("wsu-ux", {"horizon": 2}, "valid from a horizon of 3"),
        ("lb-prod:eta=1", {}, "0 < eta < 1"),
        ("wsu", {"weights": [1, 0]}, "positive"),
        ("wsv", {}, "Choose from"),
    ],
)
def test_refusals_give_the_valid_range(name, options, message):
    with pytest.raises(tc.InputError, match=message):
        tc.make_learner(name, 2, **options)


def test_the_step_by_step_object_survives_the_papers_sequence():
    learner, paid = tc.WSUUX(2, eta=0.08, gamma=0.4, seed=0), 0.0
    for t in range(10**6):
        drawn = learner.select()
        loss = float(drawn == (t >= 10**4))
        learner.update(drawn, loss)
        paid += loss
    # Realised loss has a standard deviation of about 430 here. Underflow would give 784,000.
    assert paid - 10**4 == pytest.approx(197_964, abs=2000)


@pytest.mark.parametrize("name", ["wsu", "hedge", "mwu", "ml-prod"])
def test_a_weight_falls_below_the_smallest_float_and_comes_back(name):
    learner = tc.make_learner(name, 2, eta=0.5)
    for _ in range(2000):
        learner.update([1, 0])
    assert learner.weights[0] == 0
    learner = tc.learner_from_dict(json.loads(json.dumps(learner.to_dict())))
    for _ in range(4000):
        learner.update([0, 1])
    assert learner.weights[0] > 0.99


@pytest.mark.parametrize("name", ["exp3", "chord-exp3"])
def test_one_step_may_fall_below_the_smallest_float(name):
    learner = tc.make_learner(name, 2, eta=1, weights=[0.001, 0.999])
    learner.update(0, 1.0)
    assert learner.weights[0] == 0
    for _ in range(1000):
        learner.update(1, 1.0)
    assert learner.weights[0] == pytest.approx(0.001, rel=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "Upgrade"), ({"state": {}}, "damaged"), ({"stream": ["0"] * 4}, "damaged")],
)
def test_bad_saved_state_is_refused(change, message):
    with pytest.raises(tc.InputError, match=message):
        tc.learner_from_dict(tc.WSU(2).to_dict() | change)


class Noted(tc.ChordEXP3):
    __slots__ = ("in_a_slot",)

    def __init__(self, names, rate):
        super().__init__(len(names), eta=rate, seed=1)
        self.names, self.in_a_slot, self.itself = names, [1], self


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_subclass_is_copied_and_pickled_whole(clone):
    learner = Noted(["a", "b", "c"], 0.1)
    learner.update(learner.select(), 0.7)
    twin = clone(learner)
    assert type(twin) is Noted and twin.to_dict() == learner.to_dict()
    assert (twin.names, twin.in_a_slot, twin.itself) == (["a", "b", "c"], [1], twin)
    assert twin.names is not learner.names and twin.in_a_slot is not learner.in_a_slot
    assert copy.copy(learner).in_a_slot is learner.in_a_slot
