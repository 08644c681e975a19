"""All that a backtest found, with the sentences and tables that the terminal and the page share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from truecast.backtesting.analysis.advice import Advice, advise
from truecast.backtesting.analysis.contest import Contest
from truecast.backtesting.analysis.hindsight import Hindsight
from truecast.backtesting.analysis.leaderboard import Leaderboard
from truecast.backtesting.analysis.scored import Scored
from truecast.backtesting.analysis.spending import spending_grid
from truecast.backtesting.views import score_grids
from truecast.core.option_names import named
from truecast.engine.record import Record
from truecast.reporting.formats import Grid, count


@dataclass(frozen=True, eq=False)
class Findings:
    record: Record
    contest: Contest
    leaderboard: Leaderboard
    hindsight: Hindsight

    @cached_property
    def advice(self) -> Advice:
        return advise(self.contest.consensus, self.record.doubts)

    @property
    def strategies(self) -> list[Scored]:
        return [*self.contest.baselines, *self.contest.learners]

    @property
    def _by_baseline(self) -> list[Scored]:
        return [
            scored
            for baseline in self.contest.baselines
            for scored in self.strategies
            if (scored.baseline or scored.name) == baseline.name
        ]

    @property
    def dropped_grid(self) -> Grid:
        return score_grids.dropped_grid(
            self.record.dropped, over_time=self.leaderboard.is_over_time
        )

    @property
    def rule_warnings(self) -> list[str]:
        """As against the record's, which are about the table and bear on the advice."""
        absent = (f"{name} could not run: {why}." for name, why in self.contest.not_run.items())
        return [*self.contest.warnings, *absent]

    @property
    def summary(self) -> str:
        record = self.record
        return (
            f"{count(len(record.reports), 'forecast')} by "
            f"{count(len(record.forecasters), 'forecaster')} on "
            f"{count(len(record.events), 'event')}."
        )

    @property
    def assumption(self) -> str:
        if self.record.knows_resolutions:
            return ""
        return (
            f" With no {named('resolves_at')}, each outcome is taken as known before the next "
            "event closes."
        )

    def specialist_grids(self, shown: Callable[[str], str] = str) -> list[Grid]:
        """`shown` prepares a name to stand among other words."""
        members = self.contest.members
        hirers = [scored for scored in self._by_baseline if scored.played.purchases]
        is_hiring = len(hirers) > 1 or hirers[0].purchases.cost is not None
        return [
            *([score_grids.members_grid(members)] if members else []),
            score_grids.hindsight_grid(self.hindsight, self.contest.mean, shown),
            score_grids.strategies_grid(self._by_baseline),
            *([spending_grid(hirers)] if is_hiring else []),
        ]
