"""Every time that is printed reads back, and one that could mean two things is refused."""

import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo, available_timezones

import pandas as pd
import pytest
from helpers import CASES, events_of

import truecast as tc
from truecast.core import times
from truecast.pool import clock

EVENING, MIDNIGHT = "2099-03-14T18:00:00.000000Z", "2099-03-14T00:00:00.000000Z"


def test_a_deadline_may_be_given_as_a_pool_prints_it_or_as_a_date(tmp_path):
    given = {"a": "2099-03-14 18:00 UTC", "b": date(2099, 3, 14), "c": "2099-03-14"}
    with closing(tc.Programme.create(tmp_path / "p")) as pool:
        for event, deadline in given.items():
            pool.open(event, deadline=deadline)
        pool.open("d")
        pool.amend("d", deadline=date(2099, 3, 14))
        assert [row["deadline"] for row in events_of(pool).values()] == [EVENING, *[MIDNIGHT] * 3]


@pytest.mark.parametrize(
    "given",
    [
        EVENING,
        " 2099-03-14 18:00 ",
        "2099-03-14 18:00:00+00:00",
        "2099-03-14T19:00:00.0000009+01:00",
        "2099-03-14T18",
        "20990314T1800Z",
        "2099-W11-6T18:00",
        "Sat 14 Mar 2099, 19:00 CET",
        "Sat 14 Mar 2099, 22:00 +04",
        "14/03/2099 18:00",
        "3/14/2099 6:00 PM",
        datetime(2099, 3, 14, 18),
        datetime(2099, 3, 14, 19, tzinfo=ZoneInfo("Europe/Paris")),
        pd.Timestamp("2099-03-14 18:00", tz="UTC"),
    ],
    ids=str,
)
def test_one_time_in_many_spellings(given):
    assert clock.stamp(given) == EVENING


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00", "2099-03-14T18:00:30", "9999-12-31T23:59"])
def test_what_a_terminal_prints_reads_back(time):
    assert clock.stamp(clock.moment(stamp := clock.stamp(time))) == stamp


@pytest.mark.parametrize("given", ["Wed 20990304 18:30", "18:30 20990304", "Wed 2099 03 04 18:30"])
def test_a_month_follows_its_year_wherever_the_date_stands(given):
    assert times.read_time(given) == datetime(2099, 3, 4, 18, 30)


def test_a_time_in_words_reads_back_in_every_zone():
    for zone in map(ZoneInfo, available_timezones()):
        for time in (datetime(2031, month, 4, 3, 30, tzinfo=UTC) for month in (1, 7)):
            assert times.read_time(times.in_words(time.astimezone(zone))) == time
    summer = datetime(2031, 7, 4, 18, 30, tzinfo=ZoneInfo("Europe/London"))
    assert times.in_words(summer) == "Fri 4 Jul 2031, 18:30 UTC+01 (BST)"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("03/04/2099", "day-first or month-first"),
        ("3.4.2099 18:00", "day-first or month-first"),
        ("25/03/14", "year of two digits"),
        ("2099-03-14 18:00 CST", "CST is no single time zone"),
        ("03 04 2099", "not a date"),
        ("18:30 03 04 2099", "not a date"),
        ("14 March", "not a date"),
        ("2099-02-30", "not a date"),
        ("2099-03-14+01:00", "not a date"),
        ("2099-03-14 18:00-20:00", "not a date"),
        ("990314", "not a date"),
        (pd.NaT, "not a date"),
        ("9999-12-31T23:00-05:00", "years 1 to 9999"),
    ],
    ids=str,
)
def test_a_refusal_names_the_cause(given, cause):
    with pytest.raises(tc.InputError, match=cause):
        clock.stamp(given)


def test_seven_decimals_of_a_second_beside_the_year_9999():
    result = tc.backtest(CASES / "values" / "seven_decimals.csv", learner="wsu")
    forecasts = result.forecasts
    assert ((forecasts["mean"] - forecasts["outcome"]) ** 2).mean() == pytest.approx(0.1)
    assert forecasts["locks_at"][0].microsecond == 123456


def test_an_iso_time_needs_no_library():
    program = (
        "import sys; from truecast.core import times; times.read_time('2099-03-14');"
        "assert not {'pandas', 'dateutil'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
