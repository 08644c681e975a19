"""The audit of questions with options."""

import numpy as np
import oracles
import pytest
from oracles import loss_over_options

import truecast as tc

pytestmark = pytest.mark.usefixtures("short_audits")


@pytest.mark.parametrize(("kind", "pool"), [("choice", True), ("ordered", False)])
def test_the_audit_finds_a_lie_only_under_hedge(kind, pool):
    honest, gamed = (tc.audit(name, kind=kind, pool=pool, history=8) for name in ("wsu", "hedge"))
    assert (honest.lie_found, gamed.lie_found) == (False, True)
    assert not honest.warnings and gamed.to_dict()["kind"] == kind
    lie = gamed.witness
    assert gamed.replay(lie["report"]) - gamed.replay(lie["belief"]) == pytest.approx(
        gamed.max_gain
    )


@pytest.mark.parametrize("kind", ["choice", "ordered"])
def test_a_witness_is_the_best_report_by_the_literal_update(kind):
    lie = tc.audit("hedge", kind=kind, history=4, eta=0.5).witness

    def expected(report):
        total, reports = 0, [*lie["reports"]]
        reports[lie["expert"]] = report
        for outcome, chance in enumerate(lie["belief"]):
            losses = np.array([loss_over_options(x, outcome, kind == "ordered") for x in reports])
            total += (
                chance * oracles.hedge(np.array(lie["probabilities"]), losses, 0.5)[lie["expert"]]
            )
        return total

    assert expected(lie["belief"]) == pytest.approx(lie["honest_payoff"], abs=1e-14)
    assert expected(lie["report"]) == pytest.approx(lie["lying_payoff"], abs=1e-14)
    grid = [(a / 50, b / 50, (50 - a - b) / 50) for a in range(51) for b in range(51 - a)]
    assert max(map(expected, grid)) <= lie["lying_payoff"] + 1e-12


def test_the_audit_sees_a_lie_far_smaller_than_its_grid():
    audit = tc.audit("hedge", kind="choice", history=0, eta=0.002)
    assert audit.lie_found and audit.max_distortion < 0.002


def test_planning_ahead_over_options_is_enumerated():
    assert tc.audit("wsu:eta=0.5", kind="choice", lookahead=2, history=0).lie_found


def test_the_command_audits_several_kinds(cli, tmp_path):
    command = "audit chord-exp3 exp3 --pool --kind yes/no --kind ordered --plot lies.svg --json"
    found = [(each["kind"], each["lie_found"]) for each in cli(command).json["results"]]
    assert found == [("yes/no", False), ("ordered", False), ("yes/no", True), ("ordered", True)]
    assert "sure of c" in (tmp_path / "lies.svg").read_text()
    assert "yes/no, choice, ordered or number" in cli("audit wsu --kind other").err
