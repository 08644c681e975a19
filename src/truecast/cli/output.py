"""How a command shows its progress and its result."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from truecast.cli.command import repeat_warnings
from truecast.core.progress import Progress
from truecast.core.text import printable
from truecast.reporting import terminal
from truecast.reporting.formats import Grid

#: Quick work shows no progress at all.
_QUIET_SECONDS = 1.0
#: How often progress is written to a log, as against a terminal.
_LOG_SECONDS = 3.0
_ALREADY_DONE = "That was already done, so nothing changed."


def print_json(document: Any) -> None:
    if "warnings" in document:
        document = {**document, "warnings": [*document["warnings"], *repeat_warnings()]}
    print(json.dumps(document, allow_nan=False, indent=2))


def present(
    result: Any, as_json: bool, *written: Path | None, warnings: Sequence[str] = ()
) -> None:
    """Warnings come last, where a long table cannot push them out of sight."""
    if as_json:
        print_json(result.to_dict())
    else:
        result.show()
    for warning in warnings:
        terminal.warn(warning)
    terminal.wrote(*written)


def finish(
    result: Mapping[str, Any], as_json: bool, *shown: str | Grid, unchanged: str = _ALREADY_DONE
) -> None:
    """For a pool's result. Each text in `shown` is a line."""
    for warning in result.get("warnings", ()):
        terminal.warn(warning)
    if as_json:
        return print_json(result)
    if result.get("changed") is False:
        terminal.say(unchanged)
    for part in shown:
        if isinstance(part, str):
            terminal.say(part)
        else:
            terminal.show(part)
    return None


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar on a terminal, and an occasional line elsewhere. Both go to standard error."""
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    due = time.monotonic() + (_QUIET_SECONDS if console.is_terminal else _LOG_SECONDS)
    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    row = bar.add_task("")

    def show(task: str, done: float, total: float) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        if console.is_terminal:
            bar.start()
            bar.update(row, description=printable(task), completed=done, total=total)
        else:
            console.out(f"{printable(task)}: {done / (total or 1):.0%}", highlight=False)
            due = time.monotonic() + _LOG_SECONDS

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
