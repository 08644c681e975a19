"""Plays a batch of replicates of a compiled rule, a block of rounds at a time."""

import math

import numpy as np

from truecast.core.arrays import Floats
from truecast.kernels import drivers, lumped
from truecast.kernels.formula import Formula
from truecast.kernels.lanes import aligned_zeros
from truecast.kernels.processor import GROUP, UNROLL_UP_TO, WIDTH
from truecast.kernels.streams import WORDS, seeded_streams
from truecast.kernels.weights import WEIGHT
from truecast.learners.interface import NEGATIVE_TOLERANCE, Breakdown
from truecast.learners.learner import Learner, Snapshot, snapshot_of
from truecast.simulation.runs import Run, Trace, losses_in, one_at_a_time
from truecast.simulation.scenarios import Scenario
from truecast.simulation.workers import Tick

_NEVER = np.array([-1])


def play(run: Run, learner: Learner, seed: int, replicates: range, tick: Tick) -> Trace:
    """Each replicate starts as `learner` stands."""
    start = snapshot_of(learner)
    if not run.redraw:
        return _play(run, run.scenario, start, seed, replicates, start.rule.random, tick)

    def alone(replicate: int, tick: Tick) -> Trace:
        only = range(replicate, replicate + 1)
        return _play(run, run.scenario.redrawn(replicate), start, seed, only, False, tick)

    return one_at_a_time(alone, replicates, tick)


def _driver(start: Snapshot, in_lanes: bool) -> tuple[Formula, int]:
    """The loop that suits the rule and the number of experts, and the rows of its state."""
    formulas, n_experts = start.rule.formulas(start.rates), start.state.shape[1]
    mixes = formulas.schedule or formulas.levied
    if in_lanes and start.rule.lumpable and not mixes and n_experts >= lumped.WORTHWHILE_FROM:
        runner = lumped.block_runner(formulas.update, start.rule.eta_limits_growth)
        return runner, len(start.state) + lumped.SCRATCH_ROWS
    unrolled = in_lanes and n_experts <= UNROLL_UP_TO
    return drivers.block_runner(formulas, n_experts if unrolled else 0), len(start.state)


def _play(
    run: Run,
    scenario: Scenario,
    start: Snapshot,
    seed: int,
    replicates: range,
    in_lanes: bool,
    tick: Tick,
) -> Trace:
    run_block, n_rows = _driver(start, in_lanes)
    width, n_experts, n_marks = WIDTH if in_lanes else 1, scenario.n_experts, len(run.checkpoints)
    sets, groups = math.ceil(len(replicates) / width), math.ceil(len(replicates) / GROUP)
    states = aligned_zeros(sets, n_rows, n_experts, width)
    states[:, : len(start.state)] = start.state[..., None]
    carried = aligned_zeros(sets, 1, WORDS + 1, width)
    streams = seeded_streams(seed, range(replicates.start, replicates.start + sets * width))
    carried[:, 0, :WORDS] = streams.reshape(WORDS, -1, width).swapaxes(0, 1)
    lanes = (..., slice(None) if in_lanes else 0)
    each_set = list(zip(states[lanes], carried[lanes], strict=True))

    totals, running = np.zeros((2, n_experts)), np.empty((n_marks, n_experts))
    paid_by = np.empty((len(replicates), n_marks))
    weight_sums = np.empty((groups, 2, *running.shape))
    for rounds, marks in run.blocks():
        block, due = losses_in(scenario, rounds), run.checkpoints[marks]
        drivers.column_adder()(totals, block, due - rounds.start, running[marks])
        played, stops = start.rounds + rounds.start, np.concatenate([start.rounds + due, _NEVER])
        trails = np.empty((min(sets, GROUP // width), len(due), n_experts + 1, width))
        for group, first in enumerate(range(0, len(replicates), GROUP)):
            tick(rounds.start / scenario.horizon)
            for (state, stream), trail in zip(
                each_set[first // width :], trails[lanes], strict=False
            ):
                run_block(state, stream, block, played, stops, trail, *start.rates)
            if len(due):
                noted = np.concatenate(trails, axis=2)[..., : len(replicates) - first]
                paid_by[first : first + GROUP, marks], weights = noted[:, -1].T, noted[:, :-1]
                weight_sums[group, 0, marks] = np.einsum("mel->me", weights)
                weight_sums[group, 1, marks] = np.einsum("mel,mel->me", weights, weights)
        if not states[:, WEIGHT].min() >= -NEGATIVE_TOLERANCE:
            raise Breakdown(
                f"{start.rule.name} gave a weight of {states[:, WEIGHT].min():.3g} by round "
                f"{rounds.stop:,}"
            )

    def regret(paid: Floats, lost: Floats) -> Floats:
        gamma, own = start.rates.gamma, paid[: len(replicates)]
        regrets: Floats = (1 - gamma) * own + gamma * lost.mean(axis=-1) - lost.min(axis=-1)
        return regrets

    paths = regret(paid_by, running)
    return Trace(regret(carried[:, 0, WORDS].ravel(), totals[0]), paths, weight_sums)
