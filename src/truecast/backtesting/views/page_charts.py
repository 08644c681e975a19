"""The page's charts. Where one would show nothing, a sentence says why instead."""

from collections.abc import Sequence

import numpy as np

from truecast.backtesting.analysis import series
from truecast.backtesting.analysis.findings import Findings
from truecast.backtesting.analysis.frontier import spent, spent_title
from truecast.backtesting.analysis.hirers import Frontier
from truecast.backtesting.analysis.scored import Scored
from truecast.backtesting.views.open_events import PLAIN_NAMES
from truecast.core.arrays import Floats, Ints, spread_evenly
from truecast.questions.reports import Reports
from truecast.reporting import charts
from truecast.reporting.calibration import calibration_chart
from truecast.reporting.charts import Chart, Mark
from truecast.reporting.colours import COLOURS, GREY
from truecast.reporting.formats import count, percent
from truecast.reporting.weight_charts import WEIGHT_TITLES, weights_chart
from truecast.scoring.intervals import ENOUGH_EVENTS, ROUNDING

_POINTS, _POINTS_FOR_ONE = 400, 100


def _too_few(n_events: int, what: str) -> str:
    return f"With only {count(n_events, 'event')}, it is too early to show {what}."


def _why_no_chart_over_time(findings: Findings, what: str) -> str | None:
    if len(findings.record.events) < ENOUGH_EVENTS:
        return _too_few(len(findings.record.events), what)
    if not findings.contest.anything_to_learn:
        return (
            "No outcome was known before the last event closed, so nothing could be learned in "
            f"time, and there is no point in showing {what}."
        )
    return None


def error_saved(findings: Findings) -> Chart | str:
    contest = findings.contest
    if reason := _why_no_chart_over_time(findings, "the error saved over time"):
        return reason
    whole = float(contest.mean.played.losses.sum())
    if whole < ROUNDING:
        return "The plain mean made no error, so there was none to save."
    marks = []
    for scored, colour in zip((contest.consensus, contest.wsu), COLOURS, strict=False):
        at, saved = series.loss_saved(scored, findings.record, _POINTS)
        if saved.any():
            marks.append(Mark(at, saved / whole, colour, label=PLAIN_NAMES[scored.name]))
    if not marks:
        return "All three made the same error on every event."
    ends = marks[0].across[[0, -1]]
    marks.append(Mark(ends, np.zeros(2), GREY, label="plain mean"))
    return charts.over_time(marks, "Error saved so far", "events closed")


def calibration(forecasts: Reports, outcomes: Ints) -> Chart | str:
    if len(outcomes) < ENOUGH_EVENTS:
        return _too_few(len(outcomes), "calibration")
    return calibration_chart(forecasts, outcomes)


def error_against_spending(frontier: Frontier) -> Chart | str:
    def places(strategies: Sequence[Scored]) -> tuple[Floats, Floats]:
        return np.array(list(map(spent, strategies))), np.array([x.brier for x in strategies])

    _, panels, at_random = zip(*frontier.points, strict=True)
    panel, by_lot, everything = map(places, (panels, at_random, [frontier.everything]))
    across, up = np.hstack([panel, by_lot, everything])
    if np.ptp(up) < ROUNDING or not across.any():
        return "Every plan has the same error, or costs nothing, so there is no chart."
    marks = [
        Mark(*panel, COLOURS[0], "dots"),
        Mark(*panel, COLOURS[0], label="a panel"),
        Mark(*by_lot, GREY, "dots"),
        Mark(*by_lot, GREY, label="as many seats at random"),
        Mark(*everything, COLOURS[1], "dots", "buying everything"),
        Mark(np.append(0, everything[0]), everything[1].repeat(2), COLOURS[1], "guide"),
    ]
    return charts.of_figures(marks, "Error (Brier score)", spent_title(frontier))


class WeightCharts:
    def __init__(self, findings: Findings) -> None:
        self._names = findings.record.forecasters
        self._at, self._weights = series.weights(findings)
        self._reason = _why_no_chart_over_time(findings, "weights over time")

    def of_everyone(self) -> Chart | str:
        return self._reason or weights_chart(self._at, self._weights, self._names)

    def of_one(self, number: int) -> Chart | str:
        if number >= len(self._names):
            return "They took back every forecast before its lock, so they hold no credit."
        if self._reason:
            return self._reason
        joined = np.flatnonzero(~np.isnan(self._weights[:, number]))
        samples = joined[spread_evenly(len(joined), _POINTS_FOR_ONE)]
        at, weights = self._at[samples], self._weights[samples, number]
        if np.ptp(weights) < ROUNDING:
            return f"Their weight has stayed at {percent(weights[-1])}."
        if at[0] == at[-1] or len(at) < 5:
            return "They joined too recently to show their weight over time."
        return charts.over_time([Mark(at, weights, COLOURS[0])], *WEIGHT_TITLES)
