"""Options and output that several commands have in common."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from truecast.cli.command import PAYING, typing_slips
from truecast.core.errors import InputError
from truecast.core.money import read_amount
from truecast.core.numbers import read_number
from truecast.core.option_names import flag
from truecast.core.progress import Progress
from truecast.core.text import printable
from truecast.tables.options import OPTIONS, spell_out

#: Quick work shows no progress at all.
_QUIET_SECONDS = 1.0
#: How often progress is written to a log, as against a terminal.
_LOG_SECONDS = 3.0
_MOST_DIGITS = 40


def _parsed_by(read: Callable[[str], Any]) -> Callable[[Any], Any]:
    """Typer names the option in an error of its own kind. It parses defaults too."""

    def parse(given: Any) -> Any:
        try:
            return read(str(given))
        except InputError as error:
            raise typer.BadParameter(str(error)) from None

    return parse


def _whole(text: str) -> int:
    what = "a whole number, such as 1000 or 1e6"
    number = read_number(text, what)
    if number.adjusted() >= _MOST_DIGITS or number != number.to_integral_value():
        raise InputError(f"{text!r} is not {what}")
    return int(number)


def count(purpose: str, group: str | None = None) -> Any:
    """An option whose whole number may be typed as 1e6."""
    return typer.Option(parser=_parsed_by(_whole), metavar="N", help=purpose, rich_help_panel=group)


def rate(purpose: str) -> Any:
    parser = _parsed_by(lambda text: float(read_number(text)))
    return typer.Option(parser=parser, metavar="RATE", help=purpose)


def switch(name: str, purpose: str, group: str | None = None) -> Any:
    """An option that takes no value, and has no --no- form."""
    return typer.Option(name, help=purpose, rich_help_panel=group)


def option(metavar: str, purpose: str, group: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=purpose, rich_help_panel=group)


TABLE_FORMATS = "CSV, Excel, Parquet or JSON Lines: files, folders, .zip or .gz."
Json = Annotated[bool, switch("--json", "Print one JSON document, and nothing else.")]
Excel = Annotated[bool, switch("--excel", "Mark the saved CSV so that Excel shows its accents.")]
Overwrite = Annotated[
    bool, switch("--overwrite", "Replace a file that is no earlier output of the same kind.")
]
Seed = Annotated[int, count("The same seed gives the same output.")]
Threads = Annotated[int | None, count("Threads to use. By default, one for each core.")]
Scheduler = Annotated[str | None, option("ADDRESS", "Run on the cluster of this Dask scheduler.")]
ReportPage = Annotated[Path | None, option("PAGE.html", "Write a self-contained report.")]
Plot = Annotated[Path | None, option("IMAGE", "Write a plot, as .png, .svg or .pdf.")]

ErrorCost = Annotated[
    float | None,
    typer.Option(
        parser=_parsed_by(lambda text: float(read_amount(text, "an amount above 0"))),
        metavar="AMOUNT",
        help="The money that an error of 1 costs you. Hiring then weighs fees too.",
        rich_help_panel=PAYING,
    ),
]
PrizeRule = Annotated[
    str, option("shared|squared", "shared is truthful but flat; squared rewards gambling.", PAYING)
]


def reading_flag(name: str, group: str | None = None) -> Any:
    """One of the options that `tables.options` declares."""
    declared = OPTIONS[name]
    return typer.Option(
        flag(name), metavar=declared.placeholder, help=declared.purpose, rich_help_panel=group
    )


def reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command every reading option, which it receives as `**reading`."""

    def annotation(name: str) -> Any:
        return Annotated[OPTIONS[name].typed_as, reading_flag(name, OPTIONS[name].group)]

    return spell_out(command, annotation)


def print_json(document: Any) -> None:
    if "warnings" in document:
        document = {**document, "warnings": [*document["warnings"], *typing_slips()]}
    print(json.dumps(document, allow_nan=False, indent=2))


def present(
    result: Any, as_json: bool, *written: Path | None, warnings: Sequence[str] = ()
) -> None:
    """Warnings come last, where a long table cannot push them out of sight."""
    from truecast.reporting import terminal

    if as_json:
        print_json(result.to_dict())
    else:
        result.show()
    for warning in warnings:
        terminal.warn(warning)
    terminal.wrote(*written)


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
