"""A backtest as one page, for someone who has never heard of online learning."""

from pathlib import Path
from typing import NamedTuple

from truecast.backtesting.analysis.findings import Findings
from truecast.backtesting.analysis.frontier import frontier_grid, hires_grid, on_frontier
from truecast.backtesting.analysis.leaderboard import Standing
from truecast.backtesting.analysis.leaders import on_leaders
from truecast.backtesting.analysis.verdict import on_first_learner
from truecast.backtesting.views import open_events, page_charts, score_grids
from truecast.core.text import isolated
from truecast.reporting.charts import Chart
from truecast.reporting.pages import render

#: These keep the page to a size that a browser can open.
MOST_PROFILES, MOST_OPEN_EVENTS, MOST_DISTRIBUTIONS = 2000, 2000, 500


class Profile(NamedTuple):
    anchor: str
    standing: Standing
    weight: Chart | str
    calibration: Chart | str


def backtest_page(findings: Findings) -> str:
    record, contest, leaderboard = findings.record, findings.contest, findings.leaderboard
    weights, sheet, frontier = (
        page_charts.WeightCharts(findings),
        leaderboard.sheet,
        contest.frontier,
    )

    def profile(standing: Standing) -> Profile:
        own = sheet.by_author[standing.number]
        outcomes = sheet.outcomes[sheet.event_of[own]]
        calibration = page_charts.calibration(sheet.reports.take(own), outcomes)
        anchor = f"forecaster-{standing.number}"
        return Profile(anchor, standing, weights.of_one(standing.number), calibration)

    assert contest.consensus.played.forecasts is not None
    elsewhere = "truecast forecast --out FILE saves them all."
    yes_no = [forecast for forecast in contest.open if not forecast.has_options]
    with_options = [forecast for forecast in contest.open if forecast.has_options]
    return render(
        "truecast.backtesting",
        "backtest.html",
        source=Path(record.source).name,
        findings=findings,
        open_events=open_events.open_grid(yes_no, MOST_OPEN_EVENTS, elsewhere),
        distributions=list(map(open_events.bars, with_options[:MOST_DISTRIBUTIONS])),
        more_distributions=open_events.first_of(with_options, MOST_DISTRIBUTIONS, elsewhere),
        leaders=on_leaders(leaderboard, isolated),
        leaderboard=score_grids.leaderboard_grid(leaderboard),
        n_ranked=sum(standing.rank is not None for standing in leaderboard.standings),
        profiles=list(map(profile, leaderboard.standings[:MOST_PROFILES])),
        hiring=frontier and frontier_grid(frontier),
        hires=frontier and hires_grid(frontier),
        on_hiring=frontier and on_frontier(frontier),
        hiring_chart=frontier and page_charts.error_against_spending(frontier),
        blends=score_grids.blends_grid(contest, record),
        error_saved=page_charts.error_saved(findings),
        calibration=page_charts.calibration(contest.consensus.played.forecasts, record.outcomes),
        weights=weights.of_everyone(),
        dropped=findings.dropped_grid,
        specialist_grids=findings.specialist_grids(isolated),
        verdict=on_first_learner(contest).text,
    )
