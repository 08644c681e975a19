"""Tables of numbers, in each shape and as people write them."""

import numpy as np
import pandas as pd
import pytest
from numbers_oracle import season

import truecast as tc

LEVELS = "0.1,0.5,0.9"
LONG = season(0, days=4, delay=0).drop(columns="resolves_at")
TERMS = ["event", "outcome", "locks_at"]


def with_a_column_each(heading):
    return LONG.pivot(index=[*TERMS, "forecaster"], columns="level", values="value").rename(
        columns=heading
    )


def wide(heading):
    table = LONG.assign(name=list(map(heading, LONG.forecaster, LONG.level)))
    return table.pivot(index=TERMS, columns="name", values="value")


def figures(table, **options):
    result = tc.backtest(table, **options)
    errors = dict(result.leaderboard[["forecaster", "error"]].to_numpy())
    return [*result.forecasts.consensus, *(errors[name] for name in sorted(errors))]


def read(tmp_path, text, **options):
    """The one forecaster's numbers, and the outcomes."""
    (tmp_path / "t.csv").write_text(text)
    found = tc.backtest(tmp_path / "t.csv", numbers=True, **options).forecasts
    return found.consensus.tolist(), found.outcome.tolist()


NIXTLA = {0.1: "-lo-80", 0.5: "", 0.9: "-hi-80"}
SHAPES = {
    "levels in per cent": (LONG.assign(level=LONG.level.map("{:.0%}".format)), {"level": "level"}),
    "rows in any order": (LONG.sort_values(["event", "value"]), {"level": "level"}),
    "q10": (with_a_column_each(lambda x: f"q{100 * x:.0f}"), {"levels": LEVELS}),
    "P10": (with_a_column_each(lambda x: f"P{100 * x:.0f}"), {"levels": LEVELS}),
    "0.1": (with_a_column_each(str), {"levels": [0.1, 0.5, 0.9]}),
    "a_q10": (wide(lambda name, x: f"{name}_q{100 * x:.0f}"), {"levels": LEVELS}),
    "scoringutils": (
        LONG.set_axis(
            ["place", "model", "quantile_level", "predicted", "observed", "forecast_date"], axis=1
        ),
        {"numbers": True},
    ),
    "Nixtla": (
        wide(lambda name, x: name + NIXTLA[x])
        .rename_axis(["unique_id", "y", "cutoff"])
        .assign(ds=lambda table: table.index.get_level_values("cutoff")),
        {"numbers": True},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}], ids=["points", "commas"])
def test_every_shape_gives_the_same_figures(tmp_path, shape, style):
    table, options = SHAPES[shape]
    table.to_csv(tmp_path / "t.csv", index=table.index.nlevels > 1, **style)
    expected = figures(LONG, level="level")
    assert figures(tmp_path / "t.csv", **options) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("name", ["value", "forecast", "predicted"])
def test_single_numbers_long_and_wide(tmp_path, name):
    single = LONG[LONG.level == 0.5].drop(columns="level")
    across = single.pivot(index=TERMS, columns="forecaster", values="value").reset_index()
    across.to_excel(tmp_path / "t.xlsx", index=False)
    found = figures(tmp_path / "t.xlsx", numbers=True)
    assert found == pytest.approx(figures(single.rename(columns={"value": name}), numbers=True))
    misses = (single.value - single.outcome).abs().groupby(single.forecaster).mean()
    assert found[-5:] == pytest.approx(misses.tolist())


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["-5", "−2.5", "(300)", "+4", "1e3"], [-5, -2.5, -300, 4, 1000]),
        (["1,500", "1,250.5", "980"], [1500, 1250.5, 980]),
        (["1.500", "1.250,5", "980"], [1500, 1250.5, 980]),
        (["1,500", "2,25"], [1.5, 2.25]),
        (["1.500", "2.25"], [1.5, 2.25]),
        (["1,500", "1,200,000"], [1500, 1200000]),
        (["1 500", "1'250", "1\N{NARROW NO-BREAK SPACE}000,5"], [1500, 1250, 1000.5]),
        (["$1,200.50", "-$3", "7"], [1200.5, -3, 7]),
        (["$(300)", "$ (1,200.50)", "$-", "$ -"], [-300, -1200.5, 0, 0]),
        (["3.5%", "4%"], [3.5, 4]),
    ],
    ids=str,
)
def test_numbers_read_as_people_mean_them(tmp_path, cells, expected):
    rows = "".join(f'e{n},"{cell}","{cell}"\n' for n, cell in enumerate(cells))
    assert read(tmp_path, f"event,a,outcome\n{rows}") == (expected, expected)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1,500", "980"], "could be 1500 or 1.5"),
        (["1.500", "1200", "980"], "could be 1500 or 1.5"),
        (["1,500", "2,5", "2.5"], "could be 1500 or 1.5"),
        (["(300)", "-"], "a dash is 0"),
        (["$5", "€6"], "another unit"),
        (["5%", "0.05"], "another unit"),
        (["5", "12k"], "not a number"),
        (["5", "10-20"], "not a number"),
        (["5", "inf"], "not a number"),
    ],
    ids=str,
)
def test_a_number_that_could_mean_two_things_stops_the_run(tmp_path, cells, cause):
    rows = "".join(f'e{n},"{cell}",0\n' for n, cell in enumerate(cells))
    with pytest.raises(tc.InputError, match=cause):
        read(tmp_path, f"event,a,outcome\n{rows}")


