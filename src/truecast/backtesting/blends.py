"""The three combined forecasts, of past events and open ones: the mean, wsu and the consensus."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from truecast.backtesting.calendar import Calendar, Resolving
from truecast.backtesting.open_events import OpenForecast
from truecast.backtesting.replay import Played, play_blend, scored_blend
from truecast.consensus.consensus import Consensus
from truecast.consensus.registry import MEMBERS
from truecast.consensus.stacks import MAX_STACKED
from truecast.core.progress import Progress
from truecast.learners.registry import ChosenRule
from truecast.mechanisms.blending import stake_fraction
from truecast.mechanisms.registry import make_strategy
from truecast.mechanisms.strategy import Strategy
from truecast.mechanisms.tuning import DEFAULT_ETA, Tuner
from truecast.questions.reports import Reports
from truecast.tables.record import Record

#: With fewer events than this, loading compiled code takes longer than it saves.
_WORTH_COMPILING = 3200
#: With this many forecasters, the stacks double the cost of an event.
_STACKS_DOUBLE_AT = 300


class Blends(NamedTuple):
    mean: Played
    wsu: Played
    consensus: Played
    members: dict[str, Played]
    open: list[OpenForecast]


def default_eta(calendar: Calendar) -> float:
    unsettled = calendar.unsettled
    return stake_fraction(DEFAULT_ETA, float(np.median(unsettled)) if len(unsettled) else 1)


def play_blends(calendar: Calendar, wsu_choice: ChosenRule, progress: Progress) -> Blends:
    record = calendar.record
    credit = make_strategy(Tuner(wsu_choice, len(record.events), default_eta(calendar)))
    wsu = play_blend(calendar, credit, lambda done: progress(f"Playing {wsu_choice}", done, 1))
    assert wsu.forecasts is not None
    consensus = _new_consensus(record, progress)
    combined, *members = _play_consensus(
        calendar, consensus, wsu.forecasts, lambda done: progress("Finding the consensus", done, 1)
    )
    return Blends(
        mean=scored_blend(record, record.means),
        wsu=wsu,
        consensus=combined,
        members=dict(zip(MEMBERS, members, strict=True)),
        open=_forecast_open(record, credit, consensus),
    )


def _new_consensus(record: Record, progress: Progress) -> Consensus:
    cost = 1 + (min(len(record.forecasters), MAX_STACKED) / _STACKS_DOUBLE_AT) ** 2
    # The stacks, which are half the cost of a yes/no event, learn from each coordinate in turn.
    work = sum(len(question.outcomes) for question in record.questions) / 2
    if cost * work + len(record.open) / 2 < _WORTH_COMPILING:
        return Consensus()
    progress("Compiling the consensus", 0, 1)
    from truecast.kernels.array_compiler import compiled_on_arrays

    return Consensus(compiled_on_arrays)


def _play_consensus(
    calendar: Calendar, consensus: Consensus, blends: Reports, tick: Callable[[float], None]
) -> list[Played]:
    """The consensus, and then each of its members."""
    record, rows = calendar.record, 1 + len(MEMBERS)
    said = record.for_each_event(lambda q, _, sizes: np.empty((len(sizes), rows, len(q.outcomes))))
    blends = blends.map(lambda question, reports: question.distributions(reports))
    outcomes = record.outcomes.tolist()
    for step in calendar.steps():
        if isinstance(step, Resolving):
            consensus.settle(step.event, outcomes[step.event])
            if step.settled % 256 == 0:
                tick(step.settled / len(outcomes))
            continue
        if step.newcomers:
            consensus.join(step.newcomers)
        for event in step.events:
            span, question, row = record.spans[event], record.questions[event], said[event]
            reports = question.distributions(record.reports.within(span))
            seen = record.authors[span], reports, blends[event], question.corners
            row[0], row[1:] = consensus.lock(event, consensus.ballot(*seen))

    def played(row: int) -> Played:
        return scored_blend(record, said.map(lambda question, x: question.reports_from(x[:, row])))

    return list(map(played, range(rows)))


def _forecast_open(record: Record, credit: Strategy, consensus: Consensus) -> list[OpenForecast]:
    """Nothing is staked or learned, so one open event does not affect the next."""
    everyone = max((int(event.authors[-1]) + 1 for event in record.open), default=0)
    if (newcomers := everyone - len(record.forecasters)) > 0:
        credit.join(newcomers)
        consensus.join(newcomers)
    forecasts = []
    for name, question, authors, reports in record.open:
        blend = question.blend(credit.chances(authors)[:, 0], reports)
        said = question.distributions(reports), question.distributions(blend)
        ballot = consensus.ballot(authors, *said, question.corners)
        combined = np.array([consensus.forecast(ballot).consensus, ballot.blend, ballot.mean])
        published = question.reports_from(combined).tolist()
        forecasts.append(OpenForecast(name, question, len(authors), published))
    return forecasts
