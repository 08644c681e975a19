"""Tables and paragraphs for a terminal. Users' text is never read as markup or control codes."""

from typing import Any

from truecast.core.text import printable
from truecast.reporting.formats import Grid


def _console(stderr: bool = False) -> Any:
    from rich.console import Console  # Only now, so that the command starts quickly.

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    console = _console(stderr)
    # In a pipe, a message stays on one line, so that it can be searched for.
    console.print(printable(text), style=style, soft_wrap=not console.is_terminal)


def warn(text: str) -> None:
    say(f"Warning: {text}", "yellow", stderr=True)


def wrote(*paths: object) -> None:
    for path in filter(None, paths):
        say(f"Wrote {path}", "dim", stderr=True)


def show(grid: Grid | str) -> None:
    """A table, or a conclusion, with a blank line after it."""
    if isinstance(grid, str):
        say(grid, "bold")
        say()
        return
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, name in enumerate(grid.header):
        is_text = position in grid.words
        table.add_column(name, justify="left" if is_text else "right", overflow="fold")
    for position, row in enumerate(grid.rows):
        style = "bold red" if position in grid.flagged else None
        table.add_row(*map(printable, row), style=style)
    say(grid.title, "bold")
    console = _console()
    if not console.is_terminal:
        console.width = 200
    console.print(table)
    for line in grid.note.splitlines():
        say(line, "dim")
    say()
