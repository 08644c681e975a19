"""What the pool's commands have in common."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from truecast.cli.shared import print_json

if TYPE_CHECKING:
    from truecast.pool.programme import Programme
    from truecast.reporting.formats import Grid

PoolFile = Annotated[Path, typer.Argument(metavar="POOL", help="The pool's file.")]
Event = Annotated[str, typer.Argument(metavar="EVENT")]
Name = Annotated[str, typer.Argument(metavar="NAME")]


_ALREADY_DONE = "That was already done, so nothing changed."


def load(pool: Path) -> "Programme":
    from truecast.pool.programme import Programme

    return Programme.load(pool)


def finish(
    result: Mapping[str, Any], as_json: bool, *shown: "str | Grid", unchanged: str = _ALREADY_DONE
) -> None:
    from truecast.reporting import terminal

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
