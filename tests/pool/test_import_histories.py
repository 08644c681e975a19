"""An imported history gives the weights, scores and forecasts that its backtest gives."""

import numpy as np
import pandas as pd
import pytest
from helpers import events_of, golden, golden_words, log_entries, rechained, weights_of
from seasons import mixed_season, random_season

import truecast as tc
from truecast.pool.verification import verify_lines

LEARNER = "wsu:eta=0.2"
pytestmark = pytest.mark.pool(learner=LEARNER)
#: An invented event with no outcome, in each data set's own columns.
NEXT = {
    "flares_c1": "VALID_DATE,AMOS,NOAA,SIDC,rlz.C1\n2999-01-01,0.2,0.9,0.55,\n",
    "gjp": "ifp_id,user_id,answer_option,value,timestamp\n"
    + "".join(
        f"next,{who},{option},{said},2012-09-01 10:00:00\n"
        for who, report in (("600", (0.1, 0.2, 0.7)), ("new", (0.5, 0.25, 0.25)))
        for option, said in zip("abc", report, strict=True)
    ),
}

NEXT_FLAGS = {
    "flares_c1": "--event VALID_DATE --outcome rlz.C1",
    "gjp": "--event ifp_id --forecaster user_id --option answer_option --probability value",
}


def by_name(rows, key):
    return {row["forecaster"]: row[key] for row in rows}


def board(result):
    return result.leaderboard.to_dict("records")


@pytest.mark.parametrize("name", NEXT)
def test_real_data(cli, real_data, pool, tmp_path, name):
    history, *flags = golden_words(golden("programmes")[name], real_data)
    flags += ["--event", "VALID_DATE"] if name == "flares_c1" else []
    tested = cli("backtest --json --learner", LEARNER, history, *flags).json
    imported = cli("pool import p --json --scored-only", history, *flags).json
    assert (len(imported["resolved"]), imported["reports"]) == (
        tested["events"],
        tested["forecasts"],
    )
    expected = by_name(tested["leaderboard"], "weight")
    assert weights_of(pool) == pytest.approx(expected, rel=0, abs=1e-10)

    (tmp_path / "next.csv").write_text(NEXT[name])
    ahead = cli("forecast --json --learner", LEARNER, history, "next.csv", *flags).json["open"]
    assert cli(f"pool import p next.csv --json {NEXT_FLAGS[name]}").json["locked"] == []
    (found,) = cli("pool forecast p --json").json["open"]
    wanted = next(row for row in ahead if row["event"] == found["event"])
    for key in ("consensus", "wsu", "mean"):
        assert found[key] == pytest.approx(wanted[key], rel=0, abs=1e-10)
    assert found["consensus"] != pytest.approx(found["mean"], abs=1e-3)
    assert pool.verify()["warnings"] == []


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("times", [["locks_at", "resolves_at"], ["locks_at"], []])
def test_slates_newcomers_and_late_outcomes(pool, seed, times):
    season = random_season(seed, 30, 8)[["event", "forecaster", "probability", "outcome", *times]]
    pool.import_table(season)
    tested = tc.backtest(season, learner=LEARNER)
    assert weights_of(pool) == pytest.approx(by_name(board(tested), "weight"), abs=1e-12)
    published = {name: event["consensus"] for name, event in events_of(pool).items()}
    expected = dict(tested.forecasts.set_index("event")["consensus"])
    assert published == pytest.approx(expected, abs=1e-12)
    for key in ("events", "brier", "total_relative_brier"):
        found = by_name(pool.standings()["forecasters"], key)
        assert found == pytest.approx(by_name(board(tested), key), abs=1e-12)
    assert pool.verify()["warnings"] == []


@pytest.mark.parametrize("seed", range(3))
def test_mixed_kinds_go_in_and_come_back_out(pool, tmp_path, seed):
    season = mixed_season(seed, 24, 6)
    pool.import_table(season, option="option")
    expected = by_name(board(tc.backtest(season, option="option", learner=LEARNER)), "weight")
    assert weights_of(pool) == pytest.approx(expected, abs=1e-12)
    exported = tmp_path / "t.csv"
    assert pool.export(exported)["warnings"] == []
    assert not pool.import_table(exported, option="option")["changed"]
    with tc.Programme.create(tmp_path / "again", LEARNER) as again:
        again.import_table(exported, option="option")
        assert weights_of(again) == pytest.approx(expected, abs=1e-12)


def test_a_file_that_grows_each_week_gives_what_the_whole_gives(pool):
    season = random_season(7, 30, 6).drop(columns="resolves_at")
    for day in sorted(set(season["locks_at"])):
        so_far = season[season["locks_at"] <= day]
        receipt = pool.import_table(so_far)
        assert receipt["repeated"] == (so_far["locks_at"] < day).sum()
        assert receipt["reports"] == (so_far["locks_at"] == day).sum()
    expected = by_name(board(tc.backtest(season, learner=LEARNER)), "weight")
    assert weights_of(pool) == pytest.approx(expected, abs=1e-12)


