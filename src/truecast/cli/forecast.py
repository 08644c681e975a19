"""`truecast forecast`."""

from pathlib import Path
from typing import Annotated, Any

from truecast.cli.options import (
    TABLE_FORMATS,
    Excel,
    Json,
    Overwrite,
    Plot,
    ReportPage,
    argument,
    as_keywords,
    option,
    reading_flags,
)
from truecast.cli.output import present, progress_display


@reading_flags
def forecast(
    table: Annotated[list[Path], argument("FILE", TABLE_FORMATS)],
    explain: Annotated[
        str | None, option("EVENT", "Show everyone's report on it, and what moved the consensus.")
    ] = None,
    report: ReportPage = None,
    out: Annotated[Path | None, option("FILE", "Save the forecasts as CSV.")] = None,
    excel: Excel = False,
    plot: Plot = None,
    learner: Annotated[str, option("RULE", "The credit blend, as wsu or wsu:eta=0.1.")] = "wsu",
    overwrite: Overwrite = False,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Combine the forecasts of every event that has no outcome yet.

    It learns from the events that have one, if there are any. The table is read as by `truecast
    backtest`. Leave an open event's outcome blank.
    """
    keywords = as_keywords(locals())

    from truecast.backtesting.forecast import forecast

    with progress_display() as progress:
        result = forecast(**keywords, progress=progress)
    present(result, as_json, report, out, plot, warnings=result.warnings)
