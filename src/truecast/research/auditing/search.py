"""Looks through situations for the lie that gains most, and the one that strays furthest."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from truecast.core.arrays import Floats
from truecast.research.auditing.best_responses import GRID, Response, Situation

_BELIEFS = np.linspace(0, 1, 101)
SHORTLIST = 8


class Lie(NamedTuple):
    situation: Situation
    response: Response


def _estimates(situation: Situation) -> tuple[Floats, Floats]:
    """The gain and distortion for each belief, from parabolas through the grid's payoffs.

    That is exact for a truthful rule, and shows lies far smaller than the grid's step.
    """
    values = np.column_stack([1 - _BELIEFS, _BELIEFS]) @ situation.on_grid
    rows, step = np.arange(len(values)), GRID[1]

    def parabola(nearest: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        centre = np.clip(nearest, 1, len(GRID) - 2).astype(int)
        left, middle, right = (values[rows, centre + shift] for shift in (-1, 0, 1))
        return GRID[centre], middle, (right - left) / 2, (right + left) / 2 - middle

    centre, middle, slope, bend = parabola(values.argmax(axis=1))
    summit = np.divide(-slope, 2 * bend, out=np.sign(slope), where=2 * bend < -abs(slope))
    reports, best = centre + step * summit, middle + summit * (slope + summit * bend)
    centre, middle, slope, bend = parabola(np.rint(_BELIEFS / step))
    offset = (_BELIEFS - centre) / step
    honest = middle + offset * (slope + offset * bend)
    gains = np.where(best - honest > situation.noise(honest), best - honest, 0.0)
    return gains, np.where(gains > 0, abs(reports - _BELIEFS), 0.0)


def find_lies(
    situations: Sequence[Situation], tick: Callable[[float], None]
) -> tuple[Lie, Lie] | None:
    """On a yes/no question. Estimates only choose where to look.

    Gives the most gainful lie and the most distorted.
    """
    estimates = np.empty((len(situations), 2, len(_BELIEFS)))
    for number, situation in enumerate(situations):
        estimates[number] = _estimates(situation)
        tick(0.8 * number / len(situations))
    lies = []
    for name, sizes in zip(("gain", "distortion"), estimates.swapaxes(0, 1), strict=True):
        measure = attrgetter(name)
        found = [
            Lie(situations[n], situations[n].respond(float(_BELIEFS[sizes[n].argmax()])))
            for n in np.argsort(-sizes.max(axis=1), kind="stable")[:SHORTLIST]
        ]
        lies += [*found, _sharpen(max(found, key=lambda lie: measure(lie.response)), measure)]
    tick(1)
    return greatest(lies)


def greatest(lies: Sequence[Lie]) -> tuple[Lie, Lie] | None:
    gainful = max(lies, key=lambda lie: lie.response.gain)
    distorted = max(lies, key=lambda lie: lie.response.distortion)
    return (gainful, distorted) if gainful.response.gain > 0 else None


def _sharpen(lie: Lie, measure: Callable[[Response], float]) -> Lie:
    """The same situation, with the belief that makes the lie largest."""
    situation, response = lie
    if not response.gain:
        return lie
    belief = minimize_scalar(
        lambda belief: -measure(situation.respond(float(belief))),
        bounds=(max(0, response.belief - GRID[1]), min(1, response.belief + GRID[1])),
        method="bounded",
        options={"xatol": 1e-3},
    ).x
    return Lie(situation, situation.respond(round(float(belief), 3)))
