"""The actions on a pool. Each is one transaction: decide, append, and say what happened."""

import os
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from truecast.mechanisms.prices import Prices
from truecast.programme import clock, decisions, draws, queries
from truecast.programme.database import create_database
from truecast.programme.decisions import Conflict, find_event, find_forecaster
from truecast.programme.events import Event
from truecast.programme.log.entries import Action, Created, Locked, Opening
from truecast.programme.log.hashes import commitment
from truecast.programme.results import EventReceipt, Receipt, SlateReceipt
from truecast.programme.state import PoolState
from truecast.programme.store import Draft, Store
from truecast.programme.stored_log import as_row
from truecast.programme.waiting_reports import (
    let_waiting_reports_in,
    pause_for_other_processes,
    was_just_held,
)
from truecast.questions.asking import Listed, ask
from truecast.questions.question import Report


def create_if_absent(
    path: str | os.PathLike[str], learner: str, horizon: int, over_time: bool, prices: Prices | None
) -> Created:
    """Returns the settings that were asked for. A file that exists is never replaced."""
    seed, anchor = draws.new_chain()
    first = decisions.create(learner, horizon, anchor, over_time, prices)
    if not Path(path).is_file():
        with suppress(FileExistsError):
            create_database(path, as_row(first, seed, 1, "", clock.now()))
    return first


def check_settings(store: Store, wanted: Created) -> None:
    with store.reading(needs_credit=False) as state:
        found = Created(state.learner, state.horizon, wanted.chain, state.over_time, state.prices)
        if found != wanted:
            scoring = "scores over time" if state.over_time else "scores the last reports"
            prices = ", with other prices or none" if state.prices != wanted.prices else ""
            raise Conflict(
                f"{store.database.path} is already a pool, of {state.learner} with horizon "
                f"{state.horizon}, which {scoring}{prices}"
            )


def _commit(store: Store, state: PoolState, drafts: Sequence[Draft], time: str = "") -> Receipt:
    if drafts:
        store.append(drafts, time or clock.now())
    return {"changed": bool(drafts), "head": state.head, "warnings": []}


def _drafts(action: Action | None) -> list[Draft]:
    return [Draft(action)] if action else []


def join(store: Store, forecasters: Sequence[str]) -> Receipt:
    with store.writing(needs_credit=False) as state:
        receipt = _commit(store, state, _drafts(decisions.join(state, forecasters)))
        return {**receipt, "warnings": queries.tuning_warnings(state, None)}


def leave(store: Store, forecaster: str) -> Receipt:
    let_waiting_reports_in(store)
    with store.writing(needs_credit=False) as state:
        return _commit(store, state, _drafts(decisions.leave(state, forecaster)))


def open_event(
    store: Store,
    event: str,
    *,
    deadline: datetime | str | None,
    available: Iterable[str] | None,
    default_forecast: Report | None,
    options: Listed,
    ordered: bool,
    bins: Listed,
) -> EventReceipt:
    question = ask(options, ordered, bins)
    with store.writing() as state:
        opened = decisions.open_event(
            state,
            event,
            question,
            deadline=deadline,
            available=available,
            default_forecast=default_forecast,
            link=_next_link(state) if state.mechanism.hires else "",
        )
        drafts = _drafts(opened)
        if opened and opened.drawn and decisions.renewal_due(state, drawn=1):
            seed, anchor = draws.new_chain()
            drafts.append(Draft(decisions.renew(anchor), seed))
        receipt, found = _commit(store, state, drafts), find_event(state, event)
        warnings = queries.tuning_warnings(state, found.available)
        if found.status == "open" and found.deadline and found.deadline < clock.now():
            warnings.append(f"The deadline, {found.deadline}, has already passed.")
        return {**receipt, "warnings": warnings, **queries.event_row(found)}


def _next_link(state: PoolState) -> str:
    chain = state.chains[0]
    return draws.hashed(chain.seed(), chain.links_left - 1)


def report(store: Store, event: str, forecaster: str, given: object, received_at: str) -> Receipt:
    """It is judged by when it was received, however long it then waits for the file."""
    receipt = _report(store, event, forecaster, given, received_at)
    if not receipt["changed"] and was_just_held(store):
        # A repeat leaves no entry, so an earlier report that is still waiting would replace it.
        pause_for_other_processes()
        return _report(store, event, forecaster, given, received_at)
    return receipt


def _report(store: Store, event: str, forecaster: str, given: object, received_at: str) -> Receipt:
    with store.writing(needs_credit=False) as state:
        found, name = find_event(state, event), find_forecaster(state, forecaster)
        said = found.question.accepted("the probability", given)
        if _latest_report(store, found, name) == said:
            return _commit(store, state, [])
        now = clock.now()
        received_at = min(received_at, now)  # The clock may have been set back since.
        opening = Opening(said, secrets.token_hex(16))
        sealed = commitment(found.name, name, opening)
        reported = decisions.report(state, found.name, name, sealed, received_at)
        if name in found.seals and received_at < found.seals[name].received_at <= now:
            warning = "A later report was recorded while this one waited, and that one stands."
            return {**_commit(store, state, []), "warnings": [warning]}
        return _commit(store, state, [Draft(reported, opening)], now)


def _latest_report(store: Store, event: Event, name: str) -> Report | None:
    if name in event.seals:
        return event.seals[name].opening().report
    if event.lock_entry is None:
        return None
    locked = store.log.entry(event.lock_entry).action
    assert isinstance(locked, Locked)
    opening = locked.reports[event.name].get(name)
    return opening.report if opening else None


def lock(store: Store, events: Sequence[str]) -> SlateReceipt:
    let_waiting_reports_in(store)
    with store.writing() as state:
        slate, reports, revisions = [find_event(state, name) for name in events], {}, {}
        for found in slate:
            if found.status == "open":
                reports[found.name] = {name: seal.opening() for name, seal in found.seals.items()}
                revisions[found.name] = {
                    name: [seal.opening() for seal in seals]
                    for name, seals in found.earlier_seals.items()
                }
            elif not found.lock_entry:
                raise Conflict(f"event {found.name!r} was voided, and cannot lock")
        receipt = _commit(store, state, _drafts(decisions.lock(state, reports, revisions)))
        rows = list(map(queries.event_row, slate))
        return {**receipt, "warnings": queries.lock_warnings(state, slate), "events": rows}


def resolve(store: Store, event: str, outcome: object, *, correct: bool) -> EventReceipt:
    decide = decisions.correct if correct else decisions.resolve
    with store.writing(needs_credit=not correct) as state:
        found = find_event(state, event)
        decided = decide(state, event, found.question.read_outcome(str(outcome)))
        receipt, row = _commit(store, state, _drafts(decided)), queries.event_row(found)
    if correct:
        store.recompute_credit()
    return {**receipt, **row}
