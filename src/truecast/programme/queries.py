"""The state as results. Nothing here shows a report before its lock, except to its author."""

from collections.abc import Sequence
from copy import deepcopy

from truecast.core.errors import InputError
from truecast.mechanisms.mechanism import no_draw
from truecast.programme.decisions import bar_to_reporting, find_forecaster
from truecast.programme.results import (
    Chances,
    EventRow,
    Events,
    History,
    HistoryRow,
    StakeRow,
    Stakes,
    StandingRow,
    Standings,
)
from truecast.programme.state import Event, PoolState, Settlement
from truecast.programme.store import Store
from truecast.questions.numeric import Numeric
from truecast.questions.options import WithOptions
from truecast.questions.question import VOID, Report
from truecast.reporting.distributions import in_a_line


def standings(state: PoolState) -> Standings:
    credit = state.credit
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
        }
        for n, name in enumerate(state.names)
        if credit.members[n] or n in credit.leaving
    ]
    return {
        "learner": state.learner,
        "forecasters": sorted(rows, key=lambda row: -row["weight"]),
        "entries": state.entries,
        "head": state.head,
    }


def _published(event: Event, report: Report | None) -> Chances | None:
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
        "forecast": _published(event, event.forecast),
        "consensus": _published(event, event.consensus),
        "outcome": event.outcome,
        "reports": event.n_reports,
        "corrected": event.corrected,
    }


def events(state: PoolState) -> Events:
    return {"events": list(map(event_row, state.events.values()))}


def history(state: PoolState, forecaster: str) -> History:
    """Each settlement that the state has kept, in which this forecaster could win or lose."""
    name = find_forecaster(state, forecaster)
    theirs = (moved for moved in state.settlements if state.numbers[name] in moved.present)
    return {"forecaster": name, "events": [_history_row(state, each, name) for each in theirs]}


def whole_history(store: Store, forecaster: str) -> History:
    with store.reading(needs_credit=False) as state:
        find_forecaster(state, forecaster)  # A wrong name should not cost a replay.
    return history(store.replayed(kept_settlements=None), forecaster)


def _history_row(state: PoolState, moved: Settlement, name: str) -> HistoryRow:
    event, position = state.events[moved.event], moved.present.index(state.numbers[name])
    scored_on = moved.reports.get(name, event.default_forecast if name in event.hires else None)
    loss = None
    if scored_on is not None and event.outcome and event.outcome != VOID:
        loss = float(event.question.loss_if(scored_on, event.outcome))
    stake, change, weight = moved.stakes[position], moved.changes[position], moved.weights[position]
    return {
        "event": event.name,
        "outcome": event.outcome,
        "corrected": event.corrected,
        "report": _published(event, moved.reports.get(name)),
        "loss": loss,
        "stake": stake,
        "change": change,
        "weight_before": weight - change / moved.total_credit,
        "weight_after": weight,
        "reason": _reason(event, loss, stake, change, reported=name in moved.reports),
    }


def _default(event: Event) -> str:
    return in_a_line(event.question.published(event.default_forecast))


def _reason(
    event: Event, loss: float | None, stake: float, change: float, *, reported: bool
) -> str:
    if event.outcome == VOID:
        return "void, so every stake came back"
    if loss is None:
        return f"a part of what the hire, {' and '.join(event.hires)}, forfeited"
    if event.hires:
        scored = "" if reported else f", on the default forecast of {_default(event)}"
        return f"hired, and forfeited the loss of {loss:.3f} times the bond{scored}"
    pot_loss = loss + change / stake if stake else loss
    return f"a loss of {loss:.3f}, against {pot_loss:.3f} for the pot as a whole"


def stakes(state: PoolState, forecaster: str, time: str, hidden_until: int = 0) -> Stakes:
    """Their sealed reports are shown, except those made up to the entry `hidden_until`."""
    name = find_forecaster(state, forecaster)
    number, rows = state.numbers[name], list[StakeRow]()
    next_stake = 0.0 if state.mechanism.hires else _next_stake(state, name)
    for event in state.unresolved.values():
        may_report = bar_to_reporting(state, event, name, time) is None
        reported = name in event.seals or name in event.reports
        if not (may_report or reported or name in event.hires):
            continue
        said, stake = event.reports.get(name), next_stake
        if name in event.seals and event.seals[name].entry > hidden_until:
            said = event.seals[name].opening().report
        if state.has_stakes(event):
            stake = float(state.credit.stakes_on(event.name)[state.present(event).index(number), 0])
        prospects = _prospects(state, event, name, said, stake)
        yes_no = {} if isinstance(event.question, WithOptions) else deepcopy(prospects)
        rows.append(
            {
                **event_row(event),
                "may_report": may_report,
                "reported": reported,
                "report": _published(event, said),
                "stake": stake,
                "if_yes": yes_no.get("yes"),
                "if_no": yes_no.get("no"),
                "if_outcome": prospects,
            }
        )
    return {"forecaster": name, "events": rows}


def _next_stake(state: PoolState, name: str) -> float:
    """What they would stake on an event that locked now, on its own."""
    (offer,) = state.mechanism.offers(state.credit, {None: state.roster([name])}, no_draw).values()
    return float(offer.terms.deposit(state.credit.free, state.credit.free).amounts[0])


def _prospects(
    state: PoolState, event: Event, name: str, said: Report | None, stake: float
) -> dict[str, list[float]]:
    """For each outcome, the least and the most that the credit could change by."""
    outcomes, loss_if = event.question.outcomes, event.question.loss_if
    if event.status == "locked":
        reports, own = state.scored_reports(event), state.present(event).index(state.numbers[name])
        due = {x: state.credit.due(event.name, loss_if(reports, x))[own, 0] for x in outcomes}
        return {outcome: [float(due[outcome]) - stake] * 2 for outcome in outcomes}
    # Rivals' reports are sealed, so the pot's mean loss could be anything. A hire has no rivals.
    most_from_rivals = 0.0 if event.hires else 1.0
    if said is None and name in event.hires and name not in event.seals:
        said = event.default_forecast
    if said is None:
        return {outcome: [-stake, most_from_rivals * stake] for outcome in outcomes}
    losses = {outcome: float(loss_if(said, outcome)) for outcome in outcomes}
    return {x: [stake * (0.0 - losses[x]), stake * (most_from_rivals - losses[x])] for x in losses}


def lock_warnings(state: PoolState, slate: Sequence[Event]) -> list[str]:
    unanswered = [
        f"Nobody reported on {event.name!r}, so its forecast is the default, {_default(event)}."
        for event in slate
        if not event.n_reports
    ]
    return unanswered + state.mechanism.warnings_about(state.recent_lock_figures)


def tuning_warnings(state: PoolState, available: Sequence[str] | None) -> list[str]:
    try:
        return state.mechanism.tuner.warnings([len(state.roster(available))])
    except InputError as error:
        return [f"No event can open with everyone available: {error}."]
