"""The commands that make a pool's file, fill it from a table, copy it, or check it."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import truecast
from truecast.cli.command import PAYING
from truecast.cli.options import (
    TABLE_FORMATS,
    ErrorCost,
    Excel,
    Json,
    Overwrite,
    PoolFile,
    argument,
    count,
    option,
    reading_flag,
    reading_flags,
    switch,
)
from truecast.cli.output import finish, progress_display
from truecast.core.progress import Progress

if TYPE_CHECKING:
    from truecast.pool.results import Verified

_Output = Annotated[Path, argument("FILE")]
_Copy = Annotated[Path, argument("COPY", "The backup's file.")]


def create(
    pool: PoolFile,
    learner: Annotated[
        str, option("RULE", "wsu to blend, or a rule such as panel:seats=2 to hire.")
    ] = "wsu",
    horizon: Annotated[int, count("The number of events that a hiring rule is tuned for.")] = 1000,
    over_time: Annotated[bool, reading_flag("over_time")] = False,
    lock_at_deadline: Annotated[
        bool, switch("--lock-at-deadline", "`truecast serve` locks each event when due.")
    ] = False,
    weights: Annotated[
        Path | None, option("FILE", "Start from a saved leaderboard's forecasters and weights.")
    ] = None,
    prices: Annotated[
        Path | None, option("FILE", "Columns forecaster and price. They are public.", PAYING)
    ] = None,
    error_cost: ErrorCost = None,
    as_json: Json = False,
) -> None:
    """Start a pool."""
    from truecast.pool.actions.advisories import on_starting_weights

    is_new = not pool.exists()
    with truecast.Programme.create(
        pool,
        learner,
        horizon=horizon,
        over_time=over_time,
        prices=prices,
        error_cost=error_cost,
        lock_at_deadline=lock_at_deadline,
        weights=weights,
    ) as programme:
        standings = programme.standings()
    result = {**standings, "changed": is_new, "warnings": on_starting_weights(standings)}
    summary = f"{pool} runs {result['learner']}. Keep it private: it holds sealed reports."
    if weights:
        summary += (
            f" It starts with {len(standings['forecasters']):,} forecasters, at their weights."
        )
    if lock_at_deadline:
        summary += " Events lock at their deadlines while `truecast serve` is running."
    if prices:
        summary += (
            " Its prices and any error cost are public: the log needs them, so that anyone can "
            "check the payouts. Only those on the list can join, and `pool price` changes it."
        )
    finish(result, as_json, summary, f"Publish its head: {result['head']}")


@reading_flags
def import_(
    pool: PoolFile,
    table: Annotated[list[Path] | None, argument("FILE", TABLE_FORMATS)] = None,
    dry_run: Annotated[
        bool, switch("--dry-run", "Show what it would do, and change nothing.")
    ] = False,
    scored_only: Annotated[
        bool, switch("--scored-only", "Leave out void and unresolved events.")
    ] = False,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Add a table's forecasters, events, reports and outcomes.

    It may be a history, this week's responses, a list of questions or their results. It is read as
    by `truecast backtest`, and needs an id for each event. On any fault nothing is added, and rows
    that the pool already has change nothing. With --outcomes and no FILE, only results are read.
    """
    from truecast.cli.pool.grids import outcomes_grid
    from truecast.pool.queries.import_grid import import_grid

    with truecast.Programme.load(pool) as programme, progress_display() as progress:
        result = programme.import_table(
            table or None, dry_run=dry_run, scored_only=scored_only, progress=progress, **reading
        )
    grids = [each for each in (import_grid(result), outcomes_grid(result["outcomes"])) if each.rows]
    why = "This is a dry run" if dry_run else "The table holds nothing new"
    finish(result, as_json, *grids, unchanged=f"{why}, so nothing changed.")


def export(
    pool: PoolFile,
    file: _Output,
    excel: Excel = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write the locked reports as CSV, for `truecast backtest`."""
    with truecast.Programme.load(pool) as programme:
        result = programme.export(file, excel=excel, overwrite=overwrite)
    summary = (
        f"Wrote {file}. This gives the pool's skill. Add --prize POT for its prizes, or "
        f"--learner {result['learner']} to compare its rule."
    )
    path = f"./{file}" if str(file).startswith("-") else str(file)
    finish(
        result, as_json, summary, shlex.join(["truecast", "backtest", path, *result["arguments"]])
    )


def log(pool: PoolFile, file: _Output, overwrite: Overwrite = False, as_json: Json = False) -> None:
    """Write the public log, which holds no secrets."""
    with truecast.Programme.load(pool) as programme:
        result = programme.log(file, overwrite=overwrite)
    finish(result, as_json, f"Wrote {result['entries']:,} entries. Head: {result['head']}")


def verify(
    file: Annotated[Path, argument("POOL|LOG")],
    head: Annotated[str | None, option("HASH", "A head that was published earlier.")] = None,
    as_json: Json = False,
) -> None:
    """Recheck every draw and payout. Exits with 1 if any is wrong."""
    from truecast.pool.verification import Unverified

    try:
        with progress_display() as progress:
            result = _verify_pool_or_log(file, head, progress)
    except Unverified as error:
        finish({"verified": False, "problem": str(error)}, as_json, f"NOT VERIFIED: {error}")
        raise typer.Exit(1) from None
    lines = [
        "Verified. Entries: {entries:,}. Draws: {draws:,}. Payouts: {payouts:,}.".format(**result),
        f"Head: {result['head']}",
    ]
    if result["imported"]:
        lines.append(
            f"Imported entries: {result['imported']:,}. Nobody sealed them at the time, so their "
            "reports and times rest on the operator's word."
        )
    if head is None:
        lines.append("Without --head, a log that was cut short or rewritten whole would pass too.")
    finish({"verified": True, **result}, as_json, *lines)


def _verify_pool_or_log(file: Path, head: str | None, progress: Progress) -> "Verified":
    from truecast.pool.storage.database import NotAPool

    if file.is_file():
        with suppress(NotAPool), truecast.Programme.load(file) as programme:
            return programme.verify(head, progress=progress)
    return truecast.Programme.verify_log(file, head, progress=progress)


def backup(
    pool: PoolFile, copy: _Copy, overwrite: Overwrite = False, as_json: Json = False
) -> None:
    """Write a private, checked copy, even while the pool is in use."""
    with truecast.Programme.load(pool) as programme:
        result = programme.backup(copy, overwrite=overwrite)
    summary = f"Wrote {copy}, with {result['entries']:,} entries. Keep it as private as the pool."
    finish(result, as_json, summary)


def restore(copy: _Copy, pool: PoolFile, as_json: Json = False) -> None:
    """Put a backup in the pool's place, and keep what was there."""
    result = truecast.Programme.restore(copy, pool)
    summary = f"Restored {pool}, with {result['entries']:,} entries."
    if result["kept"]:
        summary += f" The file that it replaced is kept as {result['kept']}."
    finish(result, as_json, summary, f"Head: {result['head']}")
