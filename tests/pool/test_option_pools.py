"""Live pools whose events have options: in Python, a shell and HTTP, and back in a backtest."""

import numpy as np
import pytest
from helpers import bearer, client_for, log_entries, rechained, serving
from oracles import loss_over_options
from seasons import mixed_season

import truecast as tc
from truecast.pool.log.entries import Opening
from truecast.pool.log.hashes import commitment
from truecast.pool.verification import verify_lines

SAID = {"low": 0.2, "mid": 0.5, "high": 0.3}
pytestmark = pytest.mark.pool(
    "a", "b", prepare=lambda pool: pool.open("e", options=list(SAID), bins=[-5, 10])
)


def own_report(pool, name="a"):
    return pool.stakes(name)["events"][0]["report"]


@pytest.mark.parametrize(
    "typed",
    [
        "0.2,0.5,0.3",
        "20%, 50 %, 30%",
        "0,2;0,5;0,3",
        "0,2 0,5 0,3",
        "[.2 .5 .3]",
        "HIGH=30%,low=0.2,mid=.5",
        "0.198,0.495,0.297",
    ],
)
def test_a_report_as_it_is_typed(pool, cli, typed):
    assert "low: 20%, mid: 50%, high: 30%" in cli("pool report p e a", typed).out
    assert own_report(pool) == pytest.approx(SAID, abs=1e-15)
    assert not cli("pool report p e a --json", typed).json["changed"]


@pytest.mark.parametrize(
    ("report", "says"),
    [
        ([0.2, 0.5, 0.2], "add up to 90%"),
        (0.5, "there are 3 options"),
        ([0.5, 0.5], "there are 3 options"),
        ([-0.1, 0.8, 0.3], "must lie in"),
        ([np.nan, 0.5, 0.5], "finite"),
        ({"low": 0.5, "top": 0.5}, "'top', which is not an option"),
        ({"low": 0.5, "LOW": 0.5}, "twice"),
        ("low=0.5,low=0.5", "each option once"),
        ("", "not a probability"),
    ],
)
def test_a_bad_report_changes_nothing(pool, report, says):
    head = pool.report("e", "a", SAID)["head"]
    with pytest.raises(tc.InputError, match=says):
        pool.report("e", "a", report)
    assert (pool.standings()["head"], own_report(pool)) == (head, SAID)


@pytest.mark.parametrize(
    ("terms", "says"),
    [
        ({"options": ["a"]}, "2 to 500"),
        ({"options": range(501)}, "2 to 500"),
        ({"options": "a,,b"}, "blank"),
        ({"options": "a,Void"}, "cannot be called 'void'"),
        ({"options": ["a", "b\x1b"]}, "control"),
        ({"options": {"a", "b"}}, "a list of names"),
        ({"bins": [1, 1]}, "out of order"),
        ({"bins": [1, np.inf]}, "finite"),
        ({"bins": "1,x"}, "not a list of the bins' edges"),
        ({"ordered": True}, "needs the options"),
        ({"options": "a,b", "default_forecast": 0.5}, "there are 2 options"),
    ],
)
def test_a_bad_question_is_not_opened(pool, terms, says):
    with pytest.raises(tc.InputError, match=says):
        pool.open("new", **terms)
    assert len(pool.events()["events"]) == 1


def test_a_question_is_fixed(pool):
    assert not pool.open("e", options="low, mid, high", bins="-5,10")["changed"]
    for terms in ({}, {"options": list(SAID)}, {"options": list(SAID), "bins": [-5, 11]}):
        with pytest.raises(tc.InputError, match="already opened"):
            pool.open("e", **terms)


