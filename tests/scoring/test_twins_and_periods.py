"""Twins and the period, in backtests, pools and their exports, and on the site."""

import csv
import io
import shlex
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import log_entries, play, rechained
from seasons import KINDS, mixed_season, random_season, wide_season
from site_user import User

import truecast as tc
from truecast.pool.verification import verify_lines
from truecast.scoring.twins import find_twins
from truecast.tables.read import read_record


def board(table, **options):
    return tc.backtest(table, **options).leaderboard.set_index("forecaster")


def twins_in(table):
    contest = read_record(table, {}).contest
    return [[contest.forecasters[each] for each in group] for group in find_twins(contest, contest)]


@pytest.mark.parametrize(
    ("shared", "own", "differing", "gap", "are_twins"),
    [
        (20, 0, 0, 0.02, True),
        (20, 0, 0, 0.021, False),
        (19, 0, 0, 0, False),
        (20, 0, 1, 0, True),
        (20, 0, 2, 0, False),
        (27, 3, 0, 0, True),
        (26, 3, 0, 0, False),
        (900, 100, 45, 0, True),
        (900, 100, 46, 0, False),
    ],
)
def test_the_edges_of_the_definition(shared, own, differing, gap, are_twins):
    """b has `own` events that a lacks, and a has more than that."""
    table = wide_season(list("xyza"), shared + 2 * own + 1).assign(a=lambda x: x["a"].clip(0, 0.4))
    table["b"] = (table["a"] + np.where(table.index < differing, 0.5, gap)).round(3)
    table.loc[shared + own :, "b"], table.loc[shared : shared + own - 1, "a"] = np.nan, np.nan
    assert twins_in(table) == [["a", "b"]] * are_twins


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_what_comparing_every_pair_does(seed):
    generator, table = np.random.default_rng(seed), wide_season(list("abc"), 300)
    for copy in range(12):
        is_changed, is_absent = generator.random((2, 300)) < generator.uniform(0, 0.1, (2, 1))
        table[f"copy {copy}"] = table["abc"[copy % 3]].mask(is_changed, 0.333).mask(is_absent)
    said = table.select_dtypes(float)
    groups = {name: {name} for name in said}
    for one, other in combinations(said, 2):
        both = said[[one, other]].dropna()
        agreed = (abs(both[one] - both[other]) <= 0.02 + 1e-9).mean()
        if len(both) >= 0.9 * said[[one, other]].count().min() and agreed >= 0.95:
            groups |= dict.fromkeys(groups[one] | groups[other], groups[one] | groups[other])
    expected = sorted({tuple(sorted(group)) for group in groups.values() if len(group) > 1})
    assert list(map(tuple, twins_in(table))) == expected and expected


def test_a_short_period_hides_no_twins():
    table = wide_season(list("abc"), 30).assign(c2=lambda x: x["c"])
    with pytest.raises(tc.InputError, match="'c' and 'c2'"):
        tc.backtest(table, prize=100, since="2024-01-25")
    table.loc[22:, "c2"] = np.nan  # Nor does one who took no part in it stop the prize.
    assert board(table, prize=100, since="2024-01-25")["twins"].sum() == []


def test_accounts_that_answer_only_where_all_agree_do_not_make_twins_of_the_rest():
    table = wide_season(list("abc"), 100).assign(d=0.01, e=0.01)
    table.loc[:24, list("abc")], table.loc[25:, list("de")] = 0.01, np.nan
    table.loc[0, list("acde")] = [0.5, 0.5, 0.01, 0.5]  # d is nearest to b, and e to a.
    assert twins_in(table) == [["a", "d", "e"]]


