"""What a backtest found, as JSON, data frames, plots and a page."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from truecast.backtesting.analysis import series
from truecast.backtesting.analysis.findings import Findings
from truecast.backtesting.analysis.frontier import (
    frontier_grid,
    frontier_keys,
    hires_grid,
    on_frontier,
)
from truecast.backtesting.analysis.hirers import Frontier
from truecast.backtesting.analysis.leaders import on_leaders
from truecast.backtesting.analysis.scored import Scored
from truecast.backtesting.analysis.verdict import on_first_learner, reach_verdict
from truecast.backtesting.views import score_grids
from truecast.backtesting.views.event_table import event_table
from truecast.backtesting.views.saved_files import LEADERBOARD, PAST_FORECASTS, REPORT
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.files.csv_tables import as_csv
from truecast.files.outputs import AnyPath, Output
from truecast.reporting import terminal
from truecast.reporting.formats import Grid, count
from truecast.reporting.pages import render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TERMINAL_ROWS = 50


class Backtest:
    """The result of `backtest`. In a notebook it shows its advice and tables."""

    def __init__(self, findings: Findings, inputs: Sequence[Path]) -> None:
        self._inputs = inputs
        self._findings, self._record, self._contest = findings, findings.record, findings.contest
        #: Its `code`, `gain_percent` and `text` are about the consensus against the plain mean.
        self.advice = findings.advice
        #: Its `code`, `headline` and `text` are about the first learner against its baseline.
        self.verdict = reach_verdict(findings.contest, findings.leaderboard)
        #: How many forecasts were not scored, by reason.
        self.dropped = dict(findings.record.dropped)
        self.warnings = [*findings.record.warnings, *findings.rule_warnings]

    @property
    def strategies(self) -> pd.DataFrame:
        """Each baseline and learner, with its score and its difference from its baseline."""
        return pd.DataFrame(self.to_dict()["strategies"])

    @property
    def leaderboard(self) -> pd.DataFrame:
        """The forecasters, best first."""
        return pd.DataFrame(self.to_dict()["leaderboard"]).astype({"rank": "Int64"})

    @property
    def frontier(self) -> pd.DataFrame:
        """A row for each number of seats. It is empty unless `frontier=True` was given."""
        return pd.DataFrame(self.to_dict().get("frontier"))

    @property
    def forecasts(self) -> pd.DataFrame:
        """For each scored event, its outcome and what every blend forecast at its lock.

        An event with options has a row for each `option`, whose `outcome` is 1 if it happened.
        """
        contest = self._contest
        shown = *self._findings.strategies, contest.consensus, *contest.members
        return event_table(self._record, shown)

    def to_dict(self) -> dict[str, Any]:
        """Return what `truecast backtest --json` prints."""
        findings, advice = self._findings, self.advice
        members = [_against_mean(member) for member in self._contest.members]
        frontier, prize = self._contest.frontier, findings.leaderboard.prize
        return {
            "events": len(self._record.events),
            "forecasters": len(self._record.forecasters),
            "forecasts": len(self._record.reports),
            "dropped": dict(self.dropped),
            "advice": {
                "code": advice.code,
                "gain_percent": advice.gain_percent,
                "text": advice.text,
            },
            "consensus": _against_mean(self._contest.consensus),
            **({"members": members} if members else {}),
            "strategies": [scored.to_dict() for scored in findings.strategies],
            "hindsight": deepcopy(findings.hindsight._asdict()),
            "leaderboard": [standing.to_dict() for standing in findings.leaderboard.standings],
            "contenders": list(findings.leaderboard.contenders),
            **({"prize": prize.to_dict()} if prize else {}),
            **(frontier_keys(frontier) if frontier else {}),
            "verdict": {"code": self.verdict.code, "text": self.verdict.text},
            "warnings": list(self.warnings),
        }

    def plot_weights(self) -> "Figure":
        """Return a figure of each forecaster's weight under `wsu`, as the events resolve."""
        from truecast.reporting.figures import weights_over_time

        return weights_over_time(*series.weights(self._findings), self._record.forecasters)

    def plot_gain(self) -> "Figure":
        """Return a figure of the loss that each strategy has saved over its baseline."""
        from truecast.backtesting.views.plots import cumulative_gain

        return cumulative_gain([self._contest.consensus, *self._findings.strategies], self._record)

    def plot_calibration(self) -> "Figure":
        """Return a figure of how often things happened against how likely they were called."""
        from truecast.backtesting.views.plots import calibration

        blends = [
            scored for scored in self._contest.learners if scored.played.forecasts is not None
        ]
        shown = [self._contest.consensus, *blends[:1], self._contest.mean]
        return calibration(shown, self._record)

    def plot_frontier(self) -> "Figure":
        """Return a figure of each panel's error against the forecasts bought, or the fees."""
        from truecast.backtesting.views.plots import error_against_spending

        if not self._contest.frontier:
            raise InputError(
                f"there is no frontier to plot. Backtest with {named('frontier', True)}"
            )
        return error_against_spending(self._contest.frontier)

    def write_report(self, path: AnyPath, *, overwrite: bool = False) -> None:
        """Write one HTML page that needs no other file and no network.

        Args:
            path: The file to write, ending in .html.
            overwrite: Replace a file that is not an earlier report.
        """
        from truecast.backtesting.views.page import backtest_page

        Output(path, REPORT, overwrite, self._inputs).write([backtest_page(self._findings)])

    def write_forecasts(
        self, path: AnyPath, *, excel: bool = False, overwrite: bool = False
    ) -> None:
        """Write `forecasts` as CSV, in which no name can run as a spreadsheet formula.

        Args:
            path: The file to write.
            excel: Add a byte-order mark, so that Excel shows accents.
            overwrite: Replace a file that is not an earlier table of this kind.
        """
        table = self.forecasts.fillna({"option": ""})
        text = as_csv(list(table.columns), table.itertuples(index=False), excel)
        Output(path, PAST_FORECASTS, overwrite, self._inputs).write(text)

    def write_leaderboard(
        self, path: AnyPath, *, excel: bool = False, overwrite: bool = False
    ) -> None:
        """Write `leaderboard` as CSV, with its interval as `interval_low` and `interval_high`.

        Args:
            path: The file to write.
            excel: Add a byte-order mark, so that Excel shows accents.
            overwrite: Replace a file that is not an earlier leaderboard.
        """
        rows = [standing.to_dict() for standing in self._findings.leaderboard.standings]
        for row in rows:
            row["interval_low"], row["interval_high"] = row.pop("interval") or (None, None)
        text = as_csv(list(rows[0]), (list(row.values()) for row in rows), excel)
        Output(path, LEADERBOARD, overwrite, self._inputs).write(text)

    def show(self) -> None:
        """Print the advice and the tables."""
        findings, say = self._findings, terminal.say
        say(f"Backtest of {self._record.source}: {findings.summary}{findings.assumption}")
        say()
        say(self.advice.text, "bold")
        if n_open := len(self._contest.open):
            say(f"`truecast forecast` gives forecasts for the {count(n_open, 'open event')}.")
        say()
        terminal.show(score_grids.blends_grid(self._contest, self._record))
        say(on_leaders(findings.leaderboard), "bold")
        say()
        terminal.show(score_grids.leaderboard_grid(findings.leaderboard, _TERMINAL_ROWS))
        if self.dropped:
            terminal.show(findings.dropped_grid)
        for grid in findings.specialist_grids():
            terminal.show(grid)
        say(f"On the first of these rules: {on_first_learner(self._contest).text}", "dim")
        if frontier := self._contest.frontier:
            say()
            terminal.show(frontier_grid(frontier))
            terminal.show(hires_grid(frontier))
            say(on_frontier(frontier), "bold")
        elif self._contest.baselines[-1].purchases.cost is not None:
            say(f"To see how many to hire at these prices, add {named('frontier', True)}.", "bold")

    def _repr_html_(self) -> str:
        findings, frontier = self._findings, self._contest.frontier
        return render(
            "truecast.backtesting",
            "notebook.html",
            summary=findings.summary + findings.assumption,
            advice=self.advice,
            warnings=self.warnings,
            grids=[
                score_grids.blends_grid(self._contest, self._record),
                score_grids.leaderboard_grid(findings.leaderboard),
                *([_with_its_sentence(frontier), hires_grid(frontier)] if frontier else []),
                *findings.specialist_grids(),
            ],
        )

    def __repr__(self) -> str:
        return f"<Backtest of {self._findings.summary} {self.advice.headline}.>"


def _with_its_sentence(frontier: Frontier) -> Grid:
    grid = frontier_grid(frontier)
    return grid._replace(note=f"{grid.note} {on_frontier(frontier)}")


def _against_mean(scored: Scored) -> dict[str, Any]:
    row = scored.to_dict()
    return {key: row[key] for key in ("name", "brier", "baseline", "difference", "interval")}
