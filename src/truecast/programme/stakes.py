"""What a forecaster stands to win or lose. A sealed report is shown only to its author."""

from copy import deepcopy
from itertools import product

import numpy as np

from truecast.mechanisms.draws import NO_DRAW
from truecast.mechanisms.mechanism import Attendance
from truecast.programme.decisions import bar_to_reporting, find_forecaster
from truecast.programme.events import Event
from truecast.programme.queries import event_row, published
from truecast.programme.results import StakeRow, Stakes
from truecast.programme.state import PoolState
from truecast.questions.options import WithOptions
from truecast.questions.question import Report


def stakes_of(state: PoolState, forecaster: str, time: str, hidden_until: int = 0) -> Stakes:
    """Their sealed reports are shown, except those made up to the entry `hidden_until`."""
    name = find_forecaster(state, forecaster)
    rows = list[StakeRow]()
    next_stake = 0.0 if state.mechanism.hires else _next_stake(state, name)
    for event in state.unresolved.values():
        may_report = bar_to_reporting(state, event, name, time) is None
        reported = name in event.seals or name in event.reports
        staked = _stake_on(state, event, name) if state.has_stakes(event) else None
        if not (may_report or reported or name in event.hires or staked):
            continue
        said, stake = event.reports.get(name), next_stake if staked is None else staked
        if name in event.seals and event.seals[name].entry > hidden_until:
            said = event.seals[name].opening().report
        prospects = _prospects(state, event, name, said, stake)
        yes_no = {} if isinstance(event.question, WithOptions) else deepcopy(prospects)
        rows.append(
            {
                **event_row(event, time),
                "may_report": may_report,
                "reported": reported,
                "report": published(event, said),
                "stake": stake,
                "if_yes": yes_no.get("yes"),
                "if_no": yes_no.get("no"),
                "if_outcome": prospects,
            }
        )
    return {"forecaster": name, "events": rows}


def _next_stake(state: PoolState, name: str) -> float:
    """What they would stake on an event that locked now, on its own."""
    slate = {None: Attendance(state.roster([name]))}
    (offer,) = state.mechanism.offers(state.credit, slate, NO_DRAW).values()
    return float(offer.terms.deposit(state.credit.free, state.credit.free).amounts[0])


def _stake_on(state: PoolState, event: Event, name: str) -> float:
    present, number = state.present(event), state.numbers[name]
    if number not in present:
        return 0.0
    return float(state.credit.stakes_on(event.name)[present.index(number), 0])


def _prospects(
    state: PoolState, event: Event, name: str, said: Report | None, stake: float
) -> dict[str, list[float]]:
    """For each outcome, the least and the most that the credit could change by."""
    if said is None and name in event.hires and name not in event.seals:
        said = event.default_forecast
    prospects = {}
    for outcome in event.question.outcomes:
        own = [0.0, 1.0] if said is None else [float(event.question.loss_if(said, outcome))]
        changes = _changes(state, event, name, outcome, own, stake)
        prospects[outcome] = [min(changes), max(changes)]
    return prospects


def _changes(
    state: PoolState, event: Event, name: str, outcome: str, own: list[float], stake: float
) -> list[float]:
    """At the extremes. Until the lock, the rivals' losses could be anything."""
    extremes = list(product(own, [0.0, 1.0]))
    if not state.has_stakes(event):
        return [stake * (rivals - loss) for loss, rivals in extremes]
    is_own = np.array(state.present(event)) == state.numbers[name]
    supposed = [None] if event.status == "locked" else [np.where(is_own, *x) for x in extremes]
    return [state.due(event, outcome, losses)[is_own].item() - stake for losses in supposed]
