"""`tc.Ensemble`: it equals the backtest, refuses bad input whole, and survives being saved."""

import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from helpers import STORED

import truecast as tc

NAMES = ["d", "c", "b", "a", "e"]
PRICES = dict(zip(NAMES, [0.01, 0.02, 0.03, 0.04, 0.05], strict=True))
QUESTIONS = [{}, {"options": ["x", "y", "z"]}, {"options": ["low", "mid", "high"], "ordered": True}]
HIRING = [None, "value", "panel:seats=2", "chord-exp3"]


def team_of(hire):
    return tc.Ensemble(NAMES, hire=hire, prices=PRICES, error_cost=5, seed=1)


def step(team, number):
    """One event of any kind, with absences, late outcomes, and changes to the roster and prices."""
    generator, question = np.random.default_rng(number), QUESTIONS[number % 3]
    if number % 17 == 0:
        team.join(f"new-{number}", price=0.01)
    if number == 30:
        team.leave("b")
    if number % 23 == 0:
        team.set_price("a", generator.random() / 10)
    names = team.choose(number)
    said = {
        x: generator.dirichlet([1, 1, 1]) if question else generator.random()
        for x in names
        if generator.random() < 0.8
    }
    forecast = team.predict(number, said, **question)
    for event in team.open:
        if generator.random() < 0.4:
            options = QUESTIONS[int(event) % 3].get("options", ["yes", "no"])
            team.resolve(event, generator.choice([*options, *options, "void"]))
    return names, forecast


def saved_text(team):
    return team.__getstate__()


