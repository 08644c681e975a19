"""Takes the consensus through a calendar: each member on its own, and then their average.

A member learns only from its own forecasts, so members can be played side by side. The loops run
as they are or compiled, which changes only the speed.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from truecast.backtesting.replay.ballots import Ballots, ballot_on, part_of
from truecast.consensus.categorical.consensus import add_losses, averaged
from truecast.consensus.categorical.member import Member, Memory
from truecast.consensus.categorical.members import MEMBERS
from truecast.core.arrays import Floats, Ints
from truecast.kernels.formula import Formula
from truecast.simulation.workers import Tick, Workers

#: Between looks at the progress, and at whether to give up.
_STEPS_AT_ONCE = 1024


class Schedule(NamedTuple):
    #: As a `Calendar` has them.
    order: Ints
    bounds: Ints
    newcomers: Ints
    #: By event.
    outcomes: Ints

    @classmethod
    def of_one_slate(cls, n_events: int, newcomers: int) -> "Schedule":
        """It never resolves."""
        return cls(np.array([0]), np.array([0, n_events]), np.array([newcomers]), np.array([0]))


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

    return play_member


def _combine(
    losses: Floats, schedule: Schedule, ballots: Ballots, said: Floats, combined: Floats
) -> None:
    for step in schedule.order:
        if step < 0:
            first, end = part_of(ballots, ~step)
            corners, outcome = ballot_on(ballots, ~step).corners, schedule.outcomes[~step]
            add_losses(losses, said[:, first:end].copy(), corners, outcome)
            continue
        for event in range(schedule.bounds[step], schedule.bounds[step + 1]):
            first, end = part_of(ballots, event)
            for outcome, chance in enumerate(averaged(losses, said[:, first:end].copy())):
                combined[first + outcome] = chance


class ReplayedConsensus:
    def __init__(self, build: Callable[[Formula], Formula], crew: Workers) -> None:
        """`build` gives a loop as it is, or compiled."""
        self._members = [make() for make in MEMBERS.values()]
        self._loops = [build(_member_loop(each.forecast, each.learn)) for each in self._members]
        self._losses, self._combine, self._crew = np.zeros(len(MEMBERS)), build(_combine), crew

    def play(self, schedule: Schedule, ballots: Ballots) -> tuple[Floats, Floats]:
        """The consensus, and a row for each member. It goes on from any earlier call."""
        said = np.empty((len(self._members), len(ballots.means)))
        jobs = [
            partial(_play_member, member, loop, schedule, ballots, row)
            for member, loop, row in zip(self._members, self._loops, said, strict=True)
        ]
        self._crew.run("Finding the consensus", jobs[::-1])  # The slowest are listed last.
        combined = np.empty_like(ballots.means)
        self._combine(self._losses, schedule, ballots, said, combined)
        return combined, said


def _play_member(
    member: Member, loop: Formula, schedule: Schedule, ballots: Ballots, said: Floats, tick: Tick
) -> None:
    order, bounds, newcomers, outcomes = schedule
    joining = np.zeros(len(order), dtype=np.int64)
    joining[order >= 0] = newcomers
    cuts = np.union1d(np.flatnonzero(joining), np.arange(0, len(order), _STEPS_AT_ONCE))
    for first, end in pairwise([*cuts.tolist(), len(order)]):
        tick(first / len(order))
        if joining[first]:
            member.join(int(joining[first]))
        loop(member.memory, order[first:end], bounds, outcomes, ballots, said)
