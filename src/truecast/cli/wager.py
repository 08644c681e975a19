"""`truecast wager`."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer

from truecast.cli.shared import Json, option, print_json, reading_flag


def wager(
    table: Annotated[Path, typer.Argument(metavar="FILE", help="A row for each forecaster.")],
    outcome: Annotated[
        str | None, option("yes|no|void", "What happened, unless the table has such a column.")
    ] = None,
    forecaster: Annotated[str, option("COLUMN", "The column of names.")] = "forecaster",
    probability: Annotated[
        str | None, option("COLUMN", "The column of reports: by default report or probability.")
    ] = None,
    wager: Annotated[str, option("COLUMN", "The column of amounts.")] = "wager",
    percent: Annotated[bool, reading_flag("percent")] = False,
    sheet: Annotated[str | None, reading_flag("sheet")] = None,
    encoding: Annotated[str | None, reading_flag("encoding")] = None,
    as_json: Json = False,
) -> None:
    """Pay out the wagers on one event, to the cent."""
    from truecast.one_off_wagers import whole_cent_payouts
    from truecast.reporting import terminal
    from truecast.reporting.formats import Grid
    from truecast.tables.wagers import read_wagers

    happened, names, reports, wagers, warnings = read_wagers(
        table,
        outcome=outcome,
        forecaster=forecaster,
        probability=probability,
        wager=wager,
        percent=percent,
        sheet=sheet,
        encoding=encoding,
    )
    for warning in warnings:
        terminal.warn(warning)
    paid = whole_cent_payouts(reports, wagers, happened)
    players = zip(names, reports, wagers, paid, strict=True)
    if as_json:
        payouts = [
            {"forecaster": name, "report": report, "wager": stake / 100, "payout": payout / 100}
            for name, report, stake, payout in players
        ]
        return print_json({"outcome": happened, "pot": sum(wagers) / 100, "payouts": payouts})
    rows = [
        [name, f"{report:g}", _money(stake), _money(payout), _profit(payout - stake)]
        for name, report, stake, payout in players
    ]
    header = ["forecaster", "report", "wager", "payout", "profit"]
    note = f"The payouts add up to the pot, {_money(sum(wagers))}."
    return terminal.show(Grid(f"Outcome: {happened}", header, rows, note=note))


def _money(cents: int) -> str:
    return f"{Decimal(cents).scaleb(-2):,}"


def _profit(cents: int) -> str:
    return f"+{_money(cents)}" if cents > 0 else _money(cents)
