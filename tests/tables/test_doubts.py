"""Messages suggest only what is safe to follow, and numbers that are no forecasts are doubted."""

import numpy as np
import pandas as pd
import pytest
from seasons import wide_season

import truecast as tc

SEASON = wide_season(["a", "b", "c"], 40)
HAPPENED = (SEASON["outcome"] == "yes").astype(int)
IN_PERCENT = SEASON.assign(**(SEASON[["a", "b", "c"]] * 100).round())
AS_ODDS = SEASON.assign(**(1 / SEASON[["a", "b", "c"]].clip(0.05, 0.95)).round(2))
LONG = SEASON.melt(
    ["event", "outcome", "locks_at"], var_name="forecaster", value_name="probability"
)
GOALS = np.arange(40) * 7 % 5


def with_cell(value, table=SEASON, column="b"):
    changed = table.astype({column: object})
    changed.loc[5, column] = value
    return changed


@pytest.mark.parametrize(
    ("table", "options", "says", "does_not_say"),
    [
        (IN_PERCENT, {}, "add percent=True", "missing"),
        (with_cell(99, IN_PERCENT), {}, "add percent=True", "missing"),
        (with_cell(70), {}, "write it with the sign", "add percent"),
        (SEASON.assign(b=IN_PERCENT["b"]), {}, "write it with the sign", "add percent"),
        (AS_ODDS, {}, "odds=True", "add percent"),
        (with_cell(99), {}, "missing=['99']", "percent"),
        (with_cell(-0.01), {}, "missing=['-0.01']", "ignore"),
        (with_cell("60-70%"), {}, "Retype '60-70%'", "missing"),
        (with_cell("#REF!"), {}, "Mend or recalculate", "missing"),
        (with_cell("5/2", AS_ODDS), {"odds": True}, "convert them all", "missing"),
        (with_cell("+150", AS_ODDS), {"odds": True}, "convert them all", "missing"),
        (with_cell(0.4, AS_ODDS), {"odds": True}, "0.4 is below 1", "percent"),
        (with_cell("Total", with_cell(19), "event"), {}, "sums up the others", "percent"),
        (SEASON.assign(outcome=HAPPENED + 1), {}, "reads 1 as yes", "percent"),
        (SEASON.assign(outcome=range(40)), {}, "Name one that does", "yes="),
        (with_cell("2024-01-32", column="locks_at"), {}, "not a date", "missing"),
        (with_cell("TBC", column="locks_at"), {}, "missing='TBC'", "drop_event"),
        (SEASON.assign(event="e"), {"ignore": "locks_at"}, "give each with `event`", "repeats"),
    ],
)
def test_only_fitting_remedies_are_offered(table, options, says, does_not_say):
    with pytest.raises(tc.InputError) as refusal:
        tc.backtest(table, **options)
    assert says in str(refusal.value) and does_not_say not in str(refusal.value)


@pytest.mark.parametrize(
    ("table", "options", "finding"),
    [
        (SEASON.assign(lost=1 - HAPPENED), {}, "'lost' is the opposite of the outcome"),
        (SEASON.assign(not_c=1 - SEASON["c"]).iloc[:, [0, 1, 2, 6, 3, 4, 5]], {}, "add up to"),
        (SEASON.assign(outcome=1 - HAPPENED), {}, "far worse than"),
        (SEASON.assign(outcome=HAPPENED + 1), {"yes": 2}, "Every outcome was read as yes"),
        (IN_PERCENT.assign(goals=GOALS), {"percent": True}, "'goals' stays far below the rest"),
        (IN_PERCENT.assign(a=SEASON["a"]), {"percent": True}, "'a' never gives over 1%"),
        (SEASON, {"percent": True}, "'a', 'b' and 'c' never gives over 1%"),
        (IN_PERCENT.assign(entry=range(1, 41)), {"percent": True}, "'entry' counts upwards"),
        (AS_ODDS.assign(shots=GOALS + 1), {"odds": True}, "'shots' holds only whole numbers"),
        (SEASON.assign(level=0.05), {}, "'level' never changes"),
        (SEASON.assign(Total=SEASON[["a", "b"]].mean(axis=1)), {}, "'Total' is named as a summary"),
        (SEASON.assign(price=0.001 + 0.998 * HAPPENED), {}, "'price' equals the outcome"),
        (LONG.replace({"forecaster": {"c": "Average"}}), {}, "'Average' is named as a summary"),
    ],
)
def test_a_doubt_that_changes_the_answer_stops_until_keep_settles_it(table, options, finding):
    for run in (tc.backtest, tc.forecast, tc.choose):
        with pytest.raises(tc.InputError, match=finding):
            run(table, **options)
    assert finding in " ".join(tc.backtest(table, keep="*", **options).warnings)


