"""Tables with options, in each shape, and the ways that they go wrong."""

import shlex

import pytest

import truecast as tc
from truecast.tables.sources import limits

LONG = "event,forecaster,option,probability,outcome\n"
ROWS = """q,a,H,0.2,A
q,a,D,0.5,A
q,a,A,0.3,A
q,b,H,0.6,A
q,b,D,0,A
q,b,A,0.4,A
"""
MARKED = ROWS.replace(",A\n", ",0\n").replace(".3,0", ".3,1").replace(".4,0", ".4,1")
BY_ROW, BY_COLUMN = "--option option", "--options H,D,A"
#: Of a and b in `ROWS`.
CHOICE, ORDERED = {"a": 0.39, "b": 0.36}, {"a": 0.265, "b": 0.36}
WIDE = "event,aH,aD,aA,bH,bD,bA,outcome\n"
FORM = "Name,q [H],q [D],q [A]\na,20,50,30\nb,60,,40\n"
BY_PERSON = "--by-person --forecaster Name --percent"


def timed(rows, time):
    return rows.replace("\n", f",{time}\n")


@pytest.fixture
def run(cli, tmp_path):
    def backtest(text, arguments, **others):
        for name, content in {"t": text, **others}.items():
            (tmp_path / f"{name}.csv").write_text(content)
        return cli("backtest t.csv --learner wsu --json", *shlex.split(arguments))

    return backtest


def scores(result):
    return {row["forecaster"]: row["brier"] for row in result.json["leaderboard"]}


def warned(result, words):
    return any(words in warning for warning in result.json["warnings"])


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (LONG + ROWS, BY_ROW),
        (LONG + ROWS.replace("q,b,D,0,A\n", ""), BY_ROW),
        (LONG + ROWS.replace("D,0,", "D,,"), BY_ROW),
        (
            LONG
            + ROWS.replace("b,H", "b, h ").replace("b,A", "b,<b>A</b>").replace(",A\n", ",a\n"),
            BY_ROW,
        ),
        (LONG + ROWS.replace("0.6", "0.612").replace("0.4", "0.408"), BY_ROW),
        (LONG + ROWS.replace("0.", ""), f"{BY_ROW} --normalise"),
        (LONG + ROWS + ROWS, BY_ROW),
        (LONG + ROWS + "q,a,D,0.5,A\n", BY_ROW),
        (LONG + "q,a,H,1,A\nq,a,D,0,A\nq,a,A,0,A\n" + ROWS, f"{BY_ROW} --repeats last"),
        (LONG + ROWS.replace(",A\n", ",\n", 5), BY_ROW),
        (
            LONG + MARKED,
            BY_ROW,
        ),
        (LONG + ROWS.replace("A", "none"), BY_ROW),
        (LONG + ROWS.replace("A", "cancelled").replace("D", "NA"), BY_ROW),
        (
            LONG
            + ROWS.replace("H", "1")
            .replace("D", "2.0")
            .replace(",A\n", ",3.0\n")
            .replace("A", "3"),
            BY_ROW,
        ),
        (WIDE + "q,.2,.5,.3,.6,0,.4,A", BY_COLUMN),
        (WIDE + "q,.2,.5,.3,.6,,.4,A", BY_COLUMN),
        (WIDE + "q,4.5,1.8,3,1.5,NA,2.25,A", f"{BY_COLUMN} --odds"),
        ("b [A],a_h,a - D,a (A),b.H,b D,goals,outcome\n.4,.2,.5,.3,.6,0,7,A", BY_COLUMN),
        ("a-1,a0,a1,b_-1,b_0,b_1,outcome\n.2,.5,.3,.6,0,.4,1", "--options=-1,0,1"),
        (
            "a low,a high,a very high,b_low,b_high,b_very_high,outcome\n.2,.5,.3,.6,0,.4,very high",
            "--options 'low, high, very high'",
        ),
        ("event,option,a,b,outcome\nq,H,.2,.6,A\nq,D,.5,,A\nq,A,.3,.4,A", BY_ROW),
        ("event,forecaster,H,D,A,outcome\nq,a,.2,.5,.3,A\nq,b,.6,0,.4,A", BY_COLUMN),
        (
            "event,forecaster,pH,pD,pA,xH,xD,xA,outcome\nq,a,.2,.5,.3,1,0,0,A\nq,b,.6,0,.4,1,0,0,A",
            f"{BY_COLUMN} --probability p",
        ),
        (
            'event,forecaster,probability,outcome\nq,a,"[0.2, 0.5, 0.3]",A\nq,b,60% 0% 40%,A',
            BY_COLUMN,
        ),
        ("event;forecaster;probability;outcome\nq;a;0,2 0,5 0,3;A\nq;b;0,6 0 0,4;A", BY_COLUMN),
        (FORM + "outcome,A,,", BY_PERSON),
        (FORM.replace("[H]", "[[0 1)]").replace("[D]", "[(1 2]]") + "outcome,A,,", BY_PERSON),
        (LONG + ROWS.replace("a,H", "a,0.50").replace("b,H", "b,+.5"), BY_ROW),
        (LONG + ROWS.replace("H", "500").replace("D", '"1,000"').replace("A", '"2,000"'), BY_ROW),
        (LONG + ROWS.replace(",A\n", ",**A**\n"), BY_ROW),
        (
            "event,forecaster,H,D,A,xH,xD,xA,outcome\nq,a,.2,.5,.3,7,7,7,A\nq,b,.6,0,.4,7,7,7,A",
            BY_COLUMN,
        ),
        ("H,D,A,aH,aD,aA,bH,bD,bA,outcome\nElm,-,Oak,.2,.5,.3,.6,0,.4,A", BY_COLUMN),
        (FORM + "outcome,0,0,1", BY_PERSON),
        (FORM + "outcome,,,yes", BY_PERSON),
    ],
)
def test_every_shape_gives_the_same_scores(run, text, arguments):
    assert scores(run(text, arguments)) == pytest.approx(CHOICE)
    assert scores(run(text, f"{arguments} --ordered")) == pytest.approx(ORDERED)


