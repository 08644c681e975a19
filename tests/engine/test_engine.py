"""The engine, driven as a program would drive it, against the rules written out by hand."""

import json

import numpy as np
import oracles
import pytest
from toy_kind import Temperature

from truecast.core.errors import InputError
from truecast.engine.engine import Engine
from truecast.engine.events import Answers, Request
from truecast.learners.registry import choose
from truecast.mechanisms.draws import Draw
from truecast.mechanisms.prices import Prices
from truecast.mechanisms.registry import make_strategy
from truecast.mechanisms.tuning import Tuner
from truecast.questions.choice import Choice
from truecast.questions.question import VOID
from truecast.questions.yes_no import YES_NO

NAMES, EVERYONE = ["north", "south", "west"], np.arange(3)
#: Each with its loss in [0, 1], written out, and three events' reports and outcomes.
SEASONS = {
    "yes/no": (
        YES_NO,
        lambda said, outcome: (said - (outcome == "yes")) ** 2,
        [([0.9, 0.4, 0.5], "yes"), ([0.2, 0.7, 0.5], "no"), ([1.0, 0.0, 0.5], "no")],
    ),
    "real numbers": (
        Temperature(),
        lambda said, outcome: abs(said - outcome) / 400,
        [([-1.0, 37.5, 250.0], -1.0), ([0.0, 1.0, 90.0], 0.0), ([12.0, -1.0, 250.0], 37.5)],
    ),
}


def engine_for(rule, prices=None):
    engine = Engine(make_strategy(Tuner(choose(rule, alpha=0), 100)), prices)
    engine.join(NAMES)
    return engine


def weights(engine):
    return engine.credit.weights()[:, 0]


def drawing(*numbers):
    return Draw(lambda count: np.array(numbers)[:count, None])


@pytest.mark.parametrize("kind", SEASONS)
def test_one_event_at_a_time_is_wsu(kind):
    question, loss, events = SEASONS[kind]
    engine, expected, totals = engine_for("wsu:eta=0.3"), np.full(3, 1 / 3), np.zeros(3)
    for event, (reports, outcome) in enumerate(events):
        said = np.array(reports)
        forecast = engine.lock({event: Answers(question, EVERYONE, said)})[event]
        assert forecast.blend == pytest.approx(expected @ said, abs=1e-13)
        engine.resolve(event, outcome)
        expected, totals = (
            oracles.wsu(expected, loss(said, outcome), 0.3),
            totals + loss(said, outcome),
        )
        assert weights(engine) == pytest.approx(expected, abs=1e-15)
    assert engine.totals.losses == pytest.approx(question.max_loss * totals)
    assert engine.totals.events_won == pytest.approx((3 - totals + totals.mean()) / 3)


def test_a_kind_with_no_family_takes_the_blend_for_its_consensus():
    slate = {
        "number": Answers(Temperature(), EVERYONE, np.array([30.0, 60.0, 120.0])),
        "chance": Answers(YES_NO, EVERYONE, np.array([0.6, 0.7, 0.95])),
    }
    number, chance = engine_for("wsu").lock(slate).values()
    assert number.consensus == number.blend == pytest.approx(70)
    assert chance.consensus > chance.blend == pytest.approx(0.75)


def test_a_panel_hears_only_its_hires_and_counts_their_fees():
    engine = engine_for("panel:seats=2,eta=0.2", Prices({"north": 2, "south": 0, "west": 1}, 8))
    hires = engine.hire({"e": Request(Temperature(), EVERYONE)}, drawing(0.5, 0.1, 0.2, 0.3))
    assert hires["e"].holders[:, 0].tolist() == [0, 2]
    answers = Answers(Temperature(), np.array([0, 2]), np.array([-1.0, 199.0]))
    assert engine.lock({"e": answers})["e"] == (99, None)
    scores = engine.resolve("e", -1.0)
    assert scores.losses.tolist() == [0, 200] and scores.edges.tolist() == [0.5, -0.5]
    north, west = (8 * 0 + 2) / (8 * 400 + 2), (8 * 200 + 1) / (8 * 400 + 2)
    won = 0.2 * (west - north) / 2
    assert 3 * weights(engine) == pytest.approx([1 + won, 1, 1 - won], abs=1e-15)


def test_a_void_event_gives_back_its_stakes_and_teaches_nothing():
    answers = Answers(YES_NO, EVERYONE, np.array([0.9, 0.1, 0.4]))
    engine = engine_for("wsu")
    before = engine.lock({"void": answers})["void"]
    assert engine.credit.staked().all()
    assert engine.resolve("void", VOID) is None and engine.resolve("never locked", VOID) is None
    assert engine.credit.free[:, 0].tolist() == [1, 1, 1] and not engine.totals.events.any()
    assert engine.lock({"next": answers})["next"].consensus == before.consensus


def test_a_refused_outcome_loses_nothing():
    engine = engine_for("wsu")
    engine.lock({"e": Answers(YES_NO, EVERYONE, np.array([0.9, 0.1, 0.4]))})
    with pytest.raises(InputError, match="must be yes, no or void"):
        engine.resolve("e", "perhaps")
    assert engine.resolve("e", "yes").losses == pytest.approx([0.01, 0.81, 0.36])
    with pytest.raises(InputError, match="not locked"):
        engine.resolve("e", "yes")


def test_looking_ahead_changes_nothing_and_is_what_then_happens():
    def saved():
        return json.dumps(engine.to_dict(), default=np.ndarray.tolist)

    engine, question = engine_for("wsu"), Choice(("home", "draw", "away"))
    answers = Answers(question, np.array([0, 2]), np.array([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]))
    for event, outcome in enumerate(["home", "away", "home"]):
        before = saved()
        engine.offers({event: answers}, drawing())
        expected = engine.forecast(event, answers)
        assert saved() == before
        found = engine.lock({event: answers})[event]
        assert (found.blend, found.consensus) == (expected.blend, expected.consensus)
        before, free = saved(), engine.credit.free[[0, 2], 0]
        due = engine.due(event, outcome)
        assert saved() == before
        engine.resolve(event, outcome)
        assert engine.credit.free[[0, 2], 0].tolist() == (free + due).tolist()
