"""A blended pool publishes the consensus that a backtest would have given."""

from contextlib import closing

import pytest
from helpers import client_for, log_entries, play, rechained
from seasons import random_season

import truecast as tc
from truecast.consensus.categorical import stacks
from truecast.pool.queries import exports
from truecast.pool.storage import snapshots
from truecast.pool.storage.store import Store
from truecast.pool.verification import verify_lines, verify_store

LEARNER = "wsu:eta=0.2"
pytestmark = pytest.mark.pool(learner=LEARNER)


def run_live(pool, season, mistaken=None):
    """Newcomers join with their first slate. `mistaken` is given the wrong outcome."""
    events, waiting = season.drop_duplicates("event"), []
    for lock, slate in [*season.groupby("locks_at"), (None, season[:0])]:
        for event in events[events["event"].isin(waiting)].sort_values("resolves_at").itertuples():
            if lock is None or event.resolves_at < lock:
                pool.resolve(event.event, event.outcome ^ (event.event == mistaken))
                waiting.remove(event.event)
        pool.join(slate["forecaster"].unique()[::-1])
        for event, rows in slate.groupby("event"):
            waiting.append(pool.open(event)["event"])
            for row in rows.itertuples():
                pool.report(event, row.forecaster, row.probability)
        pool.lock(slate["event"].unique())


def published(pool):
    return {row["event"]: row["consensus"] for row in pool.events()["events"]}


def locked(pool, event, **reports):
    return play(pool, event, reports)["events"][0]


@pytest.mark.parametrize(("seed", "most_stacked"), [(0, 500), (1, 500), (2, 2)])
def test_it_equals_the_backtest_of_its_export(pool, tmp_path, monkeypatch, seed, most_stacked):
    monkeypatch.setattr(stacks, "MAX_STACKED", most_stacked)
    run_live(pool, random_season(seed, 30, 8))
    assert pool.export(tmp_path / "t.csv")["warnings"] == []
    replayed = tc.backtest(tmp_path / "t.csv", learner=LEARNER).forecasts.set_index("event")
    assert published(pool) == pytest.approx(dict(replayed["consensus"]), abs=1e-12)
    pool.verify()


@pytest.mark.parametrize(
    "cause", ["corrected", "first lock", "void", "unresolved", "left", "first 1"]
)
def test_export_warns_when_a_backtest_would_differ(pool, tmp_path, monkeypatch, cause):
    pool.join("b")
    pool.join("a", *(["c"] if cause == "first lock" else []))
    locked(pool, "first", a=0.9, b=0.2)
    pool.resolve("first", "yes")
    pool.join("c")
    locked(pool, "second", a=0.8, b=0.3, c=0.1)
    if cause != "unresolved":
        pool.resolve("second", "void" if cause == "void" else "no")
    if cause == "corrected":
        pool.resolve("first", "no", correct=True)
    if cause == "left":
        pool.leave("a")
    if cause == "first 1":
        monkeypatch.setattr(exports, "MAX_STACKED", 1)
    assert cause in pool.export(tmp_path / "t.csv")["warnings"][0]


def test_after_a_correction_it_learns_from_the_right_outcome(pool, tmp_path):
    season = random_season(5, 16, 4)
    first = season.sort_values("resolves_at").iloc[0]
    run_live(pool, season, mistaken=first["event"])
    before = published(pool)
    pool.resolve(first["event"], first["outcome"], correct=True)
    assert published(pool) == before
    with tc.Programme.create(tmp_path / "right", LEARNER) as right:
        run_live(right, season)
        assert published(right) != pytest.approx(before)
        assert locked(pool, "next", f000=0.9, f001=0.4) == locked(right, "next", f000=0.9, f001=0.4)
    pool.verify()


def test_void_and_unanswered_events_teach_nothing(pool):
    pool.join("a", "b")
    first = locked(pool, "first", a=0.9, b=0.5)["consensus"]
    pool.resolve("first", "void")
    pool.open("silent", default_forecast=0.2)
    assert pool.lock("silent")["events"][0]["consensus"] == 0.2
    pool.resolve("silent", "yes")
    assert locked(pool, "second", a=0.9, b=0.5)["consensus"] == first
    pool.resolve("first", "yes", correct=True)
    assert locked(pool, "third", a=0.9, b=0.5)["consensus"] > first


def test_it_survives_a_restart_from_a_snapshot(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "EVERY", 1)
    run_live(pool, random_season(6, 10, 4))
    locked(pool, "waiting", f000=0.9, f001=0.4)
    monkeypatch.setattr(Store, "replayed", pytest.fail)
    with tc.Programme.load(tmp_path / "p") as reopened:
        reopened.resolve("waiting", "no")
        locked(reopened, "next", f000=0.9, f002=0.4)
        reopened.verify()


@pytest.mark.parametrize("forged", [{"consensus": {"e": 0.7}}, {"consensus": {}}, {"format": 2}])
def test_verify_rechecks_it(pool, forged):
    pool.join("a", "b")
    locked(pool, "e", a=0.9, b=0.5)
    *earlier, lock = log_entries(pool)
    assert verify_lines(rechained([*earlier, lock]), None)["entries"] == 6
    with pytest.raises(tc.InputError, match=r"line 6: .*(consensus|goes back)"):
        verify_lines(rechained([*earlier, lock | forged]), None)


def test_verify_checks_what_the_cached_consensus_has_learned(pool, tmp_path):
    pool.join("a", "b")
    with closing(Store(tmp_path / "p")) as store:
        with store.reading() as state:
            state.engine.families["categorical"].members[-1].betas[0] += 0.1
        with pytest.raises(tc.InputError, match="snapshot disagrees"):
            verify_store(store, None)


def test_it_is_shown_from_the_lock_on(pool, cli, tmp_path):
    pool.join("a", "b")
    pool.open("e")
    pool.report("e", "a", 0.9)
    pool.report("e", "b", 0.5)
    assert published(pool) == {"e": None}
    assert "is 0.721. That is the consensus; the credit blend is 0.7." in cli("pool lock p e").out
    assert "0.721" in cli("pool events p").out
    with client_for(tmp_path / "p", public=True) as client:
        assert client.get("/api/v1/events").json()["events"][0]["consensus"] == published(pool)["e"]
        assert "72.1%" in client.get("/question?id=e").text
    with tc.Programme.create(tmp_path / "hiring", "chord-exp3") as hiring:
        hiring.join("a")
        bolder = 0.9**1.5 / (0.9**1.5 + 0.1**1.5)
        assert locked(hiring, "e", a=0.9)["consensus"] == pytest.approx((8 * 0.9 + bolder) / 9)
