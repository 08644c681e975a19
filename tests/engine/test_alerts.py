"""Alerts on a broken feed: in a forecast, a pool and an ensemble."""

import numpy as np
import pandas as pd
import pytest
from helpers import ask

import truecast as tc
from truecast.engine.alerts import Observed, find_alerts, first_recent
from truecast.tables.read import read_record

FLARES = {"outcome": "rlz.C1", "locks_at": "VALID_DATE", "missing": ["-0.01"]}
NAMES = ["a", "b", "c", "d"]
#: What becomes of a feed's last reports.
FAULTS = {
    "stuck": lambda said: 0.9,
    "worse": lambda said: 1 - said,
    "missing": lambda said: np.nan,
}


def season(n_events=80):
    """The last is open."""
    generator = np.random.default_rng(0)
    chances = generator.beta(0.4, 0.4, n_events)
    said = (chances[:, None] + generator.normal(0, 0.05, (n_events, 4))).clip(0.001, 0.999)
    said[-1] = 0.1, 0.15, 0.2, 0.12
    outcomes = [*(1.0 * (generator.random(n_events - 1) < chances[:-1])), np.nan]
    return pd.DataFrame(said, columns=NAMES).assign(
        event=[f"e{n}" for n in range(n_events)], outcome=outcomes, locks_at=range(n_events)
    )


def broken(table, name, code, length=20):
    table = table.copy()
    if code == "outlier":
        table.loc[table.index[-1], name] = 0.99
    else:
        table.loc[table.index[-length:], name] = FAULTS[code](table[name].iloc[-length:])
    return table


def codes(alerts):
    return [(alert["forecaster"], alert["code"]) for alert in alerts]


@pytest.mark.parametrize("end", [250, 400, 731])
@pytest.mark.parametrize("code", [*FAULTS, "outlier"])
def test_each_alert_catches_its_fault_in_the_flares_within_twenty_events(code, end, real_data):
    table = pd.read_csv(real_data / "flares_c1.csv")[end - 150 : end]
    if code == "outlier":  # On a quiet day, so that 99% is far from everyone.
        table = table.loc[: table.index[table.drop(columns=["VALID_DATE"]).max(axis=1) < 0.35][-1]]
    table["rlz.C1"] = table["rlz.C1"].where(table.index < table.index[-1])
    assert "NOAA" not in dict(codes(tc.forecast(table, **FLARES).alerts))
    assert ("NOAA", code) in codes(tc.forecast(broken(table, "NOAA", code), **FLARES).alerts)


def test_the_healthy_feeds_of_the_flares_seldom_draw_one(real_data):
    record = read_record(real_data / "flares_c1.csv", FLARES)
    outcomes = np.where(record.outcomes, "yes", "no")
    events = [Observed("", record.answers(e), None, e, x) for e, x in enumerate(outcomes)]
    watched, raised = [record.forecasters.index(x) for x in ("NOAA", "SIDC", "DAFFS")], 0
    for last in range(len(events)):
        recent = events[first_recent(range(last + 1)) : last]
        raised += len(
            find_alerts([*recent, events[last]._replace(outcome=None, is_open=True)], watched)
        )
    assert raised < 3 * len(events) / 200


def by_ensemble(table, make_pool):
    team = tc.Ensemble(NAMES)
    for row in table.to_dict("records"):
        team.predict(row["event"], {name: row[name] for name in NAMES})
        if not np.isnan(row["outcome"]):
            team.resolve(row["event"], row["outcome"])
    return team.alerts()


def by_pool(table, make_pool):
    pool = make_pool()
    pool.import_table(table[:-1])
    ask(pool, table["event"].iloc[-1], table[NAMES].iloc[-1].dropna().to_dict())
    return pool.forecast()["alerts"]


@pytest.mark.parametrize("through", [by_ensemble, by_pool])
@pytest.mark.parametrize("code", [*FAULTS, "outlier", None])
def test_a_table_an_ensemble_and_a_pool_give_the_forecast_without_the_feed(
    code, through, make_pool
):
    table = broken(season(), "b", code) if code else season()
    alerts, elsewhere = tc.forecast(table).alerts, through(table, make_pool)
    assert codes(alerts) == codes(elsewhere) == ([("b", code)] if code else [])
    if code not in (None, "missing"):
        table.loc[table.index[-1], "b"] = np.nan
        without = tc.forecast(table).open["consensus"][0]
        for (alert,) in (alerts, elsewhere):
            assert alert["without"] == {"e79": pytest.approx(without)}
            assert f"the consensus on e79 is {without:.1%}" in alert["text"]


def test_the_commands_print_them(cli, make_pool, tmp_path):
    table = broken(season(), "b", "stuck")
    table.to_csv(tmp_path / "t.csv", index=False)
    by_pool(table, make_pool)
    for command in ("forecast t.csv --report r.html", "pool forecast p"):
        assert "Alert: b seems stuck, having said 90.0% on 20 events in a row." in cli(command).out
        assert codes(cli(command, "--json").json["alerts"]) == [("b", "stuck")]
    assert "b seems stuck" in (tmp_path / "r.html").read_text()


def test_nobody_is_missing_from_events_that_have_not_closed():
    table = broken(season(), "b", "missing", 15)
    table["outcome"] = table["outcome"][:-15]
    days = pd.Timestamp.now().normalize() + pd.to_timedelta(np.arange(-80, 0), "D")
    assert codes(tc.forecast(table.assign(locks_at=days)).alerts) == [("b", "missing")]
    assert tc.forecast(table.assign(locks_at=days + pd.Timedelta(days=17))).alerts == []
    assert tc.forecast(table).alerts == tc.forecast(table.drop(columns="locks_at")).alerts == []


@pytest.mark.parametrize("code", ["missing", "stuck"])
def test_an_old_report_on_a_distant_event_hides_nothing(code):
    table = broken(season(), "b", code)
    table.loc[79, "b"] = 0.15
    assert codes(tc.forecast(table).alerts) == [("b", code)]


def test_covering_only_a_part_of_each_slate_is_no_fault():
    table = season(200).assign(locks_at=np.arange(200) // 50)
    table.loc[table.index % 50 >= 38, "b"] = np.nan
    assert tc.forecast(table).alerts == []
    assert codes(tc.forecast(broken(table, "b", "missing", 50)).alerts) == [("b", "missing")]


def test_a_feed_that_never_answers_stays_missing_until_it_leaves():
    team = tc.Ensemble(["a", "dead"])
    for event in range(300):
        team.predict(event, {"a": event / 300, "dead": None})
        team.resolve(event, 0)
    assert ("dead", "missing") in codes(team.alerts())
    team.leave("dead")
    assert "dead" not in dict(codes(team.alerts()))


def test_someone_who_was_not_hired_is_not_missing(make_pool):
    pool = make_pool(*NAMES, learner="panel:seats=2")
    for number in range(45):
        hires = pool.open(str(number), available=NAMES[:2] if number < 22 else NAMES[2:])["hires"]
        for name in set(hires) - {"d"}:
            pool.report(str(number), name, number / 50)
        pool.lock(str(number))
        pool.resolve(str(number), "void")
    assert codes(pool.forecast()["alerts"]) == [("d", "missing")]
