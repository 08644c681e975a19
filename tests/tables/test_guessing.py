"""Simulated tables in the shapes of public exports are each told a command that reads them."""

import numpy as np
import pandas as pd
import pytest
from helpers import suggested

_GENERATOR = np.random.default_rng(1)
N, NAMES = 120, ["ana", "ben", "chen"]
_CHANCES = _GENERATOR.beta(1.2, 1.2, N)
HAPPENED = (_GENERATOR.random(N) < _CHANCES).astype(int)
SAID = pd.DataFrame(
    (_CHANCES[:, None] + _GENERATOR.normal(0, 0.1, (N, 3))).clip(0.02, 0.98).round(2), columns=NAMES
)
DAYS, NOISE = pd.date_range("2024-01-01", periods=N).date, _GENERATOR.random(N)
HOME = _GENERATOR.integers(80, 100, N)
AWAY = HOME + np.where(HAPPENED, -3, 4)
LONG = SAID.assign(n=range(N), y=HAPPENED, day=DAYS).melt(
    ["n", "y", "day"], var_name="who", value_name="p"
)

SHAPES = {
    "ratings and both sides' chances": pd.DataFrame(
        {"date": DAYS, "season": 2024, "neutral": (NOISE < 0.1) * 1, "elo1_pre": 1500 + 90 * NOISE}
        | {f"{x}_prob{n}": abs(n - 1 - SAID[x]).round(2) for x in NAMES for n in (1, 2)}
        | {"score1": HOME, "score2": AWAY}
    ),
    "the away side first": (100 * SAID)
    .round()
    .add_suffix(" home win %")
    .assign(**{"Away Score": AWAY, "Home Score": HOME}),
    "a market's last price": SAID.assign(
        last=0.001 + 0.998 * HAPPENED, volume=9e5 * NOISE, result=HAPPENED
    ),
    "German": SAID.assign(Mittelwert=SAID.mean(axis=1), Ausgang=np.where(HAPPENED, "ja", "nein")),
    "bets, each on a side": pd.DataFrame(
        {
            "id": [f"b{n}" for n in LONG.index],
            "userName": LONG["who"],
            "contractId": "c" + LONG["n"].astype(str),
            "outcome": _GENERATOR.choice(["YES", "NO"], 3 * N),
            "probBefore": 0.5,
            "probAfter": LONG["p"],
            "resolution": LONG["y"],
        }
    ),
    "a survey by quarter": pd.DataFrame(
        {
            "YEAR": 1990 + LONG["n"] // 4,
            "QUARTER": 1 + LONG["n"] % 4,
            "ID": 400 + LONG.index // N,
            "RECESS1": (100 * LONG["p"]).round(),
            "recession": LONG["y"],
        }
    ),
    "no English": LONG[["n", "who", "p", "y"]]
    .assign(n="問" + LONG["n"].astype(str))
    .set_axis(["質問", "予測者", "確率", "結果"], axis=1),
    "a row for each option": pd.concat(
        LONG.assign(choice=x, p=abs(at - LONG["p"]), y=np.where(LONG["y"], "up", "down"))
        for at, x in enumerate(["up", "down"])
    ).rename(columns={"n": "question", "y": "result"}),
}


def assert_is_right(found):
    assert (found["events"], found["forecasters"]) == (N, 3)
    mean = next(row["brier"] for row in found["strategies"] if row["name"] == "mean")
    assert mean == pytest.approx(((SAID.mean(axis=1) - HAPPENED) ** 2).mean(), abs=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_one_file(cli, shape):
    SHAPES[shape].to_csv("t.csv", index=False)
    stop = cli("backtest t.csv --json")
    assert f"has {N} events, with forecasts by" in stop.err
    assert_is_right(cli(*suggested(stop)).json)


def test_entries_headed_as_their_solution_is(cli, tmp_path):
    (tmp_path / "entries").mkdir()
    for name in NAMES:
        pd.DataFrame({"ID": range(N), "Pred": SAID[name]}).to_csv(
            f"entries/{name}.csv", index=False
        )
    pd.DataFrame({"ID": range(N), "Pred": HAPPENED}).to_csv("solution.csv", index=False)
    assert_is_right(cli(*suggested(cli("backtest entries --json"))).json)


def test_a_form_keeps_the_questions_that_everyone_thought_unlikely(cli):
    questions = [f"Will {n} happen?" for n in range(N)]
    form = (100 * SAID.T).round().set_axis(questions, axis=1)
    form.rename_axis("Your name").to_csv("form.csv")
    pd.DataFrame({"Question": questions, "Answer": HAPPENED}).to_csv("key.csv", index=False)
    assert_is_right(cli(*suggested(cli("backtest form.csv --json"))).json)


def test_a_confidence_in_ones_own_answer_is_not_taken_for_a_chance_of_yes(cli):
    sure = LONG.assign(p=np.maximum(LONG["p"], 1 - LONG["p"]))
    sure.set_axis(["event", "outcome", "locks_at", "forecaster", "probability"], axis=1).to_csv(
        "t.csv", index=False
    )
    assert "None is below 50%" in cli("backtest t.csv").err


def test_a_heading_stays_text_in_the_command(cli):
    names = ["$(x) `y` it's", "a\N{IDEOGRAPHIC SPACE}b", "-c", "\x1b[31md"]
    SAID.assign(**dict.fromkeys(names, 2024), outcome=HAPPENED).to_csv("t.csv", index=False)
    stop = cli("backtest t.csv --json")
    assert "\x1b" not in stop.err
    assert_is_right(cli(*suggested(stop)).json)