def test_points_between_semicolons_may_mark_thousands(tmp_path):
    text = "event;a;outcome\ne;1.200;1.150\n"
    with pytest.raises(tc.InputError, match="could be 1200 or 1"):
        read(tmp_path, text)
    assert read(tmp_path, text, decimal_mark="comma") == ([1200], [1150])
    assert read(tmp_path, text.replace(";", ",")) == ([1.2], [1.15])


def test_a_typed_number_is_never_read_as_thousands():
    with pytest.raises(tc.InputError, match="Make every cell a number"):
        tc.backtest(
            pd.DataFrame({"a": [1.125], "outcome": [2]}), numbers=True, decimal_mark="comma"
        )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("place,model,sample_id,predicted,observed\nx,a,1,90,100\n", "samples"),
        ("event,a_q1,a_q2,a_q3,outcome\ne,1,2,3,2\n", "quartiles end in q25"),
    ],
)
def test_what_only_looks_like_quantiles_is_refused(tmp_path, text, cause):
    with pytest.raises(tc.InputError, match=cause):
        read(tmp_path, text)


SALES = pd.DataFrame({"a": [100, 200, 150], "b": [120, 186, 140], "outcome": [110, 190, 160]})
STRAYS = {"price": [4.9, 3.9, 4.9], "sku": [40112, 40987, 40112], "store": [7031, 7002, 7040]}


@pytest.mark.parametrize("run", [tc.backtest, tc.forecast])
@pytest.mark.parametrize("strays", [["price"], ["sku", "store"], [*STRAYS]])
def test_a_column_of_something_else_stops_the_run(run, strays):
    table = SALES.assign(**{name: STRAYS[name] for name in strays})
    with pytest.raises(tc.InputError, match="nowhere near") as refusal:
        run(table, numbers=True)
    assert [name for name in table if f"'{name}'" in str(refusal.value.options)] == strays
    assert figures(table, numbers=True, ignore=strays)[3:] == pytest.approx([10, 34 / 3])
    assert len(tc.backtest(table, numbers=True, keep=["a", *strays]).leaderboard) == len(strays) + 1


@pytest.mark.parametrize(
    "table",
    [
        SALES.assign(c=[150, 150, 150]),
        SALES.assign(c=[1e300, 195, 155]),
        SALES.assign(c=[1e300, None, None]),
        {"a": [0] * 20, "b": [0.1] * 20, "c": [0.3] * 20, "outcome": [0] * 16 + [1, 2, 0, 3]},
        {"a": [0] * 3, "b": [0] * 3, "c": [0.3] * 3, "outcome": [0] * 3},
    ],
    ids=["dull", "one slip", "only a slip", "sparse demand", "no demand"],
)
def test_a_poor_forecaster_does_not_stop_the_run(table):
    assert {*tc.backtest(pd.DataFrame(table), numbers=True).leaderboard.forecaster} == {*"abc"}


def test_columns_of_quantiles_are_forecasts_however_far_off():
    table = SALES.assign(a_q90=SALES.a + 9, b_q90=SALES.b + 9, c=[4, 3, 4], c_q90=[5, 6, 7])
    assert {*tc.backtest(table, levels="0.5,0.9").leaderboard.forecaster} == {*"abc"}


@pytest.mark.parametrize(
    ("table", "options"), [(LONG, {"level": "level"}), (with_a_column_each(str).reset_index(), {})]
)
def test_a_level_that_nobody_gives_is_named(table, options):
    with pytest.raises(tc.InputError, match=r"asks for 0\.95, .* levels are 0\.1,0\.5,0\.9$"):
        tc.backtest(table, levels="0.1,0.5,0.95", **options)