@pytest.mark.parametrize("options", [None, ["x", "y", "z"]])
def test_it_equals_the_backtest_of_the_same_events(options):
    generator, team, rows, said, due = np.random.default_rng(0), tc.Ensemble(NAMES), [], [], {}
    labels = options or ["no", "yes"]
    for day in range(80):
        for event in sorted(
            (x for x in team.open if due[x][0] < day), key=lambda x: (due[x][0], int(x))
        ):
            team.resolve(event, due[event][1])
        present = [x for x in NAMES[: 2 + day // 10] if x == "d" or generator.random() < 0.7]
        reports = {name: generator.dirichlet(np.ones(len(labels))) for name in present}
        due[str(day)] = day + generator.integers(6), generator.choice(labels)
        forecast = team.predict(
            day, reports if options else {x: p[1] for x, p in reports.items()}, options=options
        )
        said += forecast.values() if options else [forecast]
        for name, chances in reports.items():
            rows += [
                (day, name, *x, day, *due[str(day)]) for x in zip(labels, chances, strict=True)
            ]
    for event in sorted(team.open, key=lambda x: (due[x][0], int(x))):
        team.resolve(event, due[event][1])
    columns = ["event", "forecaster", "option", "probability", "locks_at", "resolves_at", "outcome"]
    table, reading = pd.DataFrame(rows, columns=columns), {"option": "option"}
    if not options:
        table, reading = table[table["option"] == "yes"].drop(columns="option"), {}
    backtest = tc.backtest(table, learner="wsu:eta=0.25", **reading)
    assert said == pytest.approx(backtest.forecasts["consensus"].tolist(), abs=1e-12)
    keys = "forecaster", "rank", "skill", "events", "brier", "weight"
    for own, other in zip(
        team.standings()["forecasters"], backtest.to_dict()["leaderboard"], strict=True
    ):
        assert {key: own[key] for key in keys} == pytest.approx(
            {key: other[key] for key in keys}, abs=1e-12
        )


@pytest.mark.parametrize("hire", HIRING)
def test_one_that_was_saved_and_loaded_equals_one_that_was_not(hire, tmp_path):
    steady, resumed = team_of(hire), team_of(hire)
    for number in range(70):
        assert step(resumed, number) == step(steady, number)
        if number % 3 == 0:
            assert resumed.choose(f"{3 * number + 3000}") == steady.choose(f"{3 * number + 3000}")
            resumed.save(tmp_path / "team.json")
            resumed = tc.Ensemble.load(tmp_path / "team.json")
            for team in (steady, resumed):
                team.resolve(f"{3 * number + 3000}", "void")
    assert saved_text(pickle.loads(pickle.dumps(resumed))) == saved_text(steady)
    assert (resumed.standings(), resumed.alerts()) == (steady.standings(), steady.alerts())
    assert json.loads((tmp_path / "team.json").read_text())["format"] == 1


@pytest.mark.parametrize("hire", ["value", "panel"])
def test_a_stored_file_carries_on_as_it_did(hire, tmp_path):
    team = tc.Ensemble.load(shutil.copy(STORED / "0.9.0" / f"ensemble-{hire}.json", tmp_path))
    for number, names, forecast in json.loads((STORED / "0.9.0" / "ensembles.json").read_text())[
        hire
    ]:
        assert step(team, number) == (names, pytest.approx(forecast, abs=1e-12))


def test_its_file_stops_growing():
    team, sizes = (
        tc.Ensemble(["a", "b", "c"], hire="value", prices=PRICES, error_cost=1e-9, seed=0),
        [],
    )
    for event in range(1000, 2000):
        team.predict(event, dict.fromkeys(team.choose(event), 0.5))
        team.resolve(event, event % 2)
        if event in (1300, 1999):
            sizes.append(len(saved_text(team)))
    assert sizes[1] < 1.02 * sizes[0]


def test_no_answer_is_left_out_and_with_none_there_is_no_forecast():
    team = tc.Ensemble(["a", "b", "c"])
    alone = tc.Ensemble(["a"]).predict("q", {"a": 0.02})
    assert team.predict("q", pd.Series({"a": 0.02, "b": np.nan, "c": None})) == alone < 0.02
    assert team.predict("r", {"a": None}) is None
    team.resolve("r", "yes")
    assert team.predict("s", {"a": pd.NA, "b": [np.nan] * 3}, options=list("xyz")) is None
    team.resolve("s", "x")
    assert team.standings()["events"] == 0 and team.open == ["q"]


def test_a_second_prediction_takes_the_place_of_the_first():
    once, twice = team_of(None), team_of(None)
    twice.predict("q", {"a": 0.1, "c": 0.9})
    for team in (once, twice):
        team.predict("q", {"a": "80%", "c": 0.3, "d": 0.5})
        team.resolve("q", True)
    assert once.standings() == twice.standings()


def test_a_silent_hire_is_left_out_of_the_forecast_and_scored_on_the_default():
    team = tc.Ensemble(["a", "b"], hire="panel:seats=2")
    assert team.choose("q") == ["a", "b"] and team.predict("q", {"a": 0.02}) < 0.02
    team.resolve("q", "no")
    errors = {row["forecaster"]: row["brier"] for row in team.standings()["forecasters"]}
    assert errors == pytest.approx({"a": 0.0004, "b": 0.25})


def test_each_is_charged_once_at_the_price_of_the_choice():
    team = tc.Ensemble(["a", "b"], prices={"a": 2, "b": 1})
    team.choose("q")
    team.set_price("a", 10)
    team.leave("b")
    assert team.choose("q") == ["a", "b"] and team.choose("r") == ["a"]
    team.predict("q", {"a": 0.5, "b": 0.4})
    team.join("b")
    rows = {
        x["forecaster"]: (x["hired"], x["price"], x["fees"])
        for x in team.standings()["forecasters"]
    }
    assert rows == {"a": (2, 10, 12), "b": (1, 1, 1)}


REFUSED = {
    "Did you mean 'north'": lambda team: team.predict("new", {"North": 0.5}),
    "report of 'south'": lambda team: team.predict("new", {"north": 0.5, "south": 70}),
    "must be a dict": lambda team: team.predict("new", [0.5, 0.5]),
    "left|nobody is hired": lambda team: team.predict("new", {"gone": 0.5}),
    "yes, no or void": lambda team: team.resolve("open", "maybe"),
    "not open": lambda team: team.resolve("never", "yes"),
    "Predict it first": lambda team: team.resolve("chosen", "yes"),
    "no price for 'west'": lambda team: team.join("west"),
    "amount of 0 or more": lambda team: team.join("west", price=-1),
    "no forecaster 'west'": lambda team: team.set_price("west", 1),
    "nothing to explain": lambda team: team.explain("chosen"),
}


@pytest.mark.parametrize("hire", HIRING[:3])
def test_bad_input_is_refused_and_changes_nothing(hire):
    names = ["north", "south", "gone"]
    team = tc.Ensemble(names, hire=hire, prices=dict.fromkeys(names, 1), error_cost=5)
    team.leave("gone")
    team.predict("open", dict.fromkeys(team.choose("open"), 0.5))
    team.choose("chosen")
    before = saved_text(team)
    for message, call in REFUSED.items():
        with pytest.raises(tc.InputError, match=message):
            call(team)
        assert saved_text(team) == before, message


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ("ab", {}, "list of names"),
        (["a", "a"], {}, "named twice"),
        (["a"], {"hire": "value", "prices": {"a": 1}}, "error_cost"),
        (["a"], {"hire": "wsu"}, "hears from everyone"),
        (["a"], {"hire": "best"}, "hire must be"),
        (["a"], {"hire": "exp3"}, "gain by lying"),
        (
            many := list(map(str, range(101))),
            {"hire": "value", "prices": dict.fromkeys(many, 1), "error_cost": 1},
            "at most 100",
        ),
    ],
)
def test_bad_settings_are_refused(names, options, message):
    with pytest.raises(tc.InputError, match=message):
        tc.Ensemble(names, **options)


