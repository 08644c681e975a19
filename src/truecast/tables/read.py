"""Takes a table through each step of reading, to a `Record`."""

from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Ints, distinct
from truecast.core.errors import InputError
from truecast.core.progress import Progress, no_progress
from truecast.engine.record import DROP_REASONS, Record
from truecast.tables.columns.layout import assign_roles
from truecast.tables.contents import Contents
from truecast.tables.diagnostics import misread_warnings
from truecast.tables.diagnostics.doubts import find_doubts
from truecast.tables.events.events import NOT_GIVEN, VOIDED
from truecast.tables.events.open_events import open_events
from truecast.tables.loading import load
from truecast.tables.options import ReadingOptions
from truecast.tables.reports import at_the_lock, ordering
from truecast.tables.reports.forecasts import Asked, Forecasts
from truecast.tables.reports.timelines import Timelines
from truecast.tables.values.times import NEVER


class Counted(NamedTuple):
    """The forecasts that count, and what is known of their events."""

    names: list[str]
    asked: Asked
    #: Each forecaster's last word on the events that resolved, and on those that have not.
    scored: Forecasts
    waiting: Forecasts
    #: By event.
    outcomes: Ints
    locks: Ints
    resolutions: Ints
    timelines: Timelines | None = None


def read_record(
    source: Any,
    options: ReadingOptions,
    progress: Progress = no_progress,
    *,
    forecasting: bool = False,
) -> Record:
    """When `forecasting`, the open events are the point, and there need be no outcome at all."""
    loaded = load(source, options, progress)
    progress("Checking", 0, 1)
    roles = assign_roles(loaded, options, "forecast" if forecasting else "backtest")
    contents = Contents(loaded, roles, options)
    record = as_record(contents, _counted(contents, forecasting))
    record = with_doubts(record, contents)
    progress("Checking", 1, 1)
    return record


def _counted(contents: Contents, forecasting: bool) -> Counted:
    notes, events = contents.notes, contents.events
    said, asked = contents.said({})
    outcomes = contents.outcomes(asked)
    forecasts = contents.on_wanted_events(said.forecasts, outcomes)
    forecasts = notes.drop(forecasts, (outcomes == VOIDED)[forecasts.events], "void_event")
    is_open = (outcomes == NOT_GIVEN)[forecasts.events]
    waiting = forecasts.take(is_open)
    forecasts = notes.drop(forecasts, is_open, "unresolved_event")

    locks, resolutions = events.calendar(distinct(forecasts.events))
    revisions, timelines = contents.revisions(said), None
    if contents.options.get("over_time") and not forecasting:
        timelines = Timelines(forecasts, revisions, events, locks)
        notes.warnings += timelines.warnings()
    cutoffs = withdrawn_by = locks
    if not contents.roles.has_locks:
        cutoffs, withdrawn_by = (np.full(len(locks), x) for x in (NEVER, revisions.times.now()))
    forecasts = at_the_lock.standing(
        forecasts, said.blanks, revisions, cutoffs, withdrawn_by, notes
    )
    waiting = at_the_lock.standing_on_open(
        waiting, said.blanks, revisions, events, notes, forecasting=forecasting
    )
    if not len(forecasts.rows) and not (forecasting and len(waiting.rows)):
        raise _nothing_left(contents)
    return Counted(said.names, asked, forecasts, waiting, outcomes, locks, resolutions, timelines)


def _nothing_left(contents: Contents) -> InputError:
    dropped = contents.notes.dropped_in_order()
    reasons = "; ".join(f"{n:,} dropped: {DROP_REASONS[key]}" for key, n in dropped.items())
    if "unresolved_event" in dropped:
        reasons += ". For events with no outcome yet, use `truecast forecast`"
    return InputError(f"{contents.table.source} has no forecast left to score. {reasons}")


def as_record(contents: Contents, counted: Counted) -> Record:
    names, asked, forecasts, waiting, outcomes, locks, resolutions, timelines = counted
    roles, notes = contents.roles, contents.notes
    has_ids = roles.columns["event"]
    keys = [] if has_ids else ordering.by_content(forecasts, asked, outcomes, resolutions)
    events = ordering.events_in_order(forecasts, locks, keys)
    event_ranks = np.empty(len(contents.events.names), dtype=np.int64)
    event_ranks[events] = np.arange(len(events))
    joining = ordering.joining_order(forecasts, waiting, locks, len(names))
    numbers = np.argsort(joining)
    authors, ranks = numbers[forecasts.authors], event_ranks[forecasts.events]
    order = np.argsort(ranks * len(names) + authors)
    starts = np.append(0, np.cumsum(np.bincount(ranks)))
    scored = [contents.events.names[event] for event in events]
    questions = list(map(asked.question, events.tolist()))
    notes.warnings += filter(None, [contents.clock.warning()])
    notes.warnings += islice(misread_warnings.odd_events(scored), 3)
    waiting = waiting._replace(authors=numbers[waiting.authors])
    timed = timelines.scoresheet(asked, outcomes, joining) if timelines else None
    return Record(
        source=contents.table.source,
        events=scored,
        questions=questions,
        outcomes=outcomes[events],
        locks=locks[events],
        resolutions=resolutions[events],
        dated=contents.clock.dated and roles.has_locks,
        knows_resolutions=bool(roles.columns["resolves_at"]),
        forecasters=[names[author] for author in joining[: authors.max(initial=-1) + 1]],
        starts=starts,
        authors=authors[order],
        reports=ordering.in_batches(forecasts.reports[order], questions, starts, asked),
        open=open_events(waiting, contents.events, asked),
        dropped=notes.dropped_in_order(),
        warnings=notes.warnings,
        timed=timed,
    )


def with_doubts(record: Record, contents: Contents) -> Record:
    doubts = find_doubts(record, contents.roles, contents.options)
    doubts += dict.fromkeys(contents.notes.doubts)
    warnings = [*record.warnings, *(doubt.warning for doubt in doubts)]
    return replace(record, warnings=warnings, doubts=doubts)
