"""The state as JSON, for Python, the command line and HTTP alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from truecast.core.errors import InputError
from truecast.programme import decisions
from truecast.programme.state import OUTCOMES, Event, State
from truecast.scoring import squared_loss


def standings(state: State) -> dict[str, Any]:
    credit = state.credit
    weights, free, staked = (
        part[:, 0].tolist() for part in (credit.weights(), credit.free, credit.staked())
    )
    forecasters = [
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
        "forecasters": sorted(forecasters, key=lambda row: -row["weight"]),
        "entries": state.entries,
        "head": state.head,
    }


def event(found: Event) -> dict[str, Any]:
    """Shows no report that has not locked."""
    shown = ("status", "deadline", "available", "default_forecast", "hire", "forecast", "outcome")
    return {
        "event": found.name,
        **{name: getattr(found, name) for name in shown},
        "reports": found.n_reports,
        "corrected": found.corrected,
    }


def history(state: State, name: str) -> list[dict[str, Any]]:
    """Each settlement that the state has kept, in which this forecaster could win or lose."""
    rows, number = [], state.numbers[name]
    for moved in state.settlements:
        if number not in moved.present:
            continue
        found, position = state.events[moved.event], moved.present.index(number)
        said = moved.reports.get(name, found.default_forecast if found.hire == name else None)
        happened = OUTCOMES[found.outcome or "void"]
        loss = None if said is None or happened is None else squared_loss(said, happened)
        stake, change = moved.stakes[position], moved.changes[position]
        weight = moved.weights[position]
        rows.append(
            {
                "event": found.name,
                "outcome": found.outcome,
                "corrected": found.corrected,
                "report": moved.reports.get(name),
                "loss": loss,
                "stake": stake,
                "change": change,
                "weight_before": weight - change / moved.total_credit,
                "weight_after": weight,
                "reason": _reason(found, name, loss, stake, change, name in moved.reports),
            }
        )
    return rows


def _reason(
    found: Event, name: str, loss: float | None, stake: float, change: float, reported: bool
) -> str:
    if found.outcome == "void":
        return "void, so every stake came back"
    if loss is None:
        return f"a part of what the hire, {found.hire}, forfeited"
    if found.hire:
        scored = "" if reported else f", on the default forecast of {found.default_forecast:g}"
        return f"hired, and forfeited the loss of {loss:.3f} times the bond{scored}"
    pot_loss = loss + change / stake if stake else loss
    return f"a loss of {loss:.3f}, against {pot_loss:.3f} for the pot as a whole"


def stakes(
    state: State, name: str, sealed: Mapping[str, float | None], time: str
) -> list[dict[str, Any]]:
    """`sealed` holds this forecaster's own reports on events that have not locked."""
    rows, number = [], state.numbers[name]
    for found in state.unresolved.values():
        may_report = decisions.bar_to_reporting(state, found, name, time) is None
        said = sealed.get(found.name, found.reports.get(name))
        reported = name in found.commitments or name in found.reports
        if not (may_report or reported or found.hire == name):
            continue
        if state.has_stakes(found):
            stake = float(state.stakes(found)[found.present.index(number)])
        else:
            stake = decisions.blending(state).fraction(1) * float(state.credit.free[number, 0])
        rows.append(
            {
                **event(found),
                "may_report": may_report,
                "reported": reported,
                "report": said,
                "stake": stake,
                **{
                    f"if_{word}": _prospect(state, found, number, said, stake, word)
                    for word in ("yes", "no")
                },
            }
        )
    return rows


def _prospect(
    state: State, found: Event, number: int, said: float | None, stake: float, outcome: str
) -> list[float]:
    """The least and the most that the credit could change by."""
    if found.status == "locked":
        due = state.credit.due(found.name, state.losses(found, outcome))
        return [float(due[found.present.index(number), 0]) - stake] * 2
    if said is None and (found.commitments or not found.hire):
        return [-stake, 0.0 if found.hire else stake]
    loss = squared_loss(found.default_forecast if said is None else said, OUTCOMES[outcome])
    # Rivals' reports are sealed, so the pot's mean loss could be anything. A hire has no rivals.
    return (stake * (np.array([0.0, 0.0 if found.hire else 1.0]) - loss)).tolist()  # type: ignore[no-any-return]


def slate(state: State, names: Sequence[str]) -> dict[str, Any]:
    events = [decisions.find_event(state, name) for name in names]
    warnings = [
        f"Nobody reported on {found.name!r}, so its forecast is the default, {found.forecast:g}."
        for found in events
        if not found.n_reports
    ]
    capped = [fraction < decisions.blending(state).eta for fraction in state.lock_fractions]
    if capped and capped[-1] and sum(capped) >= 3:
        warnings.append(
            f"With so many events unsettled, {sum(capped)} of the last {len(capped)} locks staked "
            "less than η, so early events count for more than late ones. A pool like this one "
            f"would suit wsu:eta={state.lock_fractions[-1]:.2g}."
        )
    return {"events": list(map(event, events)), "warnings": warnings}


def tuning_warnings(state: State, available: Sequence[str] | None) -> list[str]:
    if not state.hiring:
        return []
    tuner = decisions.tuner(state)
    try:
        tuner.rates(len(state.roster(available)))
    except InputError as error:
        return [f"No event can open with everyone available: {error}."]
    return list(filter(None, [tuner.warning()]))
