"""The forecasts of the open events so far. They come from sealed reports, so no route has them."""

import numpy as np

from truecast.pool.log.entries import Locked
from truecast.pool.queries.summaries import published
from truecast.pool.results import ForecastRow, Forecasts
from truecast.pool.state.events import Event
from truecast.pool.state.pool_state import PoolState
from truecast.pool.storage.sealing import unsealed


def open_forecasts(state: PoolState) -> Forecasts:
    events = [event for event in state.unresolved.values() if event.status == "open"]
    locked = unsealed(state, events)
    return {
        "open": [_row(event, locked) for event in events] if locked else [],
        "learned_from": sum(event.is_scored for event in state.events.values()),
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
