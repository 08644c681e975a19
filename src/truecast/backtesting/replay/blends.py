"""The three combined forecasts, of past events and open ones: the mean, wsu and the consensus."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from truecast.backtesting.replay.ballots import as_reports, ballots_of
from truecast.backtesting.replay.consensus import ReplayedConsensus, Schedule
from truecast.backtesting.replay.played import Played, scored_blend
from truecast.backtesting.replay.playing import play_blending_rule
from truecast.backtesting.views.open_events import OpenForecast
from truecast.consensus.categorical.members import MEMBERS
from truecast.consensus.categorical.stacks import MAX_STACKED
from truecast.core.arrays import Floats
from truecast.core.progress import Progress
from truecast.engine.calendar import Calendar
from truecast.engine.record import Record
from truecast.learners.registry import ChosenRule
from truecast.mechanisms.blending import stake_fraction
from truecast.mechanisms.mechanism import shares
from truecast.mechanisms.tuning import DEFAULT_ETA, Tuner
from truecast.questions.reports import Batch, Reports, scored_alike
from truecast.simulation.workers import Workers, cores

#: With fewer events than this, loading compiled code takes longer than it saves.
_WORTH_COMPILING = 6000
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
    tuner = Tuner(wsu_choice, len(record.events), default_eta(calendar))
    wsu = play_blending_rule(
        calendar, tuner, lambda done: progress(f"Playing {wsu_choice}", done, 1)
    )
    assert wsu.forecasts is not None and wsu.weights is not None
    consensus = _new_consensus(record, progress)
    combined, *members = _play_consensus(calendar, consensus, wsu.forecasts)
    return Blends(
        mean=scored_blend(record, record.means),
        wsu=wsu,
        consensus=combined,
        members=dict(zip(MEMBERS, members, strict=True)),
        open=_forecast_open(record, wsu.weights[-1:].ravel(), consensus) if record.open else [],
    )


def _new_consensus(record: Record, progress: Progress) -> ReplayedConsensus:
    cost = 1 + (min(len(record.forecasters), MAX_STACKED) / _STACKS_DOUBLE_AT) ** 2
    # The stacks, which are half the cost of a yes/no event, learn from each coordinate in turn.
    work = sum(len(question.outcomes) for question in record.questions) / 2
    if cost * work + len(record.open) / 2 < _WORTH_COMPILING:
        return ReplayedConsensus(lambda loop: loop, Workers(1, progress=progress))
    progress("Compiling the consensus", 0, 1)
    from truecast.kernels.array_compiler import compiled_on_arrays

    return ReplayedConsensus(compiled_on_arrays, Workers(cores(), progress=progress))


def _play_consensus(
    calendar: Calendar, consensus: ReplayedConsensus, blends: Reports
) -> list[Played]:
    """The consensus, and then each of its members."""
    record = calendar.record
    combined, members = consensus.play(
        Schedule(calendar.order, calendar.bounds, calendar.newcomers, record.outcomes),
        ballots_of(record.authors, record.sizes, record.reports, blends, record.means),
    )
    return [scored_blend(record, as_reports(said, record.means)) for said in (combined, *members)]


def _forecast_open(
    record: Record, weights: Floats, consensus: ReplayedConsensus
) -> list[OpenForecast]:
    """They lock as one slate that never resolves, so none of them affects another."""
    names, questions, authors, said = zip(*record.open, strict=True)
    everyone = np.concatenate(authors)
    newcomers = max(0, int(everyone.max()) + 1 - len(weights))
    held = np.append(weights * len(weights), np.ones(newcomers))
    held /= held.sum()
    blends = [
        question.blend(shares(held, present), reports)
        for _, question, present, reports in record.open
    ]
    alike = [(question, np.arange(len(names))[at]) for question, at in scored_alike(questions)]

    def batched(each: Sequence[Floats]) -> Reports:
        return Reports([Batch(q, at, np.concatenate([each[e] for e in at])) for q, at in alike])

    means = batched([reports.mean(axis=0, keepdims=True) for reports in said])
    blended = batched([np.array([blend]) for blend in blends])
    combined, _ = consensus.play(
        Schedule.of_one_slate(len(names), newcomers),
        ballots_of(everyone, np.array(list(map(len, authors))), batched(said), blended, means),
    )
    published = as_reports(combined, means), blended, means
    return [
        OpenForecast(name, questions[e], len(authors[e]), [each[e].tolist() for each in published])
        for e, name in enumerate(names)
    ]