@pytest.mark.parametrize(("typed", "outcome"), [("-5", "low"), ("-4.9", "mid"), ("HIGH", "high")])
def test_credit_moves_as_stakes_said_it_would(pool, cli, typed, outcome):
    pool.report("e", "a", SAID)
    pool.report("e", "b", {"low": 1})
    low, high = pool.stakes("a")["events"][0]["if_outcome"][outcome]
    (locked,) = pool.lock("e")["events"]
    assert locked["forecast"] == pytest.approx({"low": 0.6, "mid": 0.25, "high": 0.15})
    (row,) = pool.stakes("a")["events"]
    assert cli("pool resolve p e --json", typed).json["outcome"] == outcome
    own, other = (
        loss_over_options(each, list(SAID).index(outcome), True)
        for each in (SAID.values(), [1, 0, 0])
    )
    (moved,) = pool.history("a")["events"]
    assert (moved["report"], moved["loss"]) == (SAID, pytest.approx(own))
    assert (
        low <= moved["change"] == pytest.approx(0.25 * (other - own) / 2)
        and moved["change"] <= high
    )
    assert row["if_outcome"][outcome] == [moved["change"]] * 2 and row["if_yes"] is None


def test_a_bin_may_be_called_by_a_number_outside_it(pool):
    pool.open("n", options=[1, 2, 3], bins=[10, 20])
    pool.lock("n")
    assert pool.resolve("n", 15)["outcome"] == "2"
    assert pool.resolve("n", 3, correct=True)["outcome"] == "1"
    pool.verify()


def test_a_silent_hire_is_scored_on_equal_chances_or_the_default(tmp_path):
    with tc.Programme.create(tmp_path / "p", "chord-exp3") as agency:
        agency.join("a", "b")
        for event, default, loss in (("even", None, 1 / 3), ("set", SAID, 0.39)):
            hire = agency.open(event, options=list(SAID), default_forecast=default)["hire"]
            agency.lock(event)
            agency.resolve(event, "high")
            moved = agency.history(hire)["events"][-1]
            assert moved["change"] == pytest.approx(-loss * moved["stake"])
        assert agency.verify()["draws"] == 2


def test_the_most_options_work_throughout(pool, cli):
    pool.open("many", bins=range(499))
    for name, report in zip("ab", np.random.default_rng(0).dirichlet(np.ones(500), 2), strict=True):
        pool.report("many", name, report)
    assert len(cli("pool lock p many").out) < 600 and "at worst" in cli("pool stakes p a").out
    assert pool.resolve("many", 77.5)["outcome"] == "over 77 up to 78"
    pool.verify()


def test_an_export_of_mixed_kinds_backtests_to_the_pools_figures(tmp_path):
    season, published = mixed_season(3, 24, 3).replace({"home": "=home", "elm": "none"}), {}
    with tc.Programme.create(tmp_path / "p") as pool:
        for event, rows in season.groupby("event"):
            kind, outcome = rows.iloc[0][["kind", "outcome"]]
            options = None if kind == "yes/no" else rows["option"].unique()
            pool.join(rows["forecaster"].unique())
            pool.open(event, options=options, bins=[1, 2, 3] if kind == "ordered" else None)
            for name, said in rows.groupby("forecaster")["probability"]:
                pool.report(event, name, said.item() if options is None else said.tolist())
            (published[event],) = pool.lock(event)["events"]
            pool.resolve(event, outcome)
        summary, standings = pool.export(tmp_path / "t.csv"), pool.standings()["forecasters"]
    assert (summary["rows"], summary["warnings"]) == (len(season), [])
    result = tc.backtest(tmp_path / "t.csv", option=summary["option"], learner=summary["learner"])
    weights = dict(result.leaderboard[["forecaster", "weight"]].to_numpy())
    assert weights == pytest.approx({x["forecaster"]: x["weight"] for x in standings}, abs=1e-14)
    for row in result.forecasts.itertuples():
        live = published[row.event]["consensus"]
        live = live[row.option] if isinstance(live, dict) else live
        assert row.consensus == pytest.approx(live, abs=1e-12)


