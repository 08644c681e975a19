"""Runs replicates of a rule through a scenario, and measures their regret."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from truecast.core.arrays import Floats
from truecast.core.checks import unit_array, whole_number
from truecast.core.errors import InputError
from truecast.core.progress import Progress
from truecast.kernels import drivers, lumped
from truecast.kernels.lanes import WIDTH, aligned
from truecast.kernels.streams import WORDS, checked_seed, seeded_streams
from truecast.learners.registry import RULES, ChosenRule, choose_learner
from truecast.learners.rule import Rates
from truecast.simulation import scenarios
from truecast.simulation.scenarios import Recorded, Scenario
from truecast.simulation.workers import Job, Tick, Workers, workers

DEFAULT_REPLICATES = 64
MAX_REPLICATES = 10**7
#: Losses in a block: it stays in the processor's cache, and takes milliseconds to play.
_BLOCK_CELLS = 2**15
#: Weights in a job, which bounds its memory.
_JOB_CELLS = 2**18
#: Up to this many experts, a loop is compiled for the exact number. Beyond, registers run out.
_UNROLL_UP_TO = 6


def standard_error(samples: Floats) -> float:
    """Of the mean. NaN for a single sample."""
    if len(samples) < 2:
        return math.nan
    return float((samples - samples[0]).std(ddof=1) / math.sqrt(len(samples)))


@dataclass(frozen=True, eq=False)
class Simulation:
    """Pseudo-regret, Σ probabilities·losses less the best expert's total, for each replicate."""

    learner: str
    horizon: int
    experts: int
    parameters: dict[str, float]
    regrets: Floats = field(repr=False)
    regret: float
    #: NaN when one replicate of a random rule was run.
    standard_error: float
    #: The proved bound on expected regret, or None.
    bound: float | None

    def to_dict(self) -> dict[str, Any]:
        """Return one of the results that `truecast simulate --json` prints."""
        return {
            "learner": self.learner,
            "horizon": self.horizon,
            "experts": self.experts,
            "replicates": len(self.regrets),
            "parameters": dict(self.parameters),
            "regret": self.regret,
            "standard_error": None if math.isnan(self.standard_error) else self.standard_error,
            "bound": self.bound,
        }


def simulate(
    name: str,
    losses: Scenario | ArrayLike,
    *,
    replicates: int = DEFAULT_REPLICATES,
    seed: int | None = 0,
    threads: int | None = None,
    scheduler: Any = None,
    anytime: bool = False,
    progress: Progress | None = None,
    **parameters: float | None,
) -> Simulation:
    """Measure a learner's regret over many replicates, which all face the same losses.

    Args:
        name: The learner, as "wsu" or "wsu:eta=0.1".
        losses: A scenario, or an array of losses in [0, 1] with a row for each round.
        replicates: How many independent runs to make.
        seed: Fixes the draws. The result does not depend on `threads` or `scheduler`.
        threads: By default, one for each core.
        scheduler: A Dask client or a scheduler's address, to run on a cluster.
        anytime: Use the rule's form for an unknown horizon.
        progress: Called with (task, done, total) as the work goes on.
        **parameters: The rule's own, such as `eta`. Rates not given are tuned for the horizon.

    Returns:
        Each replicate's regret, their mean and its standard error, and the proved bound.

    >>> round(simulate("wsu", scenarios.Constant([0, 1], horizon=2), eta=0.5).regret, 3)
    0.875
    """
    scenario = losses if isinstance(losses, Scenario) else Recorded(losses)
    run = (choose_learner(name, **parameters), scenario)
    with workers(threads, scheduler, progress) as crew:
        return simulate_all([run], replicates, seed, anytime, crew)[0]