def revised_season(seed):
    """Forecasts are revised and withdrawn, and some come after the lock or the resolution."""
    generator, start = np.random.default_rng(seed), pd.Timestamp("2024-01-01", tz="UTC")
    rows = []
    for event in range(8):
        opens, outcome = start + pd.Timedelta(days=3 * event), generator.integers(2)
        ends = [opens + pd.Timedelta(days=days) for days in (6, generator.integers(4, 9))]
        for name in "abcd":
            for turn, hour in enumerate(np.sort(generator.choice(180, 4, replace=False))):
                said = "gone" if turn and generator.random() < 0.3 else generator.integers(11) / 10
                made = opens + pd.Timedelta(hours=hour)
                rows.append((f"e{event}", name, said, made, outcome, opens, *ends))
    columns = "event forecaster probability submitted_at outcome opens_at locks_at resolves_at"
    return pd.DataFrame(rows, columns=columns.split())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("over_time", [False, True])
def test_revisions_and_withdrawals(tmp_path, seed, over_time):
    season, reading = revised_season(seed), {"withdrawn": "gone"}
    tested = tc.backtest(
        season, learner=LEARNER, over_time=over_time, at_lock=not over_time, **reading
    )
    with tc.Programme.create(tmp_path / "p", LEARNER, over_time=over_time) as pool:
        assert bool(pool.import_table(season, **reading)["withdrawn"]) == over_time
        for key in ("weight", "total_relative_brier", "skill"):
            found = by_name(pool.standings()["forecasters"], key)
            assert found == pytest.approx(by_name(board(tested), key), abs=1e-12)
        assert not pool.import_table(season, **reading)["changed"]
        assert pool.verify()["warnings"] == []


def test_void_and_unresolved_events_follow_their_times(pool):
    rows = [
        ("scored", "yes", "2020-01-01"),
        ("cancelled", "void", "2020-01-02"),
        ("stale", "", "2020-01-03"),
        ("stale too", "", "2020-01-04"),
        ("ahead", "", "2999-01-01"),
    ]
    table = pd.DataFrame(rows, columns=["event", "outcome", "locks_at"]).assign(a=0.9, b=0.2)
    only = pool.import_table(table, scored_only=True, dry_run=True)
    assert (only["opened"], only["warnings"]) == (["scored"], [])
    assert only["dropped"] == {"void_event": 2, "unresolved_event": 6}
    (warning,) = pool.import_table(table)["warnings"]
    # With two waiting, a third stakes 1/(2·3).
    assert "16.67% of each forecaster's free credit, not 20.00%" in warning
    assert "scored_only" in warning
    assert {name: (row["status"], row["outcome"]) for name, row in events_of(pool).items()} == {
        "scored": ("resolved", "yes"),
        "cancelled": ("resolved", "void"),
        "stale": ("locked", None),
        "stale too": ("locked", None),
        "ahead": ("open", None),
    }
    assert pool.report("ahead", "a", 0.5)["changed"]


TWO_EVENTS = pd.DataFrame(
    [
        ("e", "a", 0.9, "2020-01-01 09:00", "2020-01-02", "2020-01-03"),
        ("f", "a", 0.8, "2020-02-01 09:00", "2020-02-02", "2020-02-03"),
        ("f", "b", 0.3, "2020-02-01 10:00", "2020-02-02", "2020-02-03"),
    ],
    columns=["event", "forecaster", "probability", "submitted_at", "locks_at", "resolves_at"],
).assign(outcome="yes")


def test_the_log_marks_what_was_imported_and_keeps_its_times(pool, cli):
    pool.import_table(TWO_EVENTS)
    pool.open("live")
    _, *imported, live = log_entries(pool)
    assert [(each["action"], each["original_time"][5:13]) for each in imported] == [
        ("join", "01-02T00"),
        ("open", "01-01T09"),
        ("report", "01-01T09"),
        ("lock", "01-02T00"),
        ("resolve", "01-03T00"),
        ("join", "02-02T00"),
        ("open", "02-01T09"),
        ("report", "02-01T09"),
        ("report", "02-01T10"),
        ("lock", "02-02T00"),
        ("resolve", "02-03T00"),
    ]
    assert all(each["imported"] and each["time"] > "2026" for each in imported)
    assert "imported" not in live
    assert "Imported entries: 11. Nobody sealed them" in cli("pool verify p").out


@pytest.mark.parametrize(
    ("action", "forged", "message"),
    [
        ("report", {"received_at": "2020-02-05T00:00:00.000000Z"}, "deadline"),
        ("report", {"imported": False}, "no key 'imported'"),
        ("report", {"original_time": "2020-02-01"}, "gives original_time"),
        ("resolve", {"payouts": {"a": 0.2, "b": 0.2}}, "gives payouts"),
    ],
)
def test_an_imported_entry_is_held_to_the_rules(pool, action, forged, message):
    pool.import_table(TWO_EVENTS)
    entries = log_entries(pool)
    target = next(each for each in reversed(entries) if each["action"] == action)
    target |= forged
    with pytest.raises(tc.InputError, match=f"line {target['number']}: .*{message}"):
        verify_lines(rechained(entries), None)


def test_hiding_the_mark_draws_a_warning(pool):
    pool.import_table(TWO_EVENTS)
    marks = ("imported", "original_time")
    entries = [{key: each[key] for key in each if key not in marks} for each in log_entries(pool)]
    assert "was not written until" in verify_lines(rechained(entries), None)["warnings"][0]
