"""What a backtest found, as JSON, data frames, plots and a page."""

from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from truecast.backtesting import score_grids
from truecast.backtesting.contest import MEAN, Contest
from truecast.backtesting.hindsight import Hindsight
from truecast.backtesting.leaderboard import Leaderboard
from truecast.backtesting.verdict import reach_verdict
from truecast.files.outputs import write_csv
from truecast.reporting import formats, terminal
from truecast.reporting.pages import render
from truecast.tables.record import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TERMINAL_ROWS = 50


class Backtest:
    """The result of `backtest`. In a notebook it shows its verdict and tables."""

    def __init__(
        self, record: Record, contest: Contest, leaderboard: Leaderboard, hindsight: Hindsight
    ) -> None:
        self._record, self._contest = record, contest
        self._leaderboard, self._hindsight = leaderboard, hindsight
        self._strategies = [*contest.baselines, *contest.learners]
        #: Its `code`, `headline` and `text` are about the first learner against its baseline.
        self.verdict = reach_verdict(contest, leaderboard)
        #: How many forecasts were left out, by reason.
        self.dropped = dict(record.dropped)
        self.warnings = [*record.warnings, *contest.warnings]
        self.warnings += [f"{name} could not run: {why}." for name, why in contest.not_run.items()]

    @property
    def strategies(self) -> pd.DataFrame:
        """Each baseline and learner, with its score and its difference from its baseline."""
        return pd.DataFrame(self.to_dict()["strategies"])

    @property
    def leaderboard(self) -> pd.DataFrame:
        """The forecasters, best first by relative Brier score."""
        return pd.DataFrame(self.to_dict()["leaderboard"]).astype({"rank": "Int64"})

    @property
    def forecasts(self) -> pd.DataFrame:
        """For each scored event, its outcome and what every blend forecast at its lock."""
        record = self._record
        columns: dict[str, Any] = {"event": record.events}
        if record.dated:
            columns["locks_at"] = pd.to_datetime(record.locks, unit="us", utc=True)
        columns |= {"outcome": record.outcomes, "forecasters": record.sizes}
        for scored in self._strategies:
            if scored.played.forecasts is not None:
                columns[scored.label] = scored.played.forecasts
        return pd.DataFrame(columns)

    def to_dict(self) -> dict[str, Any]:
        """Return what `truecast backtest --json` prints."""
        return {
            "events": len(self._record.events),
            "forecasters": len(self._record.forecasters),
            "forecasts": len(self._record.reports),
            "dropped": dict(self.dropped),
            "strategies": [scored.to_dict() for scored in self._strategies],
            "hindsight": deepcopy(self._hindsight._asdict()),
            "leaderboard": [
                standing._asdict() | {"interval": standing.interval and list(standing.interval)}
                for standing in self._leaderboard.standings
            ],
            "contenders": list(self._leaderboard.contenders),
            "verdict": {"code": self.verdict.code, "text": self.verdict.text},
            "warnings": list(self.warnings),
        }

    def plot_weights(self) -> "Figure":
        """Return a figure of each forecaster's weight under `wsu`, as the events resolve."""
        from truecast.reporting.figures import weights_over_time

        wsu = self._contest.wsu
        assert wsu.settled is not None and wsu.weights is not None
        return weights_over_time(wsu.settled, wsu.weights, self._record.forecasters)

    def plot_gain(self) -> "Figure":
        """Return a figure of the loss that each strategy has saved over its baseline."""
        from truecast.backtesting.plots import cumulative_gain

        return cumulative_gain(self._strategies)

    def plot_calibration(self) -> "Figure":
        """Return a figure of how often events happened against how likely they were called."""
        from truecast.backtesting.plots import calibration

        blends = [scored for scored in self._contest.learners if scored.baseline == MEAN]
        return calibration([*blends[:1], self._strategies[0]], self._record.outcomes)

    def write_report(self, path: str | PathLike[str]) -> None:
        """Write one HTML page that needs no other file and no network.

        Args:
            path: The file to write.
        """
        from truecast.reporting.figures import data_url

        pictures = {
            "weights": data_url(self.plot_weights()),
            "gain": data_url(self.plot_gain()),
            "calibration": data_url(self.plot_calibration()),
        }
        page = self._render(
            "backtest.html",
            source=Path(self._record.source).name,
            pictures=pictures,
            dropped=score_grids.dropped_grid(self.dropped),
        )
        Path(path).write_text(page, encoding="utf-8")

    def write_forecasts(self, path: str | PathLike[str]) -> None:
        """Write `forecasts` as CSV, in which no name can run as a spreadsheet formula.

        Args:
            path: The file to write.
        """
        table = self.forecasts
        write_csv(path, list(table.columns), table.itertuples(index=False))

    def show(self) -> None:
        """Print the tables and the verdict."""
        terminal.say(f"Backtest of {self._record.source}: {self._summary()}{self._assumption()}")
        terminal.say()
        for grid in self._grids(_TERMINAL_ROWS):
            terminal.show(grid)
        if self.dropped:
            terminal.show(score_grids.dropped_grid(self.dropped))
        terminal.say("Verdict", "bold")
        terminal.say(self.verdict.text)

    def _summary(self) -> str:
        record = self._record
        return (
            f"{formats.count(len(record.reports), 'forecast')} by "
            f"{formats.count(len(record.forecasters), 'forecaster')} on "
            f"{formats.count(len(record.events), 'event')}."
        )

    def _assumption(self) -> str:
        if self._record.knows_resolutions:
            return ""
        return " With no --resolves-at, each outcome is taken as known before the next lock."

    def _grids(self, most: int | None = None) -> list[formats.Grid]:
        return [
            score_grids.strategies_grid(self._strategies),
            score_grids.hindsight_grid(self._hindsight),
            score_grids.leaderboard_grid(self._leaderboard, most),
        ]

    def _render(self, template: str, **context: Any) -> str:
        summary = self._summary() + self._assumption()
        shared = {"summary": summary, "verdict": self.verdict, "warnings": self.warnings}
        return render("truecast.backtesting", template, grids=self._grids(), **shared, **context)

    def _repr_html_(self) -> str:
        # The class stops a notebook from typesetting a name such as $x$.
        summary = self._render("backtest_summary.html")
        return f'<div class="tex2jax_ignore mathjax_ignore">{summary}</div>'

    def __repr__(self) -> str:
        return f"<Backtest of {self._summary()} {self.verdict.headline}.>"
