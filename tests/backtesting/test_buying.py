"""Backtests for a buyer: panels, prices, and the spread of one run."""

import copy
from decimal import Decimal
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, golden, golden_words, without_levy
from panel_oracle import Ledger, every_draw, seats_at
from seasons import mixed_season, wide_season

import truecast as tc
from truecast.backtesting.replay import hiring_runs

VENDORS = CASES / "vendors.csv"
FEES = {"acme": 30, "bolt": 5, "cora": 4, "dune": 2, "echo": 0.5}
PANELS = [f"panel:seats={m}" for m in (1, 2, 3)]


def rows_of(result):
    return {(row["name"], row["parameters"].get("seats")): row for row in result["strategies"]}


@pytest.mark.usefixtures("compiled_replay")
@pytest.mark.parametrize("name", ["flares_c1", "afl"])
def test_panels_on_real_data(name, cli, real_data):
    expected = golden("programmes")[name]
    learners = [word for learner in PANELS for word in ("--learner", without_levy(learner))]
    rows = rows_of(cli("backtest --json", *golden_words(expected, real_data), *learners).json)
    for m, tolerance in ((1, 0.002), (2, 0.001), (3, 0.001)):
        row, figures = rows["panel", m], expected["panel"][f"seats={m}"]
        assert row["brier"] == pytest.approx(figures["brier"], abs=tolerance)
        assert rows[row["baseline"], None]["brier"] == pytest.approx(figures["at_random"], abs=1e-3)
        assert row["bought"] == pytest.approx(figures["bought"], abs=0.05)


def every_run(table, m, fees, error_cost, ledger=None):
    """The chance of each, and its total loss, hires and fees."""
    if not len(table):
        yield 1.0, np.zeros(3)
        return
    ledger, (*said, outcome) = ledger or Ledger(3, m), table[0]
    who, panels = np.flatnonzero(~np.isnan(said)), {}
    said, shares = np.array(said)[who], ledger.shares(who)
    for order, uniform, chance in every_draw(shares, m):
        seats = tuple(seats_at(shares, order, uniform, m))
        panels[seats] = panels.get(seats, 0) + chance
    for seats, chance in panels.items():
        after, hired = copy.deepcopy(ledger), np.array(seats) > 0
        scores = (error_cost * (said - outcome) ** 2 + fees[who]) / (error_cost + 9)
        after.draw(0, who, seats)
        after.settle(0, scores, ("no", "yes")[int(outcome)])
        now = (said @ seats / m - outcome) ** 2, hired.sum(), fees[who] @ hired
        for later, totals in every_run(table[1:], m, fees, error_cost, after):
            yield chance * later, now + totals


@pytest.mark.parametrize("m", [1, 2, 4])
def test_a_priced_panel_by_exact_enumeration(m, monkeypatch):
    monkeypatch.setattr(hiring_runs, "HIRING_REPLICATES", 2**16)
    monkeypatch.setattr(hiring_runs, "_OPEN_CELLS", 2**16)  # So that they are played in batches.
    table = np.array(
        [[0.9, 0.1, 0.6, 1], [0.1, np.nan, 0.9, 0], [1, 0.2, 0.5, 1], [0.8, 0, 0.3, 1]]
    )
    fees = np.array([4, 0.5, 1])
    chances, totals = map(np.array, zip(*every_run(table, m, fees, 10), strict=True))
    prices = {"a": 4, "b": 0.5, "c": 1, "listed, and dearest": 9}
    frame = pd.DataFrame(table, columns=[*"abc", "outcome"])
    result = tc.backtest(frame, learner=f"panel:seats={m}", prices=prices, error_cost=10)
    row, means = rows_of(result.to_dict())["panel", m], chances @ totals / 4
    errors = np.sqrt(chances @ (totals / 4 - means) ** 2 / 2**16)
    assert (abs([row["brier"], row["bought"], row["cost"]] - means) <= 4 * errors + 1e-12).all()
    assert any("'listed, and dearest', who has no forecast" in each for each in result.warnings)
    assert row["total_cost"] == pytest.approx(10 * row["brier"] + row["cost"])
    for bound, part in zip(row["spread"], (0.1, 0.9), strict=True):
        scores = totals[:, 0] / 4
        assert chances[scores < bound - 1e-9].sum() < part + 0.01
        assert chances[scores < bound + 1e-9].sum() > part - 0.01


