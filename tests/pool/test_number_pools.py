"""Numbers in live pools: credit, the log, imports and exports."""

import numbers_oracle as oracle
import numpy as np
import pandas as pd
import pytest
from helpers import ask, events_of, log_entries, rechained, weights_of

import truecast as tc

LEVELS = [0.1, 0.5, 0.9]
RANGED = {"levels": LEVELS, "range": (0, 150), "unit": "tickets"}
SAID = {"a": [10, 20, 40], "b": [30, 60, 900]}
TWICE = {"0.1": 1, "0.5": 2, "0.9": 3, "0.10": 9}
pytestmark = pytest.mark.pool("a", "b")


def play_season(pool, table, **terms):
    """Gives each event's consensus. A day's events lock together, and resolve before the next's."""
    pool.join(*sorted(set(table.forecaster)))
    published = {}
    for _, slate in table.groupby("locks_at"):
        for event, rows in slate.groupby("event"):
            ask(pool, event, oracle.reports_in(rows), **terms)
        for row in pool.lock(*slate.event.unique())["events"]:
            published[row["event"]] = [*row["consensus"].values()]
        for event, outcome in slate.groupby("event").outcome.first().items():
            pool.resolve(event, outcome)
    return published


@pytest.mark.parametrize("terms", [{"levels": LEVELS}, RANGED], ids=["no range", "range"])
def test_a_pool_follows_the_formulas_and_its_export_gives_its_figures(make_pool, tmp_path, terms):
    table, pool = oracle.season(1, days=6, delay=0), make_pool()
    published = play_season(pool, table, **terms)
    for event, expected in oracle.replay(table, LEVELS, terms.get("range") and 150).items():
        assert published[event] == pytest.approx(expected[0], rel=1e-10)
    pool.verify()
    summary, standings = pool.export(tmp_path / "t.csv"), pool.standings()["forecasters"]
    ranks = tc.backtest(tmp_path / "t.csv", learner=summary["learner"]).leaderboard
    for key in ("skill", "error", "weight"):
        expected = {row["forecaster"]: row[key] for row in standings}
        assert dict(ranks[["forecaster", key]].to_numpy()) == pytest.approx(expected, rel=1e-10)
    copy = make_pool(file="copy")
    copy.import_table(tmp_path / "t.csv")
    assert weights_of(copy) == pytest.approx(weights_of(pool), rel=1e-10)
    assert events_of(copy)["e00-0"]["unit"] == terms.get("unit")
    copy.verify()


def test_an_import_of_quantiles_carries_on_from_the_backtest(make_pool):
    table, pool = oracle.season(2, days=5, delay=0).drop(columns="resolves_at"), make_pool()
    table.loc[table.locks_at == 4, "outcome"] = None
    pool.import_table(table, level="level")
    expected = tc.forecast(table, level="level").open.groupby("event").consensus.agg(list)
    found = {row["event"]: [*row["consensus"].values()] for row in pool.forecast()["open"]}
    assert found == {event: pytest.approx(said) for event, said in expected.items()}
    assert not pool.import_table(table, level="level")["changed"]


@pytest.mark.parametrize("outcome", [0, -1, 35.25, 1e9])
def test_credit_moves_by_the_bounded_loss(make_pool, outcome):
    pool = make_pool("a", "b", learner="wsu:eta=0.25,alpha=0")
    ask(pool, "e", SAID, **RANGED)
    pool.lock("e")
    pool.resolve("e", outcome)
    losses = np.array([oracle.bounded_loss(LEVELS, x, outcome, 0, 150) for x in SAID.values()])
    expected = (1 + 0.25 * (losses.mean() - losses)) / 2
    assert weights_of(pool) == pytest.approx(dict(zip(SAID, expected, strict=True)), abs=1e-14)
    assert events_of(pool)["e"]["outcome"] == outcome


def test_a_correction_gives_the_pool_that_was_never_wrong(make_pool):
    table = oracle.season(3, days=4, delay=0)
    right, wrong = make_pool(), make_pool(file="wrong")
    play_season(right, table, **RANGED)
    play_season(
        wrong, table.assign(outcome=table.outcome.mask(table.event == "e00-0", 0)), **RANGED
    )
    wrong.resolve("e00-0", table.outcome[0], correct=True)
    for pool in (right, wrong):
        ask(pool, "next", SAID, **RANGED)
        pool.verify()
    assert wrong.forecast()["open"] == right.forecast()["open"]


def test_chances_and_numbers_learn_apart(make_pool):
    alone, mixed = make_pool(), make_pool("a", "b", file="mixed")
    ask(mixed, "rain", {"a": 0.9, "b": 0.1})
    mixed.lock("rain")
    mixed.resolve("rain", "yes")
    table = oracle.season(4, days=4, delay=0)
    expected = play_season(alone, table, **RANGED)
    assert play_season(mixed, table, **RANGED) == expected
    with pytest.raises(tc.InputError, match="every number needs a range"):
        mixed.open("bare", number=True)


