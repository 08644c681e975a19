"""A number means the same wherever it is read, and 1,500 is never guessed."""

from decimal import Decimal

import pandas as pd
import pytest

import truecast as tc
from truecast.core.money import read_amount
from truecast.core.numbers import read_number, read_numbers
from truecast.questions.asking import ask, read_edges
from truecast.tables.by_forecaster import read_prices, read_weights
from truecast.tables.read import read_record


def by_forecaster(read, column, text):
    return read(pd.DataFrame({"forecaster": ["a"], column: [text]}))[0]["a"]


def record(columns, **options):
    return read_record(pd.DataFrame(columns), options)


LONE = {
    "number": read_number,
    "money": read_amount,
    "edge": lambda text: read_edges(f"-1; {text}")[1],
    "weight": lambda text: by_forecaster(read_weights, "weight", text),
    "price": lambda text: by_forecaster(read_prices, "price", text),
}
IN_CONTEXT = {
    "outcome": lambda text: ask(None, False, "5,100").read_outcome(text),
    "outcome in per cent": lambda text: ask(None, False, "5,100").read_outcome(f"{text}%"),
    "weight in per cent": lambda text: by_forecaster(read_weights, "weight", f"{text}%"),
    "edge after a point": lambda text: read_edges(f"0.5, {text}"),
    "odds": lambda text: record({"a": [text], "b": "2.5", "outcome": 1}, odds=True),
    "points": lambda text: record(
        {"a_x": [text], "a_y": "500", "outcome": "x"}, options="x,y", normalise=True
    ),
    "round": lambda text: record({"a": 0.1, "b": 0.2, "outcome": 1, "locks_at": ["999", text]}),
}


@pytest.mark.parametrize("place", LONE)
def test_spellings_with_one_meaning(place):
    for text in ("1250.5", "1250,5", "1,250.5", "1.250,50", "1 250,5", "1'250.5", "1.2505e3"):
        assert LONE[place](text) == 1250.5
    assert LONE[place]("1,250,000") == 1_250_000 and LONE[place]("0,500") == 0.5


@pytest.mark.parametrize("place", LONE | IN_CONTEXT)
def test_a_comma_that_could_mark_thousands_or_decimals_is_refused(place):
    with pytest.raises(tc.InputError, match="could be 1500 or"):
        (LONE | IN_CONTEXT)[place]("1,500")


def test_a_decimal_comma_beside_it_settles_a_comma_and_unsettles_a_point():
    assert read_numbers("1,500; 2,5") == [1.5, 2.5]
    odds = record({"a": ["1,250"], "b": "2,5", "outcome": 1}, odds=True)
    assert odds.reports.flat().tolist() == [0.8, 0.4]
    assert read_number("1.500") == Decimal("1.5")
    with pytest.raises(tc.InputError, match="the point may mark thousands"):
        read_weights(pd.DataFrame({"forecaster": ["a", "b"], "weight": ["1.500", "2,5"]}))
    with pytest.raises(tc.InputError, match="could be 2000"):
        record({"ax": 0.5, "ay": 0.5, "outcome": ["3,25", "2.000"]}, options="x,y", bins="5")


def test_it_is_read_where_only_one_reading_is_possible_or_both_agree():
    chances = record({"a": ["1,000"], "b": "12,500%", "outcome": 1})
    assert chances.reports.flat().tolist() == [1, 0.125]
    assert ask(None, False, "1").read_outcome("1,500") == "over 1"
    assert read_numbers("100,500") == [100, 500]


def test_a_marker_of_absence_with_such_a_comma_matches_no_other_number():
    read = record({"a": ["1"], "b": "1,000", "c": "0.5", "outcome": 1}, missing=["1,000"])
    assert read.forecasters == ["a", "c"]