def test_a_prize_stops_until_twins_are_settled(cli, tmp_path):
    wide_season(list("abc"), 30).assign(c2=lambda x: x["c"]).to_csv(tmp_path / "t.csv", index=False)
    shown = cli("backtest t.csv").out
    assert "c2 (twin)" in shown and "Twins gave almost the same forecasts: c and c2." in shown
    stopped = cli("backtest t.csv --prize 100 --leaderboard-out l.csv")
    assert stopped.status == 2 and "'c' and 'c2'" in stopped.err and "--twins merge" in stopped.err
    assert not (tmp_path / "l.csv").exists()
    assert "They count as different people" in cli("backtest t.csv --prize 9 --twins separate").out
    assert "--twins must be merge or separate" in cli("backtest t.csv --twins both").err


@pytest.mark.parametrize("rule", ["merit", "shared", "squared"])
def test_merged_twins_are_one_entrant_with_the_mean_of_their_reports(rule):
    table = wide_season(list("bacd"), 40).assign(b=lambda x: x["b"].clip(0, 0.98))
    table["b2"] = (table["b"] + 0.02).where(table.index < 30)
    merged = board(table, prize=1000, prize_rule=rule, twins="merge")
    as_one = table.assign(b=table[["b", "b2"]].mean(axis=1)).drop(columns="b2")
    expected = board(as_one, prize=1000, prize_rule=rule)
    assert merged.loc["b2", ["rank", "skill"]].equals(merged.loc["b", ["rank", "skill"]])
    assert merged["skill"].drop("b2").to_dict() == pytest.approx(expected["skill"].to_dict())
    assert merged["rank"].drop("b2").equals(expected["rank"])
    whole, presence = expected.loc["b", "prize"], np.array([30 + 10 * 3 / 4, 30])
    assert merged.loc[["b", "b2"], "prize"].tolist() == pytest.approx(
        whole * presence / presence.sum(), abs=0.02
    )


def test_over_time_merged_twins_give_the_mean_of_what_each_has_standing():
    table = (
        mixed_season(0, 30, 3, KINDS).drop(columns="resolves_at").assign(submitted_at=0, locks_at=9)
    )
    own = table[table["forecaster"] == table["forecaster"].mode()[0]]
    even = 1 / own.groupby("event")["option"].transform("size").clip(2)
    at_first, twin = own.assign(probability=even, submitted_at=-2), own.assign(forecaster="twin")
    options = {"option": "option", "over_time": True, "prize": 100}
    between = own.assign(probability=(own["probability"] + even) / 2, submitted_at=-1)
    early = table.drop(own.index).assign(submitted_at=-2)
    merged = board(
        pd.concat([early, own, at_first, twin.assign(submitted_at=-1)]), twins="merge", **options
    )
    expected = board(pd.concat([early, own, at_first, between]), **options)
    for key in ("skill", "bankroll"):
        assert merged[key].drop("twin").to_dict() == pytest.approx(expected[key].to_dict())


@pytest.mark.parametrize(
    ("period", "kept"),
    [
        ({"since": "2024-01-11"}, slice(10, None)),
        ({"until": "20 January 2024"}, slice(20)),
        ({"since": "2024-01-11 12:00:01", "until": "2024-01-20 00:00"}, slice(11, 19)),
    ],
)
def test_a_period_ranks_and_pays_as_its_events_alone_do_and_keeps_the_consensus(period, kept):
    table = wide_season(list("abcde"), 40)
    table["locks_at"] += pd.Timedelta(hours=12)
    within, columns = tc.backtest(table, prize=100, **period), ["forecaster", "skill", "prize"]
    assert within.leaderboard[columns].equals(
        tc.backtest(table[kept], prize=100).leaderboard[columns]
    )
    assert within.advice == tc.backtest(table).advice


