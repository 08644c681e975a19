"""Puts the forecasts that count in a `Record`, in an order that no shuffling of rows changes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Ints, distinct
from truecast.engine.record import Record
from truecast.questions.reports import ranks_of_names
from truecast.questions.yes_no import YES_NO
from truecast.tables.events.series import points_of
from truecast.tables.reports.compared import as_compared
from truecast.tables.reports.open_events import open_events
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.reports.timelines import Timelines
from truecast.tables.values.forecasts import Forecasts
from truecast.tables.values.times import NEVER


class Counted(NamedTuple):
    #: The forecasts that stand on the events that resolved, and on those that are open.
    scored: Forecasts
    waiting: Forecasts
    #: By event.
    locks: Ints
    resolutions: Ints
    #: Only if they are scored over time, and why they are or are not.
    timelines: Timelines | None = None
    scoring_reason: str = ""
    #: Those that stand, of the forecasters who are only compared.
    compared: Forecasts | None = None


def as_record(table: ParsedTable, counted: Counted) -> Record:
    scored, waiting, locks, resolutions, timelines, scoring_reason, compared = counted
    roles, names = table.roles, table.written.forecasters
    events = distinct(scored.events)
    keys = [] if roles.columns["event"] else _keys_by_content(table, counted, events)
    events = events[np.lexsort((*keys, locks[events]))]
    event_ranks = np.empty(len(table.events), dtype=np.int64)
    event_ranks[events] = np.arange(len(events))
    joining = _joining_order(counted, len(names))
    numbers = np.argsort(joining)
    order = np.argsort(event_ranks[scored.events] * len(names) + numbers[scored.authors])
    at_lock = table.contest(scored.take(order), locks, joining)
    return Record(
        source=roles.table.source,
        events=table.events.names_of(events),
        questions=at_lock.questions,
        outcomes=at_lock.outcomes,
        locks=at_lock.locks,
        resolutions=resolutions[events],
        dated=table.times.dated and roles.has_locks,
        knows_locks=roles.has_locks,
        knows_resolutions=bool(roles.columns["resolves_at"]),
        forecasters=at_lock.forecasters[: at_lock.authors.max(initial=-1) + 1],
        starts=at_lock.starts,
        authors=at_lock.authors,
        reports=at_lock.reports,
        open=open_events(table, waiting._replace(authors=numbers[waiting.authors]), at_lock.locks),
        dropped=table.notes.dropped_in_order(),
        warnings=table.notes.warnings,
        contest=timelines.contest(joining) if timelines else at_lock,
        scoring_reason=scoring_reason,
        compared=as_compared(table, compared, events) if compared else (),
        points=points_of(table.events, events) if roles.has_other_kinds else (),
    )


def _keys_by_content(table: ParsedTable, counted: Counted, events: Ints) -> list[NDArray[Any]]:
    """To order events that lock together and have no ids. The last key comes first.

    That one is a number made from who said what. The outcome breaks only the final tie, since
    draws must not be ordered by what is still unknown.
    """
    scored, questions = counted.scored, table.questions
    numbers = scored.reports.copy()
    for question in set(questions) - {YES_NO}:
        if (theirs := np.array([each == question for each in questions])[scored.events]).any():
            # The field that is last in the alphabet, as yes is, whatever the options' order.
            last = question.fields.index(max(question.fields))
            reports = table.written.reports(question, scored.reports[theirs])
            numbers[theirs] = reports.reshape(len(reports), -1)[:, last]
    content = np.bincount(scored.events, np.sqrt(scored.authors + 2.0) * (1 + numbers))[events]
    outcomes = table.outcomes.encoded(events, questions)
    happened = ranks_of_names([questions[event] for event in events.tolist()], outcomes)
    return [happened, counted.resolutions[events], content]


def _joining_order(counted: Counted, n_names: int) -> Ints:
    """Those who answered only open events join after the rest, and those with no forecast last."""
    first_locks = np.full(n_names, NEVER)
    first_locks[counted.waiting.authors] = NEVER - 1
    np.minimum.at(first_locks, counted.scored.authors, counted.locks[counted.scored.events])
    return np.argsort(first_locks, kind="stable")
