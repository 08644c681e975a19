"""Warnings about tables that can be read, but perhaps not as their owner meant."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.core.errors import InputError
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import CellReader
from truecast.tables.table import Column, header_key
from truecast.tables.times import looks_like_dates

_SUMMARIES = {"average", "avg", "mean", "median", "total", "sum", "consensus"}


def unused_times(spare: Iterable[Column], unset_options: Sequence[str]) -> Iterator[str]:
    """Leaving such a column out can score late forecasts, or use outcomes before their time."""
    for column in spare:
        if unset_options and looks_like_dates(column.texts):
            yield (
                f"Column {column.name!r} holds times but was not used, which may flatter the "
                f"results. Name it with {' or '.join(unset_options)}, or --ignore it."
            )


def no_outcomes(spare: Iterable[Column], wide: Iterable[Column], cells: CellReader) -> str:
    """If they are there under another name, past events would be presented as open."""
    likely = [column.name for column in spare if _could_be_outcomes(column, cells)]
    where = " or ".join(map(repr, likely[:3])) or "another column"
    if any(column.name in likely for column in wide):
        where += ", which was read as forecasts"
    return (
        "There is no column 'outcome', so every event is taken as open. If the outcomes are in "
        f"{where}, name it with --outcome."
    )


def _could_be_outcomes(column: Column, cells: CellReader) -> bool:
    try:
        outcomes = {cells.outcome(YES_NO, text) for text in column.texts}
    except InputError:
        return False
    return any(outcomes)


def odd_forecasters(wide: Sequence[Column]) -> Iterator[str]:
    binary = [column for column in wide if set(column.texts) <= {"0", "1", ""}]
    for column in wide:
        if header_key(column.name) in _SUMMARIES:
            yield f"Column {column.name!r} was scored as a forecaster. If it is none, --ignore it."
    if len(binary) >= len(wide) / 2:  # Then 0 and 1 are how these forecasters answer.
        return
    for column in binary:
        yield f"Column {column.name!r} holds only 0 and 1. If it is no forecaster, --ignore it."


def odd_events(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if name.lower() in _SUMMARIES:
            yield f"{name!r} was scored as an event. If it is none, use --drop-event."
        elif "\n" in name and len(name.splitlines()[0].replace(";", ",").split(",")) > 2:
            yield f"The event {name[:60]!r} spans lines. Look for a stray quotation mark."


def tiny_percentages(authors: Ints, reports: Floats, names: list[str]) -> Iterator[str]:
    """For a table that was read with --percent."""
    highest = np.zeros(len(names))
    np.maximum.at(highest, authors, reports)
    low = [repr(names[author]) for author in np.flatnonzero((highest > 0) & (highest <= 0.01))]
    if low:
        who = ", ".join(low[:5]) + (" and others" if len(low) > 5 else "")
        yield (
            f"With --percent, no forecast by {who} is above 1%. If those numbers run from 0 to 1, "
            "the scores are wrong."
        )