@pytest.mark.parametrize("other", [{"scale": "log"}, {"unit": "cases"}], ids=str)
def test_numbers_with_no_range_must_be_in_one_unit(pool, other):
    pool.open("e", unit="USD")
    with pytest.raises(tc.InputError, match="another scale or unit"):
        pool.open("f", number=True, **other)


def test_a_correction_cannot_bring_back_an_event_in_other_units(pool):
    ask(pool, "e", {"a": 5}, number=True)
    pool.lock("e")
    pool.resolve("e", "void")
    pool.open("rain")
    with pytest.raises(tc.InputError, match="no range"):
        pool.resolve("e", 7, correct=True)


def test_an_import_cannot_change_an_event_s_terms(pool):
    pool.open("e", **RANGED)
    table = pd.DataFrame([{"event": "e", "forecaster": "a", "q10": 1, "q50": 2, "q90": 3}])
    with pytest.raises(tc.InputError, match="numbers=True"):
        pool.import_table(table)
    with pytest.raises(tc.InputError, match="range is fixed"):
        pool.import_table(table, levels=LEVELS, range=(0, 5))
    assert pool.import_table(table, levels=LEVELS)["changed"]


@pytest.mark.parametrize("learner", ["chord-exp3", "panel:seats=2"])
def test_hiring_needs_a_range_and_scores_a_silent_hire_on_the_default(make_pool, learner):
    pool = make_pool("a", "b", "c", learner=learner, horizon=100)
    with pytest.raises(tc.InputError, match="range"):
        pool.open("e", levels=LEVELS)
    hire = pool.open("e", **RANGED)["hires"][0]
    pool.lock("e")
    pool.resolve("e", 50)
    row = next(x for x in pool.standings()["forecasters"] if x["forecaster"] == hire)
    assert row["error"] == pytest.approx(oracle.error(LEVELS, [15, 75, 135], 50) / 150)
    pool.verify()


def test_a_panel_s_export_gives_its_skills(make_pool, tmp_path):
    pool = make_pool(*"abcd", learner="panel:seats=3")
    for number, said in enumerate(np.random.default_rng(0).uniform(0, 200, (8, 4, 3))):
        for name, report in zip(pool.open(f"e{number}", **RANGED)["hires"], said, strict=False):
            pool.report(f"e{number}", name, report)
        pool.lock(f"e{number}")
        pool.resolve(f"e{number}", 20 * number)
    pool.export(tmp_path / "t.csv")
    found = dict(tc.backtest(tmp_path / "t.csv").leaderboard[["forecaster", "skill"]].to_numpy())
    assert found == pytest.approx(
        {x["forecaster"]: x["skill"] for x in pool.standings()["forecasters"]}
    )


def test_verify_catches_a_forged_consensus(pool, tmp_path):
    ask(pool, "e", SAID, **RANGED)
    pool.lock("e")
    entries = log_entries(pool)
    entries[-1]["consensus"]["e"][1] += 0.01
    (tmp_path / "log").write_text("\n".join(rechained(entries)) + "\n")
    with pytest.raises(tc.InputError, match="consensus"):
        tc.Programme.verify_log(tmp_path / "log")


def test_a_question_with_bins_keeps_the_number_that_was_entered(pool, tmp_path):
    ask(pool, "e", {"a": [0.2, 0.8]}, bins=[100])
    pool.lock("e")
    pool.resolve("e", "163.5")
    assert pool.resolve("e", 170, correct=True)["changed"]
    with tc.Programme.load(tmp_path / "p") as again:
        assert events_of(again)["e"].items() >= {"outcome": "over 100", "amount": 170}.items()
        again.verify()


def test_from_the_command_line(cli):
    for command in (
        "create n",
        "join n a",
        "open n e --number --levels 0.1,0.5,0.9 --range -50,50 --unit °C",
        "report n e a -3,-1.5,4",
        "lock n e",
    ):
        assert cli(f"pool {command}").status == 0, command
    assert "-1 °C" in cli("pool resolve n e -1").out
    (row,) = cli("pool events n --json").json["events"]
    assert (row["outcome"], row["consensus"]) == (-1, {"0.1": -3, "0.5": -1.5, "0.9": 4})


@pytest.mark.parametrize(
    "report", [[1, 2], [1, 2, np.nan], 0.5, "many", {"0.1": 1}, TWICE], ids=str
)
def test_a_bad_report_changes_nothing(pool, report):
    head = pool.open("e", **RANGED)["head"]
    with pytest.raises(tc.InputError):
        pool.report("e", "a", report)
    assert pool.standings()["head"] == head


def test_a_report_may_be_by_level(pool):
    pool.open("e", **RANGED)
    pool.report("e", "a", pd.Series({0.9: 7, 0.1: 1, 0.5: 2}))
    assert pool.stakes("a")["events"][0]["report"] == {"0.1": 1, "0.5": 2, "0.9": 7}