@pytest.mark.parametrize(
    ("number", "option"),
    [
        ("-1", "H"),
        ("2.5", "H"),
        ("5", "D"),
        ("5.01", "A"),
        ("3%", "D"),
        ('"1,250.5"', "A"),
        ("1 250", "A"),
    ],
)
def test_a_numeric_outcome_is_its_bin(run, number, option):
    expected = scores(run(LONG + ROWS.replace(",A\n", f",{option}\n"), f"{BY_ROW} --ordered"))
    table = LONG + ROWS.replace(",A\n", f",{number}\n")
    assert scores(run(table, f"{BY_ROW} --bins 2.5,5")) == expected


def test_a_scale_of_numbers_is_sorted_and_any_other_is_shown(run):
    rows = ROWS.replace("H", "9").replace("D", "10").replace("A", "11").splitlines()
    result = run(LONG + "\n".join(sorted(rows)), f"{BY_ROW} --ordered")
    assert scores(result) == pytest.approx(ORDERED) and not warned(result, "order of their rows")
    assert warned(run(LONG + ROWS, f"{BY_ROW} --ordered"), "their rows: 'H', 'D' and 'A'")


def test_one_table_may_mix_every_kind(run):
    rows = "".join(ROWS.replace("q,", f"{event},").replace(",A\n", "\n") for event in "cons")
    rows += "y,a,,0.5\ny,b,,1\nz,a,Yes,0.5\nz,b,Yes,1\nv,a,H,1\nv,a,D,0\n"
    key = """event,outcome,kind,edges
c,A,multiple_choice,
o,A,Ordered,
n,700,numeric,"100,500"
s,7,,1 5
y,yes,binary,
z,1,,
v,annulled,,
unasked,anything,,
"""
    table = LONG.replace(",outcome", "") + rows
    result = run(table, f"{BY_ROW} --bins edges --outcomes key.csv", key=key)
    assert scores(result) == pytest.approx({"a": (0.39 + 3 * 0.265 + 0.5) / 6, "b": 4 * 0.36 / 6})
    assert (result.json["forecasts"], result.json["dropped"]) == (12, {"void_event": 1})


def test_a_filter_on_the_kind_leaves_it_in_force(run):
    table = LONG[:-1] + ",kind\n" + timed(ROWS, "ordered")
    assert scores(run(table, f"{BY_ROW} --where kind=ordered")) == pytest.approx(ORDERED)