def simulate_all(
    runs: Sequence[tuple[ChosenRule, Scenario]],
    replicates: int,
    seed: int | None,
    anytime: bool,
    crew: Workers,
) -> list[Simulation]:
    """A sweep, whose jobs all share the workers."""
    replicates = whole_number("replicates", replicates, 1, MAX_REPLICATES)
    seed = checked_seed(seed)
    all_rates = [_rates(choice, scenario, anytime) for choice, scenario in runs]
    plans: list[list[Job[Floats]]] = [
        [
            partial(_play, rule.name, rates, scenario, seed, batch)
            for batch in _batches(replicates if rule.random else 1, scenario.n_experts, crew.slots)
        ]
        for ((rule, _), scenario), rates in zip(runs, all_rates, strict=True)
    ]
    finished = iter(crew.run("Simulating", [job for plan in plans for job in plan]))
    results = []
    for ((rule, _), scenario), rates, plan in zip(runs, all_rates, plans, strict=True):
        distinct = np.concatenate([next(finished) for _ in plan])
        results.append(
            Simulation(
                learner=rule.name,
                horizon=scenario.horizon,
                experts=scenario.n_experts,
                parameters=rule.describe(rates),
                regrets=np.resize(distinct, replicates),
                regret=float(distinct.mean()),
                standard_error=standard_error(distinct) if rule.random else 0.0,
                bound=rule.proved_bound(rates, scenario.n_experts, scenario.horizon),
            )
        )
    return results


def _rates(choice: ChosenRule, scenario: Scenario, anytime: bool) -> Rates:
    rule, given = choice
    has_fixed_rates = any(name in given for name in rule.rate_names)
    if anytime and (has_fixed_rates or rule.needs_horizon):
        reason = (
            "it was given fixed rates"
            if has_fixed_rates
            else "it has no form for an unknown horizon"
        )
        raise InputError(f"{rule.name} cannot run as an anytime learner: {reason}")
    return rule.rates(scenario.n_experts, None if anytime else scenario.horizon, given)


def _batches(replicates: int, n_experts: int, slots: int) -> list[range]:
    """Whole groups of lanes, spread evenly over the slots."""
    groups = math.ceil(replicates / WIDTH)
    size = WIDTH * max(1, min(math.ceil(groups / slots), _JOB_CELLS // (WIDTH * n_experts)))
    return [range(first, min(first + size, replicates)) for first in range(0, replicates, size)]


def _play(
    name: str, rates: Rates, scenario: Scenario, seed: int, replicates: range, tick: Tick
) -> Floats:
    rule, n_experts = RULES[name], scenario.n_experts
    formulas, start = rule.formulas(rates), rule.start(np.full(n_experts, 1 / n_experts))
    mixes = formulas.schedule or formulas.levied
    if rule.lumpable and not mixes and n_experts >= lumped.WORTHWHILE_FROM:
        run_block = lumped.block_runner(formulas.update)
        start = np.vstack([start, np.zeros((lumped.SCRATCH_ROWS, n_experts))])
    else:
        unrolled = rule.random and n_experts <= _UNROLL_UP_TO
        run_block = drivers.block_runner(formulas, n_experts if unrolled else 0)
    if rule.random:
        firsts = replicates[::WIDTH]
        states = aligned(np.broadcast_to(start[..., None], (len(firsts), *start.shape, WIDTH)))
        carried = aligned(np.zeros((len(firsts), 1, WORDS + 1, WIDTH)))
        streams = seeded_streams(seed, range(firsts[0], firsts[-1] + WIDTH))
        carried[:, 0, :WORDS] = streams.reshape(WORDS, -1, WIDTH).swapaxes(0, 1)
    else:
        states, carried = start[None], np.zeros((1, 1, WORDS + 1))

    totals = np.zeros(n_experts)
    rows = max(1, _BLOCK_CELLS // n_experts)
    for played in range(0, scenario.horizon, rows):
        block = _block(scenario, played, min(played + rows, scenario.horizon))
        drivers.column_adder()(totals, block)
        for state, stream in zip(states, carried, strict=True):
            tick(played / scenario.horizon)
            run_block(state, stream, block, played, *rates)
    paid = carried[:, 0, WORDS].ravel()[: len(replicates)]
    regrets: Floats = (1 - rates.gamma) * paid + rates.gamma * totals.mean() - totals.min()
    return regrets


def _block(scenario: Scenario, start: int, stop: int) -> Floats:
    block = scenario.losses(start, stop)
    if type(scenario).__module__ != scenarios.__name__:  # Compiled code would not notice a fault.
        block = unit_array("a scenario's losses", block)
        if block.shape != (stop - start, scenario.n_experts):
            raise InputError(f"losses({start}, {stop}) gave an array of shape {block.shape}")
    return np.require(block, requirements=["C", "W"])
