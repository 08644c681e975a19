"""A driver for many experts, for bandit rules under which those not drawn keep their proportions.

To such a rule the others are as good as one expert. So the rule's own update runs on a pair, the
hire and the rest, and only the hire's weight is written back: the stored weights stay
unnormalised until the next tidying. The draw finds a group from the groups' sums,
and then a member. That leaves one pass over all experts for the expected loss, which serves several
rounds at a time.

Each loop carries few values, so that it fits the sixteen registers of AVX2.
"""

import math
from functools import cache

from truecast.core.arrays import Floats, Ints
from truecast.kernels.compiler import compiled
from truecast.kernels.formula import (
    Extras,
    Formula,
    Real,
    Round,
    Row,
    any_lane,
    fma,
    formula,
    minimum,
    where,
)
from truecast.kernels.lanes import as_rows, gather, next_uniform, scatter
from truecast.kernels.streams import WORDS
from truecast.kernels.weights import DEPTH, WEIGHT, due_for_tidying, note_progress, tidy, total

#: The number of experts from which this driver measures faster than the plain one.
WORTHWHILE_FROM = 20
#: With an eighth of the η that `due_for_tidying` allows, tidying can wait eight times as long.
_MILD_ETA = 0.25
#: Rows after weight and depth.
SUMS, MEMBERS, LEFT, DOTS, PAIR = range(2, 7)
SCRATCH_ROWS = 5
#: The rounds that one pass over the weights serves, and as many weights as the fastest cache holds.
_AHEAD, _TILE = 4, 64
#: If the other groups hold less than this, taking one from the total would lose digits of theirs.
_TOO_LITTLE = 2.0**-6


@formula
def _search(row: Row, slope: Real, floor: float, uniform: Real, left: Row) -> Real:
    """Draws a position from the chances `slope * row + floor`.

    `left` gets what remains of `uniform` at each position, before the floors are taken from it.
    """
    position, floors = 0.0, 0.0
    left[0] = uniform
    for i in range(1, len(row)):
        uniform, floors = fma(row[i - 1], -slope, uniform), floors + floor
        left[i] = uniform
        position += where(uniform >= floors, 1.0, 0.0)
    return position


@formula
def _others(row: Row, position: Real) -> Real:
    others = 0.0
    for i in range(len(row)):
        others += where(position == i, 0.0, row[i])
    return others


@formula
def _other_groups(sums: Row, group: Real, whole: Real) -> Real:
    others = whole - gather(sums, group)
    if any_lane(others < _TOO_LITTLE):
        others = where(others < _TOO_LITTLE, _others(sums, group), others)
    return others


@formula
def _sum_groups(sums: Row, weights: Row, size: int) -> Real:
    for group in range(len(sums)):
        sums[group] = total(weights[group * size : (group + 1) * size])
    return total(sums)


@formula
def _look_ahead(dots: Row, weights: Row, block: Floats, row: int) -> None:
    """Σ weights·losses for the next few rounds. Fetching a weight takes longer than using it."""
    for step in range(_AHEAD):
        dots[step] = 0.0
    for first in range(0, len(weights), _TILE):
        tile = weights[first : first + _TILE]
        for step in range(0, _AHEAD, 2):
            losses = block[min(row + step, len(block) - 1), first:]
            next_losses = block[min(row + step + 1, len(block) - 1), first:]
            one, other = dots[step], dots[step + 1]
            for i in range(len(tile)):
                one, other = fma(tile[i], losses[i], one), fma(tile[i], next_losses[i], other)
            dots[step], dots[step + 1] = one, other


@cache
def block_runner(update: Formula, eta_limits_growth: bool) -> Formula:
    """Takes the arguments of `drivers.block_runner`'s loop, with `SCRATCH_ROWS` more rows.

    It cannot apply a levy, which changes the others' proportions.
    """

    def run_lumped_block(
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
        n_experts = block.shape[1]
        size = int(math.sqrt(n_experts / 4))  # Small groups, since members must be gathered.
        state, stream = as_rows(stored, n_experts), as_rows(carried, WORDS + 1)[0]
        weights, depths, left, dots = state[WEIGHT], state[DEPTH], state[LEFT], state[DOTS]
        sums, members = state[SUMS, : (n_experts - 1) // size + 1], state[MEMBERS, :size]
        pair, notes = as_rows(stored[PAIR:], 2), as_rows(trail, n_experts + 1)
        floor, last = gamma / n_experts, n_experts - 1
        is_mild = eta_limits_growth and eta <= _MILD_ETA
        whole, paid, noted, looked_at = _sum_groups(sums, weights, size), 0.0, 0, -_AHEAD
        for row in range(len(block)):
            losses, number, scale = block[row], played + row + 1, 1 / whole
            if row >= looked_at + _AHEAD:
                _look_ahead(dots, weights, block, row)
                looked_at = row
            paid += scale * dots[row - looked_at]

            slope = (1 - gamma) * scale
            group = _search(sums, slope, floor * size, next_uniform(stream), left)
            first, outside = group * size, _other_groups(sums, group, whole)
            uniform, room = gather(left, group) - floor * first, last - first
            for i in range(size):  # A short last group reads on into the next row.
                members[i] = where(room >= i, gather(weights[i:], first), 0.0)
            position = minimum(_search(members, slope, floor, uniform, left), room)
            expert, inside = first + position, _others(members, position)

            before, rest = gather(weights, expert), outside + inside
            pair[WEIGHT, 0], pair[WEIGHT, 1], pair[DEPTH, 0] = before * scale, rest * scale, 0.0
            now = Round(number, n_experts, eta, gamma, extras)
            update(pair, 0.0, gather(losses, expert), now)
            own = pair[WEIGHT, 0] * rest / pair[WEIGHT, 1]
            scatter(weights, expert, own)
            scatter(sums, group, own + inside)
            whole = own + rest
            for later in range(row + 1, min(looked_at + _AHEAD, len(block))):
                dots[later - looked_at] += (own - before) * gather(block[later], expert)
            if any_lane(pair[DEPTH, 0] > 0):
                scatter(depths, expert, gather(depths, expert) + pair[DEPTH, 0])
            if number & 255 == 0 if is_mild else due_for_tidying(number, eta):
                tidy(state)
                whole, looked_at = _sum_groups(sums, weights, size), -_AHEAD
            if number == stops[noted]:
                note_progress(notes[noted], state, 1 / whole, stream[WORDS] + paid)
                noted += 1
        stream[WORDS] += paid

    return compiled(run_lumped_block)