def test_marks_are_never_amounts(run):
    assert scores(run(LONG + MARKED, f"{BY_ROW} --bins 5,10")) == pytest.approx(ORDERED)
    table, key = "event,aH,aD,aA\nq,.2,.5,.3", "event,option,outcome\nq,H,0\nq,D,0\nq,A,1"
    arguments = f"{BY_COLUMN} --bins 5,10 --outcomes key.csv"
    assert "read only the marked rows" in run(table, arguments, key=key).err
    followed = run(table, f"{arguments} --where outcome=1 --outcome option", key=key)
    assert scores(followed) == pytest.approx({"a": 0.265})


def test_a_decimal_comma_is_no_list_of_two(run):
    table = "event;forecaster;probability;outcome\nq;a;[0,2 0,8];y\nr;a;0,1;yes"
    assert scores(run(table, "--options x,y")) == pytest.approx({"a": (0.04 + 0.81) / 2})


def test_revisions_and_withdrawals_are_of_whole_reports(run):
    header = LONG.replace("\n", ",submitted_at,locks_at\n")
    others = "q,a,H,1,A\nq,c,H,0.5,A\nq,c,D,0.5,A\n"
    table = header + timed(ROWS, "2,5") + timed(others, "1,5") + timed("q,b,A,1,A\n", "6,5")
    result = run(table + "q,c,,gone,A,3,5\n", f"{BY_ROW} --withdrawn gone --at-lock")
    assert scores(result) == pytest.approx(CHOICE)
    dropped = {"after_lock": 1, "superseded": 1, "withdrawn": 1, "missing_probability": 1}
    assert result.json["dropped"] == dropped
    ended = LONG.replace("\n", ",withdrawn_at,locks_at\n") + timed(ROWS, ",5")
    ended += "q,c,H,0.5,A,,5\nq,c,D,0.5,A,3,5\n"
    assert scores(run(ended, BY_ROW)) == pytest.approx(CHOICE)


def test_a_blank_option_is_no_withdrawal_but_a_blank_report_may_be(run):
    table = LONG.replace("\n", ",submitted_at\n") + timed(ROWS.replace("D,0,", "D,,"), 1)
    assert not warned(run(table, BY_ROW), "later row")
    assert warned(run(table + "q,b,H,,A,2\n", BY_ROW), "later row")


def test_an_event_that_is_left_out_is_not_judged(run):
    result = run(LONG + ROWS + "x,a,H,0.7,Z\nx,a,D,0.7,Z\n", f"{BY_ROW} --drop-event x")
    assert result.json["dropped"] == {"dropped_event": 1}


def test_a_hub_with_its_oracle_output(cli, tmp_path):
    header = "location,target,output_type,output_type_id,"
    for model, chances in {"a": (0.2, 0.5, 0.3), "b": (0.6, 0, 0.4)}.items():
        rows = [f"01,rate,pmf,{x},{p}" for x, p in zip("HDA", chances, strict=True)]
        (folder := tmp_path / "model-output" / model).mkdir(parents=True)
        rows += ["01,count,quantile,0.5,812", "01,count,mean,NA,800"]
        (folder / f"2031-01-04-{model}.csv").write_text("\n".join([f"{header}value", *rows]))
    rows = ["01,rate,pmf,H,0", "01,rate,pmf,D,0", "01,rate,pmf,A,1", "01,count,quantile,NA,790"]
    (tmp_path / "oracle.csv").write_text("\n".join([f"{header}oracle_value", *rows]))
    command = (
        "backtest model-output --forecaster-from folder --event location --option output_type_id "
        "--probability value --outcomes oracle.csv --learner wsu --json --outcome"
    )
    assert "add --where output_type=pmf" in cli(f"{command} oracle_value").err
    for outcome in ("oracle_value", "output_type_id --where oracle_value=1"):
        assert scores(cli(f"{command} {outcome} --where output_type=pmf")) == pytest.approx(CHOICE)


def test_a_grid_whose_parts_have_outcomes_of_their_own_is_yes_no(run):
    key = "event,outcome\nq [H],no\nq [D],yes\nq [A],yes\n"
    result = run(FORM, f"{BY_PERSON} --outcomes key.csv", key=key)
    assert scores(result) == pytest.approx({"a": (0.04 + 0.25 + 0.49) / 3, "b": 0.36})


