"""All that a backtest found, which every view of it reads."""

from typing import NamedTuple

from truecast.backtesting.analysis.advice import Advice
from truecast.backtesting.analysis.compared import Rival
from truecast.backtesting.analysis.comparison import Comparison
from truecast.backtesting.analysis.hindsight import Hindsight
from truecast.backtesting.analysis.leaderboard import Leaderboard
from truecast.backtesting.analysis.quantile_checks import Checks
from truecast.engine.record import Record


class Findings(NamedTuple):
    record: Record
    comparison: Comparison
    advice: Advice
    leaderboard: Leaderboard
    #: Only where rules are compared, and the loss is a squared distance.
    hindsight: Hindsight | None
    rivals: list[Rival]
    #: Only where some event is a number.
    consensus_checks: Checks