def test_an_empty_one_has_nothing_to_show_until_someone_joins():
    team = tc.Ensemble()
    assert (team.standings()["forecasters"], team.alerts()) == ([], [])
    with pytest.raises(tc.InputError, match="nobody to ask"):
        team.choose("q")
    team.join("a")
    assert team.choose("q") == ["a"]


def test_a_save_never_replaces_work_that_it_lacks(tmp_path):
    path, team = tmp_path / "team.json", team_of(None)
    step(team, 1)
    team.save(path)
    one, other = tc.Ensemble.load(path), tc.Ensemble.load(path)
    step(one, 2)
    one.save(path)
    kept = path.read_bytes()
    for number in (3, 4):
        step(other, number)
    forgot_to_load = team_of(None)
    for number in range(4, 12):
        step(forgot_to_load, number)
    for loser in (other, forgot_to_load, team_of(None), tc.Ensemble(["someone"])):
        with pytest.raises(tc.InputError, match="overwrite=True"):
            loser.save(path)
    assert path.read_bytes() == kept
    team.save(tmp_path / "backup.json")
    one.save(tmp_path / "backup.json")
    other.save(path, overwrite=True)
    assert saved_text(tc.Ensemble.load(path)) == saved_text(other)


def test_a_failed_save_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    path, team = tmp_path / "team.json", team_of(None)
    team.save(path)
    kept = path.read_bytes()
    step(team, 1)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patched, pytest.raises(OSError, match="is unchanged"):
        patched.setattr("os.fsync", full)
        team.save(path)
    assert path.read_bytes() == kept and list(tmp_path.iterdir()) == [path]
    team.save(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-20], "not a saved ensemble"),
        (lambda text: "[1]", "not a saved ensemble"),
        (lambda text: text.replace('"format":1', '"format":2'), "Upgrade"),
        (lambda text: text.replace('"seed":1', '"seed":2'), "changed or damaged"),
    ],
)
def test_a_damaged_file_is_refused(change, message, tmp_path):
    team_of(None).save(path := tmp_path / "team.json")
    path.write_text(change(path.read_text()))
    with pytest.raises(tc.InputError, match=message):
        tc.Ensemble.load(path)


def test_threads_may_share_one():
    team = team_of(None)

    def play(event):
        team.predict(event, dict.fromkeys(NAMES, event / 200) | {"a": 0.9})
        team.resolve(event, 1)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(play, range(200)))
    assert {row["events"] for row in team.standings()["forecasters"]} == {200}