def test_an_option_that_nobody_filled_in_can_happen(run):
    result = run("Name,q [H],q [D],q [A]\na,50,50,\nb,100,,\noutcome,A,,", BY_PERSON)
    assert scores(result) == {"a": 0.75, "b": 1}


def test_saved_forecasts_read_back(run, tmp_path):
    first = run(LONG + ROWS.replace("A", "=A"), f"{BY_ROW} --forecasts-out saved.csv").json
    again = run((tmp_path / "saved.csv").read_text(), f"{BY_ROW} --keep consensus")
    assert scores(again) == pytest.approx({"consensus": first["consensus"]["brier"]})


@pytest.mark.parametrize(
    ("text", "arguments", "says"),
    [
        (LONG + ROWS.replace("0.4", "0.37"), BY_ROW, ["line 5,", "'b'", "97%", "--normalise"]),
        (LONG + ROWS.replace("q,a,D,0.5,A\n", ""), BY_ROW, ["line 2,", "Nothing is given for 'D'"]),
        (LONG + ROWS, f"{BY_ROW} --percent", ["line 2,", "leave out --percent"]),
        (WIDE + "q,0,0,0,1,0,0,A", f"{BY_COLUMN} --normalise", ["column 'aH'", "0%", "blank"]),
        (WIDE + "q,-1,1,1,1,0,0,A", f"{BY_COLUMN} --normalise", ["column 'aH'", "outside"]),
        (WIDE + "q,50%,30,20,1,0,0,A", f"{BY_COLUMN} --normalise", ["column 'aD'", "--percent"]),
        (LONG + ROWS + "r,a,,7,yes", f"{BY_ROW} --normalise", ["line 8,", "never scaled"]),
        (LONG + ROWS, f"{BY_ROW} --options H,D", ["line 4,", "'A' is not among", "--options"]),
        (
            LONG + ROWS.replace(",A\n", ",X\n"),
            BY_ROW,
            ["line 2, column 'outcome'", "'H', 'D' or 'A'"],
        ),
        (LONG + ROWS.replace(",A\n", ",7\n"), BY_ROW, ["line 2,", "--bins"]),
        (LONG + ROWS.replace(",A\n", ",yes\n"), BY_ROW, ["line 2,", "--where option=H"]),
        (LONG + ROWS.replace(",A\n", ",1\n").replace(".2,1", ".2,0"), BY_ROW, ["exactly one"]),
        (LONG + ROWS.replace(",A\n", ',"1,500"\n'), f"{BY_ROW} --bins 5,100", ["1500 or 1.5000"]),
        (LONG + ROWS.replace(",A\n", ",3 kg\n"), f"{BY_ROW} --bins 1,5", ["line 2,", "no unit"]),
        (LONG + ROWS.replace(",A\n", ",3%\n"), f"{BY_ROW} --bins .1,.5", ["0.03 or 3"]),
        ("aH;aD;aA;outcome\n0,2;0,5;0,3;1.234", f"{BY_COLUMN} --bins 500,1000", ["1234 or 1.2340"]),
        (
            LONG + ROWS.replace(",A\n", ",7\n", 1).replace(",A\n", ",8\n"),
            f"{BY_ROW} --bins 1,2",
            ["line 3,", "two different outcomes"],
        ),
        (LONG + "q,a,1,.2,\nq,a,X,.5,\nq,a,2,.3,1", BY_ROW, ["line 4,", "could mark option '2'"]),
        (LONG + "q,a,H,.2,\nq,a,D,.5,\nq,a,A,.3,1", f"{BY_ROW} --bins 5,10", ["could mark"]),
        ("Name,q [Yes],q [No]\na,20,80\noutcome,,1", BY_PERSON, ["could mark option 'No'"]),
        (
            LONG + MARKED + "r,a,H,1,0\nr,a,D,0,0\nr,a,A,0,0",
            f"{BY_ROW} --bins 5,10",
            ["line 8,", "'r' must have exactly one"],
        ),
        (
            LONG + MARKED.replace(",1\n", ",won\n").replace(",0\n", ",lost\n"),
            BY_ROW,
            ["--yes and --no"],
        ),
        (LONG + MARKED, "", ["two different outcomes", "--option"]),
        (LONG + ROWS, "", ["'A' is not a known outcome", "--option for a row each"]),
        (
            "Name,q [over 10],q [5-10],q [under 5]\na,20,50,30\noutcome,12,,",
            f"{BY_PERSON} --bins 5,10",
            ["from high to low"],
        ),
        ("a>2.5,a<2.5,outcome\n.8,.2,3", "--options >2.5,<2.5 --bins 2.5", ["from high to low"]),
        ("aH,aD,aA,aH,outcome\n1,0,0,1,H", BY_COLUMN, ["2 columns are named 'aH'"]),
        (LONG + ROWS, f"{BY_ROW} --bins 5,2.5", ["2.5 comes after 5", "lowest to the highest"]),
        (LONG + ROWS, f"{BY_ROW} --bins 1,2,3", ["line 2,", "4 bins", "3 options"]),
        (
            WIDE + "q,2,0.9,3,2,3,4,A",
            f"{BY_COLUMN} --odds",
            ["line 2, column 'aD'", "below 1", "Correct"],
        ),
        (WIDE + "q,2,,3,2,3,4,A", f"{BY_COLUMN} --odds", ["line 2,", "'D'", "Fill that in"]),
        (WIDE + "q,2.1,3.3,3.4,2.1,3.2,4.5,A", BY_COLUMN, ["--odds"]),
        (WIDE + "q,1,0,0,1,0,0,A", f"{BY_COLUMN} --keep c", ["no column 'cH'"]),
        (WIDE + "q,1,0,0,1,0,0,A", "--options X,Y", ["no forecaster X has", "Check --options"]),
        (WIDE + "q,1,0,0,1,0,0,A", "--options H,h", ["'H' and 'h' are the same"]),
        ("a1,a11,a111,outcome\n1,0,0,1", "--options 1,11", ["could be option"]),
        (LONG + ROWS, BY_COLUMN, ["add --option option"]),
        (LONG + ROWS, "--bins 1,2", ["--bins is for questions with options", "--option"]),
        (LONG + ROWS + "q,c,,0.5,A", BY_ROW, ["line 8,", "names no option"]),
        (LONG + ROWS + "r,c,H,1,H", BY_ROW, ["line 8,", "only option is 'H'"]),
        (LONG + ROWS + "q,a,H,0.3,A", BY_ROW, ["line 8,", "another at line 2"]),
        (
            LONG + ROWS + "q,a,H,1,A\nq,a,D,0,A\nq,a,A,0,A",
            BY_ROW,
            ["line 2 and line 8", "--repeats"],
        ),
        (
            LONG + ROWS + "q,c,A,0.5,A\nq,c,H,0.5,A",
            f"{BY_ROW} --ordered",
            ["line 8,", "another order"],
        ),
        (LONG + ROWS + "r,c,D,0,A\nr,c,A,1,A\nr,c,H,0,A", f"{BY_ROW} --ordered", ["another order"]),
        (LONG + ROWS.replace("D", "void"), BY_ROW, ["line 2,", "cannot be called 'void'"]),
        (LONG[:-1] + ",kind\n" + timed(ROWS, "sport"), BY_ROW, ["line 2,", "--ignore kind"]),
        (
            LONG[:-1]
            + ",submitted_at\nq,a,H,0.5,H,2031-01-04 09:15:03\nq,a,D,0.5,H,2031-01-04 09:15:12",
            BY_ROW,
            ["line 2,", "the very same time"],
        ),
        (
            FORM.replace("60", "90") + "outcome,A,,",
            BY_PERSON,
            ["line 3, column 'q [H]'", "brackets"],
        ),
        (LONG + "".join(f"q,a,{n},0,1\n" for n in range(501)), BY_ROW, ["2 to 500 options"]),
    ],
)
def test_the_run_stops_with_the_place_and_the_remedy(run, text, arguments, says):
    result = run(text, arguments)
    assert result.status == 2
    assert [words for words in says if words not in result.err] == [], result.err


