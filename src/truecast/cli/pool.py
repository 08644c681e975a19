"""`truecast pool ...`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from truecast.cli.shared import Json, count, new_app, option, print_json
from truecast.tables.cells import typed_probability

if TYPE_CHECKING:
    from truecast.programme.programme import Programme
    from truecast.reporting.formats import Grid

app = new_app("Run a live programme, kept in one file.")

Pool = Annotated[Path, typer.Argument(metavar="POOL", help="The pool's file.")]
_Event = Annotated[str, typer.Argument(metavar="EVENT")]
_Name = Annotated[str, typer.Argument(metavar="NAME")]
_Output = Annotated[Path, typer.Argument(metavar="FILE")]


def _load(pool: Path) -> "Programme":
    from truecast.programme.programme import Programme

    return Programme.load(pool)


def _finish(result: dict[str, Any], as_json: bool, *shown: "str | Grid") -> None:
    from truecast.reporting import terminal

    for warning in result.get("warnings", ()):
        terminal.warn(warning)
    if as_json:
        return print_json(result)
    if result.get("changed") is False:
        terminal.say("That was already done, so nothing changed.")
    for part in shown:
        terminal.say(part) if isinstance(part, str) else terminal.show(part)
    return None


@app.command()
def create(
    pool: Pool,
    learner: Annotated[
        str, option("RULE", "wsu to blend, or a rule such as chord-exp3 to hire.")
    ] = "wsu",
    horizon: Annotated[int, count("The number of events that a hiring rule is tuned for.")] = 1000,
    as_json: Json = False,
) -> None:
    """Start a pool."""
    from truecast.programme.programme import Programme

    is_new = not pool.exists()
    result = Programme.create(pool, learner, horizon=horizon).standings() | {"changed": is_new}
    summary = f"{pool} runs {result['learner']}. Keep it private: it holds sealed reports."
    _finish(result, as_json, summary, f"Publish its head: {result['head']}")


@app.command()
def join(
    pool: Pool,
    names: Annotated[list[str], typer.Argument(metavar="NAME...")],
    as_json: Json = False,
) -> None:
    """Add forecasters, with 1 credit each."""
    _finish(_load(pool).join(names), as_json, f"In the pool: {', '.join(names)}.")


@app.command()
def leave(pool: Pool, name: _Name, as_json: Json = False) -> None:
    """Remove a forecaster for good."""
    summary = f"{name} has left. The rest split their credit once none of it is at stake."
    _finish(_load(pool).leave(name), as_json, summary)


@app.command("open")
def open_event(
    pool: Pool,
    event: _Event,
    deadline: Annotated[str | None, option("TIME", "As 2027-03-14T18:30+01:00, or in UTC.")] = None,
    available: Annotated[list[str] | None, option("NAME", "By default, everyone. Repeats.")] = None,
    default_forecast: Annotated[str, option("P", "Used if no report comes.")] = "0.5",
    as_json: Json = False,
) -> None:
    """Open an event for reports. A hiring pool draws its hire."""
    from truecast.programme.pool_grids import moment

    result = _load(pool).open(
        event,
        deadline=deadline,
        available=available,
        default_forecast=typed_probability(default_forecast),
    )
    summary = f"{result['event']} is {result['status']}."
    summary += f" The hire is {result['hire']}." * bool(result["hire"])
    summary += f" Reports close at {moment(result['deadline'])}." * bool(result["deadline"])
    _finish(result, as_json, summary)


@app.command()
def report(
    pool: Pool,
    event: _Event,
    name: _Name,
    probability: Annotated[str, typer.Argument(metavar="PROBABILITY", help="As 0.7 or 70%.")],
    as_json: Json = False,
) -> None:
    """Make or revise a report."""
    said = typed_probability(probability)
    _finish(_load(pool).report(event, name, said), as_json, f"{name} reports {said:g} on {event}.")


@app.command()
def lock(
    pool: Pool,
    events: Annotated[list[str], typer.Argument(metavar="EVENT...")],
    as_json: Json = False,
) -> None:
    """Close events to reports, and publish their forecasts."""
    result = _load(pool).lock(events)
    lines = (f"The forecast for {e['event']} is {e['forecast']:.4g}." for e in result["events"])
    _finish(result, as_json, *lines)


@app.command()
def resolve(
    pool: Pool,
    event: _Event,
    outcome: Annotated[str, typer.Argument(metavar="yes|no|void")],
    correct: Annotated[bool, typer.Option("--correct", help="Replace a wrong outcome.")] = False,
    as_json: Json = False,
) -> None:
    """Enter an event's outcome, and pay out."""
    result = _load(pool).resolve(event, outcome, correct=correct)
    _finish(result, as_json, f"{result['event']} resolved {result['outcome']}.")