@pytest.mark.parametrize("m", [1, 2, 3, 7])
def test_seats_at_random_by_exact_enumeration(m):
    table = mixed_season(1, 12, 5)
    prices = {name: number for number, name in enumerate(sorted(set(table["forecaster"])))}
    losses, costs = [], []
    for _, rows in table.groupby("event"):
        said = rows.pivot(index="forecaster", columns="option", values="probability")
        said, (kind, outcome) = said[rows["option"].unique()], rows.iloc[0][["kind", "outcome"]]
        extras = combinations(range(len(said)), m % len(said))
        seats = [m // len(said) + np.isin(range(len(said)), extra) for extra in extras]
        forecasts = seats @ said.to_numpy() / m
        if kind == "yes/no":
            losses.append(tc.brier(forecasts[:, 0], outcome == "yes").mean())
        else:
            shape = {"options": list(said.columns), "ordered": kind == "ordered"}
            losses.append(tc.score(forecasts, outcome, **shape).mean())
        costs.append(np.mean(np.sign(seats) @ [prices[name] for name in said.index]))
    rows = rows_of(
        tc.backtest(table, option="option", learner=f"panel:seats={m}", prices=prices).to_dict()
    )
    baseline = rows[rows["panel", m]["baseline"], None]
    assert (baseline["brier"], baseline["cost"]) == pytest.approx((np.mean(losses), np.mean(costs)))
    assert baseline["spread"][0] < baseline["brier"] < baseline["spread"][1]


def test_two_options_give_a_panel_the_yes_no_result():
    plain = wide_season(list("abc"), 40)
    paired = plain.drop(columns=list("abc"))
    for name, (option, sign) in product("abc", {"yes": 0, "no": 1}.items()):
        paired[f"{name}_{option}"] = abs(sign - plain[name])
    expected = tc.backtest(plain, learner=PANELS).strategies["brier"].to_numpy()
    for options in ("yes,no", "no,yes"):
        found = tc.backtest(paired, options=options, learner=PANELS).strategies["brier"]
        assert found.to_numpy() == pytest.approx(expected, abs=1e-12)


def test_every_hiring_rule_reports_what_one_run_buys_and_scores(cli, tmp_path):
    pd.Series(FEES, name="price").rename_axis("forecaster").to_csv(tmp_path / "prices.csv")
    hirers = ["chord-exp3", "exp3", "wsu-ux", "lb-prod", "panel"]
    free = tc.backtest(VENDORS, learner=hirers).strategies.set_index("name")
    words = ["backtest --prices prices.csv", VENDORS, *(f"--learner={name}" for name in hirers)]
    priced, weighed = (
        pd.DataFrame(cli(*words, "--json", *more).json["strategies"]).set_index("name")
        for more in ([], ["--error-cost", "20"])
    )
    assert priced["brier"].equals(free["brier"]) and free["cost"].isna().all()
    assert priced["cost"]["random-hire"] == pytest.approx(np.mean(list(FEES.values())))
    for name in hirers:
        low, high = priced["spread"][name]
        assert low < priced["brier"][name] < high and priced["bought"][name] == 1
        assert weighed["cost"][name] < priced["cost"][name] - 0.5
        gap = weighed["total_cost"][name] - weighed["total_cost"]["random-hire"]
        assert weighed["total_cost_difference"][name] == pytest.approx(gap)
    assert "beat random hiring, with errors and fees of" in cli(*words, "--error-cost", "20").out


@pytest.mark.parametrize(
    "text",
    [
        "forecaster,price\na,1250.5\nb,0.004\n",
        "forecaster,price\na,1.2505E+03\nb,4e-3\n",
        'Price,Notes,Forecaster\r\n"$1,250.50",dear, a \r\n$0.004,,b\r\n\r\n',
        "Our vendors\n\nforecaster;price\na;1.250,50 €\nb;0,004 €\nb;0,0040\n",
    ],
)
def test_a_price_list_as_people_save_it(text, tmp_path):
    (tmp_path / "prices.csv").write_text(text, "utf-8-sig")
    table, prices = wide_season(["a", "b"], 3), tmp_path / "prices.csv"
    row = rows_of(tc.backtest(table, learner="wsu", prices=prices).to_dict())["random-hire", None]
    assert row["cost"] == pytest.approx(1250.504 / 2, abs=1e-12)


def test_a_typed_price_is_never_in_doubt(tmp_path):
    frame = pd.DataFrame({"forecaster": ["a"], "price": [1.125]})
    frame.to_excel(tmp_path / "prices.xlsx", index=False)
    for prices in (frame, tmp_path / "prices.xlsx", {"a": Decimal("1.125")}):
        result = tc.backtest(wide_season(["a"], 3), learner="panel", prices=prices)
        assert result.strategies["cost"].max() == 1.125


@pytest.mark.parametrize(
    ("rows", "more", "message"),
    [
        ("ann,1", "", "there is no price for 'bob'"),
        ("ann,1\nBob,2", "", "no price for 'bob'; 'Bob' is listed"),
        ("ann,1\nbob,", "", "line 3, column 'price': there is no price"),
        ("ann,1\nbob,-2", "", "line 3, column 'price': '-2' is not a price of 0 or more"),
        ("ann,1\nbob,(2.00)", "", "is not a price"),
        ("ann,1\nbob,5%", "", "is not a price"),
        ("ann,1\nbob,nan", "", "is not a price"),
        ('ann,1\nbob,"1,500"', "", "could be 1500 or about 1"),
        ("ann,$1\nbob,€2", "", "mix '$' and '€'"),
        ("ann,1\nbob,2\nann,3", "", "'ann' has another price on line 2"),
        ("ann,1\nbob,2\nTotal,3", "", "'Total' only adds up the other prices"),
        ("ann,1\n,2", "", "the forecaster is blank"),
        ("ann,1\nbob,2", "--error-cost 0", "--error-cost must be an amount above 0"),
        ("ann,1\nbob,2", "--error-cost=-5", "is not an amount above 0"),
        ("ann,1\nbob,2", "--report prices.csv", "prices.csv"),
    ],
)
def test_bad_prices_are_refused(rows, more, message, cli, tmp_path):
    (tmp_path / "prices.csv").write_text(f"forecaster,price\n{rows}\n", "utf-8")
    wide_season(["ann", "bob"], 3).to_csv(tmp_path / "t.csv", index=False)
    refused = cli(f"backtest t.csv --prices prices.csv {more}")
    assert refused.status == 2 and message in refused.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prices": {"a": -1}}, "the price of 'a' must be an amount of 0 or more"),
        ({"prices": {"a": float("nan")}}, "the price of 'a'"),
        ({"prices": {}}, "lists nobody"),
        ({"prices": pd.DataFrame({"name": ["a"], "fee": [1]})}, "needs the columns"),
        ({"error_cost": 5}, "weighed against `prices`"),
    ],
)
def test_bad_prices_from_python(options, message):
    with pytest.raises(tc.InputError, match=message):
        tc.backtest(wide_season(["a"], 3), **options)
