"""The state as results. Nothing here shows a report before its lock."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from truecast.pool.decisions import Conflict
from truecast.pool.results import (
    Chances,
    EventRow,
    Events,
    ListedEvent,
    Membership,
    PrizeRow,
    Prizes,
    StandingRow,
    Standings,
)
from truecast.pool.state.events import Event
from truecast.pool.state.pool_state import PoolState
from truecast.questions.question import Report
from truecast.questions.registry import question_to_dict
from truecast.reporting.distributions import in_a_line
from truecast.scoring.prizes import Prize
from truecast.scoring.standings import rank


def standings(state: PoolState) -> Standings:
    credit, totals = state.credit, state.engine.totals
    events, compared, losses = totals.events, totals.compared, totals.mean_losses.tolist()
    means, sums = totals.mean_relative.tolist(), totals.relative.tolist()
    ranks = rank(totals, state.names).ranks
    hired = Counter(name for event in state.events.values() for name in event.hires)
    weights, free, staked = (
        part[:, 0].tolist() for part in (credit.weights(), credit.free, credit.staked())
    )
    rows: list[StandingRow] = [
        {
            "forecaster": name,
            "rank": ranks[n],
            "weight": weights[n],
            "credit": free[n] + staked[n],
            "staked": staked[n],
            "status": membership(state, name),
            "events": int(events[n]),
            "brier": losses[n] if events[n] else None,
            "relative_brier": means[n] if compared[n] else None,
            "total_relative_brier": sums[n],
            "hired": hired[name],
            "fees": hired[name] * state.prices.fees[name] if state.prices else None,
        }
        for n, name in enumerate(state.names)
    ]
    return {
        "learner": state.learner,
        "over_time": state.over_time,
        "lock_at_deadline": state.lock_at_deadline,
        "forecasters": sorted(rows, key=lambda row: -row["weight"]),
        "entries": state.entries,
        "head": state.head,
    }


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
        "status": event.status,
        "closed": event.is_closed(time),
        "deadline": event.deadline,
        "available": None if event.available is None else list(event.available),
        "default_forecast": question.published(event.default_forecast),
        "hire": event.hires[0] if event.hires else None,
        "hires": list(event.hires),
        "seats": dict(zip(event.hires, event.seats, strict=True)) if event.seats else None,
        "cost": event.cost,
        "forecast": published(event, event.forecast),
        "consensus": published(event, event.consensus),
        "outcome": event.outcome,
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


def ranked(standings: Standings) -> list[StandingRow]:
    """In a backtest's order. Those with nobody to be compared with come last, by weight."""
    return sorted(
        standings["forecasters"],
        key=lambda row: (
            row["rank"] or math.inf,
            row["relative_brier"] is None,
            row["relative_brier"],
        ),
    )


def due_events(state: PoolState, time: str) -> list[Event]:
    """Those that are past their deadline and have not locked."""
    unresolved = state.unresolved.values()
    return [
        event for event in unresolved if event.status == "open" and event.is_past_deadline(time)
    ]


def default_of(event: Event) -> str:
    return in_a_line(event.question.published(event.default_forecast))


def prizes(state: PoolState, prize: Prize) -> Prizes:
    totals = state.engine.totals
    if not totals.events.any():
        raise Conflict("no event with a report has resolved, so there is nothing to award yet")
    cents = prize.divided(totals, state.names)
    scores = zip(state.names, totals.events.tolist(), totals.relative.tolist(), cents, strict=True)
    rows: list[PrizeRow] = [
        {
            "forecaster": name,
            "events": events,
            "total_relative_brier": total,
            "prize": paid / 100,
            "status": membership(state, name),
        }
        for name, events, total, paid in scores
        if events
    ]
    warnings = []
    if state.unresolved:
        warnings.append(
            f"Events that have not resolved, and so do not count: {len(state.unresolved):,}."
        )
    return {
        **prize.to_dict(among_hires=state.mechanism.hires),
        "events": round(totals.events_won.sum()),
        "prizes": sorted(rows, key=lambda row: (-row["prize"], row["forecaster"])),
        "head": state.head,
        "warnings": warnings,
    }
