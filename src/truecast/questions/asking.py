"""The question that `options`, `ordered` and `bins` ask for, in a shell or in Python."""

import csv
from collections.abc import Iterable
from typing import Any, TypeAlias

from truecast.core.checks import finite_array
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import plain_number, quoted
from truecast.questions.choice import Choice
from truecast.questions.numeric import Numeric, bin_names, check_edges
from truecast.questions.options import WithOptions
from truecast.questions.ordered import Ordered
from truecast.questions.probabilities import split_numbers
from truecast.questions.question import Question
from truecast.questions.yes_no import YES_NO

#: A list, or one text with commas.
Listed: TypeAlias = str | Iterable[Any] | None


def read_options(given: Listed) -> tuple[str, ...] | None:
    """In a text, a name that holds a comma goes in double quotation marks."""
    if given is None:
        return None
    if isinstance(given, str):
        given = next(csv.reader([" ".join(given.splitlines())], skipinitialspace=True), [])
    if not isinstance(given, Iterable) or isinstance(given, set | frozenset):
        raise InputError(f"{named('options')} must be a list of names, not {given!r:.60}")
    return tuple(str(name).strip() for name in given)


def read_edges(given: Listed | float) -> tuple[float, ...] | None:
    if given is None:
        return None
    if isinstance(given, str):
        numbers = list(map(plain_number, split_numbers(given)))
        if None in numbers:
            raise InputError(f"{quoted(given)} is not a list of the bins' edges, as 2.5,5,7.5 is")
        given = numbers
    listed: Any = list(given) if isinstance(given, Iterable) else [given]
    edges = tuple(finite_array("the bins' edges", listed).ravel().tolist())
    check_edges(edges)
    return edges


def with_options(
    options: tuple[str, ...], ordered: bool, edges: tuple[float, ...] | None
) -> WithOptions:
    if edges:
        return Numeric(options, edges)
    return Ordered(options) if ordered else Choice(options)


def ask(options: Listed, ordered: bool, bins: Listed) -> Question:
    names, edges = read_options(options), read_edges(bins)
    if names is None and edges:
        names = bin_names(edges)
    if names is None and ordered:
        raise InputError(f"{named('ordered', True)} needs the options, in {named('options')}")
    return YES_NO if names is None else with_options(names, ordered, edges)
