"""`truecast backtest`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from truecast.cli.shared import (
    Json,
    Percent,
    Report,
    Seed,
    Sheet,
    count,
    option,
    print_json,
    progress_display,
)


def _column(holds: str) -> Any:
    return option("COLUMN", f"The column of {holds}.")


def _values(meaning: str) -> Any:
    return option("VALUE", f"A further way to write {meaning}. Repeats.")


def backtest(
    table: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="CSV, Excel, Parquet or JSON Lines.")
    ] = None,
    example: Annotated[bool, typer.Option("--example", help="Use a simulated season.")] = False,
    learner: Annotated[
        list[str] | None,
        option("RULE", "NAME or NAME:eta=0.1. Repeats. The verdict is about the first."),
    ] = None,
    report: Report = None,
    forecasts_out: Annotated[
        Path | None, option("FILE", "Save each event's blends as CSV.")
    ] = None,
    event: Annotated[str | None, _column("event ids")] = None,
    forecaster: Annotated[str | None, _column("forecasters' names, in a long table")] = None,
    probability: Annotated[str | None, _column("forecasts, in a long table")] = None,
    outcome: Annotated[str | None, _column("outcomes")] = None,
    locks_at: Annotated[str | None, _column("times when forecasts closed")] = None,
    resolves_at: Annotated[str | None, _column("times when outcomes were known")] = None,
    submitted_at: Annotated[str | None, _column("times when forecasts were made")] = None,
    outcomes: Annotated[
        Path | None, option("FILE", "A second table of outcomes and times.")
    ] = None,
    sheet: Sheet = None,
    outcomes_sheet: Annotated[str | None, option("NAME", "The sheet of outcomes.")] = None,
    ignore: Annotated[list[str] | None, option("COLUMN", "A column to leave out. Repeats.")] = None,
    percent: Percent = False,
    missing: Annotated[list[str] | None, _values("an absent value")] = None,
    yes: Annotated[list[str] | None, _values("that an event happened")] = None,
    no: Annotated[list[str] | None, _values("that it did not")] = None,
    void: Annotated[list[str] | None, _values("that it was annulled")] = None,
    date_order: Annotated[
        str | None, option("day-first|month-first", "How to read 03/04/2025.")
    ] = None,
    similar_names: Annotated[
        str | None, option("merge|separate", "For names as alike as Ana and ANA.")
    ] = None,
    repeats: Annotated[
        str | None, option("first|last", "Which forecast counts, where no time orders them.")
    ] = None,
    drop_event: Annotated[list[str] | None, option("ID", "An event to leave out. Repeats.")] = None,
    drop_ragged: Annotated[
        bool, typer.Option("--drop-ragged", help="Leave out rows with too few or too many cells.")
    ] = False,
    min_events: Annotated[int | None, count("The events needed for a rank.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Replay past forecasts: would a rule have beaten the mean?

    A table with a forecaster column is long, with one forecast in each row. Without one it is wide:
    a row is an event, and each column with no other role is a forecaster. A column's default name
    is its option's, such as locks_at.
    """
    options = {name: value for name, value in locals().items() if name != "as_json"}

    from truecast.backtesting import backtest as backtesting
    from truecast.reporting import terminal

    with progress_display() as progress:
        result = backtesting.backtest(**options, progress=progress)
    for warning in result.warnings:
        terminal.warn(warning)
    if as_json:
        print_json(result.to_dict())
    else:
        result.show()
    terminal.wrote(report, forecasts_out)
