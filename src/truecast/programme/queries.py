"""The state as results, for anyone to see. Nothing here shows a report before its lock."""

from collections import Counter
from collections.abc import Iterator, Sequence

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.mechanisms.mechanism import FADED, SUGGESTED_ALPHA, on_faded
from truecast.mechanisms.prizes import Prize
from truecast.programme.decisions import Conflict
from truecast.programme.events import Event
from truecast.programme.results import (
    Chances,
    EventRow,
    Events,
    PrizeRow,
    Prizes,
    StandingRow,
    Standings,
)
from truecast.programme.state import PoolState
from truecast.questions.numeric import Numeric
from truecast.questions.options import WithOptions
from truecast.questions.question import Report
from truecast.reporting.distributions import in_a_line


def standings(state: PoolState) -> Standings:
    credit, tally = state.credit, state.tally
    events, compared, means, totals = (
        part.tolist() for part in (tally.events, tally.compared, tally.means, tally.totals)
    )
    hired = Counter(name for event in state.events.values() for name in event.hires)
    weights, free, staked = (
        part[:, 0].tolist() for part in (credit.weights(), credit.free, credit.staked())
    )
    rows: list[StandingRow] = [
        {
            "forecaster": name,
            "weight": weights[n],
            "credit": free[n] + staked[n],
            "staked": staked[n],
            "status": "member" if credit.members[n] else "leaving",
            "events": events[n],
            "relative_brier": means[n] if compared[n] else None,
            "total_relative_brier": totals[n],
            "hired": hired[name],
            "fees": hired[name] * state.prices.fees[name] if state.prices else None,
        }
        for n, name in enumerate(state.names)
        if credit.members[n] or n in credit.leaving
    ]
    return {
        "learner": state.learner,
        "over_time": state.over_time,
        "forecasters": sorted(rows, key=lambda row: -row["weight"]),
        "entries": state.entries,
        "head": state.head,
    }


def published(event: Event, report: Report | None) -> Chances | None:
    return None if report is None else event.question.published(report)


def event_row(event: Event) -> EventRow:
    question = event.question
    return {
        "event": event.name,
        "kind": question.kind,
        "options": list(question.options) if isinstance(question, WithOptions) else None,
        "bins": list(question.edges) if isinstance(question, Numeric) else None,
        "status": event.status,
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


def events(state: PoolState) -> Events:
    return {"events": list(map(event_row, state.events.values()))}


def default_of(event: Event) -> str:
    return in_a_line(event.question.published(event.default_forecast))


def prizes(state: PoolState, prize: Prize) -> Prizes:
    tally = state.tally
    if not tally.events.any():
        raise Conflict("no event with a report has resolved, so there is nothing to award yet")
    cents = prize.divided(tally, state.names)
    scores = zip(state.names, tally.events.tolist(), tally.totals.tolist(), cents, strict=True)
    rows: list[PrizeRow] = [
        {"forecaster": name, "events": events, "total_relative_brier": total, "prize": paid / 100}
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
        "events": round(tally.events_won.sum()),
        "prizes": sorted(rows, key=lambda row: (-row["prize"], row["forecaster"])),
        "head": state.head,
        "warnings": warnings,
    }


def lock_warnings(state: PoolState, slate: Sequence[Event]) -> list[str]:
    unanswered = [
        f"Nobody reported on {event.name!r}, so its forecast is the default, {default_of(event)}."
        for event in slate
        if not event.n_reports
    ]
    return [
        *unanswered,
        *state.mechanism.warnings_about(state.recent_lock_figures),
        *_fading(state, slate),
    ]


def _fading(state: PoolState, slate: Sequence[Event]) -> Iterator[str]:
    weights = state.credit.weights()[:, 0]
    present = {n for event in slate if state.has_stakes(event) for n in state.present(event)}
    if names := [state.names[n] for n in sorted(present) if weights[n] < FADED]:
        levied = named("learner", f"{state.mechanism.tuner.rule.name}:alpha={SUGGESTED_ALPHA}")
        yield f"{on_faded(names)}. It is set when a pool is created, as with {levied}."


def tuning_warnings(state: PoolState, available: Sequence[str] | None) -> list[str]:
    try:
        return state.mechanism.tuner.warnings([len(state.roster(available))])
    except InputError as error:
        return [f"No event can open with everyone available: {error}."]
