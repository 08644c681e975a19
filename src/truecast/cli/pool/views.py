"""The commands that show a pool, and change nothing."""

from typing import Annotated

import truecast
from truecast.cli.options import Json, Name, PoolFile, PrizeRule, Since, Twins, Until, argument
from truecast.cli.output import finish


def standings(
    pool: PoolFile,
    since: Since = None,
    until: Until = None,
    twins: Twins = None,
    as_json: Json = False,
) -> None:
    """Rank everyone by skill, and show their credit."""
    from truecast.cli.pool.grids import credit_grid, standings_grid

    with truecast.Programme.load(pool) as programme:
        result = programme.standings(since=since, until=until, twins=twins)
    grids = standings_grid(result), credit_grid(result["forecasters"])
    finish(result, as_json, *grids, f"Head: {result['head']}")


def events(pool: PoolFile, as_json: Json = False) -> None:
    """List the events, and who has yet to report."""
    from truecast.cli.pool.grids import events_grid, waiting_grid

    with truecast.Programme.load(pool) as programme:
        result = programme.events()
    waiting = waiting_grid(result["events"])
    finish(result, as_json, events_grid(result["events"]), *([waiting] if waiting.rows else []))


def forecast(pool: PoolFile, as_json: Json = False) -> None:
    """Show the consensus so far on each open event, and any feed that seems broken.

    Keep it private until the lock, since it can give away a sealed report.
    """
    from truecast.cli.pool.grids import forecasts_grid
    from truecast.reporting.alerts import alert_lines

    with truecast.Programme.load(pool) as programme:
        result = programme.forecast()
    grids = [forecasts_grid(result["open"])] if result["open"] else []
    finish(result, as_json, *grids, *alert_lines(result["alerts"]))


def stakes(pool: PoolFile, name: Name, as_json: Json = False) -> None:
    """Show what a forecaster stands to win or lose."""
    from truecast.cli.pool.grids import stakes_grid

    with truecast.Programme.load(pool) as programme:
        result = programme.stakes(name)
    finish(result, as_json, stakes_grid(result["events"]))


def history(pool: PoolFile, name: Name, as_json: Json = False) -> None:
    """Show why a forecaster's weight moved on each event."""
    from truecast.cli.pool.grids import history_grid

    with truecast.Programme.load(pool) as programme:
        result = programme.history(name)
    finish(result, as_json, history_grid(result["events"], name))


def prize(
    pool: PoolFile,
    pot: Annotated[str, argument("POT", "The prize money, as 5000 or 12.50.")],
    prize_rule: PrizeRule = "merit",
    since: Since = None,
    until: Until = None,
    twins: Twins = None,
    as_json: Json = False,
) -> None:
    """Work out how to divide prize money, to the cent."""
    from truecast.cli.pool.grids import on_period
    from truecast.reporting.standings import prizes_grid

    with truecast.Programme.load(pool) as programme:
        result = programme.prize(pot, prize_rule=prize_rule, since=since, until=until, twins=twins)
    finish(
        result, as_json, prizes_grid(result, result["prizes"]), *filter(None, [on_period(result)])
    )
