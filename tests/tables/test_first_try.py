"""Ordinary files give the right result, or a stop whose own command does."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, golden, suggested

import truecast as tc


@pytest.fixture
def run(cli, tmp_path):
    for case in (*CASES.glob("*/*"), *CASES.glob("ms_forms*")):
        shutil.copy(case, tmp_path)
    for name, chances in {"north": (0.8, 0.3), "south": (0.4, 0.5)}.items():
        (folder := tmp_path / "round_in_name" / name).mkdir(parents=True)
        for day, chance in zip(("06", "13"), chances, strict=True):
            text = f"place,probability\nharbour,{chance}\n"
            (folder / f"2031-01-{day}-{name}.csv").write_text(text)
    return lambda arguments: cli("backtest --json", *shlex.split(arguments))


@pytest.fixture
def read(cli):
    def backtest(text, arguments=""):
        Path("t.csv").write_text(text, encoding="utf-8")
        return cli("backtest t.csv --json", *shlex.split(arguments))

    return backtest


def mean_of(result):
    return next(row["brier"] for row in result["strategies"] if row["name"] == "mean")


def errors_of(result):
    return {row["forecaster"]: row["brier"] for row in result["leaderboard"]}


ROUNDS = "round_in_name --forecaster-from folder --outcomes round_in_name_key.csv"
SCORELINE = "outcome_as_scoreline.csv --options Home,Draw,Away --locks-at day"


@pytest.mark.parametrize(
    ("arguments", "events", "forecasters", "mean"),
    [
        ("sameday.csv --date-means end", 1, 3, 0.16),
        ("sameday.csv --date-means start", 1, 2, 0.3025),
        ("date_only_resolution.csv --date-means end", 1, 2, 0.09),
        ("week_wrap.csv --option option --ordered", 1, 2, 0.1875),
        ("low_high_columns.csv --keep *_final", 24, 2, 0.231381),
        ("low_high_columns.csv --ignore *_min --ignore *_MAX", 24, 2, 0.231381),
        ("margin_column.csv --ignore season --ignore margin", 24, 2, 0.231381),
        ("rationale.csv", 1, 2, 0.3025),
        ("array.json", 1, 2, 0.16),
        ("outcome_from_scores.csv --locks-at day --outcome-from home_goals,away_goals", 2, 2, 0.16),
        (f"{SCORELINE} --outcome-from score", 1, 2, 0.12),
        (f"{ROUNDS} --from-name round --event place --event round", 2, 2, 0.16),
        ("two_column_forecaster.csv --forecaster model --forecaster prompt", 1, 4, 0.25),
        ("two_column_forecaster.csv --forecaster model --forecaster prompt --keep n*", 1, 2, 0.09),
        ("blank_time_column.csv", 1, 2, 0.16),
        ("epsilon.csv", 2, 2, 0.05125),
        ("float_ids.csv --outcomes float_ids_key.csv", 1, 2, 0.16),
        ("seven_decimals.csv", 2, 1, 0.1),
        ("revision_warning.csv", 4, 2, 0.29),
    ],
)
def test_the_right_result(run, arguments, events, forecasters, mean):
    result = run(arguments).json
    assert (result["events"], result["forecasters"]) == (events, forecasters)
    assert mean_of(result) == pytest.approx(mean, abs=5e-7)
    assert "check the table" not in result["advice"]["text"]
    assert "--event" not in " ".join(result["warnings"])


@pytest.mark.parametrize(
    ("arguments", "says", "mean"),
    [
        ("low_high_columns.csv", ["'north_min', 'north_max'", "--keep '*_final'"], 0.231381),
        ("margin_column.csv --ignore season", ["'margin' barely varies"], 0.231381),
        ("margin_column.csv", ["'margin' barely varies", "--ignore season"], 0.231381),
        ("flag_columns.csv", ["'closed_roof' and 'cup_tie'", "only 0 and 1"], 0.216057),
        ("outcome_copy.csv", ["'host_won' equals the outcome"], 0.216057),
        ("constant_column.csv", ["'lead_days' never changes"], 0.282772),
        ("outcome_from_scores.csv", ["--outcome-from home_goals,away_goals"], 0.16),
        (f"{SCORELINE} --outcome score", ["--outcome-from score"], 0.12),
        ("outcome_as_scoreline.csv", ["--options Home,Draw,Away"], 0.12),
        ("two_column_forecaster.csv", ["--forecaster model --forecaster prompt"], 0.25),
        ("round_in_name", ["--from-name round", "--forecaster-from folder"], 0.16),
        ("float_ids.csv --outcomes float_ids_key.csv --event evnt", ["--event event"], 0.16),
        ("form_responses.csv", ["--outcomes form_responses_key.csv", "--by-person"], 0.078889),
        ("ms_forms_quiz.csv", ["--submitted-at 'Completion time'", "--forecaster Name"], 0.125),
        ("form_with_answer_row.csv", ["--by-person"], 0.078889),
        ("entry_alder.csv entry_birch.csv", ["--forecaster-from file"], 0.14125),
        ("end_time.csv", ["--withdrawn-at end_time"], 0.065),
    ],
)
def test_a_stop_comes_with_a_command_that_gives_the_right_result(run, cli, arguments, says, mean):
    stop = run(arguments)
    assert [words for words in says if words not in stop.err] == [] and "--void 2-0" not in stop.err
    assert mean_of(cli(*suggested(stop)).json) == pytest.approx(mean, abs=5e-7)


@pytest.mark.parametrize(
    ("case", "whose"), [("sameday", "'ana' on 'q1'"), ("date_only_resolution", "'a' on 'q'")]
)
def test_a_forecast_on_the_day_of_a_date_stops(run, case, whose):
    message = run(f"{case}.csv").err
    assert whose in message and "--date-means end" in message and "--date-means start" in message
    frame = pd.read_csv(f"{case}.csv")
    dated = "locks_at" if case == "sameday" else "resolves_at"
    frame[dated] = pd.to_datetime(frame[dated])
    with pytest.raises(tc.InputError, match="date_means"):
        tc.backtest(frame)
    ended = tc.backtest(frame, date_means="end").to_dict()
    assert mean_of(ended) == mean_of(run(f"{case}.csv --date-means end").json)


TIMED = (
    "event,forecaster,probability,submitted_at,locks_at,outcome\nq,a,0.5,2026-03-01 09:00Z,{1},1\n"
)
TIMED += "q,b,0.9,{0},{1},1\n"


@pytest.mark.parametrize(
    ("made", "lock", "arguments", "counts"),
    [
        ("2026-03-09 09:00Z", "2026-03-09 00:00Z", "", False),
        ("2026-03-10 09:00Z", "2026-03-09", "--zone UTC", False),
        ("2026-03-09", "2026-03-09", "--zone UTC", True),
        ("2026-03-09 17:50", "2026-03-09 17:00Z", "--zone Europe/Berlin", True),
        ("2026-07-09 18:50", "2026-07-09 17:00Z", "--zone europe/berlin", True),
        ("2026-03-09 18:10", "2026-03-09 17:00Z", "--zone +01:00", False),
        ("2026-03-09 13:10", "2026-03-09 17:00Z", "--zone America/New_York", False),
        # The clocks go forward, so that day has 23 hours.
        ("2026-03-29 21:59Z", "2026-03-29", "--zone Europe/Berlin --date-means end", True),
        ("2026-03-29 22:01Z", "2026-03-29", "--zone Europe/Berlin --date-means end", False),
    ],
)
def test_whether_a_forecast_is_in_time(read, made, lock, arguments, counts):
    assert ("b" in errors_of(read(TIMED.format(made, lock), arguments).json)) == counts


def test_a_zone_that_decides_it_is_asked_for(read):
    for made in ("2026-03-09 17:50", "2026-03-09 13:10"):
        assert "'b' on 'q'" in (message := read(TIMED.format(made, "2026-03-09 17:00Z")).err)
        assert "--zone Europe/Berlin" in message
    text = TIMED.format("2026-03-07 17:50", "2026-03-09 17:00Z")
    assert read(text).json["forecasts"] == 2
    assert "Did you mean Europe/Berlin?" in read(text, "--zone Berlin").err


def test_a_period_is_in_the_zone_too(read):
    text = "a,b,outcome,locks_at\n.2,.4,1,2026-03-01 00:30\n.3,.8,0,2026-02-28 23:30\n"
    result = read(text, "--zone Asia/Tokyo --since 2026-03-01").json
    assert errors_of(result) == pytest.approx({"a": 0.64, "b": 0.36})


def test_rows_sorted_by_outcome_are_shuffled_by_the_seed(run):
    first, again, other = (run(f"sorted_by_outcome.csv --seed {n}").json for n in (0, 0, 1))
    control = run("sorted_control.csv").json
    assert first == again and first["consensus"] != other["consensus"]
    assert "switch" not in {each["advice"]["code"] for each in (first, other, control)}
    assert "shuffled" in " ".join(first["warnings"]) and "shuffled" not in str(control["warnings"])


@pytest.mark.parametrize(
    ("outcomes", "ids", "options", "is_shuffled"),
    [
        ([0] * 80 + [1] * 9 + [0] * 90 + [1] * 21, range(200), {}, False),
        ([0] * 199 + [1], range(200), {}, False),
        ([1] * 60 + [0] * 140, range(200), {}, True),
        ([0] * 140 + [1] * 60, pd.date_range("2020-01-01", periods=200), {}, False),
        (np.arange(200) / 99, range(200), {"numbers": True}, False),
        (np.arange(200) / 99, np.arange(200) * 7 % 200, {"numbers": True}, True),
    ],
)
def test_only_a_sort_is_shuffled(outcomes, ids, options, is_shuffled):
    said = np.random.default_rng(0).uniform(0.3, 0.7, (200, 2))
    table = pd.DataFrame(said, columns=["a", "b"]).assign(event=ids, outcome=outcomes)
    order = tc.backtest(table, **options).forecasts["event"].tolist()
    assert (order != [str(each) for each in ids]) == is_shuffled


def by_option(*reports, outcome):
    rows = [
        f'q,f{n},"{x}",{p},{outcome}' for n, each in enumerate(reports) for x, p in each.items()
    ]
    return "\n".join(["event,forecaster,option,probability,outcome", *rows])


@pytest.mark.parametrize(
    "reports",
    [
        [{1: 0, 10: 1, 2: 0}, {1: 0, 10: 0, 2: 1}],  # In the alphabet's order.
        [{2: 0, 10: 1, 1: 0}, {1: 0, 10: 0, 2: 1}],  # In no one order.
        [{10: 1, 1: 0, 2: 0}],  # The likeliest first.
        [{10: 1}, {1: 1}, {2: 1}],
    ],
)
def test_other_orders_of_numbers_are_sorted(read, reports):
    result = read(by_option(*reports, outcome=1), "--option option --ordered").json
    assert errors_of(result)["f0"] == 1


def test_a_bin_holds_the_edge_that_its_name_says(run):
    result = run("left_closed_bins.csv --option option --bins 1,2").json
    assert errors_of(result) == {"right": 0, "wrong": 0.5}


@pytest.mark.parametrize(
    ("names", "arguments", "of_ten", "of_twenty"),
    [
        (["low", "mid", "high"], "", 0, 1),
        (["low", "mid", "high"], "--bins-include lower", 1, 2),
        (["(0,10]", "(10,20]", "(20,inf)"], "", 0, 1),
        (["(-inf, 10)", "[10, 20)", "[20, inf)"], "", 1, 2),
        (["[0,10)", "[10,20)", "[20,100)"], "--bins-include upper", 0, 1),
        (["under 10", "10-20", "over 20"], "", 1, 1),
        (["0-9", "10-19", "20+"], "", 1, 2),
        (["0-10", "10-20", "20 or more"], "", 0, 2),
        (["<=10", "11 to 20", ">20"], "", 0, 1),
        (["low (0-10)", "mid (10-20)", "high (20-30)"], "", 0, 1),
    ],
)
def test_which_bin_an_edge_falls_in(read, names, arguments, of_ten, of_twenty):
    sure = [{name: int(name == each) for name in names} for each in names]
    for outcome, place in ((10, of_ten), (20, of_twenty)):
        text = by_option(*sure, outcome=outcome)
        result = read(text, f"--option option --bins 10,20 {arguments}").json
        assert errors_of(result)[f"f{place}"] == 0
        if not arguments:
            assert tc.score(sure[place], outcome, bins=[10, 20]) == 0


def test_a_winner_that_someone_was_never_offered_is_named_beside_the_advice(run, read):
    assert (
        "'a' gave none to 'elm'" in run("option_added.csv --option option").json["advice"]["text"]
    )
    text = Path("option_added.csv").read_text().replace(",elm\n", ",oak\n")
    assert "check the table" not in read(text, "--option option").json["advice"]["text"]


def test_chances_that_are_100_times_too_small_stop_until_kept(run, cli):
    stop = run("hundredth.csv")
    assert "'east'" in stop.err and "100 times too small" in stop.err
    assert errors_of(cli(*suggested(stop)).json).keys() == {"north", "south"}
    kept = run("hundredth.csv --keep north --keep south --keep east").json
    assert kept["forecasters"] == 3 and "east" not in str(kept["warnings"])


def test_outcomes_in_partitions_are_as_in_one_file(tmp_path):
    said = pd.DataFrame({"place": "x", "target": ["cases", "deaths/day"], "a": 0.8, "b": 0.4})
    key = pd.DataFrame({"place": ["x"], "target": ["deaths/day"], "outcome": [1]})
    key.to_parquet(tmp_path / "key", partition_cols=["target"])
    for outcomes in (key, tmp_path / "key"):
        result = tc.backtest(said, event=["place", "target"], outcomes=outcomes)
        assert result.forecasts["event"].tolist() == ["x | deaths/day"]
        assert result.dropped == {"unresolved_event": 2}


def test_outcomes_must_say_which_round_they_are_for(run):
    Path("key.csv").write_text("place,outcome\nharbour,1\n")
    options = "--forecaster-from folder --from-name round --event place --event round"
    assert "key.csv has no column 'round'" in run(f"round_in_name {options} --outcomes key.csv").err
    shutil.copy("key.csv", "key_20310113.csv")
    assert mean_of(run(f"round_in_name {options} --outcomes key_2*").json) == pytest.approx(0.36)


@pytest.mark.parametrize(
    ("ours", "theirs", "scored"),
    [
        (["1.0", "2.0"], ["1", "2"], ["1", "2"]),
        (["1", "007"], ["1.0", "7"], ["1"]),
        (["1", "1.0"], ["1"], ["1"]),
        (["Rain?", "q 2"], ["rain?", "q\xa02"], ["Rain?", "q 2"]),
    ],
)
def test_ids_that_two_files_spell_differently(ours, theirs, scored):
    said = pd.DataFrame({"event": ours, "a": 0.8, "b": 0.4})
    result = tc.backtest(said, outcomes=pd.DataFrame({"event": theirs, "outcome": 1}))
    assert result.forecasts["event"].tolist() == scored
    assert ("taken as one" in " ".join(result.warnings)) == (ours != ["1", "1.0"])


FORM = "Name,Will it rain?,Frost?\nAna Lee,0.8,0.1\nbo,0.4,0.5\n"
KEY = "event,outcome\nWill it rain?,1\nFrost?,0\n"


@pytest.mark.parametrize(
    ("form", "key"),
    [
        (FORM, KEY.lower()),
        (FORM.replace(" ", "\xa0"), KEY),
        (FORM.replace("0.8", "０．８"), KEY),
        (FORM + "Average,0.6,0.3\nTotal,1.2,#REF!\n", KEY + "Total,1\n"),
        (f"```csv\n{FORM}```\n", KEY),
    ],
)
def test_a_form_as_people_save_it_is_as_a_clean_one(read, form, key):
    Path("key.csv").write_text(key, encoding="utf-8")
    result = read(form, "--by-person --forecaster Name --outcomes key.csv").json
    assert errors_of(result) == pytest.approx({"Ana Lee": 0.025, "bo": 0.305})


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    table = pd.DataFrame({"event": ["q"], "a": [0.8], "b": [0.4], "outcome": [1]})
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        notes = pd.DataFrame({"column": ["event", "version"], "is": ["the question", 2]})
        notes.to_excel(book, sheet_name="Read me", index=False)
        table.to_excel(book, sheet_name="Sheet2", index=False)
    assert mean_of(tc.backtest(tmp_path / "t.xlsx").to_dict()) == pytest.approx(0.16)


def test_a_cell_may_hold_what_looks_like_rows(read):
    text = 'event,a,b,outcome,note\nq,.8,.4,1,"as in\nr,.1,.2,0,x\n""so"" 1,2" \nr,.3,.5,0,\n'
    assert mean_of(read(text).json) == pytest.approx(0.16)
    dittos = read('event,a,b,outcome,note\nq,.8,.4,1,"\nr,.1,.2,0,"\n').json
    assert "lines 2 to 3: quotation marks make these one row" in " ".join(dittos["warnings"])


def test_a_last_event_called_total_is_left_out_only_if_it_adds_up(read):
    text = "event,a,b,outcome\nSpread,.6,.3,1\nMoneyline,.2,.4,0\nTotal,{},1\n"
    assert read(text.format(".8,.7")).json["events"] == 2
    assert suggested(read(text.format(".55,.3")))[-2:] == ["--drop-event", "Total"]
    assert [read(text.format(x), "--keep *").json["events"] for x in (".8,.7", ".55,.3")] == [3, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 0.5},\n]', "not valid JSON"),
        ('[{"a": ' + "1" * 5000 + "}]", "a number too long"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["trailing comma", "long number", "deep"],
)
def test_json_that_cannot_be_read_is_told_why(tmp_path, text, cause):
    (tmp_path / "t.json").write_text(text)
    with pytest.raises(tc.InputError, match=cause):
        tc.backtest(tmp_path / "t.json")


def test_small_whole_numbers_are_no_counter():
    table = pd.DataFrame({"a": [1, 2, 1, 3, 2], "b": [2, 2, 1, 2, 3], "outcome": [1, 3, 0, 2, 2]})
    assert len(tc.backtest(table, numbers=True).leaderboard) == 2


def test_a_wildcard_takes_no_counter_for_a_forecaster(run):
    assert errors_of(run("margin_column.csv --keep *").json).keys() == {"north", "south", "margin"}


def test_a_wildcard_does_not_vouch_for_what_it_happens_to_match(run):
    assert "'host_won' equals the outcome" in run("outcome_copy.csv --keep *o*").err


def test_a_folders_name_is_a_column_only_in_a_partitioned_set(tmp_path):
    (folder := tmp_path / "temp=0.5").mkdir()
    for name in "qr":
        (folder / f"{name}.csv").write_text(f"event,a,b,outcome\n{name},0.8,0.4,1\n")
    assert set(tc.backtest(folder).leaderboard["forecaster"]) == {"a", "b"}


@pytest.mark.parametrize(
    ("scores", "outcomes"),
    [
        (["2-2", "10:9", "0 – 1"], [0, 1, 0]),
        (["1-0", "", "cancelled"], [1]),
        (["1-0", "2-1 (aet)"], "line 3, column 'score': '2-1 (aet)' is no score"),
        (["1-0", "postponed"], "--void postponed"),
    ],
)
def test_outcomes_from_a_scoreline(read, scores, outcomes):
    text = "a,b,score\n" + "".join(f"0.8,0.4,{score}\n" for score in scores)
    found = read(text, "--outcome-from score")
    if isinstance(outcomes, str):
        assert outcomes in found.err
    else:
        assert mean_of(found.json) == pytest.approx(np.mean((0.6 - np.array(outcomes)) ** 2))


def test_half_a_score_or_a_code_is_refused(read):
    for scores in ("1,", "-1,-1"):
        assert "are not two scores" in read(f"a,b,x,y\n.8,.4,{scores}\n", "--outcome-from x,y").err


def test_a_column_that_no_scored_event_fills_draws_no_advice_to_drop_them_all(read):
    text = "event,a,b,outcome,resolves_at,w\nq,.8,.4,1,,\nr,.3,.5,,2031-01-01,\n"
    assert "--ignore resolves_at" in (message := read(text).err) and "--drop-event" not in message
    assert "blank in every row" in read(text, "--ignore resolves_at --weight w").err


def test_unused_dates_stop_only_if_they_would_change_the_replay(read, cli):
    rows = ["2026-01-01,.8,.4,1", "2026-01-02,.3,.5,0"]
    assert read("\n".join(["date,a,b,outcome", *rows])).status == 0
    stop = read("\n".join(["date,a,b,outcome", *rows[::-1]]))
    assert suggested(stop)[-2:] == ["--locks-at", "date"] and cli(*suggested(stop)).status == 0


def test_a_command_replaces_what_was_wrong_and_keeps_the_rest(read):
    text = 'Game No,"who\nsaid",Win Chance,Result\n1,a,80,1\n1,b,40,1\n2,a,30,0\n2,b,50,0\n'
    stop = read(text, "--outcome=Reslt --probability 'Win Chanse' --seed 3")
    assert suggested(stop) == [
        *("backtest", "t.csv", "--json", "--seed", "3", "--event", "Game No"),
        *("--forecaster", "who said", "--probability", "Win Chance", "--outcome", "Result"),
        "--percent",
    ]


def test_an_outcome_of_minus_one_is_guessed_only_beside_0_and_1(run, read):
    assert "truecast backtest" not in run("void_minus_one.csv").err
    assert suggested(read("a,b,outcome\n.8,.4,1\n.3,.5,0\n.1,.2,-1\n"))[-1] == "--void=-1"


def test_python_is_told_the_same_in_keywords():
    table = pd.DataFrame({"q": [1, 1, 2, 2], "user": [*"abab"], "p": [0.8, 0.4, 0.3, 0.5]})
    with pytest.raises(tc.InputError) as stop:
        tc.backtest(table.assign(result=[1, 1, 0, 0]))
    assert "no column 'event', 'forecaster', 'probability' or 'outcome'" in str(stop.value)
    typed = str(stop.value).rpartition(" add ")[2]
    assert typed == "event=['q'], forecaster=['user'], probability='p', outcome='result'"
    with pytest.raises(tc.InputError, match="No column looks like the outcome"):
        tc.backtest(table)


@pytest.mark.parametrize(
    ("table", "name", "choice"),
    [
        ("flares_c1.csv", "flares_c1", ""),
        ("afl_tips.csv", "afl", ""),
        ("afl_games.csv", "afl", ""),
        ("metaculus_pros.csv", "metaculus_pros", ""),
        ("forecastbench_forecasts.csv", "forecastbench", ""),
        ("predictionbook_forecasts.csv", "predictionbook", ""),
        ("gjp_forecasts.csv", "gjp", ""),
        ("football", "football", ""),
        ("flu_hub", "flu_hub", "--bins 2.5,5,7.5"),
        ("flu_hub/model-output", "flu_hub", "--bins 2.5,5,7.5"),
        ("power_prices.csv", "power_prices", ""),
    ],
)
def test_each_real_table_is_told_its_command(cli, real_data, table, name, choice):
    stop = cli("backtest --json", real_data / table)
    assert choice.partition(" ")[0] in stop.err
    found = cli(*suggested(stop), *choice.split()).json
    words = shlex.split((golden("decisions") | golden("programmes"))[name]["arguments"])
    words = [real_data / x if (real_data / x).exists() else x for x in words]
    expected = cli("backtest --json", *words).json
    if name == "football":  # The golden command keeps seven of the eleven bookmakers.
        assert found["events"] == expected["events"]
        assert errors_of(expected).items() < errors_of(found).items()
        assert not [x for x in errors_of(found) if x.startswith("Bb")]
    else:
        assert found["consensus"] == expected["consensus"]
        assert found["leaderboard"] == expected["leaderboard"]
