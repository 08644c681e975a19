"""Who may report or withdraw, and until when."""

from truecast.core.text import listed
from truecast.pool.clock import stamp
from truecast.pool.decisions.finding import Conflict, find_event, find_forecaster
from truecast.pool.log.entries import Reported, Withdrawn
from truecast.pool.state.events import Event
from truecast.pool.state.pool_state import PoolState


def bar_to_reporting(state: PoolState, event: Event, name: str, received_at: str) -> str | None:
    if event.status != "open":
        return f"event {event.name!r} is {event.status}, and takes no more reports"
    if event.is_past_deadline(received_at):
        return f"the deadline for event {event.name!r} passed at {event.deadline}"
    if event.hires:
        hires = f"hire{'s' if event.hires[1:] else ''}, {listed(event.hires)}"
        return None if name in event.hires else f"only the {hires}, may report"
    if event.available is not None and name not in event.available:
        return f"{name!r} is not among those available for event {event.name!r}"
    return None if state.is_member(name) or name in event.seals else f"{name!r} has left"


def report(
    state: PoolState, event: str, forecaster: str, sealed: str, received_at: str
) -> Reported:
    found, name = find_event(state, event), find_forecaster(state, forecaster)
    if problem := bar_to_reporting(state, found, name, received_at):
        raise Conflict(problem)
    return Reported(found.name, name, sealed, stamp(received_at))


def withdraw(state: PoolState, event: str, forecaster: str, received_at: str) -> Withdrawn | None:
    found, name = find_event(state, event), find_forecaster(state, forecaster)
    if found.status != "open":
        raise Conflict(f"event {found.name!r} is {found.status}, so its reports stand")
    if name not in found.seals:
        return None
    if found.is_past_deadline(received_at):
        raise Conflict(
            f"the deadline for event {found.name!r} passed at {found.deadline}, so its reports "
            "stand"
        )
    return Withdrawn(found.name, name, stamp(received_at))
