"""Takes the categorical consensus through a long calendar, in compiled loops over flat arrays.

A member learns only from its own forecasts, so members are played side by side, and then averaged.
"""

from collections.abc import Iterable
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from truecast.consensus.categorical.consensus import CategoricalConsensus, add_losses, averaged
from truecast.consensus.categorical.member import Ballot, Member, Memory
from truecast.core.arrays import Floats, Ints
from truecast.engine.calendar import Calendar
from truecast.engine.record import Record
from truecast.kernels.array_compiler import compiled_on_arrays
from truecast.kernels.formula import Formula, array_formula
from truecast.questions.categorical import Categorical
from truecast.questions.reports import Batch, Reports
from truecast.simulation.workers import Tick, Workers

#: The columns of `Ballots.layout`: four sizes, and where the event starts in each kind of array.
_LAYOUT = ("present", "outcomes", "coordinates", "authors", "reports", "forecasts", "corners")
#: Between looks at the progress, and at whether to give up.
_STEPS_AT_ONCE = 1024


class Ballots(NamedTuple):
    #: [event, column of `_LAYOUT`]
    layout: Ints
    authors: Ints
    reports: Floats
    #: These two are laid out as any forecast of the events is: see `part_of`.
    blends: Floats
    means: Floats
    corners: Floats


def play_consensus(
    calendar: Calendar, consensus: CategoricalConsensus, blends: Reports, workers: Workers
) -> list[Reports]:
    """Teaches a new consensus. Gives its forecasts, and then each member's."""
    record, ballots = calendar.record, _ballots(calendar.record, blends)
    said, combined = np.empty((len(consensus.members), len(ballots.means))), ballots.means.copy()
    jobs = [
        partial(
            _play_member,
            member,
            _member_loop(member.forecast, member.learn),
            calendar,
            ballots,
            row,
        )
        for member, row in zip(consensus.members, said, strict=True)
    ]
    workers.run("Finding the consensus", jobs[::-1])  # The slowest are listed last.
    schedule = calendar.order, calendar.bounds, record.outcomes
    compiled_on_arrays(_combine)(consensus.losses, *schedule, ballots, said, combined)
    return [_as_reports(each, record.means) for each in (combined, *said)]


def _batches(reports: Reports) -> Iterable[tuple[Categorical, Batch]]:
    for batch in reports.batches:
        assert isinstance(batch.question, Categorical)
        yield batch.question, batch


def _ballots(record: Record, blends: Reports) -> Ballots:
    sizes, ends = record.sizes, np.zeros(3, np.int64)
    layout = np.empty((len(sizes), len(_LAYOUT)), dtype=np.int64)
    layout[:, 0], layout[:, 3] = sizes, record.starts[:-1]
    for question, (_, events, _) in _batches(blends):
        own, (n_outcomes, n_coordinates) = sizes[events], question.corners.shape
        layout[events, 1:3] = n_outcomes, n_coordinates
        layout[events, 4] = ends[0] + n_outcomes * (np.cumsum(own) - own)
        layout[events, 5] = ends[1] + n_outcomes * np.arange(len(own))
        layout[events, 6] = ends[2]
        ends += n_outcomes * np.array([own.sum(), len(own), n_coordinates])
    reports, blended, means = map(_chances, (record.reports, blends, record.means))
    corners = np.concatenate([question.corners.ravel() for question, _ in _batches(blends)])
    return Ballots(layout, record.authors, reports, blended, means, corners)


def _chances(reports: Reports) -> Floats:
    return np.concatenate([q.distributions(x.reports).ravel() for q, x in _batches(reports)])


def _as_reports(forecasts: Floats, like: Reports) -> Reports:
    """Forecasts that are laid out as `Ballots.means` is, in the batches of those means."""
    batches, first = [], 0
    for question, (_, events, means) in _batches(like):
        own = forecasts[first : first + len(means) * len(question.outcomes)]
        batches.append(Batch(question, events, question.reports_from(own.reshape(len(means), -1))))
        first += len(own)
    return Reports(batches)


@array_formula
def part_of(ballots: Ballots, event: int) -> tuple[int, int]:
    """Where the event's forecast starts and ends."""
    _, n_outcomes, _, _, _, first, _ = ballots.layout[event]
    return first, first + n_outcomes


@array_formula
def ballot_on(ballots: Ballots, event: int) -> Ballot:
    size, n_outcomes, n_coordinates, author, report, first, corner = ballots.layout[event]
    return Ballot(
        ballots.authors[author : author + size],
        ballots.reports[report : report + size * n_outcomes].reshape(size, n_outcomes),
        ballots.blends[first : first + n_outcomes],
        ballots.corners[corner : corner + n_outcomes * n_coordinates].reshape(n_outcomes, -1),
        ballots.means[first : first + n_outcomes],
    )


@cache
def _member_loop(forecast: Formula, learn: Formula) -> Formula:
    def play_member(
        memory: Memory, steps: Ints, bounds: Ints, outcomes: Ints, ballots: Ballots, said: Floats
    ) -> None:
        for step in steps:
            if step < 0:
                first, end = part_of(ballots, ~step)
                learn(memory, ballot_on(ballots, ~step), said[first:end], outcomes[~step])
                continue
            for event in range(bounds[step], bounds[step + 1]):
                first, _ = part_of(ballots, event)
                # Not by a slice, whose check of the shapes takes numba seconds to compile.
                for outcome, chance in enumerate(forecast(memory, ballot_on(ballots, event))):
                    said[first + outcome] = chance

    return compiled_on_arrays(play_member)


def _combine(
    losses: Floats,
    order: Ints,
    bounds: Ints,
    outcomes: Ints,
    ballots: Ballots,
    said: Floats,
    combined: Floats,
) -> None:
    for step in order:
        if step < 0:
            first, end = part_of(ballots, ~step)
            corners = ballot_on(ballots, ~step).corners
            add_losses(losses, said[:, first:end].copy(), corners, outcomes[~step])
            continue
        for event in range(bounds[step], bounds[step + 1]):
            first, end = part_of(ballots, event)
            for outcome, chance in enumerate(averaged(losses, said[:, first:end].copy())):
                combined[first + outcome] = chance


def _play_member(
    member: Member, loop: Formula, calendar: Calendar, ballots: Ballots, said: Floats, tick: Tick
) -> None:
    order, bounds, outcomes = calendar.order, calendar.bounds, calendar.record.outcomes
    joining = np.zeros(len(order), dtype=np.int64)
    joining[order >= 0] = np.diff(calendar.joined, prepend=0)
    cuts = np.union1d(np.flatnonzero(joining), np.arange(0, len(order), _STEPS_AT_ONCE))
    for first, end in pairwise([*cuts.tolist(), len(order)]):
        tick(first / len(order))
        if joining[first]:
            member.join(int(joining[first]))
        loop(member.memory, order[first:end], bounds, outcomes, ballots, said)
