"""How often intervals held the outcome, and where the error of a forecast of numbers came from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from truecast.core.arrays import Flags, Floats, Ints
from truecast.engine.record import Record
from truecast.questions.number import Number
from truecast.questions.quantiles import error_parts
from truecast.questions.reports import Reports

PARTS = ("spread", "too_high", "too_low")
#: The mean of each figure, or None where no forecast has it. It has the keys of `PARTS`, and such
#: as `held_95`.
Checks: TypeAlias = dict[str, float | None]
_USUAL = 0.5, 0.95
#: How many reports to work on at once.
_BLOCK = 2**13


def _intervals(questions: Sequence[Number]) -> list[float]:
    """The usual ones that some event has, or else the widest that is symmetric."""
    usual = [held for held in _USUAL if any(each.interval(held) for each in questions)]
    others = (round(1 - 2 * level, 6) for x in questions for level in x.levels if level < 0.5)
    return (
        usual
        or sorted(held for held in set(others) if any(x.interval(held) for x in questions))[-1:]
    )


def _held_key(held: float) -> str:
    return f"held_{100 * held:g}"


def _figures(
    question: Number, said: Floats, outcomes: Floats, intervals: list[float]
) -> Iterator[tuple[str, Any]]:
    for held in intervals:
        if places := question.interval(held):
            yield (
                _held_key(held),
                (said[:, places[0]] <= outcomes) & (outcomes <= said[:, places[1]]),
            )
    scaled = question.by_level(question.scaled(said)), question.scaled(outcomes)
    yield from zip(PARTS, question.over_width(error_parts(question.taus, *scaled)), strict=True)


def checks_of(
    record: Record, reports: Reports, events: Ints, authors: Ints, counts: Flags
) -> list[Checks]:
    """For each author. `events` and `authors` are by report, and `counts` is by event."""
    intervals, size = _intervals(record.numbers), int(authors.max()) + 1
    keys = [*map(_held_key, intervals), *PARTS]
    sums = defaultdict[str, Floats](lambda: np.zeros((2, size)))
    for question, at, said in reports.batches:
        own, whose = events[at], authors[at]
        for first in range(0, len(said), _BLOCK) if isinstance(question, Number) else ():
            assert isinstance(question, Number)
            some = first + np.flatnonzero(counts[own[first : first + _BLOCK]])
            for key, values in _figures(
                question, said[some], record.outcomes[own[some]], intervals
            ):
                sums[key] += [np.bincount(whose[some], each, size) for each in (values, None)]
    means = {key: [x / n if n else None for x, n in sums[key].T.tolist()] for key in keys}
    return [{key: means[key][author] for key in keys} for author in range(size)]
