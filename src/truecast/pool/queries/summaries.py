"""The state as results. Nothing here shows a report before its lock."""

import math
from collections.abc import Iterable, Iterator

from truecast.pool.results import (
    Chances,
    EventRow,
    Events,
    ListedEvent,
    Membership,
)
from truecast.pool.state.events import Event
from truecast.pool.state.pool_state import PoolState
from truecast.questions.question import Report
from truecast.questions.registry import question_to_dict
from truecast.reporting.distributions import in_a_line


def membership(state: PoolState, name: str) -> Membership:
    if state.is_member(name):
        return "member"
    return "leaving" if state.numbers[name] in state.credit.leaving else "left"


def published(event: Event, report: Report | None) -> Chances | None:
    return None if report is None else event.question.published(report)


def event_row(event: Event, time: str) -> EventRow:
    question, terms = event.question, question_to_dict(event.question)
    return {
        "event": event.name,
        "title": event.title,
        "details": event.details,
        "amended": event.amended,
        "kind": question.kind,
        "options": terms.get("options"),
        "bins": terms.get("edges"),
        "levels": terms.get("levels"),
        "range": terms.get("range"),
        "scale": terms.get("scale"),
        "unit": terms.get("unit"),
        "status": event.status,
        "closed": event.is_closed(time),
        "deadline": event.deadline,
        "available": None if event.available is None else list(event.available),
        "default_forecast": published(event, event.default_forecast),
        "hire": event.hires[0] if event.hires else None,
        "hires": list(event.hires),
        "seats": dict(zip(event.hires, event.seats, strict=True)) if event.seats else None,
        "fees": event.fees and dict(event.fees),
        "cost": math.fsum(event.fees.values()) if event.fees else None,
        "forecast": published(event, event.forecast),
        "consensus": published(event, event.consensus),
        "outcome": event.outcome,
        "amount": event.amount,
        "reports": event.n_reports,
        "corrected": event.corrected,
    }


def events(state: PoolState, time: str) -> Events:
    return {"events": list(listed_events(state, state.events.values(), time))}


def listed_events(state: PoolState, events: Iterable[Event], time: str) -> Iterator[ListedEvent]:
    """For the operator, since they say who has not answered."""
    everyone = members(state)
    for event in events:
        yield {**event_row(event, time), "yet_to_report": yet_to_report(state, event, everyone)}


def members(state: PoolState) -> list[str]:
    return [state.names[number] for number in state.roster(None).tolist()]


def yet_to_report(state: PoolState, event: Event, everyone: list[str]) -> list[str]:
    """`everyone` is the pool's `members`."""
    if event.status != "open":
        return []
    asked = event.hires or (
        filter(state.is_member, event.available) if event.available else everyone
    )
    return sorted(name for name in asked if name not in event.seals)


def due_events(state: PoolState, time: str) -> list[Event]:
    """Those that are past their deadline and have not locked."""
    unresolved = state.unresolved.values()
    return [
        event for event in unresolved if event.status == "open" and event.is_past_deadline(time)
    ]


def default_of(event: Event) -> str:
    return in_a_line(published(event, event.default_forecast), kind=event.question.kind)
