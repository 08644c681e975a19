"""`truecast backtest`."""

from pathlib import Path
from typing import Annotated, Any

from truecast.cli.command import PAYING, RULES
from truecast.cli.options import (
    TABLE_FORMATS,
    ErrorCost,
    Excel,
    Json,
    Overwrite,
    PriceList,
    PrizeRule,
    ReportPage,
    Since,
    Twins,
    Until,
    argument,
    as_keywords,
    count,
    option,
    reading_flags,
    switch,
)
from truecast.cli.output import present, progress_display
from truecast.cli.own_rules import own_rules


@reading_flags
def backtest(
    table: Annotated[list[Path] | None, argument("FILE", TABLE_FORMATS)] = None,
    example: Annotated[
        bool, switch("--example", "Use a simulated season. Add the word numbers for quantiles.")
    ] = False,
    report: ReportPage = None,
    leaderboard_out: Annotated[Path | None, option("FILE", "Save the leaderboard as CSV.")] = None,
    forecasts_out: Annotated[
        Path | None, option("FILE", "Save each event's blends as CSV.")
    ] = None,
    excel: Excel = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
    prices: PriceList = None,
    error_cost: ErrorCost = None,
    prize: Annotated[str | None, option("POT", "Divide this much prize money.", PAYING)] = None,
    prize_rule: PrizeRule = "merit",
    since: Since = None,
    until: Until = None,
    twins: Twins = None,
    rank_by: Annotated[
        str,
        option("skill|relative|total", "Or by the relative score's average, or its sum.", RULES),
    ] = "skill",
    min_events: Annotated[int | None, count("The events needed for a rank.", RULES)] = None,
    members: Annotated[
        bool, switch("--members", "Show the consensus's members too.", RULES)
    ] = False,
    learner: Annotated[
        list[str] | None,
        option(
            "RULE",
            "Compare a rule, as hedge, panel:seats=2 or module:Name. Repeats. Adds baselines, "
            "hindsight, and a verdict on the first.",
            RULES,
        ),
    ] = None,
    seed: Annotated[int, count("Fixes the hiring rules' draws, and any shuffle.", RULES)] = 0,
    **reading: Any,
) -> None:
    """Replay past forecasts: which forecast to use, and who is best?

    A table with a forecaster column is long, with one forecast in each row. Without one it is wide:
    a row is an event, and each column with no other role is a forecaster. A column's default name
    is its option's, such as locks_at.
    """
    keywords = as_keywords(locals() | {"table": table or None})

    if example and table == [Path("numbers")]:  # A flag cannot have a value that is optional.
        keywords |= {"table": None, "example": "numbers"}
    from truecast.backtesting.backtest import backtest

    with progress_display() as progress, own_rules(learner or ()):
        result = backtest(**keywords, progress=progress)
    present(result, as_json, report, forecasts_out, leaderboard_out, warnings=result.warnings)
