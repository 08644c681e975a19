"""The question that `options`, `bins`, `levels` and the like ask for, in a shell or in Python."""

import csv
from collections.abc import Iterable
from typing import Any, TypeAlias

from truecast.core.checks import finite_array
from truecast.core.errors import InputError
from truecast.core.names import clean_name
from truecast.core.numbers import read_numbers, split_numbers, written_level
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.questions.choice import Choice
from truecast.questions.number import SINGLE, Number
from truecast.questions.numeric import Numeric, bin_names, check_edges, describe_bins
from truecast.questions.options import WithOptions
from truecast.questions.ordered import Ordered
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
        given = read_numbers(given, "a list of the bins' edges, as 2.5,5,7.5 is")
    several: Any = list(given) if isinstance(given, Iterable) else [given]
    edges = tuple(finite_array("the bins' edges", several).ravel().tolist())
    check_edges(edges)
    return edges


def read_levels(given: Listed | float) -> tuple[float, ...] | None:
    """As 0.1,0.5,0.9, or in per cent."""
    if given is None:
        return None
    if isinstance(given, str):
        given = split_numbers(given)
    texts = list(map(str, given if isinstance(given, Iterable) else [given]))
    levels = [level for text in texts if (level := written_level(text)) is not None]
    has_a_whole_one = any(text in ("1", "1.0") for text in texts) and max(levels) < 1
    if len(levels) < len(texts) or (has_a_whole_one and any(x.startswith("0.") for x in texts)):
        raise InputError(
            f"{named('levels')} must be numbers between 0 and 1, as 0.1,0.5,0.9 are, not "
            + quoted(",".join(texts))
        )
    return Number(tuple(levels)).levels


def read_range(given: Listed) -> Any:
    if isinstance(given, str):
        # Two numbers are wanted, so the comma in 0,500 can only part them.
        ends = given.replace(",", ";") if given.count(",") == 1 and ";" not in given else given
        given = read_numbers(ends, "a range, as 0,500 is")
    return None if given is None else tuple(finite_array("the range", given).ravel().tolist())  # type: ignore[arg-type]


def ask_number(
    is_asked: bool, levels: Listed, ends: Listed, scale: str | None, unit: str | None = None
) -> Number | None:
    """Any of a number's terms asks for one."""
    if not is_asked and all(term is None for term in (levels, ends, scale, unit)):
        return None
    unit = clean_name("the unit", unit) if unit else None
    return Number(read_levels(levels) or SINGLE, read_range(ends), scale or "linear", unit)


def with_options(
    options: tuple[str, ...], ordered: bool, edges: tuple[float, ...] | None
) -> WithOptions:
    if not edges:
        return Ordered(options) if ordered else Choice(options)
    question = Numeric(options, edges)
    if describe_bins(options[::-1], edges) and not describe_bins(options, edges):
        raise InputError(
            f"the options {listed(options, 6)} seem to run from high to low. List them from the "
            f"lowest bin to the highest, in {named('options')}"
        )
    return question


def ask(options: Listed, ordered: bool, bins: Listed, number: Number | None = None) -> Question:
    names, edges = read_options(options), read_edges(bins)
    if number and (names or edges or ordered):
        raise InputError(
            f"a number is answered with numbers, so it takes no {named('options')}, "
            f"{named('ordered')} or {named('bins')}"
        )
    if number:
        return number
    if names is None and edges:
        names = bin_names(edges)
    if names is None and ordered:
        raise InputError(f"{named('ordered', True)} needs the options, in {named('options')}")
    return YES_NO if names is None else with_options(names, ordered, edges)
