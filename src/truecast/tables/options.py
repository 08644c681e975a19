"""The options for reading a table, declared once for Python and the command line.

`--help` reads it, so it must not import pandas or the rest of this package.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, TypedDict, TypeVar, get_args

from truecast.core.checks import one_of

DateOrder: TypeAlias = Literal["day-first", "month-first"]
NamePolicy: TypeAlias = Literal["merge", "separate"]
Repeats: TypeAlias = Literal["first", "last"]
OneOrMore: TypeAlias = str | float | Iterable[str | float] | None
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Option(NamedTuple):
    purpose: str
    #: What `--help` shows in place of the value.
    placeholder: str | None = None
    #: What the command line makes of it. A list means that the option repeats.
    typed_as: Any = str | None
    default: bool | None = None
    choices: tuple[str, ...] = ()


def _column(holds: str) -> Option:
    return Option(f"The column of {holds}.", "COLUMN")


def _several(purpose: str, placeholder: str) -> Option:
    return Option(f"{purpose} Repeats.", placeholder, list[str] | None)


def _spellings(meaning: str) -> Option:
    return _several(f"A further way to write {meaning}.", "VALUE")


def _switch(purpose: str) -> Option:
    return Option(purpose, typed_as=bool, default=False)


def _choice(words: Any, purpose: str) -> Option:
    return Option(purpose, "|".join(get_args(words)), choices=get_args(words))


class ReadingOptions(TypedDict, total=False):
    """A line here is a keyword and a flag, wherever a table of forecasts is read."""

    event: Annotated[str | None, _column("event ids")]
    forecaster: Annotated[str | None, _column("forecasters' names, in a long table")]
    probability: Annotated[str | None, _column("forecasts, in a long table")]
    outcome: Annotated[str | None, _column("outcomes")]
    locks_at: Annotated[str | None, _column("times when forecasts closed")]
    resolves_at: Annotated[str | None, _column("times when outcomes were known")]
    submitted_at: Annotated[str | None, _column("times when forecasts were made")]
    outcomes: Annotated[Any, Option("A second table of outcomes and times.", "FILE", Path | None)]
    sheet: Annotated[str | None, Option("The sheet to read, in a workbook.", "NAME")]
    outcomes_sheet: Annotated[str | None, Option("The sheet of outcomes.", "NAME")]
    ignore: Annotated[OneOrMore, _several("A column to leave out.", "COLUMN")]
    percent: Annotated[bool, _switch("Bare numbers run from 0 to 100.")]
    missing: Annotated[OneOrMore, _spellings("an absent value")]
    yes: Annotated[OneOrMore, _spellings("that an event happened")]
    no: Annotated[OneOrMore, _spellings("that it did not")]
    void: Annotated[OneOrMore, _spellings("that it was annulled")]
    date_order: Annotated[DateOrder | None, _choice(DateOrder, "How to read 03/04/2025.")]
    similar_names: Annotated[
        NamePolicy | None, _choice(NamePolicy, "For names as alike as Ana and ANA.")
    ]
    repeats: Annotated[
        Repeats | None, _choice(Repeats, "Which forecast counts, where no time orders them.")
    ]
    drop_event: Annotated[OneOrMore, _several("An event to leave out.", "ID")]
    drop_ragged: Annotated[bool, _switch("Leave out rows with too few or too many cells.")]


_DECLARED = {name: get_args(hint) for name, hint in ReadingOptions.__annotations__.items()}
OPTIONS: dict[str, Option] = {name: option for name, (_, option) in _DECLARED.items()}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def texts(values: OneOrMore) -> list[str]:
    """The values of an option that repeats. Python callers may give a lone one, or numbers."""
    if values is None:
        return []
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [str(values)]
    return [str(value) for value in values]


def checked_options(given: Mapping[str, Any]) -> ReadingOptions:
    """A copy that can be read again and again, even if a value was given as an iterator."""
    checked: Any = {}
    for name, value in given.items():
        if name not in OPTIONS:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        if OPTIONS[name].choices and value is not None:
            one_of(flag(name), value, OPTIONS[name].choices)
        checked[name] = texts(value) if _DECLARED[name][0] == OneOrMore else value
    options: ReadingOptions = checked
    return options


def spell_out(function: _Function, annotation_of: Callable[[str], Any]) -> _Function:
    """Show every reading option in the function's signature, in place of its last `**` one."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter(name, keyword, default=option.default, annotation=annotation_of(name))
        for name, option in OPTIONS.items()
    ]
    function.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    return function


def takes_reading_options(function: _Function) -> _Function:
    """Lets `help` and notebooks list the options, which replace `**reading` in the docstring."""
    lines = (f"{name}: {option.purpose}" for name, option in OPTIONS.items())
    described = inspect.getdoc(function) or ""
    function.__doc__ = described.replace("**reading", "\n    ".join(lines))
    return spell_out(function, lambda name: _DECLARED[name][0])
