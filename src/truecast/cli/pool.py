"""`truecast pool ...`."""

from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from truecast.cli.command import PAYING, App
from truecast.cli.shared import (
    ErrorCost,
    Excel,
    Json,
    PrizeRule,
    count,
    option,
    print_json,
    reading_flag,
)
from truecast.core.text import listed
from truecast.programme import clock

if TYPE_CHECKING:
    from truecast.programme.programme import Programme
    from truecast.programme.results import Verified
    from truecast.reporting.formats import Grid

app = App("Run a live programme, kept in one file.")

PoolFile = Annotated[Path, typer.Argument(metavar="POOL", help="The pool's file.")]
_Event = Annotated[str, typer.Argument(metavar="EVENT")]
_Name = Annotated[str, typer.Argument(metavar="NAME")]
_Output = Annotated[Path, typer.Argument(metavar="FILE")]
#: So that -3 is an argument, and not an unknown option.
_TAKES_NEGATIVES = {"ignore_unknown_options": True}


def _load(pool: Path) -> "Programme":
    from truecast.programme.programme import Programme

    return Programme.load(pool)


def _finish(result: Mapping[str, Any], as_json: bool, *shown: "str | Grid") -> None:
    from truecast.reporting import terminal

    for warning in result.get("warnings", ()):
        terminal.warn(warning)
    if as_json:
        return print_json(result)
    if result.get("changed") is False:
        terminal.say("That was already done, so nothing changed.")
    for part in shown:
        if isinstance(part, str):
            terminal.say(part)
        else:
            terminal.show(part)
    return None


@app.command()
def create(
    pool: PoolFile,
    learner: Annotated[
        str, option("RULE", "wsu to blend, or a rule such as panel:seats=2 to hire.")
    ] = "wsu",
    horizon: Annotated[int, count("The number of events that a hiring rule is tuned for.")] = 1000,
    over_time: Annotated[bool, reading_flag("over_time")] = False,
    prices: Annotated[
        Path | None, option("FILE", "Columns forecaster and price. Fixed, and public.", PAYING)
    ] = None,
    error_cost: ErrorCost = None,
    as_json: Json = False,
) -> None:
    """Start a pool."""
    from truecast.programme.programme import Programme

    is_new = not pool.exists()
    with Programme.create(
        pool, learner, horizon=horizon, over_time=over_time, prices=prices, error_cost=error_cost
    ) as programme:
        result = {**programme.standings(), "changed": is_new}
    summary = f"{pool} runs {result['learner']}. Keep it private: it holds sealed reports."
    if prices:
        summary += (
            " Its prices and any error cost are fixed, and public: the log needs them, so that "
            "anyone can check the payouts. Only those on the price list can join."
        )
    _finish(result, as_json, summary, f"Publish its head: {result['head']}")


@app.command()
def join(
    pool: PoolFile,
    names: Annotated[list[str], typer.Argument(metavar="NAME...")],
    as_json: Json = False,
) -> None:
    """Add forecasters, with 1 credit each."""
    with _load(pool) as programme:
        result = programme.join(names)
    _finish(result, as_json, f"In the pool: {', '.join(names)}.")


@app.command()
def leave(pool: PoolFile, name: _Name, as_json: Json = False) -> None:
    """Remove a forecaster for good."""
    summary = f"{name} has left. The rest split their credit once none of it is at stake."
    with _load(pool) as programme:
        result = programme.leave(name)
    _finish(result, as_json, summary)


@app.command("open")
def open_event(
    pool: PoolFile,
    event: _Event,
    deadline: Annotated[str | None, option("TIME", "As 2027-03-14T18:30+01:00, or in UTC.")] = None,
    available: Annotated[list[str] | None, option("NAME", "By default, everyone. Repeats.")] = None,
    default_forecast: Annotated[
        str | None, option("P", "Used if no report comes. By default, equal chances.")
    ] = None,
    options: Annotated[str | None, option("A,B,C", "What can happen, if not yes or no.")] = None,
    ordered: Annotated[bool, reading_flag("ordered")] = False,
    bins: Annotated[str | None, reading_flag("bins")] = None,
    as_json: Json = False,
) -> None:
    """Open an event for reports. A hiring pool draws its hires."""
    from truecast.programme.pool_grids import hired, moment

    with _load(pool) as programme:
        result = programme.open(
            event,
            deadline=deadline,
            available=available,
            default_forecast=default_forecast,
            options=options,
            ordered=ordered,
            bins=bins,
        )
    summary = f"{result['event']} is {result['status']}."
    if result["options"]:
        summary += f" A report gives the chances of {listed(result['options'], 20)}, in that order."
    if result["hire"]:
        summary += f" {hired(result)}"
    if result["deadline"]:
        summary += f" Reports close at {moment(result['deadline'])}."
    _finish(result, as_json, summary)


@app.command(context_settings=_TAKES_NEGATIVES)
def report(
    pool: PoolFile,
    event: _Event,
    name: _Name,
    probability: Annotated[
        str,
        typer.Argument(
            metavar="PROBABILITY",
            help="As 0.7 or 70%. With options, as 0.2,0.5,0.3 or A=20%,C=80%.",
        ),
    ],
    as_json: Json = False,
) -> None:
    """Make or revise a report."""
    received_at = clock.now()  # Before the imports, which take long enough to miss a deadline.

    from truecast.programme import commands
    from truecast.programme.decisions import find_event
    from truecast.programme.store import Store
    from truecast.reporting.distributions import in_a_line

    with closing(Store(pool)) as store:
        result = commands.report(store, event, name, probability, received_at)
        with store.reading(needs_credit=False) as state:
            question = find_event(state, event).question
    said = in_a_line(question.published(question.read_report(probability)))
    _finish(result, as_json, f"{name} reports {said} on {event}.")


