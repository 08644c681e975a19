"""Runs a rule at many tunings, of which some may be invalid."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from truecast.simulation.engine import Measured, try_to_measure
from truecast.simulation.runs import Run
from truecast.simulation.workers import Workers


def measure_tunings(
    trials: Sequence[tuple[Run, Mapping[str, Any]]],
    replicates: int,
    seed: int | None,
    crew: Workers,
    task: str,
) -> list[Measured | ValueError]:
    """Each run with those further parameters, or the error with which its rule refused them."""
    runs = [_tuned(run, tuning) for run, tuning in trials]
    valid = [run for run in runs if isinstance(run, Run)]
    results = iter(try_to_measure(valid, replicates, seed, crew, task))
    return [next(results) if isinstance(run, Run) else run for run in runs]


def _tuned(run: Run, tuning: Mapping[str, Any]) -> Run | ValueError:
    try:
        tuned = replace(run, candidate=run.candidate.with_parameters(tuning))
        tuned.learner(0)
    except ValueError as refusal:
        return refusal
    return tuned
