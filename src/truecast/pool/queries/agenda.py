"""What is still to be done: by one forecaster, and by all of them."""

from collections import Counter
from typing import NamedTuple

from truecast.pool.decisions import bar_to_reporting
from truecast.pool.queries.summaries import members, yet_to_report
from truecast.pool.state.events import Event
from truecast.pool.state.pool_state import PoolState


class Agenda(NamedTuple):
    """One forecaster's unresolved events, nearest deadline first."""

    #: Those on which they may report now, whether or not they have.
    open: list[Event]
    #: Those that take no more reports, on which they will be scored.
    waiting: list[Event]
    #: Those that were put to them, and closed without their report.
    missed: list[Event]


def deadline_first(event: Event) -> tuple[bool, str]:
    return event.deadline is None, event.deadline or ""


def agenda_of(state: PoolState, name: str, time: str) -> Agenda:
    agenda = Agenda([], [], [])
    for event in sorted(state.unresolved.values(), key=deadline_first):
        if bar_to_reporting(state, event, name, time) is None:
            agenda.open.append(event)
            continue
        if event.has_report_by(name) or name in event.hires:
            agenda.waiting.append(event)
        if not event.has_report_by(name) and was_asked(state, event, name):
            agenda.missed.append(event)
    return agenda


def was_asked(state: PoolState, event: Event, name: str) -> bool:
    if event.hires:
        return name in event.hires
    return state.is_member(name) and (event.available is None or name in event.available)


def unanswered_by(state: PoolState, time: str) -> dict[str, int]:
    """For each member, how many events still take a report that they have not made."""
    everyone, n_for_all = members(state), 0
    answered, owed = Counter[str](), Counter[str]()
    for event in state.unresolved.values():
        if event.is_closed(time):
            continue
        if event.hires or event.available:
            owed.update(yet_to_report(state, event, everyone))
        else:  # Far quicker than listing everyone for each.
            n_for_all += 1
            answered.update(iter(event.seals))
    return {name: owed[name] + n_for_all - answered[name] for name in everyone}
