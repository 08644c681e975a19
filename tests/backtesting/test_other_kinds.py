"""Every view of a kind whose forecasts are numbers, and not chances."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from toy_kind import Temperature

import truecast as tc
from truecast.backtesting import backtest, forecast
from truecast.engine.record import OpenEvent, Record
from truecast.questions.reports import Batch, Reports

N_EVENTS, QUESTION = 60, Temperature()
OUTCOMES = np.random.default_rng(0).uniform(-20, 40, N_EVENTS)
#: [event, forecaster]
SAID = OUTCOMES[:, None] + np.random.default_rng(1).normal([0, 5, 30], 2, (N_EVENTS, 3))
ABOUT_CHANCES = re.compile("Brier|[Cc]alibration|chance|50%|probabilit")


@pytest.fixture(autouse=True)
def temperatures(monkeypatch):
    """Any table is read as these forecasts."""
    record = Record(
        source="temperatures",
        events=[f"day-{number}" for number in range(N_EVENTS)],
        questions=[QUESTION] * N_EVENTS,
        outcomes=OUTCOMES,
        locks=2 * np.arange(N_EVENTS),
        resolutions=2 * np.arange(N_EVENTS) + 1,
        dated=False,
        knows_resolutions=True,
        forecasters=["exact", "warm", "hot"],
        starts=3 * np.arange(N_EVENTS + 1),
        authors=np.tile(np.arange(3), N_EVENTS),
        reports=Reports([Batch(QUESTION, slice(None), SAID.ravel())]),
        open=[OpenEvent("tomorrow", QUESTION, np.arange(3), np.array([-12.0, -7.0, 2.5]))],
        dropped={},
        warnings=[],
    )
    for module in backtest, forecast:
        monkeypatch.setattr(module, "read_record", lambda *given, **named: record)


def text_of(html):
    return BeautifulSoup(html, "html.parser").get_text(" ")


@pytest.mark.parametrize(
    "options", [{}, {"learner": ["hedge", "panel:seats=2"], "frontier": True, "members": True}]
)
def test_no_view_of_a_backtest_speaks_of_chances(options, tmp_path, capsys):
    result = tc.backtest(pd.DataFrame(), report=tmp_path / "r.html", **options)
    result.show()
    page = text_of((tmp_path / "r.html").read_text())
    for text in capsys.readouterr().out, page, text_of(result._repr_html_()):
        assert not ABOUT_CHANCES.search(text) and "exact is clearly ahead" in text
    assert re.search(r"tomorrow\s+-\d\.\d+\s+-\d\.\d+\s+-5\.5\s", page)
    assert all(figure._repr_png_() for figure in (result.plot_weights(), result.plot_gain()))
    with pytest.raises(tc.InputError, match="not chances"):
        result.plot_calibration()


def test_a_backtests_figures_are_in_degrees(tmp_path):
    result = tc.backtest(pd.DataFrame(), learner="panel", forecasts_out=tmp_path / "f.csv")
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
    result = tc.forecast(pd.DataFrame(), out=tmp_path / "f.csv")
    result.show()
    for text in capsys.readouterr().out, text_of(result._repr_html_()):
        assert not ABOUT_CHANCES.search(text) and re.search(r"\s-5\.5\s", text)
    (row,) = result.to_dict()["open"]
    assert row["mean"] == -5.5 and -12 < row["consensus"] < -5.5
    assert pd.read_csv(tmp_path / "f.csv").to_dict("records") == [pytest.approx(row)]
    figure = result.plot()
    figure._repr_png_()
    assert figure.axes[0].patches[0].get_width() == row["consensus"]
    assert not any("%" in label.get_text() for label in figure.axes[0].get_xticklabels())
