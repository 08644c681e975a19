"""The options that several commands have in common, and how to declare one."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from truecast.cli.command import PAYING
from truecast.core.errors import InputError
from truecast.core.money import read_amount
from truecast.core.numbers import read_number
from truecast.core.option_names import flag
from truecast.tables.options import OPTIONS, spell_out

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


def amount(purpose: str, what: str = "an amount of 0 or more") -> Any:
    parser = _parsed_by(lambda text: float(read_amount(text, what)))
    return typer.Option(parser=parser, metavar="AMOUNT", help=purpose, rich_help_panel=PAYING)


def switch(name: str, purpose: str, group: str | None = None) -> Any:
    """An option that takes no value, and has no --no- form."""
    return typer.Option(name, help=purpose, rich_help_panel=group)


def option(metavar: str, purpose: str, group: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=purpose, rich_help_panel=group)


def argument(metavar: str, purpose: str | None = None) -> Any:
    return typer.Argument(metavar=metavar, help=purpose)


TABLE_FORMATS = "CSV, Excel, Parquet or JSON: files, folders, .zip or .gz. Or a hub."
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
PoolFile = Annotated[Path, argument("POOL", "The pool's file.")]
Name = Annotated[str, argument("NAME")]

PriceList = Annotated[
    Path | None,
    option("FILE", "Fees for one forecast, in the columns forecaster and price.", PAYING),
]
ErrorCost = Annotated[
    float | None,
    amount(
        "The money that an error of 1 costs you, to weigh against the fees.", "an amount above 0"
    ),
]
PrizeRule = Annotated[
    str,
    option(
        "merit|shared|squared",
        "merit pays for skill and taking part. shared is flat, and squared rewards gambling.",
        PAYING,
    ),
]
_SCORING = OPTIONS["over_time"].group
Since = Annotated[str | None, option("DATE", "Count only events that locked from then.", _SCORING)]
Until = Annotated[str | None, option("DATE", "And up to then, that day included.", _SCORING)]
Twins = Annotated[
    str | None, option("merge|separate", "For accounts with almost the same forecasts.", _SCORING)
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


def as_keywords(arguments: dict[str, Any]) -> dict[str, Any]:
    """A command's `locals()`, for the Python function whose keywords are the same options."""
    keywords = {**arguments, **arguments.get("reading", {})}
    return {name: value for name, value in keywords.items() if name not in ("as_json", "reading")}
