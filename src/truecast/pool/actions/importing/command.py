"""An import from start to finish: read, rehearse, and then write everything in one transaction."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.progress import Progress, no_progress
from truecast.core.text import listed
from truecast.mechanisms.blending import stake_fraction
from truecast.pool import clock
from truecast.pool.actions import advisories
from truecast.pool.actions.importing.news import News
from truecast.pool.actions.importing.rehearsal import Rehearsal
from truecast.pool.decisions import Conflict
from truecast.pool.results import ImportReceipt, OutcomeRow
from truecast.pool.state.events import Event
from truecast.pool.state.pool_state import PoolState
from truecast.pool.storage import snapshots
from truecast.pool.storage.store import Store
from truecast.pool.storage.waiting_reports import let_waiting_reports_in
from truecast.tables.for_pool.known import Known, KnownEvent
from truecast.tables.for_pool.reader import (
    OpenTable,
    TableEvent,
    TableImport,
    open_import,
    read_import,
)
from truecast.tables.options import checked_options, rereadable
from truecast.tables.reports.timelines import on_guessed_openings
from truecast.tables.values.times import NEVER

#: Locked events that still await an outcome are stale if they are this many, or this old.
_MANY_UNRESOLVED, _STALE_SECONDS = 20, 30 * 86_400


class _Plan(NamedTuple):
    #: The head that the rehearsal's rows follow.
    after: str
    table: TableImport
    news: News
    rehearsal: Rehearsal


class Manner(NamedTuple):
    scored_only: bool = False
    #: For someone who does not hold the pool's file: no count or message rests on a sealed report.
    blind: bool = False
    progress: Progress = no_progress


class Preview(NamedTuple):
    receipt: ImportReceipt
    #: Each as it would then stand, with the table's own reports and outcome, where those are new.
    events: list[tuple[Event, TableEvent]]


def preview_import(store: Store, source: Any, reading: dict[str, Any], manner: Manner) -> Preview:
    plan = _on_a_copy(store, _open(store, source, reading, manner.progress), manner)
    events = [(plan.rehearsal.state.events[each.name], each) for each in plan.news.events]
    return Preview(_receipt(plan, manner, dry_run=True), events)


def import_table(
    store: Store,
    source: Any,
    reading: dict[str, Any],
    manner: Manner,
    previewed: ImportReceipt | None = None,
) -> ImportReceipt:
    """With a preview's receipt, it refuses to do anything but what that showed."""
    opened = _open(store, source, reading, manner.progress)
    plan = _on_a_copy(store, opened, manner)
    let_waiting_reports_in(store)
    with store.writing() as state:
        if state.head != plan.after:  # Held this time, or a busy pool could put it off for ever.
            plan = _rehearse(store, snapshots.copy_of(state), opened, manner)
        receipt = _receipt(plan, manner, dry_run=False)
        if previewed and _effects(previewed) != _effects(receipt):
            raise Conflict("the pool has changed since the preview")
        if plan.rehearsal.rows:
            store.commit_rehearsed(plan.rehearsal.rows, plan.rehearsal.state)
    return receipt


def _effects(receipt: ImportReceipt) -> list[object]:
    return [
        x for key, x in receipt.items() if key not in ("changed", "head", "warnings", "dry_run")
    ]


def _open(store: Store, source: Any, reading: dict[str, Any], progress: Progress) -> OpenTable:
    with store.reading(needs_credit=False) as state:
        over_time, known = state.over_time, _known(state, clock.now())
    if reading.get("over_time") and not over_time:
        raise InputError(
            f"this pool scores the last reports. {named('over_time', True)} is chosen when a pool "
            "is created"
        )
    options = checked_options(reading | {"over_time": over_time})
    return open_import(rereadable(source), options, known, progress)


def _on_a_copy(store: Store, opened: OpenTable, manner: Manner) -> _Plan:
    with store.reading() as state:
        copy = snapshots.copy_of(state)
    # The file is not held meanwhile, so that a long import does not keep reports waiting.
    return _rehearse(store, copy, opened, manner)


def _rehearse(store: Store, state: PoolState, opened: OpenTable, manner: Manner) -> _Plan:
    manner.progress("Checking", 0, 1)
    head, now = state.head, clock.now()
    table = read_import(opened, _known(state, now), scored_only=manner.scored_only)
    news = News(table, state, store.log, blind=manner.blind)
    rehearsal = Rehearsal(state, table, now)
    rehearsal.play(news.events, manner.progress)
    return _Plan(head, table, news, rehearsal)