@pytest.mark.parametrize(("mark", "expected"), [("point", 1500), ("comma", 1.5)])
def test_the_decimal_mark_settles_it(tmp_path, mark, expected):
    assert read(tmp_path, 'event,a,outcome\ne,"1,500",3\n', decimal_mark=mark)[0] == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "event,a,b,outcome\ne,1008,990,1001\n",
        "event,forecaster,value,outcome\ne,a,1008,1001\n",
        "event,forecaster,probability,outcome\ne,a,1008,1001\n",
        "event,a,b,outcome\ne,0.4,0.2,0.31\n",
        "event,a,b,outcome\ne,-4,0.2,\n",
    ],
)
def test_a_table_of_numbers_is_told_to_say_so(cli, tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    status, _, message = cli("forecast t.csv")
    assert status == 2 and "--numbers" in message


def test_columns_of_quantiles_are_not_taken_for_forecasters():
    with pytest.raises(tc.InputError, match="look like quantiles"):
        tc.backtest(SHAPES["a_q10"][0].reset_index(), numbers=True)


def test_levels_are_those_that_most_reports_give_and_the_rest_are_counted():
    given = {"a": {0.1: 1, 0.5: 2, 0.7: 99}, "b": {0.1: 4, 0.5: 3}, "c": {0.5: 50}}
    rows = [("e", name, *pair, 2) for name, said in given.items() for pair in said.items()]
    table = pd.DataFrame(rows, columns=["event", "forecaster", "level", "value", "outcome"])
    result = tc.backtest(table, level="level")
    assert result.forecasts[["level", "median"]].to_numpy().tolist() == [[0.1, 2], [0.5, 3]]
    assert result.dropped == {"incomplete": 1}
    assert any("'c' (1)" in each for each in result.warnings)
    assert any("sorted" in each for each in result.warnings)
    assert tc.backtest(table, level="level", levels="0.5").forecasts["median"].tolist() == [3]


def test_a_range_in_two_columns_puts_units_on_one_footing():
    table = pd.DataFrame({"a": [6, 700], "outcome": [5, 400], "low": 0, "high": [10, 1000]})
    assert tc.backtest(table, range="low,high").leaderboard.error.tolist() == pytest.approx([0.2])
    with pytest.raises(tc.InputError, match="every number needs a range"):
        tc.backtest(table.assign(low=[0, None], high=[10, None]), range="low,high")


def test_the_log_scale_refuses_a_negative_outcome(tmp_path):
    with pytest.raises(tc.InputError, match="none below 0"):
        read(tmp_path, "event,a,outcome\ne,5,-1\n", scale="log")


def test_known_after_delays_learning():
    days = pd.Timestamp("2030-01-01") + pd.to_timedelta(LONG.locks_at, unit="D")
    table = LONG.assign(locks_at=days, resolves_at=days)
    late = figures(table.assign(resolves_at=days + pd.Timedelta(days=2)), level="level")
    assert figures(table, level="level", known_after="2d") == late != figures(table, level="level")


@pytest.mark.parametrize("chances", [False, True])
def test_a_compared_forecaster_is_no_input(chances):
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.random((30, 3)), columns=["a", "b", "official"])
    table["outcome"], table.loc[:9, "official"] = generator.integers(2, size=30), None
    result = tc.backtest(table, numbers=not chances, compare="official")
    without = tc.backtest(table.drop(columns="official"), numbers=not chances).forecasts
    pd.testing.assert_frame_equal(result.forecasts, without)
    errors = table.assign(ours=without.consensus).sub(table.outcome, axis=0)[10:].abs()
    means = (errors ** (1 + chances)).mean()
    (row,) = result.to_dict()["compared"]
    assert (row["name"], row["events"]) == ("official", 20)
    assert [row["error"], row["consensus"]] == pytest.approx([means.official, means.ours])
    ratios = dict(result.leaderboard[["forecaster", "error_ratio"]].to_numpy())
    assert ratios == pytest.approx(dict(means[["a", "b"]] / means.official))


def test_a_level_that_comes_again_is_a_repeat_or_a_conflict():
    assert figures(pd.concat([LONG, LONG[:4]]), level="level") == figures(LONG, level="level")
    with pytest.raises(tc.InputError, match="two different forecasts"):
        tc.backtest(pd.concat([LONG, LONG[:1].assign(value=0)]), level="level")


def test_a_revision_is_a_whole_report_at_its_own_time():
    early = LONG.assign(submitted_at=LONG.locks_at - 1, value=LONG.value + 9)
    table = pd.concat([early, LONG.assign(submitted_at=LONG.locks_at)])
    assert figures(table, level="level", at_lock=True) == figures(LONG, level="level")
    errors = [
        tc.backtest(x, level="level").leaderboard.set_index("forecaster").error
        for x in (table, early)
    ]
    assert dict(errors[0]) == pytest.approx(dict(errors[1]))