@pytest.mark.parametrize(
    ("text", "arguments", "says", "beside_advice"),
    [
        (LONG + ROWS.replace("b,H", "b,HH"), BY_ROW, "misspelling", False),
        (LONG + ROWS.replace("q,b,D,0,A\n", ""), f"{BY_ROW} --ordered", "scale's length", False),
        (LONG + ROWS + "q,a,Total,1,A", f"{BY_ROW} --normalise", "'Total' was read", False),
        (WIDE + "q,2,3,4,2,3,5,A", f"{BY_COLUMN} --normalise", "use --odds", True),
        (WIDE + "q,.2,.5,.3,.3,,.2,A", f"{BY_COLUMN} --normalise", "left out", True),
        (WIDE + "q,.2,.5,.3,.3,0,.2,A", f"{BY_COLUMN} --normalise", "furthest was 50%", False),
        (WIDE + "q,20,50,30,60,10,30,A", f"{BY_COLUMN} --odds", "check these", True),
        (
            WIDE + "".join(f"q{n},.9,.1,0,.8,.1,.1,A\n" for n in range(9)),
            BY_COLUMN,
            "far worse",
            True,
        ),
    ],
)
def test_a_table_that_may_be_misread_is_doubted(run, text, arguments, says, beside_advice):
    result = run(text, arguments)
    assert warned(result, says)
    assert ("check the table" in result.json["advice"]["text"]) == beside_advice


