"""A kind of question that is not built from options reads its own cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from helpers import events_of
from toy_kind import Temperature

import truecast as tc
from truecast.core.numbers import split_numbers
from truecast.questions.registry import KINDS
from truecast.questions.yes_no import YES_NO
from truecast.tables.read import read_record

NUMBERS = [-1, 0, 1, 37.5, 250]
COLUMNS = ["event", "forecaster", "probability", "outcome", "kind"]
ROWS = [
    (f"e{event}", name, report, outcome, "temperature")
    for event, outcome in enumerate(NUMBERS)
    for name, report in (("exact", outcome), ("other", NUMBERS[event - 1]))
]


@dataclass(frozen=True)
class Range(Temperature):
    kind = "range"
    fields = ("low", "high")

    def read_report(self, text):
        return list(map(float, split_numbers(text)))


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(KINDS, Temperature.kind, Temperature)


def frame(rows, *more):
    return pd.DataFrame(rows, columns=[*COLUMNS, *more])


def test_any_number_passes_through_with_no_doubt():
    record = read_record(frame(ROWS), {})
    assert record.questions == [Temperature()] * 5 and record.outcomes.tolist() == NUMBERS
    assert record.reports.flat().tolist() == [row[2] for row in ROWS]
    assert record.losses.tolist() == [0, 251, 0, 1, 0, 1, 0, 36.5, 0, 212.5]
    assert (record.dropped, record.doubts) == ({}, [])
    assert [x for x in record.warnings if "no lock times" not in x] == []


def test_a_column_for_each_forecaster_and_no_ids():
    wide = {"a": NUMBERS, "b": 1, "outcome": NUMBERS, "locks_at": 1, "kind": "Temperature"}
    record, backwards = (read_record(pd.DataFrame(wide)[::step], {}) for step in (1, -1))
    assert record.outcomes.tolist() == backwards.outcomes.tolist() == NUMBERS
    assert record.reports.flat()[::2].tolist() == NUMBERS and not record.doubts


def test_withdrawn_void_open_and_absent_are_not_numbers():
    rows = [
        ("a", "kept", -1, -1, "temperature", 1),
        ("a", "kept", "-1.0", -1, "temperature", 1),
        ("a", "gone", 0, -1, "temperature", 1),
        ("a", "gone", "out", -1, "temperature", 2),
        ("a", "silent", "NA", -1, "temperature", 1),
        ("b", "kept", -1, "cancelled", "temperature", 1),
        ("c", "kept", -2, "pending", "temperature", 1),
        ("d", "kept", 999, "hot", "temperature", 1),
    ]
    record = read_record(frame(rows, "submitted_at"), {"withdrawn": "out", "drop_event": "d"})
    assert (record.forecasters, record.outcomes.tolist()) == (["kept"], [-1])
    assert record.reports.flat().tolist() == [-1]
    assert [(event.name, event.reports.tolist()) for event in record.open] == [("c", [-2])]
    once = ["void_event", "unresolved_event", "dropped_event", "withdrawn", "duplicate"]
    assert record.dropped == dict.fromkeys(once, 1) | {"missing_probability": 2}


def test_beside_chances_which_are_still_checked_and_doubted():
    rows = [(*row, "") for row in ROWS]
    rows += [(f"y{n}", "copy", 100 * (n % 2), n % 2, "yes/no", "") for n in range(4)]
    rows += [("z", "copy", chance, "up", "choice", x) for x, chance in (("up", 100), ("down", 0))]
    options = {"option": "option", "percent": True, "keep": ["*"]}
    record = read_record(frame(rows, "option"), options)
    assert record.questions[4:6] == [Temperature(), YES_NO]
    assert record.outcomes.tolist() == [*NUMBERS, 0, 1, 0, 1, 0]
    assert record.reports.within(record.spans[4]).tolist() == [250, 37.5]
    assert [doubt.finding[:25] for doubt in record.doubts] == ["'copy' equals the outcome"]
    with pytest.raises(tc.InputError, match="row 12, column 'probability': 100 is above 1"):
        read_record(frame(rows, "option"), {"option": "option"})


def test_a_report_may_be_several_numbers(monkeypatch):
    monkeypatch.setitem(KINDS, Range.kind, Range)
    record = read_record(frame([("e", "a", "-1; 250", 0, "range"), *ROWS]), {})
    assert np.array_equal(record.reports[0], [-1, 250]) and record.reports[1] == -1


@pytest.mark.parametrize(
    ("row", "says"),
    [
        (("x", "a", 301, 0, "temperature"), "row 11, column 'probability'.*must be a temperature"),
        (("x", "a", 1, "yes", "temperature"), "row 11, column 'outcome'.*must be a temperature"),
        (("x", "a", 1, 1, "heat"), "row 11, column 'kind'.*'number' or 'temperature'"),
        (("x", "a", 1, 1, "choice"), "row 11.*choice, but it has no options"),
        (("e0", "a", 1, -1, "yes/no"), "row 11.*two different kinds"),
        (("e0", "a", 1, 0, "temperature"), "row 11.*two different outcomes"),
    ],
)
def test_a_fault_is_refused_at_its_place(row, says):
    with pytest.raises(tc.InputError, match=says):
        read_record(frame([*ROWS, row]), {})


def test_a_column_that_names_no_such_kind_is_left_alone():
    assert read_record(frame([("e", "a", 0.7, 1, "sport")]), {}).questions == [YES_NO]


def test_a_pool_imports_them_and_then_knows_their_kind(make_pool):
    pool = make_pool()
    pool.import_table(frame(ROWS).assign(outcome=None))
    receipt = pool.import_table(frame(ROWS).drop(columns="kind"))
    assert receipt["repeated"] == 10
    assert [event["outcome"] for event in events_of(pool).values()] == NUMBERS
    with pytest.raises(tc.InputError, match="in the pool it is temperature"):
        pool.import_table(frame([("e0", "a", 1, 1, "yes/no"), ROWS[2]]))
