"""The forecasts of the open events so far. They come from sealed reports, so no route has them."""

import numpy as np

from truecast.programme.events import Event
from truecast.programme.log.entries import Locked
from truecast.programme.queries import published
from truecast.programme.results import ForecastRow, Forecasts
from truecast.programme.sealing import unsealed
from truecast.programme.state import PoolState


def open_forecasts(state: PoolState) -> Forecasts:
    events = [event for event in state.unresolved.values() if event.status == "open"]
    locked = unsealed(state, events)
    return {
        "open": [_row(event, locked) for event in events] if locked else [],
        "learned_from": round(state.tally.events_won.sum()),
        "warnings": [] if events else ["No event is open, so there is nothing to forecast."],
    }


def _row(event: Event, locked: Locked) -> ForecastRow:
    said = [opening.report for opening in locked.reports[event.name].values()]
    forecast = locked.forecasts[event.name]
    mean = np.mean(said or [event.default_forecast], axis=0)
    return {
        "event": event.name,
        "forecasters": len(said),
        "forecast": event.question.published(forecast),
        "consensus": published(event, locked.consensus.get(event.name)),
        "wsu": published(event, None if event.hires else forecast),
        "mean": published(event, None if event.hires else mean),
    }
