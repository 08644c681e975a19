"""Divides runs into jobs for the workers, and gathers each run's regrets."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.checks import whole_number
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.kernels.processor import GROUP
from truecast.kernels.streams import checked_seed
from truecast.learners.interface import Breakdown
from truecast.learners.learner import is_compiled, snapshot_of
from truecast.simulation import compiled_play, python_play
from truecast.simulation.runs import Run, Trace
from truecast.simulation.scenarios import Adaptive
from truecast.simulation.workers import Job, Tick, Workers

DEFAULT_REPLICATES = 64
MAX_REPLICATES = 10**7
#: Numbers that one run may note at its checkpoints: about a gigabyte.
MAX_NOTED = 2**27
#: Weights in a job, which bounds its memory.
_JOB_CELLS = 2**18


def standard_error(samples: Floats) -> float:
    """Of the mean. NaN for a single sample."""
    if len(samples) < 2:
        return math.nan
    return float((samples - samples[0]).std(ddof=1) / math.sqrt(len(samples)))


def finite_or_none(value: float) -> float | None:
    """For JSON, which has no NaN or infinity."""
    return value if math.isfinite(value) else None


class Measured(NamedTuple):
    parameters: dict[str, Any]
    #: The proved bound on expected regret, or None.
    bound: float | None
    #: Of a single replicate, if nothing is random.
    trace: Trace
    is_random: bool

    @property
    def regret(self) -> float:
        return float(self.trace.regrets.mean())

    @property
    def standard_error(self) -> float:
        return standard_error(self.trace.regrets) if self.is_random else 0.0


class _Plan(NamedTuple):
    jobs: list[Job[Trace | Breakdown]]
    measured: Callable[[Trace], Measured]


def measure(
    runs: Sequence[Run],
    replicates: int,
    seed: int | None,
    workers: Workers,
    task: str = "Simulating",
) -> list[Measured]:
    """All of the runs' jobs share the workers."""
    results = []
    for result in _try_to_measure(runs, replicates, seed, workers, task):
        if isinstance(result, Breakdown):
            raise result
        results.append(result)
    return results


def _try_to_measure(
    runs: Sequence[Run], replicates: int, seed: int | None, workers: Workers, task: str
) -> list[Measured | Breakdown]:
    """The same, for a search over rates, which goes on if a user's rule fails at some of them."""
    replicates = whole_number("replicates", replicates, 1, MAX_REPLICATES)
    seed, slots = checked_seed(seed), math.ceil(workers.slots / max(1, len(runs) // 4))
    plans = [_plan(run, replicates, seed, slots) for run in runs]
    finished = iter(workers.run(task, [job for plan in plans for job in plan.jobs]))
    results: list[Measured | Breakdown] = []
    for plan in plans:
        traces = [next(finished) for _ in plan.jobs]
        fault = next((each for each in traces if isinstance(each, Breakdown)), None)
        results.append(
            fault or plan.measured(Trace(*map(np.concatenate, zip(*traces, strict=True))))
        )
    return results


def _plan(run: Run, replicates: int, seed: int, slots: int) -> _Plan:
    if run.anytime:
        _check_anytime(run)
    learner, scenario, candidate = run.learner(seed), run.scenario, run.candidate
    is_adaptive = isinstance(scenario, Adaptive)
    is_random = (
        run.redraw or is_adaptive or candidate.is_random(scenario.n_experts, run.known_horizon)
    )
    distinct, size, bound = replicates if is_random else 1, GROUP, None
    groups = math.ceil(distinct / GROUP)
    if len(run.checkpoints) * (replicates + 2 * groups * scenario.n_experts) > MAX_NOTED:
        raise InputError(
            f"that is too much to note. Lower {named('checkpoints')} or the replicates"
        )

    play: Callable[[range, Tick], Trace] = partial(python_play.play, run, seed)
    # A user's function may build a different learner for each seed, so each replicate calls it.
    varies = inspect.isfunction(candidate.source) and candidate.takes("seed")
    if is_compiled(learner) and not (is_adaptive or varies):
        play = partial(compiled_play.play, run, learner, seed)
        if not run.redraw:
            most = _JOB_CELLS // (GROUP * scenario.n_experts)
            size = GROUP * max(1, min(math.ceil(groups / slots), most))
        # Against an adaptive adversary the best expert is itself random, which no bound covers.
        if (start := snapshot_of(learner)).is_fresh:
            bound = start.rule.proved_bound(start.rates, scenario.n_experts, scenario.horizon)
    batches = [range(first, min(first + size, distinct)) for first in range(0, distinct, size)]
    return _Plan(
        [partial(_or_breakdown, play, batch) for batch in batches],
        lambda trace: Measured(candidate.parameters_of(learner), bound, trace, is_random),
    )


def _or_breakdown(
    play: Callable[[range, Tick], Trace], replicates: range, tick: Tick
) -> Trace | Breakdown:
    try:
        return play(replicates, tick)
    except Breakdown as fault:
        return fault


def _check_anytime(run: Run) -> None:
    rule, given = run.candidate.rule, run.candidate.given
    if run.candidate.is_instance or (rule and any(name in given for name in rule.rate_names)):
        reason = "it was given fixed rates"
    elif rule and rule.needs_horizon:
        reason = "it has no form for an unknown horizon"
    else:
        return
    raise InputError(f"{run.candidate.name} cannot run as an anytime learner: {reason}")


def measure_tunings(
    trials: Sequence[tuple[Run, Mapping[str, Any]]],
    replicates: int,
    seed: int | None,
    workers: Workers,
    task: str,
) -> list[Measured | ValueError]:
    """Each run with those further parameters, or the error with which its rule refused them."""
    runs = [_tuned(run, tuning) for run, tuning in trials]
    valid = [run for run in runs if isinstance(run, Run)]
    results = iter(_try_to_measure(valid, replicates, seed, workers, task))
    return [next(results) if isinstance(run, Run) else run for run in runs]


def _tuned(run: Run, tuning: Mapping[str, Any]) -> Run | ValueError:
    try:
        tuned = replace(run, candidate=run.candidate.with_parameters(tuning))
        tuned.learner(0)
    except ValueError as refusal:
        return refusal
    return tuned