def test_a_period_in_rounds_and_periods_that_are_refused():
    dated = wide_season(list("abc"), 10)
    in_rounds = dated.assign(locks_at=dated.index)
    assert board(in_rounds, since=0, until="6")["events"].max() == 7
    for table, period, message in (
        (dated, {"since": "2030-01-01"}, "run from Mon 1 Jan 2024, 00:00 UTC to Wed 10 Jan"),
        (dated, {"since": "2024-01-05", "until": "2024-01-02"}, "ends before it starts"),
        (dated, {"since": "03/04/2024"}, "`since`: '03/04/2024' could be day-first"),
        (dated, {"until": 2024}, "is not a date"),
        (in_rounds, {"since": "2024-01-05"}, "plain numbers"),
        (dated.drop(columns="locks_at"), {"since": 3}, "needs lock times"),
    ):
        with pytest.raises(tc.InputError, match=message):
            tc.backtest(table, **period)


def live_season(pool, clock, n_events=24):
    """Each week two events lock together. One in each has options, and b2 copies b."""
    generator = np.random.default_rng(1)
    pool.join("a", "b", "b2", "c", "idle")
    for week in range(n_events // 2):
        slate = {f"q{week + 9}": None, f"q{week + 100}": ["up", "level", "down"]}
        for event, options in slate.items():
            pool.open(event, options=options, deadline=clock.after(days=6))
        for names in (["a"], ["b", "b2"], ["c"], ["a"]):
            clock.move(days=1)
            for event, options in slate.items():
                said = generator.multinomial(20, [0.5, 0.3, 0.2]) / 20
                for name in names:
                    pool.report(event, name, said if options else said[0])
        clock.move(days=3)
        pool.lock(slate)
        for event, options in slate.items():
            pool.resolve(event, generator.choice(options or ["yes", "no"]))


def history():
    table = random_season(0, 12, 3).replace({"f000": "a", "f001": "b", "f002": "old hand"})
    return table.assign(submitted_at=table["locks_at"] - pd.Timedelta(days=2))


@pytest.mark.parametrize("over_time", [False, True])
@pytest.mark.parametrize("period", ["--twins merge", "--twins separate --since 2024-01-04"])
def test_the_command_that_export_prints_gives_the_pools_skill_and_prizes(
    over_time, period, make_pool, still_clock, cli, tmp_path
):
    """The history is imported last, so its locks are out of the log's order."""
    pool = make_pool(over_time=over_time)
    live_season(pool, still_clock)
    pool.import_table(past := history())
    assert cli(f"pool period p {period}").status == 0
    _, *words = shlex.split(cli("pool export p", "the season.csv").out.splitlines()[-1])
    tested = cli(*words, "--prize", 500, "--json").json
    for key, rows in (
        ("skill", pool.standings()["forecasters"]),
        ("prize", pool.prize(500)["prizes"]),
    ):
        live = {row["forecaster"]: row[key] for row in rows if row[key]}
        found = {row["forecaster"]: row[key] for row in tested["leaderboard"] if row[key]}
        assert found == pytest.approx(live, abs=1e-9) and len(found) >= 4
    saved = pd.read_csv(tmp_path / "the season.csv").query("imported == 'yes'")
    assert {*zip(saved["event"], pd.to_datetime(saved["locks_at"]), strict=True)} == {
        *zip(past["event"], past["locks_at"], strict=True)
    }


@pytest.mark.parametrize("over_time", [False, True])
def test_a_period_with_no_event_ranks_and_pays_nobody(over_time, make_pool, cli):
    make_pool(over_time=over_time).import_table(history())
    rows = cli("pool standings p --until 2001-01-01 --twins merge --json").json["forecasters"]
    assert [(row["rank"], row["skill"], row["events"]) for row in rows] == [(None, None, 0)] * 3
    assert "nothing to award" in cli("pool prize p 100 --until 2001-01-01").err


def test_a_prize_leaves_out_imported_history_unless_the_period_covers_it(pool, cli):
    pool.import_table(history())
    assert "imported already resolved" in cli("pool prize p 100").err
    pool.open("asked here")
    results = {"event": "asked here", "forecaster": ["a", "b"], "probability": [0.9, 0.2]}
    pool.import_table(pd.DataFrame(results).assign(outcome="yes"))
    live, everything = pool.prize(100), pool.prize(100, since="2000-01-01")
    assert (live["events"], live["left_out"]) == (1, 12) and "earn no prize: 12" in live[
        "warnings"
    ][0]
    assert [row["prize"] for row in live["prizes"]] == [57.88, 42.12]
    assert "earn prizes since the period starts before them: 12" in everything["warnings"][0]
    assert (everything["events"], everything["left_out"], pool.standings()["events"]) == (13, 0, 13)


def test_the_period_is_in_the_log_and_an_option_overrides_it(pool, still_clock, cli, tmp_path):
    live_season(pool, still_clock, 6)
    assert pool.period(until="2030-03-15")["until"] == "2030-03-15T23:59:59.999999Z"
    assert not pool.period(until="2030-03-15")["changed"] and pool.standings()["events"] == 4
    assert "locked up to 2030-03-15 23:59:59 UTC" in cli("pool standings p").out
    assert pool.standings(until="")["events"] == 6 and pool.standings()["events"] == 4
    assert pool.standings(since="2030-03-10")["events"] == 2
    assert "ends before it starts" in cli("pool period p --since 2031-01-01").err
    assert "say what to change" in cli("pool period p").err
    assert "resolved in the period" in cli("pool prize p 5 --until 2020-01-01").err
    assert pool.verify()["warnings"] == []
    *earlier, last = log_entries(pool)
    for forged in ({"twins": "both"}, {"until": "2030-03-15"}, {"until": None}):
        with pytest.raises(tc.InputError):
            verify_lines(rechained([*earlier, last | forged]), None)


@pytest.mark.pool("a", "b")
def test_ranks_and_prizes_follow_a_correction_and_survive_a_snapshot(pool, tmp_path, monkeypatch):
    monkeypatch.setattr("truecast.pool.storage.snapshots.EVERY", 1)
    play(pool, "e", {"a": 0.9, "b": 0.2}, "void")
    for outcome, first in (("yes", "a"), ("no", "b")):
        pool.resolve("e", outcome, correct=True)
        assert pool.prize(10)["prizes"][0]["forecaster"] == first
    monkeypatch.setattr("truecast.pool.storage.store.Store.replayed", pytest.fail)
    with tc.Programme.load(tmp_path / "p") as again:
        assert (again.standings(), again.prize(10)) == (pool.standings(), pool.prize(10))


def test_the_operator_settles_twins_and_chooses_the_period(pool, still_clock, served):
    live_season(pool, still_clock)
    operator, twin = User(served, pool.token()), User(served, pool.token("b2"))
    assert "Almost the same answers as b." in twin.open("standings").text
    assert (
        "First settle the twins" in operator.open("downloads").press("Work it out", pot="90").text
    )
    operator.press("Settle the twins", twins="merge").press("Work it out", pot="90")
    saved = operator.click("Download the prizes").response.content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(saved)))
    claims = np.array([float(row["Presence"]) * float(row["Bankroll"]) for row in rows])
    assert [float(row["Prize"]) for row in rows] == pytest.approx(
        90 * claims / claims.sum(), abs=0.01
    )
    assert " of 3 Skill" in twin.open("standings").text and "Scored on 24 of 24" in twin.text

    operator.client.cookies["truecast-zone"] = "Pacific/Auckland"  # There, locks fall a day later.
    operator.open("downloads").press("Save the period", since="2030-03-16", until="2030-03-29")
    assert pool.standings()["since"] == "2030-03-15T11:00:00.000000Z"
    assert "Scored on 4 of 4" in twin.open("standings").text and "locked from" in twin.text
    assert operator.page.select_one("#until")["value"] == "2030-03-29"
    assert operator.press("Save the period", until="2030-01-01").status == 400
    assert (
        "ends before" in operator.text
        and operator.page.select_one("#until")["value"] == "2030-01-01"
    )
    operator.press("Save the period", since="", until="")
    assert pool.standings().items() >= {"since": None, "twins": "merge", "events": 24}.items()
