"""How soon the alerts catch planted faults, and how often they fire on real data. It times nothing.

Each slate in turn is taken as open, with every earlier event resolved.
"""

from collections import Counter
from itertools import product

import numpy as np
from measuring import DATA, table
from prizes import REAL

from truecast.engine.alerts import Observed, find_alerts, first_recent
from truecast.tables.options import checked_options
from truecast.tables.read import read_record

TABLES = {
    "flares": (
        "flares_c1.csv",
        {"outcome": "rlz.C1", "locks_at": "VALID_DATE", "missing": "-0.01"},
    ),
    "Australian football": (
        "afl_tips.csv",
        {"outcomes": DATA / "afl_games.csv", "event": "game_id", "forecaster": "source"}
        | {"probability": "hconfidence", "percent": True, "outcome": "home_won"}
        | {"locks_at": "date", "resolves_at": "ended"},
    ),
    **REAL,
    "ForecastBench": (
        "forecastbench_forecasts.csv",
        {"outcomes": DATA / "forecastbench_events.csv", "locks_at": "locked"}
        | {"resolves_at": "resolved"},
    ),
    "Premier League": (
        "football",
        {"options": "H,D,A", "odds": True, "outcome": "FTR", "locks_at": "Date"}
        | {"keep": ["B365", "BW", "IW", "LB", "WH", "VC", "PS"]},
    ),
    "Good Judgment": (
        "gjp_forecasts.csv",
        {"event": "ifp_id", "forecaster": "user_id", "option": "answer_option"}
        | {"probability": "value", "submitted_at": "timestamp", "locks_at": "date_suspend"}
        | {"outcomes": DATA / "gjp_questions.csv", "resolves_at": "date_closed"},
    ),
    "example hub": (
        "flu_hub/model-output",
        {"forecaster_from": "folder", "where": "output_type=pmf", "option": "output_type_id"}
        | {"event": ["location", "reference_date", "target_end_date"], "probability": "value"}
        | {"options": "low,moderate,high,very high", "bins": "2.5,5,7.5", "outcome": "observation"}
        | {"outcomes": DATA / "flu_hub/rates.csv", "locks_at": "reference_date"}
        | {"resolves_at": "target_end_date"},
    ),
}
CODES = "stuck", "worse", "missing", "outlier"
#: The alert that should catch each, and what becomes of a report, given the last good one.
FAULTS = {
    "stuck at 90%": ("stuck", lambda report, last, random: 0.9),
    "stuck at its last report": ("stuck", lambda report, last, random: last),
    "yes and no swapped": ("worse", lambda report, last, random: 1 - report),
    "random numbers": ("worse", lambda report, last, random: random.random()),
    "no answer": ("missing", lambda report, last, random: None),
    "99% or 1%, whichever is further from its own": (
        "outlier",
        lambda report, last, random: 0.99 if report < 0.5 else 0.01,
    ),
}
PLANTED_IN, STARTS, WITHIN = ("NOAA", "AMOS", "SIDC"), range(60, 711, 25), 20


def observed(name):
    file, options = TABLES[name]
    record = read_record(DATA / file, checked_options(options))
    happened = (
        question.decode(x) for question, x in zip(record.questions, record.outcomes, strict=True)
    )
    events = [
        Observed("", record.answers(e), None, record.slates[e], x) for e, x in enumerate(happened)
    ]
    return events, record.forecasters


def alerts_at_the_end(events, watched):
    recent, last = events[first_recent([event.slate for event in events]) :], events[-1].slate
    return find_alerts(
        [x._replace(outcome=None, is_open=True) if x.slate == last else x for x in recent], watched
    )


def events_until_caught(events, number, start, fault):
    (code, change), random = FAULTS[fault], np.random.default_rng(start)
    seen = events[:start]
    last = np.concatenate([x.answers.reports[x.answers.forecasters == number] for x in seen])[-1]
    for event in events[start : start + WITHIN]:
        is_theirs, answers = event.answers.forecasters == number, event.answers
        if is_theirs.any():
            said = change(answers.reports[is_theirs][0], last, random)
            answers = (
                answers.among(~is_theirs)
                if said is None
                else answers._replace(reports=np.where(is_theirs, said, answers.reports))
            )
        seen.append(event._replace(answers=answers))
        if any(alert.code == code for alert in alerts_at_the_end(seen, [number])):
            return len(seen) - start
    return None


def planted():
    events, names = observed("flares")
    for fault, (code, _) in FAULTS.items():
        trials = product(map(names.index, PLANTED_IN), STARTS)
        delays = [events_until_caught(events, *trial, fault) for trial in trials]
        caught = list(filter(None, delays))
        yield [fault, f"`{code}`", f"{len(caught)} of {len(delays)}", f"{np.median(caught):.0f}"]


def raised(name):
    """How many alerts start, by forecaster and code; on how many events they stand; the reports."""
    (events, names), starts, standing, before = observed(name), Counter(), Counter(), set()
    sizes = np.bincount([event.slate for event in events])
    for size, end in zip(sizes, np.cumsum(sizes), strict=True):
        alerts = alerts_at_the_end(events[:end], range(len(names)))
        for alert in alerts:
            key, is_outlier = (names[alert.forecaster], alert.code), alert.code == "outlier"
            starts[key] += len(alert.events) if is_outlier else key not in before
            standing[key] += len(alert.events) if is_outlier else size
        before = {(names[alert.forecaster], alert.code) for alert in alerts}
    reports = Counter(names[each] for event in events for each in event.answers.forecasters)
    return starts, standing, reports


def rate(counts, reports, names, codes=CODES):
    total = sum(counts[key] for key in product(names, codes))
    return f"{200 * total / sum(reports[name] for name in names):.2f}"


if __name__ == "__main__" and DATA.is_dir():
    header = ["fault", "alert", f"caught within {WITHIN} events", "after, at the median"]
    table(f"Faults planted in the flares' {', '.join(PLANTED_IN)}", header, planted())
    found = {name: raised(name) for name in TABLES}
    rows = (
        [
            name,
            *(rate(starts, reports, reports, [code]) for code in CODES),
            rate(starts, reports, reports),
        ]
        for name, (starts, _, reports) in found.items()
    )
    table("Alerts that start, in 200 reports (target: 1)", ["data", *CODES, "all"], rows)
    *counts, reports = found["flares"]
    rows = ([name, *(rate(each, reports, [name]) for each in counts)] for name in sorted(reports))
    table(
        "The flares' feeds, in 200 reports", ["feed", "alerts that start", "events under one"], rows
    )