def _known(state: PoolState, now: str) -> Known:
    events = {
        name: KnownEvent(
            event.question,
            [*event.earlier_titles, *filter(None, [event.title])],
            *(
                clock.microseconds(time) if time else NEVER
                for time in (event.deadline, event.locked_at)
            ),
        )
        for name, event in state.events.items()
    }
    return Known(events, list(state.names), clock.microseconds(now))


def _receipt(plan: _Plan, manner: Manner, *, dry_run: bool) -> ImportReceipt:
    _, table, news, done = plan
    return {
        "changed": bool(done.rows) and not dry_run,
        "head": plan.after if dry_run else done.state.head,
        "warnings": [*table.warnings, *news.warnings(), *_warnings(news, done, manner)],
        "dry_run": dry_run,
        "joined": done.joined,
        "opened": done.opened,
        "reports": done.reports,
        "revised": done.revised,
        "withdrawn": done.withdrawn,
        "locked": done.locked,
        "resolved": done.resolved,
        "outcomes": [_outcome_row(done.state.events[name]) for name in done.resolved],
        "repeated": news.repeated,
        "dropped": dict(+news.dropped),
    }


def _outcome_row(event: Event) -> OutcomeRow:
    return {"event": event.name, "title": event.title, "outcome": str(event.outcome)}


def _warnings(news: News, done: Rehearsal, manner: Manner) -> Iterator[str]:
    state, opened = done.state, set(done.opened)
    locked = [state.events[name] for name in done.locked]
    theirs = [event for event in locked if event.name not in opened]
    yield from advisories.on_unanswered(theirs)
    yield from advisories.on_locking_early(theirs, done.time)
    yield from _on_times(news, done)
    stale = list(_on_stale_events(done))
    yield from stale
    # In a dry run, the weights rest on sealed reports. And only the file's holder can act on these.
    if locked and not manner.blind:
        if not stale:
            yield from state.mechanism.warnings_about(state.recent_lock_figures)
        latest = next(event for event in news.events if event.name == done.locked[-1])
        yield from advisories.on_fading(
            state, (state.numbers[x.forecaster] for x in latest.statements)
        )


def _on_times(news: News, done: Rehearsal) -> Iterator[str]:
    state, now, opened = done.state, clock.microseconds(done.time), set(done.opened)
    undated, ahead, guessed = [], [], []
    for event in news.events:
        times = [statement.time for statement in event.statements]
        if (
            event.name not in opened
            and None in times
            and state.events[event.name].is_past_deadline(done.time)
        ):
            undated.append(event.name)
        if any(time and time > now for time in (*times, event.resolves)):
            ahead.append(event.name)
        if state.over_time and event.name in opened and event.opens is None and times:
            guessed.append(event.name)
    if undated:
        yield (
            f"The deadline of {listed(undated, 3)} has passed, and forecasts with no time were "
            "taken as made in time. If a column says when they were made, name it with "
            f"{named('submitted_at')}."
        )
    if ahead:
        yield (
            f"A forecast or the outcome of {listed(ahead, 3)} has a time that is still to come. "
            "Check the order of day and month, and the zone: with none, a time is read as UTC."
        )
    if guessed:
        yield on_guessed_openings(len(guessed))


def _on_stale_events(done: Rehearsal) -> Iterator[str]:
    state = done.state
    waiting = [state.unresolved[name] for name in done.locked if name in state.unresolved]
    is_stale = len(waiting) >= _MANY_UNRESOLVED or any(
        clock.seconds_between(event.locked_at, done.time) > _STALE_SECONDS for event in waiting
    )
    if state.mechanism.hires or not is_stale:
        return
    eta, unsettled = state.mechanism.tuner.fixed_rates.eta, state.credit.unsettled
    now, without = (
        stake_fraction(eta, 1 + count) for count in (unsettled, max(0, unsettled - len(waiting)))
    )
    if now < without:
        yield (
            f"Events that have locked and have no outcome: {len(waiting):,}, such as "
            f"{waiting[0].name!r}. While they wait, a new event stakes {now:.2%} of each "
            f"forecaster's free credit, not {without:.2%}, so weights move more slowly. Resolve or "
            f"void them, or import with {named('scored_only', True)}, which leaves out void and "
            "unresolved events."
        )
