"""The forecasts of the open events so far. They come from sealed reports, so no route has them."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from truecast.engine.alerts import Observed, first_recent
from truecast.pool.log.entries import Locked
from truecast.pool.queries.summaries import published
from truecast.pool.results import ForecastRow, Forecasts
from truecast.pool.state.events import Event
from truecast.pool.state.pool_state import PoolState
from truecast.pool.storage.sealing import unsealed
from truecast.questions.number import Number
from truecast.questions.question import Question
from truecast.reporting.alerts import alert_rows


def open_forecasts(state: PoolState, time: str) -> Forecasts:
    events = [event for event in state.unresolved.values() if event.status == "open"]
    events.sort(key=lambda event: (event.deadline is None, event.deadline))
    locked = unsealed(state, events)
    observed = [*_past(state), *(_open(state, events, locked, time) if locked else ())]
    baseline = Number.baseline if state.has_numbers else Question.baseline
    return {
        "open": [_row(event, locked, baseline) for event in events] if locked else [],
        "learned_from": sum(event.is_scored for event in state.events.values()),
        "alerts": alert_rows(
            state.engine,
            observed,
            state.names,
            state.roster(None).tolist(),
            must_answer=state.mechanism.hires,
        ),
        "warnings": [] if events else ["No event is open, so there is nothing to forecast."],
    }


def _row(event: Event, locked: Locked, baseline: str) -> ForecastRow:
    said = [opening.report for opening in locked.reports[event.name].values()]
    forecast = simple = locked.forecasts[event.name]
    if said:
        simple = event.question.simply_combined(np.array(said), baseline)
    row = {
        "event": event.name,
        "kind": event.question.kind,
        "forecasters": len(said),
        "locks_at": event.deadline,
        "forecast": published(event, forecast),
        "consensus": published(event, locked.consensus[event.name]),
        "wsu": published(event, None if event.hires else forecast),
        baseline: published(event, None if event.hires else simple),
    }
    return cast(ForecastRow, row)


def _past(state: PoolState) -> Iterator[Observed]:
    locked = [
        (x.lock_entry, x.answers, x) for x in state.events.values() if x.lock_entry and x.answers
    ]
    locked.sort(key=lambda each: each[0])
    for entry, answers, event in locked[first_recent([each[0] for each in locked]) :]:
        asked, outcome = state.roster(event.hires or event.available), event.outcome
        yield Observed(
            event.name, answers.stated, asked, entry, outcome if event.is_scored else None
        )


def _open(state: PoolState, events: list[Event], locked: Locked, time: str) -> Iterator[Observed]:
    for slate, event in enumerate(events, start=state.entries + 1):
        said = {name: opening.report for name, opening in locked.reports[event.name].items()}
        answers, asked = (
            state.answers(event, said).stated,
            state.roster(event.hires or event.available),
        )
        yield Observed(event.name, answers, asked, slate, None, True, event.is_closed(time))
