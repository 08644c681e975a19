"""A driver for many experts, for bandit rules under which those not drawn keep their proportions.

To such a rule the others are as good as one expert. So the rule's own update runs on a pair, the
hire and the rest, and only the hire's weight is written back: the stored weights stay
unnormalised until the next tidying. The draw finds a group of experts from the groups' sums, and
then a member. That leaves one pass over all experts a round, for the expected loss.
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
from truecast.kernels.weights import DEPTH, WEIGHT, dot, due_for_tidying, note_progress, tidy, total

#: The number of experts from which this driver measures faster than the plain one.
WORTHWHILE_FROM = 20
#: Rows after weight and depth: the groups' sums, one group's members, and the pair.
SCRATCH_ROWS = 3


@formula
def _search(row: Row, slope: Real, floor: float, uniform: Real) -> tuple[Real, Real, Real, Real]:
    """Draw from chances `slope * row + floor`.

    Gives the position, what is left of `uniform` there, the entry and the sum of the others.
    """
    position, left, remainder, own, others = 0.0, uniform, uniform, row[0], 0.0
    for i in range(1, len(row)):
        left -= fma(row[i - 1], slope, floor)
        passed = left >= 0
        position = where(passed, position + 1, position)
        remainder = where(passed, left, remainder)
        others += where(passed, own, row[i])
        own = where(passed, row[i], own)
    return position, remainder, own, others


@formula
def _sum_groups(sums: Row, weights: Row, size: int) -> Real:
    for group in range(len(sums)):
        sums[group] = total(weights[group * size : (group + 1) * size])
    return 1 / total(sums)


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
        size = int(math.sqrt(n_experts / 5))  # Small groups, since members must be gathered.
        state, stream = as_rows(stored, n_experts), as_rows(carried, WORDS + 1)[0]
        weights, depths = state[WEIGHT], state[DEPTH]
        sums, members = state[2, : (n_experts - 1) // size + 1], state[3, :size]
        pair, notes = as_rows(stored[4:], 2), as_rows(trail, n_experts + 1)
        floor, last = gamma / n_experts, n_experts - 1
        scale, paid, noted = _sum_groups(sums, weights, size), 0.0, 0
        for row in range(len(block)):
            losses, number = block[row], played + row + 1
            paid += scale * dot(weights, losses)

            slope = (1 - gamma) * scale
            group, left, _, outside = _search(sums, slope, floor * size, next_uniform(stream))
            for i in range(size):
                member = group * size + i
                members[i] = where(member <= last, gather(weights, minimum(member, last)), 0.0)
            position, _, own, inside = _search(members, slope, floor, left)
            expert, rest = minimum(group * size + position, last), outside + inside

            pair[WEIGHT, 0], pair[WEIGHT, 1], pair[DEPTH, 0] = own * scale, rest * scale, 0.0
            now = Round(number, n_experts, eta, gamma, extras)
            update(pair, 0.0, gather(losses, expert), now)
            own = pair[WEIGHT, 0] * rest / pair[WEIGHT, 1]
            scatter(weights, expert, own)
            scatter(sums, group, own + inside)
            scale = 1 / (own + rest)
            if any_lane(pair[DEPTH, 0] > 0):
                scatter(depths, expert, gather(depths, expert) + pair[DEPTH, 0])
            if due_for_tidying(number, eta):
                tidy(state)
                scale = _sum_groups(sums, weights, size)
            if number == stops[noted]:
                note_progress(notes[noted], state, scale, stream[WORDS] + paid)
                noted += 1
        stream[WORDS] += paid

    return compiled(run_lumped_block)
