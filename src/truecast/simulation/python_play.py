"""Plays replicates round by round in Python: for a plain class, or an adaptive adversary."""

import copy
from functools import partial

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.checks import unit_array
from truecast.kernels.streams import replicate_seed
from truecast.learners.interface import (
    are_distributions,
    chances_of,
    check_distribution,
    drawer,
    is_bandit,
)
from truecast.learners.learner import is_compiled
from truecast.simulation.runs import Run, Trace, losses_in, one_at_a_time
from truecast.simulation.scenarios import Adaptive
from truecast.simulation.workers import Tick

_ROUNDS_A_TICK = 1024


def play(run: Run, seed: int, replicates: range, tick: Tick) -> Trace:
    return one_at_a_time(partial(_play, run, seed), replicates, tick)


def _play(run: Run, seed: int, replicate: int, tick: Tick) -> Trace:
    scenario = run.scenario.redrawn(replicate) if run.redraw else run.scenario
    adversary = copy.deepcopy(scenario) if isinstance(scenario, Adaptive) else None
    learner, n_experts = run.learner(replicate_seed(seed, replicate, "rule")), scenario.n_experts
    draw, bandit = drawer(learner, seed, replicate), is_bandit(learner)
    due, weights, path = set(run.checkpoints.tolist()), [], []
    paid, totals = 0.0, np.zeros(n_experts)
    for rounds, marks in run.blocks():
        shown = np.empty((len(rounds), n_experts))
        block = np.empty_like(shown) if adversary else losses_in(scenario, rounds)
        try:
            for row, number in enumerate(rounds):
                shown[row] = chances = chances_of(learner)
                if adversary:
                    answer = adversary.respond(number, chances.copy())
                    block[row] = unit_array("an adversary's losses", answer, n_experts)
                if bandit:
                    hire = draw(chances)
                    learner.update(hire, block.item(row, hire))
                else:
                    learner.update(block[row].copy())
                if number + 1 in due:
                    weights.append(learner.weights if is_compiled(learner) else chances_of(learner))
                if number % _ROUNDS_A_TICK == 0:
                    tick(number / scenario.horizon)
        finally:  # A bad probability is the likely cause of any error that followed it.
            _check(run.candidate.name, shown[: row + 1], rounds.start)
        paid_by = paid + np.einsum("re,re->r", shown, block).cumsum()
        running = totals + block.cumsum(axis=0)
        regrets = paid_by - running.min(axis=1)
        path.append(regrets[run.checkpoints[marks] - rounds.start - 1])
        paid, totals = paid_by[-1], running[-1]
    noted = np.reshape(weights, (-1, n_experts))
    return Trace(regrets[-1:], np.concatenate(path)[None], np.array([[noted, noted**2]]))


def _check(name: str, shown: Floats, played: int) -> None:
    with np.errstate(invalid="ignore"):
        first = int(are_distributions(shown).argmin())
        check_distribution(name, shown[first], f"after round {played + first:,}")
