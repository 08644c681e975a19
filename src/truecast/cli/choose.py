"""`truecast choose`."""

from pathlib import Path
from typing import Annotated, Any

from truecast.cli.options import (
    TABLE_FORMATS,
    ErrorCost,
    Json,
    Overwrite,
    Plot,
    PriceList,
    ReportPage,
    amount,
    argument,
    as_keywords,
    reading_flags,
)
from truecast.cli.output import present, progress_display


@reading_flags
def choose(
    table: Annotated[list[Path], argument("FILE", TABLE_FORMATS)],
    prices: PriceList = None,
    error_cost: ErrorCost = None,
    budget: Annotated[float | None, amount("The most to spend on one event.")] = None,
    report: ReportPage = None,
    plot: Plot = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Say which few forecasters to keep, given a history of them all.

    It replays plans that keep the best 1 to 5 together, each judged only on later events. The table
    is read as by `truecast backtest`.
    """
    keywords = as_keywords(locals())

    from truecast.backtesting.choosing.choice import choose

    with progress_display() as progress:
        result = choose(**keywords, progress=progress)
    present(result, as_json, report, plot if result.keep else None, warnings=result.warnings)
