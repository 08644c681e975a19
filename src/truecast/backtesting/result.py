"""What a backtest found, as JSON, data frames, plots and a page."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from truecast.backtesting.analysis.findings import Findings
from truecast.backtesting.analysis.verdict import on_first_learner, reach_verdict
from truecast.backtesting.views import charts, fans, grids, hiring
from truecast.backtesting.views.exports import (
    LEADERBOARD,
    PAST_FORECASTS,
    REPORT,
    as_json,
    event_table,
    leaderboard_table,
)
from truecast.backtesting.views.page import backtest_page
from truecast.core.errors import InputError
from truecast.core.text import isolated, listed
from truecast.files.csv_tables import as_csv
from truecast.files.outputs import AnyPath, Output
from truecast.reporting import terminal
from truecast.reporting.calibration import calibration_charts, quantile_calibration
from truecast.reporting.charts import Chart
from truecast.reporting.formats import Grid, count
from truecast.reporting.pages import render
from truecast.reporting.weight_charts import weights_chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TERMINAL_ROWS, _FANS = 50, 12


class Backtest:
    """The result of `backtest`. In a notebook it shows its advice and tables."""

    def __init__(self, findings: Findings, inputs: Sequence[Path]) -> None:
        self._inputs, self._findings = inputs, findings
        self._record, self._comparison = findings.record, findings.comparison
        #: Its `code`, `gain_percent` and `text` are about the consensus against the plain mean
        #: or, for numbers, the median.
        self.advice = findings.advice
        #: Its `code`, `headline` and `text` are about the first learner against its baseline.
        #: By default that is the credit blend, and the verdict is not printed.
        self.verdict = reach_verdict(findings.comparison, findings.leaderboard)
        #: How many forecasts were not scored, by reason.
        self.dropped = dict(findings.record.dropped)
        self.warnings = [*findings.record.warnings, *findings.comparison.warnings]

    @property
    def strategies(self) -> pd.DataFrame:
        """Each baseline and learner, with its score and its difference from its baseline."""
        return pd.DataFrame(self.to_dict()["strategies"])

    @property
    def leaderboard(self) -> pd.DataFrame:
        """The forecasters, best first."""
        return pd.DataFrame(self.to_dict()["leaderboard"]).astype({"rank": "Int64", "skill": float})

    @property
    def forecasts(self) -> pd.DataFrame:
        """For each scored event, its outcome and what every blend forecast at its lock.

        An event with options has a row for each `option`, whose `outcome` is 1 if it happened.
        Quantiles have a row for each `level`.
        """
        comparison = self._comparison
        shown = *comparison.strategies, comparison.consensus, *comparison.members
        return event_table(self._record, shown)

    def to_dict(self) -> dict[str, Any]:
        """Return what `truecast backtest --json` prints."""
        return as_json(self._findings) | {"warnings": list(self.warnings)}

    def plot_weights(self) -> "Figure":
        """Return a figure of each forecaster's weight, as the events resolve."""
        at, weights = charts.weights_over_time(self._findings)
        return _figure(weights_chart(at, weights, self._record.forecasters))

    def plot_gain(self) -> "Figure":
        """Return a figure of the share of its baseline's error that each strategy has saved."""
        comparison, record = self._comparison, self._record
        blends, hirers = comparison.over_the_baseline, {}
        if comparison.compares_rules:
            compared = [x for x in (comparison.consensus, *comparison.strategies) if x.baseline]
            blends = {each.label: each for each in compared if each.baseline == record.baseline}
            hirers = {each.label: each for each in compared if each.baseline != record.baseline}
        groups = {comparison.consensus.baseline_in_words: blends, "random hiring": hirers}
        return _figure(*(charts.error_saved(x, name, record) for name, x in groups.items() if x))

    def plot_calibration(self) -> "Figure":
        """Return a figure of how often things happened against how likely they were called."""
        comparison, shown = self._comparison, self._comparison.forecasts
        if not self._record.reports.are_chances:
            if chart := quantile_calibration(comparison.consensus.forecasts, self._record.outcomes):
                return _figure(chart)
            raise InputError("these forecasts are not chances or quantiles, so have no calibration")
        if comparison.compares_rules:
            blends = [each for each in comparison.learners if each.played.forecasts is not None]
            shown = {x.label: x for x in (comparison.consensus, *blends[:1], comparison.baseline)}
        forecasts = {label: each.forecasts for label, each in shown.items()}
        return _figure(*calibration_charts(forecasts, self._record.outcomes))

    def plot_fan(self, *series: str) -> "Figure":
        """Return a figure of the consensus of numbers against the outcomes, by date.

        Args:
            *series: Their names, as "store north". By default, the first 12.
        """
        if not (known := fans.series_of(self._record)):
            raise InputError("a fan needs forecasts of numbers, on two or more events of a series")
        if unknown := [name for name in series if name not in known]:
            raise InputError(f"there is no series {listed(unknown)}. There are {listed([*known])}")
        said, names = self._comparison.consensus.forecasts, series or list(known)[:_FANS]
        return _figure(*(fans.fan(self._record, said, name, known[name]) for name in names))

    def write_report(self, path: AnyPath, *, overwrite: bool = False) -> None:
        """Write one HTML page that needs no other file and no network.

        Args:
            path: The file to write, ending in .html.
            overwrite: Replace a file that is not an earlier report.
        """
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
        table = self.forecasts.astype(object).fillna("")
        text = as_csv(list(table.columns), table.itertuples(index=False), excel)
        Output(path, PAST_FORECASTS, overwrite, self._inputs).write(text)

    def write_leaderboard(
        self, path: AnyPath, *, excel: bool = False, overwrite: bool = False
    ) -> None:
        """Write `leaderboard` as CSV, with each end of an interval in a column of its own.

        Args:
            path: The file to write.
            excel: Add a byte-order mark, so that Excel shows accents.
            overwrite: Replace a file that is not an earlier leaderboard.
        """
        rows = leaderboard_table(self.to_dict()["leaderboard"])
        text = as_csv(list(rows[0]), (list(row.values()) for row in rows), excel)
        Output(path, LEADERBOARD, overwrite, self._inputs).write(text)

    def show(self) -> None:
        """Print the advice and the tables."""
        findings, advice = self._findings, self.advice.text
        terminal.say(f"Backtest of {self._record.source}: {grids.introduction(findings)}")
        terminal.say()
        if n_open := len(self._comparison.open):
            advice += f" `truecast forecast` gives forecasts for the {count(n_open, 'open event')}."
        terminal.show(grids.forecasts_grid(findings)._replace(title=advice))
        for part in self._after_the_advice(str, _TERMINAL_ROWS):
            terminal.show(part)

    def _repr_html_(self) -> str:
        return render(
            "truecast.backtesting",
            "notebook.html",
            summary=grids.introduction(self._findings),
            advice=self.advice,
            warnings=self.warnings,
            parts=[grids.forecasts_grid(self._findings), *self._after_the_advice(isolated, None)],
        )

    def _after_the_advice(self, shown: Callable[[str], str], most: int | None) -> list[Grid | str]:
        """Who is best, and then only what options asked for."""
        comparison, leaderboard = self._comparison, self._findings.leaderboard
        ranks = grids.leaderboard_grid(self._findings, most, shown)
        parts: list[Grid | str] = [
            *grids.compared_grids(self._findings),
            ranks._replace(title=leaderboard.on_leaders(shown)),
            *grids.check_grids(self._findings, most),
            *grids.prize_grids(leaderboard, most, shown),
            *grids.specialist_grids(self._findings, shown),
        ]
        if comparison.compares_rules:
            parts.append(f"On the first of these rules: {on_first_learner(comparison).text}")
        if on_prices := hiring.on_prices(comparison):
            parts.append(on_prices)
        return parts

    def __repr__(self) -> str:
        return f"<Backtest of {grids.summary(self._record)} {self.advice.headline}.>"


def _figure(*drawn: Chart | str) -> "Figure":
    from truecast.reporting import figures  # It loads matplotlib.

    return figures.draw(*drawn)
