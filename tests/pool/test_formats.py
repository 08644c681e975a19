"""The log can gain keys, and each entry is still verified by the rules of its own format."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers import STORED, log_entries, rechained

import truecast as tc
from truecast.pool.log import format_2
from truecast.pool.log.entries import Locked
from truecast.pool.log.registry import FORMATS, Format, newest_format
from truecast.pool.verification import verify_lines

NEXT = newest_format() + 1
OLD_LOGS = sorted(STORED.glob("*/*.jsonl"))


def write_with_a_new_key(action):
    body = FORMATS[NEXT - 1].write(action) | {"format": NEXT}
    if isinstance(action, Locked):
        body["answered"] = {event: len(reports) for event, reports in action.reports.items()}
    return body


@pytest.fixture
def next_format(monkeypatch):
    monkeypatch.setitem(FORMATS, NEXT, Format(FORMATS[NEXT - 1].read, write_with_a_new_key))


@pytest.fixture
def old_pool(tmp_path):
    with tc.Programme.load(shutil.copy(STORED / "0.1.0/wsu.pool", tmp_path / "p")) as programme:
        yield programme


def test_older_logs_verify_after_a_key_is_added(next_format):
    assert len(OLD_LOGS) >= 5
    for log in OLD_LOGS:
        for head in json.loads(log.with_suffix(".json").read_text())["heads"]:
            tc.Programme.verify_log(log, head)


def test_one_log_may_hold_every_format(old_pool, tmp_path, request):
    heads = [old_pool.standings()["head"], old_pool.report("sealed", "west", 0.9)["head"]]
    request.getfixturevalue("next_format")
    heads.append(old_pool.lock("sealed")["head"])
    old_pool.resolve("first", "no", correct=True)
    *_, last_old, report, lock, _ = log_entries(old_pool)
    assert ("format" in last_old, report["format"], lock["format"]) == (False, NEXT - 1, NEXT)
    assert lock["answered"] == {"sealed": 2}
    old_pool.log(tmp_path / "log")
    for head in heads:
        assert old_pool.verify(head) == tc.Programme.verify_log(tmp_path / "log", head)


def test_a_new_key_is_checked_and_belongs_only_to_its_format(old_pool, next_format):
    old_pool.lock("sealed")
    old_pool.join("east")
    entries = log_entries(old_pool)
    old_lock = next(n for n, entry in enumerate(entries) if entry["action"] == "lock")
    without_key = {key: value for key, value in entries[-2].items() if key != "answered"}
    for position, forged, message in (
        (-2, entries[-2] | {"answered": {"sealed": 3}}, "gives answered"),
        (-2, without_key, "gives answered as None"),
        (old_lock, entries[old_lock] | {"answered": None}, "format 1, .* no key 'answered'"),
        (-1, entries[-1] | {"format": 2}, "goes back to format 2"),
        (-1, entries[-1] | {"format": NEXT + 1}, "Upgrade truecast"),
    ):
        changed = list(entries)
        changed[position] = forged
        with pytest.raises(tc.InputError, match=message):
            verify_lines(rechained(changed), None)


def test_a_format_1_report_is_judged_by_when_it_was_written(old_pool):
    old_pool.report("sealed", "west", 0.9)
    *earlier, new = log_entries(old_pool)
    soon_after, long_after = "2999-06-01T00:00:05.000000Z", "2999-06-02T00:00:00.000000Z"
    assert verify_lines(rechained([*earlier, new | {"time": soon_after}]), None)["warnings"] == []
    (warning,) = verify_lines(rechained([*earlier, new | {"time": long_after}]), None)["warnings"]
    assert "not written until 2999-06-02" in warning
    for late in ([*earlier[:-1], earlier[-1]], [*earlier, new | {"received_at": soon_after}]):
        late[-1] = late[-1] | {"time": soon_after}
        with pytest.raises(tc.InputError, match="deadline"):
            verify_lines(rechained(late), None)


def test_a_file_is_migrated_with_its_first_new_entry(old_pool, tmp_path):
    with closing(sqlite3.connect(tmp_path / "p")) as still_running:
        assert not old_pool.join("north")["changed"]
        assert still_running.execute("PRAGMA user_version").fetchall() == [(1,)]
        old_pool.join("east")
        assert still_running.execute("PRAGMA user_version").fetchall() == [(newest_format(),)]
        with pytest.raises(sqlite3.IntegrityError, match="upgrade"):
            still_running.execute("INSERT INTO entries VALUES (999, 'leave', '{}', '', NULL)")


def test_a_pool_that_a_later_release_writes_to_is_refused_even_while_open(old_pool, tmp_path):
    with closing(sqlite3.connect(tmp_path / "p")) as later:
        later.execute(f"PRAGMA user_version = {NEXT}")
    with pytest.raises(tc.InputError, match="Upgrade truecast"):
        old_pool.join("east")


def test_an_action_that_the_format_cannot_hold_is_never_written(old_pool, monkeypatch):
    def forgetful(action):
        return format_2.write(action) | {"default_forecast": 0.5}

    head = old_pool.standings()["head"]
    monkeypatch.setitem(FORMATS, newest_format(), Format(format_2.read, forgetful))
    with pytest.raises(AssertionError, match="cannot record"):
        old_pool.open("new", default_forecast=0.2)
    assert old_pool.verify()["head"] == head
