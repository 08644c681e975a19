"""A backtest as one page, for someone who has never heard of online learning."""

from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from truecast.backtesting.analysis.findings import Findings
from truecast.backtesting.analysis.verdict import on_first_learner
from truecast.backtesting.views import charts, fans, grids, hiring, open_events
from truecast.core.text import isolated
from truecast.engine.record import Record
from truecast.questions.number import needs_range, on_no_range
from truecast.questions.question import Encoded
from truecast.questions.reports import Reports
from truecast.reporting import glossary
from truecast.reporting.calibration import calibration_chart, quantile_calibration
from truecast.reporting.charts import Chart
from truecast.reporting.formats import count
from truecast.reporting.glossary import Term
from truecast.reporting.pages import render
from truecast.reporting.weight_charts import own_weight_chart, weights_chart
from truecast.scoring.intervals import ENOUGH_EVENTS

#: These keep the page to a size that a browser can open.
_MOST_PROFILES, _MOST_FANS = 2000, 300


class _Profile(NamedTuple):
    anchor: str
    standing: dict[str, Any]
    weight: Chart | str
    calibration: Chart | str | None


def _too_few(n_events: int, what: str) -> str | None:
    if n_events < ENOUGH_EVENTS:
        return f"With only {count(n_events, 'event')}, it is too early to show {what}."
    return None


def _why_no_chart_over_time(findings: Findings, what: str) -> str | None:
    too_few = _too_few(len(findings.record.events), what)
    if too_few or findings.comparison.anything_to_learn:
        return too_few
    return (
        "No outcome was known before the last event closed, so nothing could be learned in "
        f"time, and there is no point in showing {what}."
    )


def _calibration(forecasts: Reports, outcomes: Encoded) -> Chart | str | None:
    if not forecasts.are_chances:
        return quantile_calibration(forecasts, outcomes) if len(outcomes) >= ENOUGH_EVENTS else None
    return _too_few(len(outcomes), "calibration") or calibration_chart(forecasts, outcomes)


def _credit(record: Record) -> Term:
    if any(map(needs_range, record.numbers)):
        return glossary.CREDIT._replace(details=on_no_range())
    return glossary.CREDIT


def _terms(record: Record) -> list[Term]:
    details, calibration = ["Lower is better."], []
    if record.reports.are_chances:
        details.append(glossary.BRIER)
        if record.has_options:
            details += glossary.BRIER_WITH_OPTIONS, glossary.RANKED_PROBABILITY
        calibration.append(glossary.CALIBRATION)
    if record.numbers:
        details.append(grids.measure(record).sentences)
    error = glossary.ERROR._replace(details=" ".join(details))
    scores = error, glossary.SKILL, glossary.RANGE, glossary.TOOK_PART
    return [
        *scores,
        *calibration,
        *glossary.combined(record.baseline).values(),
        _credit(record),
        glossary.WEIGHT,
    ]


def backtest_page(findings: Findings) -> str:
    record, comparison, advice, leaderboard, *_ = findings
    contest = leaderboard.judgement.of_accounts
    at, weights = charts.weights_over_time(findings)
    no_weights = _why_no_chart_over_time(findings, "weights over time")

    def profile(number: int, standing: dict[str, Any]) -> _Profile:
        (event_of, _, reports, _), own = contest.entries, contest.by_author[number]
        weight: Chart | str = "They took back every forecast before its lock, so hold no credit."
        if number < len(record.forecasters):
            weight = no_weights or own_weight_chart(at, weights[:, number])
        calibration = _calibration(reports.take(own), contest.outcomes[event_of[own]])
        return _Profile(f"forecaster-{number}", standing, weight, calibration)

    return render(
        "truecast.backtesting",
        "backtest.html",
        source=Path(record.source).name,
        record=record,
        comparison=comparison,
        advice=advice,
        introduction=grids.introduction(findings),
        sections=open_events.sections(comparison.open),
        leaders=leaderboard.on_leaders(isolated),
        leaderboard=grids.leaderboard_grid(findings, None, isolated),
        prizes=grids.prize_grids(leaderboard, None, isolated),
        n_ranked=leaderboard.judgement.standings.n_ranked,
        n_events=len(contest.events),
        profiles=list(map(profile, leaderboard.accounts[:_MOST_PROFILES], leaderboard.rows)),
        on_prices=hiring.on_prices(comparison),
        forecasts=grids.forecasts_grid(findings),
        error_saved=_why_no_chart_over_time(findings, "the error saved over time")
        or charts.error_saved(
            comparison.over_the_baseline, comparison.consensus.baseline_in_words, record
        ),
        baseline=glossary.BASELINES[record.baseline],
        compared=grids.compared_grids(findings),
        checks=grids.check_grids(findings),
        n_series=len(series := fans.series_of(record)),
        fans=[
            fans.fan(record, comparison.consensus.forecasts, *x)
            for x in islice(series.items(), _MOST_FANS)
        ],
        calibration=_calibration(comparison.consensus.forecasts, record.outcomes),
        weights=no_weights or weights_chart(at, weights, record.forecasters),
        credit=_credit(record),
        terms=_terms(record),
        specialist_grids=grids.specialist_grids(findings, isolated),
        verdict=on_first_learner(comparison).text,
    )
