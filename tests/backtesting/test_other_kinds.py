"""Every view of a kind whose forecasts are numbers, and not chances."""

import json
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from toy_kind import Temperature

import truecast as tc
from truecast.core.numbers import split_numbers
from truecast.questions.registry import KINDS

N_EVENTS, NAMES = 60, ["exact", "warm", "hot"]
OUTCOMES = np.random.default_rng(0).uniform(-20, 40, N_EVENTS)
#: [event, forecaster]
SAID = OUTCOMES[:, None] + np.random.default_rng(1).normal([0, 5, 30], 2, (N_EVENTS, 3))
TABLE = pd.DataFrame([*SAID, [-12, -7, 2.5]], columns=NAMES).assign(
    event=[*(f"day-{number}" for number in range(N_EVENTS)), "tomorrow"],
    outcome=[*OUTCOMES, None],
    locks_at=range(N_EVENTS + 1),
    kind="temperature",
)
ABOUT_CHANCES = re.compile("Brier|[Cc]alibration|chance|50%|probabilit")


@dataclass(frozen=True)
class TwoGuesses(Temperature):
    kind = "guesses"
    fields = ("low", "high")
    default_report = (10.0, 30.0)

    def read_report(self, text):
        return list(map(float, split_numbers(text)))

    def loss(self, reports, encoded):
        return np.abs(reports - np.expand_dims(encoded, -1)).mean(axis=-1)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    for kind in Temperature, TwoGuesses:
        monkeypatch.setitem(KINDS, kind.kind, kind)


def text_of(html):
    return BeautifulSoup(html, "html.parser").get_text(" ")


@pytest.mark.parametrize("options", [{}, {"learner": ["hedge", "panel:seats=2"], "members": True}])
def test_no_view_of_a_backtest_speaks_of_chances(options, tmp_path, capsys):
    result = tc.backtest(TABLE, report=tmp_path / "r.html", **options)
    result.show()
    page = text_of((tmp_path / "r.html").read_text())
    for text in capsys.readouterr().out, page, text_of(result._repr_html_()):
        assert not ABOUT_CHANCES.search(text) and "exact is clearly ahead" in text
    assert re.search(r"tomorrow\s+60\s+-\d\.\d+\s+-\d\.\d+\s+-5\.5\s", page)
    assert all(figure._repr_png_() for figure in (result.plot_weights(), result.plot_gain()))
    with pytest.raises(tc.InputError, match="not chances"):
        result.plot_calibration()


def test_a_backtests_figures_are_in_degrees(tmp_path):
    result = tc.backtest(TABLE, learner="panel", forecasts_out=tmp_path / "f.csv")
    saved = pd.read_csv(tmp_path / "f.csv")
    assert list(saved) == ["event", "outcome", "forecasters", "mean", "median", "consensus"]
    assert saved["outcome"].to_numpy() == pytest.approx(OUTCOMES)
    assert saved["mean"].to_numpy() == pytest.approx(SAID.mean(axis=1))
    assert saved["median"].to_numpy() == pytest.approx(np.median(SAID, axis=1))
    printed = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    mean, median, *_ = printed["strategies"]
    assert mean["brier"] == pytest.approx(abs(SAID.mean(axis=1) - OUTCOMES).mean())
    assert median["interval"][0] < median["difference"] < median["interval"][1] < -1
    assert "hindsight" not in printed and "Brier" not in printed["verdict"]["text"]


def test_every_view_of_a_forecast_is_in_degrees(tmp_path, capsys):
    result = tc.forecast(TABLE, out=tmp_path / "f.csv")
    result.show()
    for text in capsys.readouterr().out, text_of(result._repr_html_()):
        assert not ABOUT_CHANCES.search(text) and re.search(r"\s-5\.5\s", text)
    (row,) = result.to_dict()["open"]
    assert row["mean"] == -5.5 and -12 < row["consensus"] < -5.5
    assert not row.pop("overdue")
    assert pd.read_csv(tmp_path / "f.csv").to_dict("records") == [pytest.approx(row)]
    figure = result.plot()
    figure._repr_png_()
    assert figure.axes[0].patches[0].get_width() == row["consensus"]
    assert not any("%" in label.get_text() for label in figure.axes[0].get_xticklabels())


def test_a_report_of_several_numbers_has_a_row_for_each(tmp_path):
    table = TABLE.melt(["event", "outcome", "locks_at"], NAMES, "forecaster", "probability")
    table["probability"] = [f"{x - 1:.2f};{x + 1:.2f}" for x in table["probability"]]
    table["kind"] = "guesses"
    past = tc.backtest(table, report=tmp_path / "r.html").forecasts
    assert past["option"].tolist() == ["low", "high"] * N_EVENTS
    assert past["outcome"].to_numpy() == pytest.approx(OUTCOMES.repeat(2))
    page = text_of((tmp_path / "r.html").read_text())
    assert not ABOUT_CHANCES.search(page) and re.search(r"low\s+60\s+\S+\s+\S+\s+-6\.5\s", page)
    result = tc.forecast(table)
    assert result.open[["option", "mean"]].to_numpy().tolist() == [["low", -6.5], ["high", -4.5]]
    assert len(result.plot().axes[0].patches) == 2
