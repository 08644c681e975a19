"""`truecast choose`: the best sets, the plans, and what is recommended."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import CASES, golden, golden_words
from toy_kind import Temperature

import truecast as tc
from truecast.backtesting.choosing import search
from truecast.backtesting.choosing.plans import reviews
from truecast.engine.calendar import Calendar
from truecast.questions.registry import KINDS
from truecast.tables.read import read_record

RESELLER, NAMES = CASES / "reseller.csv", list("abcdefg")


def season(seed, n_events=90, absent=0.3, lag=0):
    generator = np.random.default_rng(seed)
    chances = generator.random(n_events)
    noise = generator.normal(size=(n_events, 7)) * np.linspace(0.3, 0.1, 7)
    said = (chances[:, None] + noise).clip(0.01, 0.99)
    said[:, 1:][generator.random((n_events, 6)) < absent] = np.nan
    days = np.arange(n_events)
    return pd.DataFrame(said, columns=NAMES).assign(
        outcome=1 * (generator.random(n_events) < chances),
        locks_at=days,
        resolves_at=days + generator.integers(0, lag + 1, n_events),
    )


def choices(table, fees=None, error_cost=None, budget=None):
    """For each review, the lock from which it holds, and the names in each set."""
    record = read_record(table, {})
    calendar, names = Calendar(record), record.forecasters
    buyer = search.Buyer(np.array([(fees or {}).get(x, 0.0) for x in names]), error_cost, budget)
    return {
        review.event: [[names[x] for x in members] for members in review.sets]
        for review in reviews(calendar, search.Search(calendar, buyer), 5)
    }


def cost_by_hand(table, lock, members, fees, error_cost, default=0.5, loss=np.square):
    known = table[table["resolves_at"] < lock].sort_values("resolves_at", kind="stable")
    losses = loss(known[list(members)].mean(axis=1).fillna(default) - known["outcome"])
    error = np.average(losses, weights=0.5 ** (np.arange(len(known))[::-1] / 200))
    return error + sum(fees[name] for name in members) / error_cost


def assert_golden(found, expected):
    assert found["events_judged"] == expected["events_judged"]
    assert found["everyone"]["error"] == pytest.approx(expected["everyone"], rel=0.003)
    assert {f"size={plan['size']}" for plan in found["plans"]} == {x for x in expected if "=" in x}
    for plan in found["plans"]:
        wanted = expected[f"size={plan['size']}"]
        assert plan["keep"] == wanted["keep"]
        assert plan["error"] == pytest.approx(wanted["error"], rel=0.003)


@pytest.mark.usefixtures("compiled_replay")
def test_it_keeps_three_on_the_flares(cli, real_data):
    found = cli("choose --json", *golden_words(golden("programmes")["flares_c1"], real_data)).json
    assert_golden(found, golden("decisions")["flares_c1"]["choose"])
    assert found["keep"] == ["AMOS", "NICT", "NOAA"]


@pytest.mark.usefixtures("compiled_replay")
def test_it_drops_the_near_copy_and_keeps_the_one_that_adds(cli, tmp_path):
    words = RESELLER, "--prices", CASES / "reseller_prices.csv"
    found = cli("choose --json --report r.html --plot p.png", *words).json
    assert_golden(found, golden("decisions")["cases/reseller.csv"]["choose"])
    assert found["text"].startswith("Keep alpha and indep. ")
    assert "6.1% less error than all five, for 10.00 an event in place of 25.00" in found["text"]
    one, two, three, _ = found["plans"]
    assert two["break_even"] == pytest.approx(0.01 * 5 / (one["error"] - two["error"]))
    assert one["break_even"] is three["break_even"] is found["everyone"]["break_even"] is None
    assert two["interval"][0] < two["error"] - found["everyone"]["error"] < two["interval"][1] < 0
    page = BeautifulSoup((tmp_path / "r.html").read_text(), "html.parser")
    assert page.select_one("#advice h2").text == "Keep alpha and indep" and page.select("svg")
    assert (tmp_path / "p.png").stat().st_size > 5000
    assert cli("choose", *words).out.startswith(found["text"])


@pytest.mark.usefixtures("compiled_replay")
@pytest.mark.parametrize(
    ("options", "keep"),
    [
        ({"error_cost": 100}, ["alpha"]),
        ({"error_cost": 200}, ["alpha", "indep"]),
        ({"budget": 9.99}, ["alpha"]),
        ({"budget": 10}, ["alpha", "indep"]),
        ({"budget": 4}, None),
    ],
)
def test_the_error_cost_and_the_budget_decide(options, keep):
    """The second vendor breaks even at an error cost of 162."""
    assert tc.choose(RESELLER, prices=CASES / "reseller_prices.csv", **options).keep == keep


@pytest.mark.parametrize("table", ["three events", "forecastbench"])
def test_with_too_little_it_recommends_nothing_and_draws_nothing(table, cli, tmp_path, request):
    words = [CASES / "three_events.csv"]
    if table == "forecastbench":
        words = golden_words(golden("programmes")[table], request.getfixturevalue("real_data"))
    finished = cli("choose --json --plot p.png --report r.html", *words)
    assert (finished.json["keep"], finished.json["plans"]) == (None, [])
    assert not (tmp_path / "p.png").exists() and "Wrote p.png" not in finished.err
    page = (tmp_path / "r.html").read_text()
    assert "nothing to recommend" in page and "<svg" not in page


@pytest.mark.parametrize(("n_events", "recommends"), [(39, False), (40, True)])
def test_it_takes_twenty_events_to_choose_and_twenty_to_judge(n_events, recommends):
    assert bool(tc.choose(season(0, n_events)).keep) == recommends


@pytest.mark.parametrize("budget", [None, 3])
def test_each_review_takes_the_best_set_by_enumeration(budget):
    table, fees = season(1, 70, lag=6), dict(zip(NAMES, [0, 0.5, 1, 1, 1.5, 2, 2.5], strict=True))
    for lock, sets in list(choices(table, fees, 100, budget).items())[::4]:
        best = ()
        for size, found in enumerate(sets, start=1):
            fitting = [
                x for x in combinations(NAMES, size) if sum(map(fees.get, x)) <= (budget or 99)
            ]
            best = min(fitting, key=lambda x: cost_by_hand(table, lock, x, fees, 100), default=best)
            assert found == list(best)


def test_reviews_come_further_apart():
    locks = list(choices(season(0, 700, absent=0)))
    assert locks[:10] == [20, 25, 30, 35, 40, 45, 50, 55, 60, 66] and locks[-1] - locks[-2] == 50


def test_among_too_many_sets_no_swap_would_help(monkeypatch):
    monkeypatch.setattr(search, "_ALL_TRIED", 7)
    table, free = season(2), dict.fromkeys(NAMES, 0)
    lock, sets = choices(table).popitem()
    for found in sets:
        swaps = (
            [*kept, x]
            for kept in combinations(found, len(found) - 1)
            for x in NAMES
            if x not in found
        )
        least = min(cost_by_hand(table, lock, each, free, 1) for each in swaps)
        assert cost_by_hand(table, lock, found, free, 1) <= least


@pytest.mark.parametrize("all_tried", [2000, 7])
def test_changing_an_outcome_changes_no_earlier_choice_of_any_plan(all_tried, monkeypatch):
    monkeypatch.setattr(search, "_ALL_TRIED", all_tried)
    table, later_changes = season(3, lag=8), 0
    before = choices(table)
    for event in range(5, 85, 4):
        changed = table.assign(outcome=table["outcome"] ^ (table.index == event))
        after, known_at = choices(changed), table["resolves_at"][event]
        assert after.keys() == before.keys()
        assert all(after[lock] == before[lock] for lock in before if lock <= known_at)
        later_changes += after != before
    assert later_changes > 10


def test_a_plans_error_is_the_backtest_of_what_it_bought():
    table = season(4, absent=0.5)
    held, result = choices(table), tc.choose(table).to_dict()
    for plan in result["plans"][:3]:
        bought = table.copy()
        for lock, sets in held.items():
            bought.loc[lock:, NAMES] = table.loc[lock:, sets[plan["size"] - 1]].reindex(
                columns=NAMES
            )
        is_answered = bought[NAMES].notna().any(axis=1)
        said = pd.Series(0.5, table.index)
        said[is_answered] = tc.backtest(bought[is_answered]).forecasts["consensus"].to_numpy()
        assert plan["error"] == pytest.approx(
            ((said - table["outcome"])[20:] ** 2).mean(), abs=1e-12
        )
        assert plan["unanswered"] == pytest.approx(1 - is_answered[20:].mean())
    assert result["plans"][0]["unanswered"] > 0


def test_added_value_is_what_the_mean_loses_without_them():
    table = season(5, absent=0.8)

    def error(names):
        return ((table[names].mean(axis=1).fillna(0.5) - table["outcome"]) ** 2).mean()

    found = tc.choose(table).forecasters.set_index("forecaster")["added_value"].to_dict()
    assert found == pytest.approx({x: error(sorted({*NAMES} - {x})) - error(NAMES) for x in NAMES})


def test_of_equals_it_takes_the_cheaper_and_then_the_first_by_name():
    table = season(6, absent=0)[["g", "outcome", "locks_at"]].assign(
        z=lambda x: x["g"], b=lambda x: x["g"]
    )
    assert tc.choose(table).keep == ["b"]
    assert tc.choose(table, prices={"g": 2, "z": 1, "b": 2}).keep == ["z"]


def test_someone_who_stopped_is_neither_kept_nor_paid_for():
    table = season(7, 130, absent=0)
    table["g"] = (0.05 + 0.9 * table["outcome"]).where(table.index < 80)
    result = tc.choose(table, prices=dict.fromkeys(NAMES, 1))
    found = result.to_dict()
    assert (
        not any("g" in plan["keep"] for plan in found["plans"]) and found["everyone"]["fees"] == 6
    )
    assert "none of the last 50 events: g." in result.text
    others = tc.choose(table.drop(columns="g"), prices=dict.fromkeys(NAMES, 1)).to_dict()
    assert (found["plans"], found["everyone"]) == (others["plans"], others["everyone"])


def test_one_forecaster_is_kept_for_want_of_another(tmp_path):
    result = tc.choose(
        season(0)[["a", "outcome"]], plot=tmp_path / "p.svg", report=tmp_path / "r.html"
    )
    assert (result.keep, result.text) == (["a"], "Keep a. There is nobody else to choose.")


def test_questions_of_mixed_kinds_are_judged_together():
    generator, rows = np.random.default_rng(0), []
    for event in range(60):
        options = ["yes", "no"] if event % 3 else ["x", "y", "z"]
        outcome = generator.integers(len(options))
        for name, pull in (("sharp", 3), ("vague", 1), ("lost", 0))[: 2 + event % 2]:
            chances = generator.dirichlet(1 + pull**2 * (np.arange(len(options)) == outcome))
            rows += [
                (event, name, *x, options[outcome], event)
                for x in zip(options, chances, strict=True)
            ]
    table = pd.DataFrame(
        rows, columns=["event", "forecaster", "option", "probability", "outcome", "locks_at"]
    )
    result = tc.choose(table, option="option")
    assert result.plans["keep"][0] == ["sharp"]
    alone = tc.backtest(
        table[(table["forecaster"] == "sharp") | (table["event"] < 20)], option="option"
    )
    later = alone.forecasts[alone.forecasts["event"].astype(int) >= 20]
    gaps = (later["consensus"] - later["outcome"]) ** 2 / np.where(later["option"].isna(), 1, 2)
    assert result.plans["error"][0] == pytest.approx(gaps.sum() / 40)


def test_a_kind_with_no_squared_loss_takes_the_long_way_to_the_same_sets(monkeypatch):
    monkeypatch.setitem(KINDS, Temperature.kind, Temperature)
    table = season(8, 45)
    table = (100 * table[NAMES]).assign(
        outcome=100 * table["g"].fillna(0.3) + 7,
        kind="temperature",
        locks_at=table.index,
        resolves_at=table.index,
    )
    lock, sets = choices(table).popitem()
    about = dict.fromkeys(NAMES, 0), 1, Temperature.default_report, abs
    for size, found in enumerate(sets, start=1):
        assert tuple(found) == min(
            combinations(NAMES, size), key=lambda x: cost_by_hand(table, lock, x, *about)
        )
    assert "Brier" not in tc.choose(table)._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 5}, "give those too"),
        ({"error_cost": 5}, "give those too"),
        ({"prices": {"a": 1}}, "no price for"),
        ({"prices": dict.fromkeys(NAMES, 1), "budget": -1}, "must be an amount"),
    ],
)
def test_bad_terms_are_refused(options, message):
    with pytest.raises(tc.InputError, match=message):
        tc.choose(season(0), **options)


def test_a_table_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("truecast.backtesting.choosing.set_errors.MAX_CELLS", 600)
    with pytest.raises(tc.InputError, match="at most 600 cells"):
        tc.choose(season(0))


def test_names_stay_text_on_the_page(tmp_path):
    table = season(0, absent=0).rename(columns=lambda x: f"<i>{x}" if x in NAMES else x)
    tc.choose(table, report=tmp_path / "r.html")
    assert "<i>g" in BeautifulSoup((tmp_path / "r.html").read_text(), "html.parser").text
