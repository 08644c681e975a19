"""What the pool's commands have in common."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from truecast.pool.programme import Programme

PoolFile = Annotated[Path, typer.Argument(metavar="POOL", help="The pool's file.")]
Event = Annotated[str, typer.Argument(metavar="EVENT")]
Name = Annotated[str, typer.Argument(metavar="NAME")]


def load(pool: Path) -> "Programme":
    from truecast.pool.programme import Programme

    return Programme.load(pool)