def test_a_full_set_of_odds_has_no_margin_to_warn_of(run):
    assert not warned(run(WIDE + "q,2,3,4,2,3,4,A", f"{BY_COLUMN} --odds"), "margin")


def test_probabilities_that_are_left_out_count_towards_the_limit(run, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FORECASTS", 99)
    rows = "".join(f"q,f{n},o{n},1,o1\n" for n in range(10))
    assert "past the limit of 99 probabilities" in run(LONG + rows, BY_ROW).err


def test_python_takes_lists_and_names_its_keywords(tmp_path):
    (path := tmp_path / "t.csv").write_text(WIDE + "q,.2,.5,.3,.6,0,.4,7")
    result = tc.backtest(path, options=iter("HDA"), bins=(1, 2), learner="wsu")
    assert dict(result.leaderboard[["forecaster", "brier"]].to_numpy()) == pytest.approx(ORDERED)
    with pytest.raises(tc.InputError, match="`bins`"):
        tc.backtest(path, options=["H", "D", "A"])


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (
            "forecaster,option,report,wager,outcome\na,H,.2,100,0\na,D,.5,,0\na,A,.3,,1\nb,H,.6,300,0\nb,A,.4,,1",
            BY_ROW,
        ),
        ("forecaster,H,D,A,wager\na,.2,.5,.3,100\nb,.6,,.4,300", f"{BY_COLUMN} --outcome A"),
        ('forecaster,report,wager,outcome\na,".2,.5,.3",100,A\nb,.6 0 .4,300,', BY_COLUMN),
        (
            "forecaster,option,report,wager\na,H,.2,100\na,D,.5,\na,A,.3,\nb,H,.6,300\nb,A,.4,300",
            f"{BY_ROW} --outcome a",
        ),
    ],
)
def test_a_wager_over_options(cli, tmp_path, text, arguments):
    (tmp_path / "w.csv").write_text(text)
    reports = [[0.2, 0.5, 0.3], [0.6, 0, 0.4]]
    # The pot's mean loss is 0.3675 as a choice, and 0.33625 when ordered. That ties on half a cent.
    for flag, paid, exact in (
        ("", [97.75, 302.25], 97.75),
        ("--ordered", [107.13, 292.87], 107.125),
    ):
        payouts = cli(f"wager w.csv {arguments} {flag} --json").json["payouts"]
        assert [each["payout"] for each in payouts] == paid
        assert payouts[1]["report"] == {"H": 0.6, "D": 0, "A": 0.4}
        in_python = tc.wager(reports, [100, 300], 2, ordered=bool(flag))
        assert in_python == pytest.approx([exact, 400 - exact])


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("a,H,.5,10\na,D,.5,20", "line 3, column 'wager': this forecaster has another wager"),
        ("a,H,.5,\na,D,.5,", "there is no wager"),
        ("a,H,.5,1\na,D,.5,1\nb,H,,1", "line 4, column 'report': there is no report"),
        ("a,H,.5,1\na,D,.5,1\na,H,.1,1\na,D,.9,1", "already wagers"),
        ("a,H,.5,1\na,D,.6,1", "110%"),
    ],
)
def test_a_wager_over_options_is_refused(cli, tmp_path, rows, says):
    (tmp_path / "w.csv").write_text(f"forecaster,option,report,wager\n{rows}")
    assert says in cli(f"wager w.csv {BY_ROW} --outcome H").err
