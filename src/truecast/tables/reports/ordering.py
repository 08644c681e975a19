"""The order of a record's events, forecasters and reports, which no shuffling of rows changes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints, distinct
from truecast.engine.record import ranks_of_names
from truecast.questions.options import WithOptions
from truecast.questions.question import Question
from truecast.questions.reports import Batch, Reports, scored_alike
from truecast.tables.reports.forecasts import Asked, Forecasts
from truecast.tables.values.times import NEVER


def by_content(forecasts: Forecasts, asked: Asked, outcomes: Ints, resolutions: Ints) -> list[Any]:
    """Keys for the events that were forecast, to break ties between those that have no ids.

    The main one is a number made from who said what. The outcome breaks only the last tie: draws
    must not be ordered by what is still unknown.
    """
    events = distinct(forecasts.events)
    questions = list(map(asked.question, events.tolist()))
    marks = np.sqrt(forecasts.authors + 2.0) * (1 + _telling_chances(forecasts, asked))
    content = np.bincount(forecasts.events, marks)[events]
    return [ranks_of_names(questions, outcomes[events]), resolutions[events], content]


def _telling_chances(forecasts: Forecasts, asked: Asked) -> Floats:
    """Of the outcome that is last in the alphabet, as yes is, whatever the options' order."""
    chances = forecasts.reports.copy() if asked.distributions else forecasts.reports
    for question in set(asked.questions):
        if isinstance(question, WithOptions):
            theirs = np.array([each == question for each in asked.questions])[forecasts.events]
            last = question.outcomes.index(max(question.outcomes))
            chances[theirs] = asked.reports(question, forecasts.reports[theirs])[:, last]
    return chances


def events_in_order(forecasts: Forecasts, locks: Ints, keys: Sequence[NDArray[Any]]) -> Ints:
    """By lock, then by the keys from last to first, and then by id."""
    events = distinct(forecasts.events)
    ordered: Ints = events[np.lexsort((*keys, locks[events]))]
    return ordered


def joining_order(forecasts: Forecasts, waiting: Forecasts, locks: Ints, n_names: int) -> Ints:
    """Those who answered only open events join after the rest, and those with no forecast last."""
    first_locks = np.full(n_names, NEVER)
    first_locks[waiting.authors] = NEVER - 1
    np.minimum.at(first_locks, forecasts.authors, locks[forecasts.events])
    return np.argsort(first_locks, kind="stable")


def in_batches(
    numbers: Floats, questions: Sequence[Question], starts: Ints, asked: Asked
) -> Reports:
    """`numbers` are the reports of `Forecasts`, by event."""
    batches, sizes = [], np.diff(starts)
    for question, events in scored_alike(questions):
        at = events
        if not isinstance(events, slice):
            at = np.flatnonzero(np.isin(np.arange(len(questions)), events).repeat(sizes))
        batches.append(Batch(question, at, asked.reports(question, numbers[at])))
    return Reports(batches)
