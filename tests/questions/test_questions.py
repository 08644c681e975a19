"""What every kind of question must do, and how yes/no is spelled."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import bearer, client_for

import truecast as tc
from truecast.questions.asking import ask
from truecast.questions.registry import KINDS, question_from_dict, question_to_dict
from truecast.questions.yes_no import YES_NO

#: For each kind: a question, and the report that states given chances of its outcomes.
EXAMPLES = {
    "yes/no": (YES_NO, lambda chances: chances[1]),
    "choice": (ask("a,b,c,d", False, None), list),
    "ordered": (ask("a,b,c,d", True, None), list),
    "numeric": (ask(None, False, "-1,0.5"), list),
}
SPELLINGS = {
    "yes": ["yes", " YES ", "y", "True", "t", "1", "1.0", "1,0", 1, 1.0, True, np.True_],
    "no": ["no", "N", "false", "f", "0", "0.0", "-0", 0, 0.0, False, np.float32(0)],
    "void": ["void", "Voided", "annulled", "cancelled", "canceled", "ambiguous"],
}


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"number"}))
def test_the_loss_is_strictly_proper_and_within_0_and_1(kind):
    question, stating = EXAMPLES[kind]
    beliefs = np.random.default_rng(0).dirichlet(np.full(len(question.outcomes), 0.5), 40)
    reports = np.array([question.checked_report("it", stating(belief)) for belief in beliefs])
    losses = np.array([question.loss_if(reports, outcome) for outcome in question.outcomes])
    assert losses.min() >= 0 and losses.max() <= 1
    assert (beliefs @ losses).argmin(axis=1).tolist() == list(range(40))
    assert question.blend(np.full(40, 1 / 40), reports) == pytest.approx(stating(beliefs.mean(0)))
    assert question.distributions(reports) == pytest.approx(beliefs)
    assert question.reports_from(beliefs) == pytest.approx(reports)
    assert question.points(reports) == pytest.approx(beliefs @ question.corners)
    distances = beliefs @ question.corners - question.corners[:, None]
    assert (distances**2).sum(axis=2) == pytest.approx(losses)
    assert question_from_dict(json.loads(json.dumps(question_to_dict(question)))) == question


@pytest.mark.parametrize("meaning", SPELLINGS)
def test_tables_and_pools_read_an_outcome_alike(meaning, tmp_path, cli):
    with tc.Programme.create(tmp_path / "p") as pool, client_for(tmp_path / "p") as client:
        operator = bearer(pool.token())
        for number, spelling in enumerate(SPELLINGS[meaning]):
            table = pd.DataFrame({"a": 0.2, "b": 0.4, "outcome": [spelling, "yes"]})
            read = tc.backtest(table, learner="wsu").forecasts["outcome"].tolist()
            assert read == {"yes": [1, 1], "no": [0, 1], "void": [1]}[meaning]

            events = python, shell, web = [f"{way} {number}" for way in ("python", "shell", "web")]
            for event in events:
                pool.open(event)
            pool.lock(events)
            pool.resolve(python, spelling)
            cli("pool resolve p --", shell, spelling)
            body = {"event": web, "outcome": np.asarray(spelling).item()}
            client.post("/api/v1/resolve", json=body, headers=operator)
        assert {row["outcome"] for row in pool.events()["events"]} == {meaning}
        pool.verify()


@pytest.mark.parametrize(
    "spelling", ["pending", "", None, "n/a", float("nan"), 0.5, 2, -1, "maybe"]
)
def test_a_pool_takes_no_outcome_that_says_nothing(spelling, tmp_path):
    with tc.Programme.create(tmp_path / "p") as pool:
        pool.open("e")
        pool.lock("e")
        with pytest.raises(tc.InputError, match="must be yes, no or void"):
            pool.resolve("e", spelling)
