"""`truecast wager`."""

from pathlib import Path
from typing import Annotated

from truecast.cli.options import Json, argument, as_keywords, option, reading_flag
from truecast.cli.output import print_json
from truecast.core.money import as_money
from truecast.reporting import terminal
from truecast.reporting.formats import Grid
from truecast.tables.options import OPTIONS, checked_options


def wager(
    table: Annotated[Path, argument("FILE", "A row for each forecaster.")],
    outcome: Annotated[
        str | None, option("VALUE", "yes, no, an option, a number or void, if no column says.")
    ] = None,
    forecaster: Annotated[str, option("COLUMN", "The column of names.")] = "forecaster",
    probability: Annotated[
        str | None, option("COLUMN", "The column of reports: by default report or probability.")
    ] = None,
    wager: Annotated[str, option("COLUMN", "The column of amounts.")] = "wager",
    percent: Annotated[bool, reading_flag("percent")] = False,
    option_column: Annotated[str | None, reading_flag("option")] = None,
    options: Annotated[
        str | None, option("A,B,C", "The options, which may each be a column.")
    ] = None,
    ordered: Annotated[bool, reading_flag("ordered")] = False,
    bins: Annotated[str | None, reading_flag("bins")] = None,
    normalise: Annotated[bool, reading_flag("normalise")] = False,
    numbers: Annotated[bool, reading_flag("numbers")] = False,
    value: Annotated[str | None, reading_flag("value")] = None,
    level: Annotated[str | None, reading_flag("level")] = None,
    levels: Annotated[str | None, reading_flag("levels")] = None,
    ends: Annotated[str | None, reading_flag("range")] = None,
    scale: Annotated[str | None, reading_flag("scale")] = None,
    decimal_mark: Annotated[str | None, reading_flag("decimal_mark")] = None,
    sheet: Annotated[str | None, reading_flag("sheet")] = None,
    encoding: Annotated[str | None, reading_flag("encoding")] = None,
    as_json: Json = False,
) -> None:
    """Pay out the wagers on one event, to the cent."""
    from truecast.reporting.distributions import in_a_line, outcome_in_words
    from truecast.scoring.wagers import whole_cent_payouts
    from truecast.tables.wagers import read_wagers

    given = as_keywords(locals() | {"option": option_column, "range": ends})
    reading = checked_options(
        {name: given[name] for name in given.keys() & OPTIONS.keys() - {"outcome"}}
    )
    question, happened, names, reports, wagers, warnings = read_wagers(
        table, outcome, wager, reading
    )
    for warning in warnings:
        terminal.warn(warning)
    paid = whole_cent_payouts(question, reports, wagers, happened)
    players = zip(names, reports, wagers, paid, strict=True)
    if as_json:
        payouts = [
            {
                "forecaster": name,
                "report": question.published(report),
                "wager": stake / 100,
                "payout": payout / 100,
            }
            for name, report, stake, payout in players
        ]
        return print_json({"outcome": happened, "pot": sum(wagers) / 100, "payouts": payouts})
    rows = [
        [
            name,
            in_a_line(question.published(report), kind=question.kind),
            as_money(stake),
            as_money(payout),
            _profit(payout - stake),
        ]
        for name, report, stake, payout in players
    ]
    header = ["forecaster", "report", "wager", "payout", "profit"]
    note = f"The payouts add up to the pot, {as_money(sum(wagers))}."
    words = (0, 1) if reports.ndim > 1 else (0,)
    return terminal.show(
        Grid(f"Outcome: {outcome_in_words(question, happened)}", header, rows, words, note)
    )


def _profit(cents: int) -> str:
    return f"+{as_money(cents)}" if cents > 0 else as_money(cents)