@app.command()
def standings(pool: Pool, as_json: Json = False) -> None:
    """Show everyone's weight."""
    from truecast.programme.pool_grids import standings_grid

    result = _load(pool).standings()
    _finish(result, as_json, standings_grid(result["forecasters"]), f"Head: {result['head']}")


@app.command()
def events(pool: Pool, as_json: Json = False) -> None:
    """List the events, with their forecasts and outcomes."""
    from truecast.programme.pool_grids import events_grid

    result = _load(pool).events()
    _finish(result, as_json, events_grid(result["events"]))


@app.command()
def stakes(pool: Pool, name: _Name, as_json: Json = False) -> None:
    """Show what a forecaster stands to win or lose."""
    from truecast.programme.pool_grids import stakes_grid

    result = _load(pool).stakes(name)
    _finish(result, as_json, stakes_grid(result["events"]))


@app.command()
def history(pool: Pool, name: _Name, as_json: Json = False) -> None:
    """Show why a forecaster's weight moved on each event."""
    from truecast.programme.pool_grids import history_grid

    result = _load(pool).history(name)
    _finish(result, as_json, history_grid(result["events"], f"The history of {name}"))


@app.command()
def token(
    pool: Pool,
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="By default, the operator.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a token for the web service, replacing the last."""
    made = _load(pool).token(name)
    _finish({"forecaster": name, "token": made}, as_json, made)


@app.command()
def export(pool: Pool, file: _Output, as_json: Json = False) -> None:
    """Write the locked reports as CSV, for `truecast backtest`."""
    result = _load(pool).export(file)
    summary = f"Wrote {file}. Backtest it with --learner {result['learner']}."
    _finish(result, as_json, summary)


@app.command()
def log(pool: Pool, file: _Output, as_json: Json = False) -> None:
    """Write the public log, which holds no secrets."""
    result = _load(pool).log(file)
    _finish(result, as_json, f"Wrote {result['entries']:,} entries. Head: {result['head']}")


@app.command()
def verify(
    file: Annotated[Path, typer.Argument(metavar="POOL|LOG")],
    head: Annotated[str | None, option("HASH", "A head that was published earlier.")] = None,
    as_json: Json = False,
) -> None:
    """Recheck every draw and payout. Exits with 1 if any is wrong."""
    from truecast.programme.programme import Programme
    from truecast.programme.store import NotAPool
    from truecast.programme.verification import Unverified

    try:
        try:
            result = Programme.load(file).verify(head) if file.is_file() else None
        except NotAPool:
            result = None
        result = result or Programme.verify_log(file, head)
    except Unverified as error:
        _finish({"verified": False, "problem": str(error)}, as_json, f"NOT VERIFIED: {error}")
        raise typer.Exit(1) from None
    lines = [
        "Verified. Entries: {entries:,}. Draws: {draws:,}. Payouts: {payouts:,}.".format(**result),
        f"Head: {result['head']}",
    ]
    if head is None:
        lines.append("Without --head, a log that was cut short or rewritten whole would pass too.")
    _finish({"verified": True} | result, as_json, *lines)
