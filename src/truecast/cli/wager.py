"""`truecast wager`."""

from pathlib import Path
from typing import Annotated

import typer

from truecast.cli.shared import Json, Percent, Sheet, option, print_json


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
    percent: Percent = False,
    sheet: Sheet = None,
    as_json: Json = False,
) -> None:
    """Pay out the wagers on one event, to the cent."""
    options = {name: value for name, value in locals().items() if name not in ("table", "as_json")}

    from truecast.reporting import terminal
    from truecast.reporting.formats import Grid
    from truecast.tables.wagers import settle_wagers

    result, entries = settle_wagers(table, **options)
    happened, pot = {1: "yes", 0: "no"}.get(int(result), "void"), sum(e.wager for e in entries)
    if as_json:
        payouts = [
            e._asdict() | {"wager": e.wager / 100, "payout": e.payout / 100} for e in entries
        ]
        return print_json({"outcome": happened, "pot": pot / 100, "payouts": payouts})
    rows = [
        [
            name,
            f"{report:g}",
            _money(stake),
            _money(paid),
            "+" * (paid > stake) + _money(paid - stake),
        ]
        for name, report, stake, paid in entries
    ]
    header = ["forecaster", "report", "wager", "payout", "profit"]
    note = f"The payouts add up to the pot, {_money(pot)}."
    return terminal.show(Grid(f"Outcome: {happened}", header, rows, note=note))


def _money(cents: int) -> str:
    return f"{'-' * (cents < 0)}{abs(cents) // 100:,}.{abs(cents) % 100:02}"
