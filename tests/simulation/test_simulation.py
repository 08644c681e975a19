import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from helpers import golden

import truecast as tc
from truecast.kernels import lumped

ENUMERATED = golden("lower_bound")["exact_enumeration"]["cases"]


@pytest.mark.parametrize("case", ENUMERATED, ids=lambda case: case["name"])
def test_exact_enumerations(case):
    losses = [[float(Fraction(x)) for x in row] for row in case["losses"]]
    rates = {name: float(Fraction(case[name])) for name in ("eta", "gamma")}
    result = tc.simulate("wsu-ux", losses, replicates=200_000, **rates)
    assert abs(result.regret - float(case["regret"])) <= 4 * result.standard_error + 1e-12


def test_the_papers_sequence_does_not_underflow(cli):
    command = "simulate wsu-ux:eta=0.08,gamma=0.4 --losses lower-bound --horizon 1e6 --json"
    (result,) = cli(command).json["results"]
    assert result["regret"] == pytest.approx(197_964, abs=4 * 157)


@pytest.mark.parametrize("name", ["wsu-ux", "exp3", "chord-exp3", "wsu-ux-biased"])
def test_the_driver_for_many_experts_follows_the_plain_one(name, monkeypatch):
    losses = tc.scenarios.Fractional(np.linspace(0.2, 0.8, 23), 1500)
    fast = tc.simulate(name, losses)
    monkeypatch.setattr(lumped, "WORTHWHILE_FROM", 1000)
    assert fast.regrets == pytest.approx(tc.simulate(name, losses).regrets, rel=1e-8)


def test_the_driver_for_many_experts_recovers_from_underflow(monkeypatch):
    losses = np.ones((160_000, 20))
    losses[:40_000, 1:] = losses[40_000:, 0] = 0
    fast = tc.simulate("wsu-ux", losses, eta=0.01, gamma=0.4, replicates=32)
    monkeypatch.setattr(lumped, "WORTHWHILE_FROM", 1000)
    plain = tc.simulate("wsu-ux", losses, eta=0.01, gamma=0.4, replicates=32)
    # Among nineteen equal losers, rounding differences grow until the paths part.
    assert fast.regret == pytest.approx(plain.regret, abs=4 * plain.standard_error)
    assert fast.regret < 45_000  # Never recovering would cost 78,000.


@pytest.mark.parametrize("name", ["wsu-ux", "chord-tsallis", "elf-x"])
def test_a_replicate_does_not_depend_on_its_neighbours(name):
    losses = tc.scenarios.Bernoulli([0.4, 0.6], 3000)
    many = tc.simulate(name, losses, replicates=100, threads=1).regrets
    assert len(set(many)) > 20
    assert (tc.simulate(name, losses, replicates=100, threads=3).regrets == many).all()
    assert (tc.simulate(name, losses, replicates=5).regrets == many[:5]).all()
    assert (tc.simulate(name, losses, replicates=100, seed=1).regrets != many).any()


@pytest.mark.parametrize("family", [tc.scenarios.Bernoulli, tc.scenarios.Fractional])
def test_random_scenarios_are_the_same_in_any_blocks(family):
    scenario = family([0.2, 0.7], 50_000, seed=3)
    whole = scenario.losses(0, 50_000)
    assert (scenario.losses(123, 456) == whole[123:456]).all()
    assert whole.mean(axis=0) == pytest.approx([0.2, 0.7], abs=0.01)


def test_a_scenario_is_never_held_whole():
    tc.simulate("wsu-ux", tc.scenarios.LowerBound(100))
    tracemalloc.start()
    tc.simulate("wsu-ux", tc.scenarios.LowerBound(5 * 10**6), replicates=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * 10**6 * 16 / 20


def test_a_users_scenario_is_checked():
    class Broken(tc.scenarios.Scenario):
        def losses(self, start, stop):
            return np.full((stop - start, 2), 2.0)

    with pytest.raises(tc.InputError, match=r"\[0, 1\]"):
        tc.simulate("wsu", Broken(2, 10))


@pytest.mark.parametrize(
    "text", ["0.1,0.9\n0.2,0.6\n", "a,b,note\n0.1,0.9,x\n0.2,0.6,\n", "0,1;0,9\r\n0,2;0,6\r\n"]
)
def test_losses_from_a_file(cli, tmp_path, text):
    (tmp_path / "losses.csv").write_text(text)
    (result,) = cli("simulate wsu --losses losses.csv --json").json["results"]
    assert result == tc.simulate("wsu", [[0.1, 0.9], [0.2, 0.6]]).to_dict()


def test_a_sweep_with_a_plot(cli, tmp_path):
    result = cli("simulate wsu exp3 --horizon 1e3 --horizon 1e4 --means 0.3,0.5,0.6 --plot r.png")
    assert result.status == 0 and result.out.count("exp3") == 2
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")