def test_verify_catches_forgeries_about_options(pool):
    pool.report("e", "a", SAID)
    pool.report("e", "b", [1, 0, 0])
    pool.lock("e")
    pool.resolve("e", 0)
    entries = log_entries(pool)
    opened, reported, locked, resolved = 2, 3, 5, 6

    def committed_to(report):
        openings = entries[locked]["reports"]["e"]
        opening = Opening(report, openings["a"][1])
        return {
            reported: {"commitment": commitment("e", "a", opening)},
            locked: {"reports": {"e": openings | {"a": list(opening)}}},
        }

    def asked(**changes):
        return {opened: {"question": entries[opened]["question"] | changes}}

    for changes, says in (
        ({opened: {"question": {"kind": "choice", "options": list(SAID)}}}, "line 7: .*amount"),
        (asked(edges=[10.0, -5.0]), "line 3: .*out of order"),
        (asked(options=["low", "low", "high"]), "line 3: .*the same"),
        (asked(kind="other"), "line 3: "),
        ({locked: {"forecasts": {"e": [0.6, 0.15, 0.25]}}}, "line 6: .*forecasts"),
        (committed_to([0.2, 0.5, 0.31]), "line 6: .*not in the form"),
        (committed_to(SAID), "line 6: .*not in the form"),
        ({resolved: {"amount": 1e6}}, "line 7: .*not in its outcome"),
        ({resolved: {"outcome": "0"}}, "line 7: .*cannot have"),
    ):
        forged = [entry | changes.get(place, {}) for place, entry in enumerate(entries)]
        with pytest.raises(tc.InputError, match=says):
            verify_lines(rechained(forged), None)


def test_over_http(pool, tmp_path):
    operator, own = bearer(pool.token()), bearer(pool.token("a"))
    with client_for(tmp_path / "p", public=True) as client:

        def post(route, token, **body):
            return client.post(f"/api/v1/{route}", json={"event": "web", **body}, headers=token)

        opened = post("open", operator, options=list(SAID), bins=[1, 2.5]).json()
        assert (opened["kind"], opened["options"], opened["bins"]) == ("numeric", [*SAID], [1, 2.5])
        assert post("report", own, probability=[0.2, 0.5, 0.3]).json()["changed"]
        assert not post("report", own, probability=SAID).json()["changed"]
        for bad, status in (([0.5] * 3, 400), (0.5, 400), ([True, 0, 0], 422), ("1,0,0", 422)):
            refusal = post("report", own, probability=bad)
            assert refusal.status_code == status and ";" not in refusal.json()["detail"]
        assert client.get("/api/v1/stakes", headers=own).json()["events"][1]["report"] == SAID
        assert "0.5" not in client.get("/api/v1/events").text
        client.post("/api/v1/lock", json={"events": ["web"]}, headers=operator)
        assert post("resolve", operator, outcome="top").status_code == 422
        assert post("resolve", operator, outcome=2.5).json()["outcome"] == "mid"
        table = client.get("/api/v1/export", headers=operator).text.splitlines()
        assert len(table) == 4 and table[2].endswith(",mid,ordered")


def test_a_forecaster_reports_on_a_phone(pool, browser, tmp_path):
    pool.open("tags", options=["<i>x</i>", "y" * 150])
    with serving(tmp_path / "p") as url:
        browser.set_viewport_size({"width": 390, "height": 800})
        browser.goto(url)
        browser.fill("[name=token]", pool.token("a"))
        browser.get_by_role("button", name="Sign in").click()
        for low, report in (("10,0", None), ("70", {"low": 0.7, "mid": 0, "high": 0.3})):
            browser.get_by_label("low").fill(low)
            browser.get_by_label("high").fill("30%")
            browser.get_by_role("button", name="Save").first.click()
            assert ("40%" if report is None else "low 70% high 30%") in browser.inner_text("main")
            assert own_report(pool) == report
        assert "<i>x</i>" in browser.inner_text("main")
        assert browser.evaluate("document.documentElement.scrollWidth") <= 390
