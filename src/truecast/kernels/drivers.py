"""The compiled loops that a rule plugs into: one round for a learner, a block for the simulator.

Both go through `_play`, so the update that is audited is the update that is simulated.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from truecast.core.arrays import Floats, Ints
from truecast.kernels.compiler import compiled
from truecast.kernels.formula import Extras, Formula, Real, Round, Row, State, formula
from truecast.kernels.lanes import as_rows, next_uniform
from truecast.kernels.streams import WORDS
from truecast.kernels.weights import (
    WEIGHT,
    dot,
    draw,
    draw_winner,
    due_for_tidying,
    mix_with_uniform,
    note_progress,
    tidy,
)


class Formulas(NamedTuple):
    """The parts of a rule that a driver is compiled around. `learners.rule` describes them."""

    bandit: bool
    update: Formula
    lottery: Formula | None
    schedule: Formula | None
    #: Known when compiling, so that a loop with no levy pays nothing for it.
    levied: bool = False


@formula
def _absent(*arguments: object) -> float:
    """Stands in a branch that is never taken, where numba still wants something to call."""
    return 0.0


@formula
def _play(
    update: Formula,
    schedule: Formula,
    anytime: bool,
    state: State,
    expert: Real,
    seen: Real,
    now: Round,
) -> None:
    number, n_experts, eta, gamma, extras = now
    if anytime:
        eta = schedule(n_experts, number)
    update(state, expert, seen, Round(number, n_experts, eta, gamma, extras))
    if anytime:
        # A shrinking rate alone can never undo an early mistake; mixing at the same pace can.
        mix_with_uniform(state, schedule(n_experts, number + 1) / eta)


@cache
def selector() -> Callable[[Floats, Floats, float], int]:
    def select(weights: Floats, stream: Floats, gamma: float) -> int:
        return int(draw(weights, gamma, next_uniform(stream), weights)[0])

    return compiled(select)


@cache
def stepper(rule: Formulas) -> Formula:
    """Plays one round. The arguments after the round's number are a rule's `Rates`."""
    update, schedule, anytime = rule.update, rule.schedule or _absent, rule.schedule is not None

    def step(
        state: State,
        expert: int,
        seen: Real,
        number: int,
        eta: float,
        gamma: float,
        extras: Extras,
        alpha: float,
    ) -> None:
        now = Round(number, state.shape[1], eta, gamma, extras)
        _play(update, schedule, anytime, state, float(expert), seen, now)
        mix_with_uniform(state, 1 - alpha)
        tidy(state)

    return compiled(step)


@cache
def each_stepper(update: Formula) -> Callable[[Floats, Ints, Floats, int], None]:
    """Plays one round of a rule with no parameters, on `states` [replicate, row, expert]."""

    def step_each(states: Floats, experts: Ints, seen: Floats, number: int) -> None:
        now = Round(number, states.shape[2], 0.0, 0.0, ())
        for replicate in range(len(states)):
            update(states[replicate], float(experts[replicate]), seen[replicate], now)

    return compiled(step_each)


@formula
def _hire_one(weights: Row, stream: Real, losses: Floats, gamma: float) -> tuple[Real, Real]:
    return draw(weights, gamma, next_uniform(stream), losses)


@formula
def _hear_all(weights: Row, stream: Real, losses: Floats, gamma: float) -> tuple[Real, Real]:
    return 0.0, losses


@cache
def block_runner(rule: Formulas, unrolled: int) -> Formula:
    """Plays a block of rounds, adding Σ weights·losses to the last column of `carried`.

    `carried` is [1, stream words + 1, lane] and `state` [row, expert, lane]. For a lone replicate,
    neither has a lane axis. `unrolled` is the number of experts, to have a loop compiled for that
    number alone, or 0 for any number.

    After each of the rounds in `stops`, a row of `trail` [stop, expert + 1, lane] is filled in.
    `stops` ends with one that is never reached.
    """
    update, schedule, anytime = rule.update, rule.schedule or _absent, rule.schedule is not None
    lottery, has_lottery, levied = rule.lottery or _absent, bool(rule.lottery), rule.levied
    feedback = _hire_one if rule.bandit else _hear_all

    def run_block(
        stored: Floats,
        carried: Floats,
        block: Floats,
        played: int,
        stops: Ints,
        trail: Floats,
        eta: float,
        gamma: float,
        extras: Extras,
        alpha: float,
    ) -> None:
        n_experts = unrolled if unrolled else block.shape[1]
        state, rows = as_rows(stored, n_experts), as_rows(block, n_experts)
        stream, notes = as_rows(carried, WORDS + 1)[0], as_rows(trail, n_experts + 1)
        paid, noted = 0.0, 0
        for row in range(len(block)):
            losses, number = rows[row], played + row + 1
            paid += dot(state[WEIGHT], losses)
            expert, seen = feedback(state[WEIGHT], stream, losses, gamma)
            if has_lottery:
                lottery(state[-1], state[WEIGHT], expert, seen, gamma)
                expert = draw_winner(state[-1], next_uniform(stream))
            now = Round(number, n_experts, eta, gamma, extras)
            _play(update, schedule, anytime, state, expert, seen, now)
            if levied:
                mix_with_uniform(state, 1 - alpha)
            if due_for_tidying(number, eta):
                tidy(state)
            if number == stops[noted]:
                note_progress(notes[noted], state, 1.0, stream[WORDS] + paid)
                noted += 1
        stream[WORDS] += paid

    return compiled(run_block)


@cache
def column_adder() -> Callable[[Floats, Floats, Ints, Floats], None]:
    """Adds a block's column sums to the first of two rows. NumPy is slow at this on short rows.

    `running` [end, expert] gets the totals as they stood after each of `ends` rows.
    """

    def add_columns(sums: Floats, block: Floats, ends: Ints, running: Floats) -> None:
        totals, in_block, place = sums[0], sums[1], 0
        in_block[:] = 0.0
        for row in range(len(block)):
            for expert in range(len(totals)):
                in_block[expert] += block[row, expert]
            if place < len(ends) and ends[place] == row + 1:
                for expert in range(len(totals)):
                    running[place, expert] = totals[expert] + in_block[expert]
                place += 1
        for expert in range(len(totals)):
            totals[expert] += in_block[expert]

    return compiled(add_columns)