@app.command()
def lock(
    pool: PoolFile,
    events: Annotated[list[str], typer.Argument(metavar="EVENT...")],
    as_json: Json = False,
) -> None:
    """Close events to reports, and publish their forecasts."""
    from truecast.programme.pool_grids import published

    with _load(pool) as programme:
        result = programme.lock(events)
    _finish(result, as_json, *map(published, result["events"]))


@app.command(context_settings=_TAKES_NEGATIVES)
def resolve(
    pool: PoolFile,
    event: _Event,
    outcome: Annotated[
        str, typer.Argument(metavar="OUTCOME", help="yes, no, an option, a number or void.")
    ],
    correct: Annotated[bool, typer.Option("--correct", help="Replace a wrong outcome.")] = False,
    as_json: Json = False,
) -> None:
    """Enter an event's outcome, and pay out."""
    with _load(pool) as programme:
        result = programme.resolve(event, outcome, correct=correct)
    _finish(result, as_json, f"{result['event']} resolved {result['outcome']}.")


@app.command()
def standings(pool: PoolFile, as_json: Json = False) -> None:
    """Show everyone's weight."""
    from truecast.programme.pool_grids import standings_grid

    with _load(pool) as programme:
        result = programme.standings()
    _finish(result, as_json, standings_grid(result), f"Head: {result['head']}")


@app.command()
def events(pool: PoolFile, as_json: Json = False) -> None:
    """List the events, with their forecasts and outcomes."""
    from truecast.programme.pool_grids import events_grid

    with _load(pool) as programme:
        result = programme.events()
    _finish(result, as_json, events_grid(result["events"]))


@app.command()
def stakes(pool: PoolFile, name: _Name, as_json: Json = False) -> None:
    """Show what a forecaster stands to win or lose."""
    from truecast.programme.pool_grids import stakes_grid

    with _load(pool) as programme:
        result = programme.stakes(name)
    _finish(result, as_json, stakes_grid(result["events"]))


@app.command()
def history(pool: PoolFile, name: _Name, as_json: Json = False) -> None:
    """Show why a forecaster's weight moved on each event."""
    from truecast.programme.pool_grids import history_grid

    with _load(pool) as programme:
        result = programme.history(name)
    _finish(result, as_json, history_grid(result["events"], f"The history of {name}"))


@app.command(context_settings=_TAKES_NEGATIVES)
def prize(
    pool: PoolFile,
    pot: Annotated[str, typer.Argument(metavar="POT", help="The prize money, as 5000 or 12.50.")],
    prize_rule: PrizeRule = "shared",
    as_json: Json = False,
) -> None:
    """Work out how to divide prize money, to the cent."""
    from truecast.programme.pool_grids import prizes_grid

    with _load(pool) as programme:
        result = programme.prize(pot, prize_rule=prize_rule)
    _finish(result, as_json, prizes_grid(result))


@app.command()
def token(
    pool: PoolFile,
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="By default, the operator.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a token for the web service, replacing the last."""
    with _load(pool) as programme:
        made = programme.token(name)
    _finish({"forecaster": name, "token": made}, as_json, made)


@app.command()
def export(pool: PoolFile, file: _Output, excel: Excel = False, as_json: Json = False) -> None:
    """Write the locked reports as CSV, for `truecast backtest`."""
    with _load(pool) as programme:
        result = programme.export(file, excel=excel)
    flags = f" --option {result['option']}" if result["option"] else ""
    flags += " --over-time" if result["over_time"] else ""
    summary = f"Wrote {file}. Backtest it with --learner {result['learner']}{flags}."
    _finish(result, as_json, summary)


@app.command()
def log(pool: PoolFile, file: _Output, as_json: Json = False) -> None:
    """Write the public log, which holds no secrets."""
    with _load(pool) as programme:
        result = programme.log(file)
    _finish(result, as_json, f"Wrote {result['entries']:,} entries. Head: {result['head']}")


@app.command()
def verify(
    file: Annotated[Path, typer.Argument(metavar="POOL|LOG")],
    head: Annotated[str | None, option("HASH", "A head that was published earlier.")] = None,
    as_json: Json = False,
) -> None:
    """Recheck every draw and payout. Exits with 1 if any is wrong."""
    from truecast.programme.verification import Unverified

    try:
        result = _verify_pool_or_log(file, head)
    except Unverified as error:
        _finish({"verified": False, "problem": str(error)}, as_json, f"NOT VERIFIED: {error}")
        raise typer.Exit(1) from None
    lines = [
        "Verified. Entries: {entries:,}. Draws: {draws:,}. Payouts: {payouts:,}.".format(**result),
        f"Head: {result['head']}",
    ]
    if head is None:
        lines.append("Without --head, a log that was cut short or rewritten whole would pass too.")
    _finish({"verified": True, **result}, as_json, *lines)


def _verify_pool_or_log(file: Path, head: str | None) -> "Verified":
    from truecast.programme.database import NotAPool
    from truecast.programme.programme import Programme

    if file.is_file():
        with suppress(NotAPool), Programme.load(file) as programme:
            return programme.verify(head)
    return Programme.verify_log(file, head)
