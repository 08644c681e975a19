"""`truecast backtest`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from truecast.cli.shared import (
    Json,
    ReportPage,
    Seed,
    count,
    option,
    print_json,
    progress_display,
    reading_flags,
)


@reading_flags
def backtest(
    table: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="CSV, Excel, Parquet or JSON Lines.")
    ] = None,
    example: Annotated[bool, typer.Option("--example", help="Use a simulated season.")] = False,
    learner: Annotated[
        list[str] | None,
        option("RULE", "NAME or NAME:eta=0.1. Repeats. The verdict is about the first."),
    ] = None,
    report: ReportPage = None,
    forecasts_out: Annotated[
        Path | None, option("FILE", "Save each event's blends as CSV.")
    ] = None,
    min_events: Annotated[int | None, count("The events needed for a rank.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Replay past forecasts: would a rule have beaten the mean?

    A table with a forecaster column is long, with one forecast in each row. Without one it is wide:
    a row is an event, and each column with no other role is a forecaster. A column's default name
    is its option's, such as locks_at.
    """
    from truecast.backtesting import backtest as backtesting
    from truecast.reporting import terminal

    with progress_display() as progress:
        result = backtesting.backtest(
            table,
            example=example,
            learner=learner,
            min_events=min_events,
            seed=seed,
            report=report,
            forecasts_out=forecasts_out,
            progress=progress,
            **reading,
        )
    for warning in result.warnings:
        terminal.warn(warning)
    if as_json:
        print_json(result.to_dict())
    else:
        result.show()
    terminal.wrote(report, forecasts_out)