def test_a_poor_crowd_is_doubted_beside_the_advice_and_not_refused():
    generator = np.random.default_rng(0)
    guesses = {name: generator.choice([0.02, 0.98], 400) for name in "ab"}
    table = pd.DataFrame(guesses | {"outcome": generator.integers(2, size=400)})
    assert "far worse than" in tc.backtest(table).advice.text
    assert "far worse than" in tc.forecast(table)._repr_html_()


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (SEASON, {}),
        (IN_PERCENT, {"percent": True}),
        (SEASON.assign(**SEASON[["a", "b", "c"]].round()), {}),
        (SEASON.assign(even=0.5), {"keep": ["a", "even"]}),
        (SEASON.assign(timid=0.5 + (SEASON["a"] - 0.5) / 20), {}),
        (SEASON.rename(columns={"a": "gpt-low", "b": "gpt-high"}), {}),
    ],
)
def test_an_ordinary_table_draws_none(table, options):
    assert tc.backtest(table, learner="wsu", **options).warnings == []


def test_real_revisions_with_ids_and_notes_draw_none():
    rows = [("e", who, 0.1 * time, time, f"{who}{time}") for who in "ab" for time in (6, 7)]
    table = pd.DataFrame(rows, columns=["event", "forecaster", "probability", "submitted_at", "id"])
    assert tc.backtest(table.assign(outcome=1, opens_at=6, locks_at=9)).warnings == []


def test_a_long_table_read_as_wide_is_pointed_out():
    table = pd.DataFrame({"user": list("abab"), "p": [0.1, 0.2, 0.7, 0.6], "outcome": [0, 0, 1, 1]})
    with pytest.raises(tc.InputError, match="'user' may name forecasters"):
        tc.backtest(table.assign(confidence=[0.3, 0.5, 0.4, 0.9]))


FORM = pd.DataFrame({"forecaster": ["a", "b", "c", "outcome"], "Q1": [70, 20, 40, 1]})


@pytest.mark.parametrize(
    ("table", "options", "warning"),
    [
        (LONG, {"withdrawn": "x"}, "took nothing back"),
        (LONG.assign(Withdrawn=LONG.index < 2), {}, "where='Withdrawn=VALUE'"),
        (
            LONG.assign(submitted_at="2020-01-01", withdrawn_at=["1970-01-01", *[""] * 119]),
            {},
            "means never",
        ),
        (with_cell(0.3, IN_PERCENT), {"percent": True}, "0.3 was read as 0.3%"),
        (
            FORM.assign(Entry=[1, 2, 3, None]),
            {"by_person": True, "percent": True},
            "number or mark responses: 'Entry'",
        ),
    ],
)
def test_what_may_have_been_missed_draws_a_warning(table, options, warning):
    assert warning in " ".join(tc.backtest(table, learner="wsu", **options).warnings)


@pytest.mark.parametrize(
    ("table", "options", "says"),
    [
        (LONG, {"outcomes": SEASON.rename(columns={"event": "id"})}, "rename one"),
        (LONG.assign(withdrawn_at=False), {}, "Name one that holds times"),
        (FORM[:3], {"by_person": True, "outcomes": FORM[3:]}, "a column for each question"),
        (
            FORM.replace({"c": "Closes", 40: "2024-01-01"}),
            {"by_person": True, "percent": True},
            "locks_at='Closes'",
        ),
    ],
)
def test_a_refusal_says_what_would_work(table, options, says):
    with pytest.raises(tc.InputError, match=says):
        tc.backtest(table, **options)
