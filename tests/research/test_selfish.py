import pytest

import truecast as tc
from truecast.research.auditing.selfish_play import simulated_beliefs

BELIEFS, OUTCOMES = simulated_beliefs(3, 30, seed=0)


@pytest.mark.parametrize("name", ["wsu", "wsu-ux", "chord-exp3"])
def test_truthful_rules_hear_beliefs(name):
    play = tc.simulate_selfish(name, BELIEFS, OUTCOMES, replicates=2)
    assert (play.reports == BELIEFS).all() and play.belief_regret == play.regret


@pytest.mark.parametrize("name", ["hedge", "exp3", "mwu"])
def test_other_rules_hear_lies(name):
    play = tc.simulate_selfish(name, BELIEFS, OUTCOMES, replicates=2)
    assert play.max_distortion > 0.01 and play.belief_regret != play.regret


def test_mwu_is_truthful_for_the_raw_weight():
    assert tc.simulate_selfish("mwu", BELIEFS, OUTCOMES, reputation="weight").max_distortion == 0


@pytest.mark.parametrize("name", ["wsu", "wsu-ux"])
def test_absolute_loss_drives_reports_to_the_ends(name):
    play = tc.simulate_selfish(name, BELIEFS, OUTCOMES, loss="absolute", replicates=1)
    assert (play.reports == BELIEFS.round()).all()


def test_both_regrets_by_hand():
    behaviour = [lambda learner, expert, belief: 1 - belief, "honest"]
    play = tc.simulate_selfish("wsu", [[0.9, 0.6]], [1], behaviour=behaviour)
    assert play.regret == pytest.approx((0.81 + 0.16) / 2 - 0.16)
    assert play.belief_regret == pytest.approx((0.81 + 0.16) / 2 - 0.01)
    assert play.mean_distortion == pytest.approx(0.4)


def test_best_responses_answer_one_another():
    reports = tc.simulate_selfish("hedge", [[0.7, 0.2]], [1], eta=2).reports[0, 0]
    for expert, belief in enumerate([0.7, 0.2]):
        assert tc.best_report(tc.Hedge(2, eta=2), expert, belief, reports) == pytest.approx(
            reports[expert], abs=1e-3
        )


def test_the_command(cli):
    wsu, hedge = cli("simulate wsu hedge --selfish --horizon 10 --json").json["results"]
    assert wsu["max_distortion"] == 0 < hedge["max_distortion"]
    assert "belief regret" in cli("simulate wsu --selfish --horizon 5 --behaviour honest").out
    assert cli("simulate wsu --selfish --horizon 1e9").status == 2
