"""What is to be simulated, and what a batch of its replicates leaves behind."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.core.checks import unit_array
from truecast.core.errors import InputError
from truecast.learners.candidates import Candidate
from truecast.simulation import scenarios
from truecast.simulation.scenarios import Scenario
from truecast.simulation.workers import Tick

#: Losses in a block: it stays in the processor's cache, and takes milliseconds to play.
_BLOCK_CELLS = 2**15
#: With many experts, fewer would spend their time fetching each group of replicates' weights.
_LEAST_ROUNDS = 128


@dataclass(frozen=True, eq=False)
class Run:
    candidate: Candidate
    scenario: Scenario
    #: The rounds after which regret and weights are noted, in order.
    checkpoints: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    anytime: bool = False
    #: Whether each replicate has losses of its own.
    redraw: bool = False

    @property
    def known_horizon(self) -> int | None:
        return None if self.anytime else self.scenario.horizon

    def learner(self, seed: int) -> Any:
        return self.candidate.build(self.scenario.n_experts, self.known_horizon, seed)

    def blocks(self) -> Iterator[tuple[range, slice]]:
        """The rounds of each block, counted from 0, and which checkpoints fall in it."""
        size = max(_LEAST_ROUNDS, _BLOCK_CELLS // self.scenario.n_experts)
        horizon, noted = self.scenario.horizon, 0
        for start in range(0, horizon, size):
            stop, before = min(start + size, horizon), noted
            if noted < len(self.checkpoints) and self.checkpoints[noted] <= stop:
                noted = int(self.checkpoints.searchsorted(stop, side="right"))
            yield range(start, stop), slice(before, noted)


def losses_in(scenario: Scenario, rounds: range) -> Floats:
    block = scenario.losses(rounds.start, rounds.stop)
    if type(scenario).__module__ != scenarios.__name__:  # Compiled code would not notice a fault.
        block = unit_array("a scenario's losses", block)
        if block.shape != (len(rounds), scenario.n_experts):
            raise InputError(
                f"losses({rounds.start}, {rounds.stop}) gave an array of shape {block.shape}"
            )
    return np.require(block, requirements=["C", "W"])


class Trace(NamedTuple):
    #: [replicate].
    regrets: Floats
    #: [replicate, checkpoint].
    regret_paths: Floats
    #: Σπ and Σπ² over each `GROUP` of replicates, as [group, power, checkpoint, expert]. Groups
    #: are added up last, so that rounding does not depend on how they were divided into jobs.
    weight_sums: Floats


def one_at_a_time(play: Callable[[int, Tick], Trace], replicates: range, tick: Tick) -> Trace:
    """For a single group, whose replicates cannot share lanes."""
    regrets, paths, sums = [], [], 0.0
    for done, replicate in enumerate(replicates):
        trace = play(replicate, lambda part, done=done: tick((done + part) / len(replicates)))  # type: ignore[misc]
        regrets.append(trace.regrets)
        paths.append(trace.regret_paths)
        sums = trace.weight_sums + sums  # type: ignore[assignment]
    return Trace(np.concatenate(regrets), np.concatenate(paths), np.asarray(sums))
