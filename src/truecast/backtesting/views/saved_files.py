"""The files that a backtest or a forecast saves, and how an earlier one of each is known."""

from truecast.backtesting.analysis.leaderboard import Standing
from truecast.backtesting.views.open_events import PLAIN_NAMES
from truecast.consensus.categorical.members import MEMBERS
from truecast.files.csv_tables import csv_kind, headed
from truecast.reporting.pages import page_kind

REPORT = page_kind("report of a backtest", "Backtest of ")
LEADERBOARD = csv_kind(
    "leaderboard", headed(f"rank(,({'|'.join(Standing._fields)}))+,interval_low,interval_high")
)
PAST_FORECASTS = csv_kind(
    "table of a backtest's forecasts",
    headed(
        f"event,(option,)?(locks_at,)?outcome,forecasters,.*,consensus(,({'|'.join(MEMBERS)}))*"
    ),
)
OPEN_FORECASTS = csv_kind(
    "table of open events' forecasts",
    headed(f"event,(option,)?forecasters,{','.join(PLAIN_NAMES)}"),
)
