"""Why a forecaster's weight moved on each event."""

from truecast.core.text import in_a_sentence
from truecast.programme.decisions import find_forecaster
from truecast.programme.events import Event
from truecast.programme.queries import default_of, published
from truecast.programme.results import History, HistoryRow
from truecast.programme.settlements import Settlement
from truecast.programme.state import PoolState
from truecast.programme.store import Store
from truecast.questions.question import VOID


def history(state: PoolState, forecaster: str) -> History:
    """Each settlement that the state has kept, in which this forecaster could win or lose."""
    name = find_forecaster(state, forecaster)
    theirs = (moved for moved in state.settlements.recent if state.numbers[name] in moved.present)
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
        "report": published(event, moved.reports.get(name)),
        "loss": loss,
        "stake": stake,
        "change": change,
        "levy": moved.levies[position],
        "weight_before": weight - (change + moved.levies[position]) / moved.total_credit,
        "weight_after": weight,
        "reason": _reason(event, moved, position, loss, name),
    }


def _reason(event: Event, moved: Settlement, position: int, loss: float | None, name: str) -> str:
    if event.outcome == VOID:
        return "void, so every stake came back"
    hires, stake, score = (
        in_a_sentence(event.hires or [""]),
        moved.stakes[position],
        moved.scored[position],
    )
    if loss is None:
        if not event.seats:
            return f"a part of what the hire, {hires}, forfeited"
        if event.hires[1:]:
            return f"not hired, and {hires} wagered only against each other"
        return f"took the other side of the hire, {hires}, against a par of {moved.par:.3f}"
    own = f"{loss:.3f}" + ("" if score == loss else f" (scored as {score:.3f} with the fee)")
    silent = "" if name in moved.reports else f", on the default forecast of {default_of(event)}"
    if event.hires and not event.seats:
        return f"hired, and forfeited the loss of {own} times the bond{silent}"
    if len(event.hires) == 1:
        return f"hired, with a loss of {own}, against a par of {moved.par:.3f}{silent}"
    pot_loss = score + moved.changes[position] / stake if stake else score
    rivals = "the hires" if event.hires else "the pot"
    return f"a loss of {own}, against {pot_loss:.3f} for {rivals} as a whole{silent}"
