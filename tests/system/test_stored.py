"""What a release stored or printed still opens, verifies and comes out the same.

Each folder in `stored` was written by the release that it is named for, and is never rewritten.
"""

import json
import pickle
import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers import STORED, bearer, client_for, weights_of
from site_user import User

import truecast as tc

POOLS = sorted(STORED.glob("*/*.pool"))
COMMANDS = json.loads((STORED / "0.1.0/commands.json").read_text())
#: Sentences may be reworded, and a new entry's hash depends on its time.
FREE_TO_CHANGE = {"text", "statement", "note", "head"}
#: Where a numerical search stops depends on the processor, so only the keys and types are compared.
SEARCHED = {"witness", "distortion_witness", "best_blend"}
SEARCHED_TO_TOLERANCE = {"max_gain", "max_distortion", "mean_distortion", "best_blend_brier"}
#: A search may widen, a learner may come to run in backtests, and there may be more learners.
MAY_RISE, MAY_LENGTHEN = {"situations_searched", "backtest"}, {"learners"}


def label(path):
    return f"{path.parent.name}/{path.stem}"


def beside(path):
    return json.loads(path.with_suffix(".json").read_text())


def assert_kept(old, new, place="", tolerance=1e-9):
    """Every key is still there with its value. There may be new ones."""
    if isinstance(old, dict):
        for key, value in old.items():
            if key in FREE_TO_CHANGE or key in SEARCHED:
                assert type(new[key]) is type(value), f"{place}.{key}"
            elif key in MAY_RISE and isinstance(value, int):
                assert new[key] >= value, f"{place}.{key}"
            elif key in MAY_LENGTHEN:
                assert_kept(value, new[key][: len(value)], f"{place}.{key}", tolerance)
            else:
                within = 1e-3 if key in SEARCHED_TO_TOLERANCE else tolerance
                assert_kept(value, new[key], f"{place}.{key}", within)
    elif isinstance(old, list):
        for position, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, f"{place}[{position}]", tolerance)
    elif isinstance(old, float):
        assert new == pytest.approx(old, rel=tolerance, abs=1e-13), place
    else:
        assert (type(new), new) == (type(old), old), place


@pytest.mark.parametrize("stored", POOLS, ids=label)
def test_a_pool_opens_whole_and_carries_on(stored, cli, tmp_path):
    shutil.copy(stored, tmp_path / "p")
    expected, old_log = beside(stored), stored.with_suffix(".jsonl").read_bytes()
    assert cli("pool standings p --json").json["head"] == expected["heads"][-1]
    for command, printed in expected["commands"]:
        result = cli(command, "--json").json
        if stored.parent.name < "0.6" and command.startswith("pool lock"):
            result["warnings"] = [x for x in result["warnings"] if "locked before the" not in x]
        if command.startswith("pool standings"):  # They did not list those who had left.
            result["forecasters"] = [x for x in result["forecasters"] if x["status"] != "left"]
        assert_kept(printed, result, command)
    # Those commands wrote both files before they changed the pool.
    assert (tmp_path / "l.jsonl").read_bytes() == old_log
    assert (tmp_path / "t.csv").read_bytes() == stored.with_suffix(".csv").read_bytes()
    cli("pool log p longer.jsonl")
    assert (tmp_path / "longer.jsonl").read_bytes().startswith(old_log)
    for head in expected["heads"]:
        for file in ("p", "longer.jsonl", stored.with_suffix(".jsonl")):
            assert cli("pool verify --json --head", head, file).json["warnings"] == []


@pytest.mark.parametrize("stored", POOLS, ids=label)
def test_a_pools_tokens_still_work_and_reading_changes_no_byte(stored, tmp_path):
    path, expected = shutil.copy(stored, tmp_path / "p"), beside(stored)
    with client_for(path) as client:
        tokens = {name: bearer(token) for name, token in expected["tokens"].items()}
        assert client.get("/api/v1/verify", headers=tokens["operator"]).status_code == 200
        for name, shown in expected["stakes by token"].items():
            assert_kept(shown, client.get("/api/v1/stakes", headers=tokens[name]).json())
    assert path.read_bytes() == stored.read_bytes()


def test_stored_sessions_and_links_still_work(tmp_path, still_clock):
    """They were made for a pool of 0.6.0, at the time where the clock stands."""
    kept = json.loads((STORED / "0.7.0/sessions.json").read_text())
    shutil.copy(STORED / "0.6.0/wsu.pool", tmp_path / "p")
    shutil.copy(STORED / "0.7.0/sessions.sqlite", tmp_path / kept["file"])
    with client_for(tmp_path / "p") as served:
        for name, cookies in kept["cookies"].items():
            user = User(served)
            user.client.cookies.update(cookies)
            assert user.open(".").all(".who") == [f"Signed in as {name}"]
        assert User(served).open(kept["device"]).press("Sign in").all("h1") == ["Manage"]
        assert User(served).open(kept["invitation"]).press("Accept").all("h1") == ["You are in"]
    with closing(sqlite3.connect(tmp_path / kept["file"])) as file:
        file.execute("PRAGMA user_version = 2")
    with pytest.raises(tc.InputError, match="newer truecast"), client_for(tmp_path / "p"):
        pass


@pytest.mark.parametrize("kind", ["blending", "hiring"])
def test_the_first_pools_open_whole(tmp_path, kind):
    expected = json.loads((STORED / "pools-1.json").read_text())[kind]
    with tc.Programme.load(shutil.copy(STORED / f"{kind}-1.pool", tmp_path)) as programme:
        assert weights_of(programme) == pytest.approx(expected["weights"], abs=1e-14)
        assert programme.verify(expected["head"])["entries"] == expected["entries"]
        assert programme.lock("still open")["events"][0]["forecast"] == 0.35
        programme.resolve("still open", "no")
        programme.open("new")
        programme.verify(expected["head"])


def assert_resumes(learner, case):
    assert [learner.select() for _ in range(8)] == case["draws"]
    learner.update(*case["update"])
    assert learner.probabilities == pytest.approx(case["probabilities"], abs=1e-14)


def test_saved_learners_resume():
    for case in json.loads((STORED / "learners-1.json").read_text()):
        assert_resumes(tc.learner_from_dict(case["saved"]), case)


@pytest.mark.parametrize("stored", sorted(STORED.glob("*/pickles.json")), ids=label)
def test_pickled_learners_resume(stored):
    for case in json.loads(stored.read_text()):
        learner = pickle.loads(bytes.fromhex(case["pickle"]))
        assert learner.to_dict() == case["saved"]
        assert case.get("attributes", {}).items() <= vars(learner).items()
        assert_resumes(learner, case)


@pytest.mark.parametrize("stored", sorted(STORED.glob("*/river.json")), ids=label)
def test_a_pickled_river_policy_resumes(stored):
    case = json.loads(stored.read_text())
    policy = pickle.loads(bytes.fromhex(case["pickle"]))
    assert [policy.pull(["a", "b", "c"]) for _ in case["pulls"]] == case["pulls"]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[:40])
def test_a_command_prints_what_it_printed(command, cli, tmp_path):
    rows = "forecaster,report,wager\nnorth,0.9,10\nsouth,0.4,25.50\nwest,0.55,3.33\n"
    (tmp_path / "wagers.csv").write_text(rows)
    # Selfish experts find their reports by a search that stops within 1e-7.
    tolerance = 1e-5 if "--selfish" in command else 1e-9
    assert_kept(COMMANDS[command], cli(command, "--json").json, command, tolerance)
