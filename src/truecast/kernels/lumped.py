"""A driver for many experts, for bandit rules under which those not drawn keep their proportions.

To such a rule the others are as good as one expert. So the rule's own update runs on a pair, the
hire and the rest, and only the hire's weight is written back: the stored weights stay
unnormalised until the next tidying. The draw finds a group from the groups' sums,
and then a member. That leaves one pass over all experts for the expected loss, which serves two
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
#: No rounding builds up here, so tidying can wait eight times as long if η is an eighth of the most
#: that `due_for_tidying` allows.
_MILD_ETA = 0.25
#: Rows after weight and depth.
SUMS, MEMBERS, LEFT, PAIR = range(2, 6)
SCRATCH_ROWS = 4


@formula
def _search(row: Row, slope: Real, floor: float, uniform: Real, left: Row) -> tuple[Real, Real]:
    """Draws a position from the chances `slope * row + floor`, and sums the row's other entries.

    `left` gets what remains of `uniform` at each position, before the floors are taken from it.
    """
    position, others, floors = 0.0, 0.0, 0.0
    left[0] = uniform
    for i in range(1, len(row)):
        behind, ahead = row[i - 1], row[i]
        uniform, floors = fma(behind, -slope, uniform), floors + floor
        left[i], passed = uniform, uniform >= floors
        position += where(passed, 1.0, 0.0)
        others += where(passed, behind, ahead)
    return position, others


@formula
def _sum_groups(sums: Row, weights: Row, size: int) -> Real:
    for group in range(len(sums)):
        sums[group] = total(weights[group * size : (group + 1) * size])
    return 1 / total(sums)


@formula
def _two_dots(weights: Row, losses: Floats, next_losses: Floats) -> tuple[Real, Real]:
    """Reading the weights takes longer than multiplying them, so each is read once for both."""
    first, second = 0.0, 0.0
    for i in range(len(weights)):
        first, second = fma(weights[i], losses[i], first), fma(weights[i], next_losses[i], second)
    return first, second


@cache
def block_runner(update: Formula) -> Formula:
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
        weights, depths, left = state[WEIGHT], state[DEPTH], state[LEFT]
        sums, members = state[SUMS, : (n_experts - 1) // size + 1], state[MEMBERS, :size]
        pair, notes = as_rows(stored[PAIR:], 2), as_rows(trail, n_experts + 1)
        floor, last = gamma / n_experts, n_experts - 1
        scale, paid, noted = _sum_groups(sums, weights, size), 0.0, 0
        next_dot, knows_next = 0.0, False
        for row in range(len(block)):
            losses, number = block[row], played + row + 1
            next_losses = block[min(row + 1, len(block) - 1)]
            this_dot, knows_next = next_dot, not knows_next
            if knows_next:
                this_dot, next_dot = _two_dots(weights, losses, next_losses)
            paid += scale * this_dot

            slope = (1 - gamma) * scale
            group, outside = _search(sums, slope, floor * size, next_uniform(stream), left)
            first = group * size
            uniform, room = gather(left, group) - floor * first, last - first
            for i in range(size):  # A short last group reads on into the next row.
                members[i] = where(room >= i, gather(weights[i:], first), 0.0)
            position, inside = _search(members, slope, floor, uniform, left)
            expert, rest = first + minimum(position, room), outside + inside

            before = gather(weights, expert)
            pair[WEIGHT, 0], pair[WEIGHT, 1], pair[DEPTH, 0] = before * scale, rest * scale, 0.0
            now = Round(number, n_experts, eta, gamma, extras)
            update(pair, 0.0, gather(losses, expert), now)
            own = pair[WEIGHT, 0] * rest / pair[WEIGHT, 1]
            scatter(weights, expert, own)
            scatter(sums, group, own + inside)
            scale = 1 / (own + rest)
            if knows_next:
                next_dot += (own - before) * gather(next_losses, expert)
            if any_lane(pair[DEPTH, 0] > 0):
                scatter(depths, expert, gather(depths, expert) + pair[DEPTH, 0])
            if number & 255 == 0 if eta <= _MILD_ETA else due_for_tidying(number, eta):
                tidy(state)
                scale, knows_next = _sum_groups(sums, weights, size), False
            if number == stops[noted]:
                note_progress(notes[noted], state, scale, stream[WORDS] + paid)
                noted += 1
        stream[WORDS] += paid

    return compiled(run_lumped_block)
