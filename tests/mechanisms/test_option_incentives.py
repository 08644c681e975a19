"""Honesty is best for every kind of question: by enumeration, and by the audit."""

import copy
from itertools import permutations, product

import numpy as np
import oracles
import pytest
from oracles import loss_over_options

import truecast as tc
from truecast.learners.registry import choose
from truecast.mechanisms.mechanism import Attendance
from truecast.mechanisms.registry import make_strategy
from truecast.mechanisms.tuning import Tuner
from truecast.questions.asking import ask
from truecast.research.auditing.overlaps import ScriptedDraw

QUESTIONS = {
    "yes/no": ask(None, False, None),
    "choice": ask("a,b,c", False, None),
    "ordered": ask("a,b,c", True, None),
    "numeric": ask(None, False, [0, 1]),
}
ATTENDANCE = [np.array([0, 1, 2]), np.array([0, 2]), np.array([0, 1, 2])]


def fifths(n_outcomes):
    return [np.array(x) / 5 for x in product(range(6), repeat=n_outcomes) if sum(x) == 5]


def expected_credit(learner, kind, belief, seed):
    """Forecaster 0's, for each report on the first of three open events of different kinds.

    It sums over every hire and every joint outcome, under a correlation that is drawn at random.
    """
    generator = np.random.default_rng(seed)
    questions = [QUESTIONS[kind], QUESTIONS["yes/no"], QUESTIONS["ordered"]]
    sizes = [len(question.outcomes) for question in questions]
    joint = belief[:, None] * generator.dirichlet(np.full(6, 0.2), sizes[0])
    said = [
        question.reports_from(generator.dirichlet(np.ones(size), len(present)))
        for question, size, present in zip(questions, sizes, ATTENDANCE, strict=True)
    ]
    order = list(permutations(range(3)))[seed % 6]
    tuner, reports = Tuner(choose(learner), 50), fifths(sizes[0])
    totals = np.zeros(len(reports))
    for hires in product(*(range(len(x)) if tuner.rule.bandit else [0] for x in ATTENDANCE)):
        locked, drawn = make_strategy(tuner), 1.0
        locked.join(3)
        for event, hire in enumerate(hires):
            heard = locked.lock({event: Attendance(ATTENDANCE[event])}, ScriptedDraw(hire))
            drawn *= heard[event].chances[hire] if tuner.rule.bandit else 1
        for outcomes, chance in np.ndenumerate(joint.reshape(sizes)):
            for number, report in enumerate(reports if chance else ()):
                said[0][0], pool = questions[0].reports_from(report), copy.deepcopy(locked)
                for event in order:
                    pool.settle(event, questions[event].loss(said[event], outcomes[event]))
                totals[number] += drawn * chance * pool.weights()[0, 0]
    return reports, totals


@pytest.mark.parametrize("kind", QUESTIONS)
@pytest.mark.parametrize(("learner", "stride"), [("wsu:eta=0.5", 1), ("chord-exp3", 8)])
def test_the_honest_distribution_earns_most_with_overlapping_events(learner, stride, kind):
    for seed, belief in enumerate(fifths(len(QUESTIONS[kind].outcomes))[1::stride]):
        reports, totals = expected_credit(learner, kind, belief, seed)
        second, best = np.argsort(totals)[-2:]
        assert reports[best].tolist() == belief.tolist()
        assert totals[best] > totals[second] + 1e-9


@pytest.mark.parametrize("kind", ["choice", "ordered"])
@pytest.mark.parametrize("pool", [False, True])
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
    assert "yes/no or choice or ordered" in cli("audit wsu --kind other").err
