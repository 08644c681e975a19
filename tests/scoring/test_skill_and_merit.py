"""Skill and the merit prize, against their formulas, the golden figures and common sense."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import scores_oracle as oracle
from helpers import CASES, golden, golden_words
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from seasons import KINDS, as_distribution, mixed_season, wide_season
from toy_kind import Temperature

import truecast as tc
from truecast.engine.events import Answers, ScoredEvent, contest_of
from truecast.questions.choice import Choice
from truecast.questions.ordered import Ordered
from truecast.questions.yes_no import YES_NO
from truecast.scoring.judging import Judgement, Rules
from truecast.scoring.merit import bet, merit
from truecast.scoring.prizes import claims_on
from truecast.scoring.scoresheet import score
from truecast.tables.read import read_record

COLUMNS = ["event", "forecaster", "probability", "outcome", "submitted_at", "locks_at"]


def board(table, **options):
    return tc.backtest(table, **options).leaderboard.set_index("forecaster")


def timed_season(seed):
    """Every kind, with revisions, withdrawals, early resolutions and weights. Times are in days."""
    generator, versions = np.random.default_rng(seed), []
    first = mixed_season(seed, 24, 7, KINDS).drop(columns=["locks_at", "resolves_at"])
    for (_, _), rows in first.groupby(["event", "forecaster"]):
        for day in generator.choice(9, generator.integers(1, 4), replace=False):
            said = generator.multinomial(4, generator.dirichlet(np.ones(max(2, len(rows))))) / 4
            gone = day % 2 and generator.random() < 0.3
            versions.append(
                rows.assign(
                    submitted_at=day,
                    probability=said[: len(rows)],
                    withdrawn_at=day + 0.5 if gone else None,
                )
            )
    table = pd.concat(versions)
    number = table["event"].str[1:].astype(int)
    times = {"opens_at": number % 3, "locks_at": 8 + number % 2, "resolves_at": 4 + number * 7 % 9}
    return table.assign(**times, worth=1 + number % 4)


def as_events(table, over_time):
    events = []
    table = table.assign(locks=table[["locks_at", "resolves_at"]].min(axis=1))
    for (locks, _), rows in table.groupby(["locks", "event"]):
        first, options, statements = rows.iloc[0], list(rows["option"].unique()), []
        for (name, day), own in rows[rows["submitted_at"] <= locks].groupby(COLUMNS[1::3]):
            statements.append((day, name, as_distribution(own, "probability").tolist()))
            if pd.notna(until := own["withdrawn_at"].iloc[0]) and until < locks:
                statements.append((until, name, None))
        span = (first["opens_at"], first["locks_at"]) if over_time else (0, 0)
        outcome = (options if options[1:] else ["yes", "no"]).index(first["outcome"])
        moments = oracle.moments(statements, *span, locks)
        answered = over_time * len({name for _, name, _ in statements})
        is_ordered = first["kind"] == "ordered"
        events.append(oracle.Event(moments, outcome, is_ordered, first["worth"], answered))
    return events


@pytest.mark.parametrize("over_time", [False, True])
@pytest.mark.parametrize(("seed", "way"), [(0, "plain"), (1, "in small blocks"), (2, "compiled")])
def test_every_kind_follows_the_formulas(seed, way, over_time, monkeypatch):
    if way == "compiled":
        monkeypatch.setattr("truecast.scoring.crowd._WORTH_COMPILING", 0)
    if way == "in small blocks":
        monkeypatch.setattr("truecast.scoring.contest._BLOCK", 30)
    table = timed_season(seed)
    options = {"option": "option", "weight": "worth", "prize": 1000, "twins": "separate"}
    found = board(table, over_time=over_time, at_lock=not over_time, **options)
    events = as_events(table, over_time)
    (skills, ranked), (presence, bankrolls) = oracle.skills(events), oracle.merit(events)
    assert set(found["rank"].dropna().index) == ranked
    for key, expected in {"skill": skills, "presence": presence, "bankroll": bankrolls}.items():
        assert found[key].to_dict() == pytest.approx(expected, rel=1e-10)
    assert found["prize"].to_dict() == pytest.approx(oracle.prizes(events, 1000), abs=0.01)


@pytest.mark.parametrize(
    ("name", "way"),
    [
        *product(["flares_c1", "afl", "metaculus_pros", "predictionbook"], ["--at-lock"]),
        ("metaculus_pros", "--over-time"),
    ],
)
def test_the_golden_figures(name, way, cli, real_data):
    expected, words = golden("decisions")[name][way], golden("programmes")[name]
    asked = "" if way == "--over-time" else way  # It has so many revisions that it is unasked.
    result = cli(
        f"backtest --json --prize 5000 --twins separate {asked}", *golden_words(words, real_data)
    )
    ranked = [row for row in result.json["leaderboard"] if row["rank"]]
    assert len(ranked) == expected["ranked"]
    for row, (who, figures) in zip(
        [*ranked[:3], ranked[-1]], expected["first_and_last"].items(), strict=True
    ):
        assert (row["forecaster"], row["skill"]) == (who, pytest.approx(figures["skill"], rel=1e-8))
        assert row["prize"] == pytest.approx(figures["prize_5000"], rel=0.005, abs=0.01)


def test_the_manuals_example_over_time():
    rows = [("e", "A", 0.8, 1, 0, 8), ("e", "C", 0.6, 1, 0, 8), ("e", "B", 0.4, 1, 2, 8)]
    found = board(
        pd.DataFrame(rows, columns=COLUMNS).assign(resolves_at=4), over_time=True, prize=100
    )
    assert found["prize"].to_dict() == {"A": 38.26, "B": 24.42, "C": 37.32}


@pytest.mark.parametrize("rule", ["merit", "shared", "squared"])
def test_being_alone_earns_nothing(rule):
    found = board(CASES / "alone.csv", prize=100, prize_rule=rule)
    assert found["prize"].idxmax() == "ana" and found.loc["troll", "prize"] == 0
    assert found.loc["troll", ["rank", "skill"]].isna().all()


def test_question_weights(cli):
    weighted = board(CASES / "question_weights.csv", weight="weight")
    assert list(weighted.index) == ["a", "b"]
    assert weighted["brier"].tolist() == pytest.approx([0.082727, 0.25], abs=1e-6)
    plain = cli("backtest --json", CASES / "question_weights.csv").json
    assert plain["leaderboard"][0]["forecaster"] == "b"
    assert any("--weight weight" in each for each in plain["warnings"])


def test_the_weight_of_an_event_with_one_forecaster_changes_nothing():
    table = pd.read_csv(CASES / "alone.csv")
    light, heavy = (table.assign(w=[1e-9] * 3 + [last]) for last in (1e-9, 1e300))
    assert board(heavy, weight="w", prize=10).equals(board(light, weight="w", prize=10))


def test_a_weight_is_no_forecaster_and_one_of_zero_leaves_an_event_out():
    table = wide_season(list("abc"), 12).assign(Weight=[0.5, 0] * 6)
    assert sorted(board(table).index) == list("abc")
    found, kept = board(table, weight="weight", prize=10), board(table[::2], prize=10)
    assert found[["skill", "events", "prize"]].equals(kept[["skill", "events", "prize"]])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (["1", "1", "", ""], "no weight for event 'r'"),
        (["1", "2", "1", "1"], "two different weights"),
        (["1", "1", "-1", "-1"], "is not a weight"),
        (["1", "1", "1e999", "1e999"], "is not a weight"),
        (["1", "1", "50%", "50%"], "Write them all alike"),
        (["1", "1", "1,500", "1,500"], "1500"),
        (["0"] * 4, "none would count"),
    ],
)
def test_a_weight_in_doubt_is_refused(weights, message):
    table = pd.read_csv(CASES / "question_weights.csv").assign(weight=weights)
    with pytest.raises(tc.InputError, match=message):
        tc.backtest(table, weight="weight")


def one_event(question, reports, outcome, number=0):
    answers = Answers(question, np.arange(len(reports)), np.array(reports, dtype=float))
    return ScoredEvent(answers, outcome, locks=number)


def test_a_kind_whose_reports_are_not_chances():
    """Errors are 1, 3 and 10 degrees, of a worst 400. The crowds say 26.5, 24.5 and 21."""
    contest = contest_of(list("abc"), [one_event(Temperature(), [19, 23, 30], 20.0)])
    assert 400 * score(contest).edges == pytest.approx([5.5, 1.5, -9])
    gains = 2 / 3 * np.array([5.5, 1.5, -9]) / 400
    assert np.exp(merit(contest).log_bankrolls) == pytest.approx(1 + gains / 2, abs=1e-15)


TENTHS = [(a / 10, b / 10, (10 - a - b) / 10) for a in range(11) for b in range(11 - a)]
OTHERS = [(0.1, 0.1, 0.8), (0.7, 0.3, 0), (0, 1, 0)]


@pytest.mark.parametrize(
    ("question", "grid", "belief", "others"),
    [
        (YES_NO, np.arange(21) / 20, 0.35, [0.9, 0.1, 0.6]),
        (Choice(("a", "b", "c")), TENTHS, (0.2, 0.5, 0.3), OTHERS),
        (Ordered(("a", "b", "c")), TENTHS, (0.6, 0.1, 0.3), OTHERS),
    ],
)
def test_honesty_maximises_the_expected_edge_and_bankroll(question, grid, belief, others):
    """An earlier event has left the bankrolls unequal. η is held at 0.5."""

    def expected(report):
        sums, chances = np.zeros(2), question.distributions(np.array(belief))
        for outcome, chance in zip(question.outcomes, chances, strict=True):
            events = (
                one_event(YES_NO, [0.2, 1, 0, 0.5], "yes"),
                one_event(question, [report, *others], outcome, 1),
            )
            contest = contest_of(list("wxyz"), events)
            logs, _ = bet(contest, np.full(2, 0.5), np.ones(8))
            sums += chance * np.array([score(contest).edges[4], np.exp(logs[0])])
        return sums

    best = np.argmax(list(map(expected, grid)), axis=0)
    assert [grid[each] for each in best] == [belief, belief]


@pytest.mark.parametrize("worth_compiling", [0, np.inf])
def test_a_bankroll_comes_back_from_below_the_smallest_float(worth_compiling, monkeypatch):
    monkeypatch.setattr("truecast.scoring.crowd._WORTH_COMPILING", worth_compiling)
    events = [one_event(YES_NO, [0, 1], "yes", n) for n in range(1200)]
    events += [one_event(YES_NO, [1, 0], "yes", 1200 + n) for n in range(2100)]
    down, back = (
        bet(contest_of(["a", "b"], events[:n]), np.full(n, 0.5), np.ones(2 * n))[0]
        for n in (1200, 3300)
    )
    assert down[0] < -800 and np.exp(back) == pytest.approx([2, 0], abs=0.01)


def test_stopping_early_does_not_win_a_long_and_noisy_season():
    """Ten equals disagree so much that the bets would ruin them all."""
    generator, names = np.random.default_rng(0), list("abcdefghij")
    truth = generator.normal(0, 1.5, 1500)
    said = expit(truth[:, None] + generator.normal(0, 1.2, (1500, 10)))
    happened = generator.random(1500) < expit(truth)
    said[:100, 9], events, literal = 0.5, [], []
    for number, (row, outcome) in enumerate(zip(said, happened.tolist(), strict=True)):
        row = row[: 10 if number < 100 else 9]
        events.append(one_event(YES_NO, row, "yes" if outcome else "no", number))
        reports = {name: [1 - p, p] for name, p in zip(names, row.tolist(), strict=False)}
        literal.append(oracle.Event([oracle.Moment(reports)], outcome))
    presence, bare = oracle.merit(literal, refunds=False)
    assert max(names, key=lambda name: presence[name] * bare[name]) == "j"
    earned = merit(contest_of(names, events))
    assert earned.claims[9] < earned.claims[:9].mean() / 2
    assert np.exp(earned.log_bankrolls) == pytest.approx(list(oracle.merit(literal)[1].values()))


rows = st.tuples(st.integers(0, 5), st.sampled_from("abcde"), st.integers(0, 3))
tables = st.dictionaries(rows, st.sampled_from([0, 0.1, 0.5, 0.7, 1]), max_size=30)


@settings(max_examples=40)
@given(tables, st.integers(1, 10**12), st.booleans(), st.randoms())
def test_prizes_add_up_and_no_order_of_rows_or_names_changes_them(said, cents, over_time, random):
    said |= {(0, "a", 0): 0.6, (0, "b", 0): 0.2}
    rows = [(e, name, p, e % 2, day, 4 + e // 3) for (e, name, day), p in said.items()]
    table = pd.DataFrame(rows, columns=COLUMNS)
    aliases = dict(zip("abcde", random.sample("vwxyz", 5), strict=True))

    def paid(table):
        contest = read_record(table, {"over_time": over_time, "at_lock": not over_time}).contest
        judgement = Judgement(contest, Rules())
        by_rule = [claims_on(judgement, x).divided(cents) for x in ("merit", "shared", "squared")]
        return pd.DataFrame(by_rule, columns=contest.forecasters).sort_index(axis=1)

    found = paid(table)
    assert (found.sum(axis=1) == cents).all() and (found >= 0).all(axis=None)
    assert paid(table.sample(frac=1, random_state=random.randrange(99))).equals(found)
    renamed = paid(table.replace({"forecaster": aliases}))[[aliases[x] for x in found]]
    assert (
        abs(renamed.to_numpy() - found.to_numpy()).max() <= 1
    )  # An odd cent goes by the alphabet.


@pytest.mark.parametrize("over_time", [False, True])
@pytest.mark.parametrize(
    ("reports", "ranks", "skills"),
    [
        ([[0.9, 0.6]], [1, 2], [0.15 / 1.86, -0.15 / 1.71]),
        ([[0.7, 0.7, 0.7]] * 25, [1, 1, 1], [0, 0, 0]),
        ([[1, 1]] * 25, [1, 1], [None, None]),
        ([[1, 1, 1, 0.5]] * 25, [1, 1, 1, 4], [None] * 4),
        ([[1, 0]] * 25, [1, 2], [25 / 35, -25 / 10]),
    ],
    ids=["one event", "identical", "nobody errs", "the crowd never errs", "one is always right"],
)
def test_tables_at_the_extremes(reports, ranks, skills, over_time, cli, tmp_path):
    rows = [
        (e, "abcd"[f], p, 1, 0, e + 1) for e, row in enumerate(reports) for f, p in enumerate(row)
    ]
    pd.DataFrame(rows, columns=COLUMNS).to_csv(tmp_path / "t.csv", index=False)
    command = f"backtest t.csv --prize 120 --twins separate {'--over-time' * over_time}"
    found = cli(command, "--json").json["leaderboard"]  # It refuses NaN.
    assert [row["rank"] for row in found] == ranks
    assert [row["skill"] for row in found] == pytest.approx(skills)
    assert sorted((row["prize"] for row in found), reverse=True) == [row["prize"] for row in found]
    shown = cli(command, "--report", "r.html").out
    assert "nan" not in shown and ("never erred" in shown) == (skills[-1] is None)


def test_the_output_says_when_the_first_gets_less_and_when_prizes_follow_taking_part():
    table = wide_season(list("abcdef"), 60)
    table.loc[20:, "a"] = np.nan
    table["a"] += 0.2 * ((table["outcome"] == "yes") - table["a"])
    text = tc.backtest(table, prize=100).to_dict()["prize"]["text"]
    assert "a ranks first, but gets less than b, who took part more" in text
    assert "Nobody is clearly ahead" in text and "prizes mostly follow taking part" in text
    text = tc.backtest(wide_season(list("ab"), 200), prize=100).to_dict()["prize"]["text"]
    assert "ranks first" not in text and "clearly ahead" not in text


def test_the_output_says_who_was_anothers_whole_crowd(cli, tmp_path):
    table = wide_season(["owner", "b", "c", "dummy"], 30)
    table.loc[:11, ["b", "c"]], table.loc[12:, "dummy"] = np.nan, np.nan
    table.to_csv(tmp_path / "t.csv", index=False)
    assert "flatters their skill: dummy for owner." in cli("backtest t.csv").out
    assert "flatters" not in cli("backtest t.csv --keep owner --keep dummy").out
    table[2:].assign(dummy=lambda x: x["dummy"].where(x.index < 11)).to_csv(
        tmp_path / "t.csv", index=False
    )
    assert "flatters" not in cli("backtest t.csv").out


@pytest.mark.parametrize(("others_come", "is_said"), [(30, True), (1, False)])
def test_over_time_a_dummy_that_leaves_as_the_others_come_is_named(others_come, is_said, capsys):
    said = {"owner": (0.6, 0), "dummy": (0, 0), "b": (0.8, others_come), "c": (0.9, others_come)}
    rows = [(e, name, p, 1, day, 100) for e in range(5) for name, (p, day) in said.items()]
    table = pd.DataFrame(rows, columns=COLUMNS)
    table.loc[table["forecaster"] == "dummy", "withdrawn_at"] = others_come
    tc.backtest(table, over_time=True).show()
    assert ("dummy for owner" in capsys.readouterr().out) == is_said


def real_table(name, real_data):
    """Under the default names, and with the dates read."""
    if name == "metaculus":
        table = pd.read_csv(real_data / "metaculus_pros.csv").drop(columns="created_at")
    else:
        table = pd.read_csv(real_data / "predictionbook_forecasts.csv").merge(
            pd.read_csv(real_data / "predictionbook_questions.csv").query("outcome >= 0")
        )
    table.columns = [*COLUMNS[:3], "submitted_at", "outcome", "locks_at", "resolves_at"]
    for column in table.columns[table.columns.str.endswith("_at")]:
        table[column] = pd.to_datetime(table[column], format="ISO8601")
    return table[table["submitted_at"] <= table[["locks_at", "resolves_at"]].min(axis=1)]


@pytest.mark.parametrize("at_lock", [True, False])
def test_saying_half_or_copying_the_mean_on_a_few_wins_nothing(at_lock, real_data):
    table = real_table("predictionbook", real_data)
    last = table.sort_values("submitted_at").groupby(["event", "forecaster"]).tail(1)
    said, first = last.groupby("event")["probability"], table.sort_values("submitted_at")
    each = first.groupby("event").head(1).set_index("event", drop=False)
    disputed = each.loc[said.std().nlargest(20).index].assign(probability=said.mean())
    added = each.assign(forecaster="half", probability=0.5), disputed.assign(forecaster="copier")
    half, copier = (
        tc.backtest(pd.concat([table, x]), prize=5000, at_lock=at_lock, twins="separate")
        for x in added
    )
    assert half.leaderboard.set_index("forecaster").loc["half", "prize"] == 0
    assert "copier is clearly ahead" not in copier.verdict.text
    assert copier.leaderboard.set_index("forecaster").loc["copier", "prize"] < 100


def test_being_wrong_at_the_last_minute_or_registering_ten_times_wins_nothing(real_data):
    table = real_table("metaculus", real_data).query("outcome in ('yes', 'no')")
    each = table.groupby("event").head(1)
    minute = each[["locks_at", "resolves_at"]].min(axis=1) - pd.Timedelta(minutes=1)
    wrong = each.assign(
        forecaster="x", probability=1.0 * (each["outcome"] == "no"), submitted_at=minute
    )
    found = board(pd.concat([table, wrong]), prize=5000)
    assert pd.isna(found.loc["x", "rank"]) and found.loc["x", "prize"] < 1
    alone = board(table, prize=5000)
    worst = table[table["forecaster"] == alone.index[-1]]
    crowded = pd.concat([table, *(worst.assign(forecaster=f"copy {n}") for n in range(9))])
    with pytest.raises(tc.InputError, match="almost the same forecasts"):
        tc.backtest(crowded, prize=5000)
    merged = board(crowded, prize=5000, twins="merge")
    taken = merged.loc[merged["twins"].map(bool), "prize"].sum()
    assert taken == pytest.approx(alone["prize"].iloc[-1], abs=0.1)
