"""The search for a lie among reports over three options.

A rule sees a report only through its loss. So each outcome's payoff is measured at a few losses,
and a curve through them suggests reports. Only the real update then says whether one of them pays.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.interpolate import CubicSpline

from truecast.core.arrays import Floats
from truecast.questions.choice import Choice
from truecast.questions.ordered import Ordered
from truecast.research.auditing.best_responses import Response, Situation
from truecast.research.auditing.search import SHORTLIST, Lie, greatest

QUESTIONS = {kind.kind: kind(("a", "b", "c")) for kind in (Choice, Ordered)}
_OUTCOMES = range(3)
_TILTS = 12


def triangle(steps: int) -> Floats:
    """Every distribution whose chances are multiples of 1/steps."""
    pairs = [(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]
    points: Floats = np.array(pairs) / steps
    return points


_BELIEFS, _REPORTS = triangle(10), triangle(40)


class Curves:
    """For each outcome, the expert's payoff as a smooth function of its own loss."""

    def __init__(self, situation: Situation) -> None:
        self.situation = situation
        self._curves = list(map(CubicSpline, *situation.by_loss))

    def _at(self, reports: Floats, derivative: int = 0) -> Floats:
        """[report, outcome]"""
        losses = (self.situation.loss_of(reports, outcome) for outcome in _OUTCOMES)
        pairs = zip(self._curves, losses, strict=True)
        return np.column_stack([curve(loss, derivative) for curve, loss in pairs])

    def suggestions(self, beliefs: Floats) -> tuple[Floats, Floats]:
        """For each belief, the best report on a grid, and a nearby one that cannot be bettered.

        The loss is proper, so such a report is the belief tilted towards the outcomes in which a
        little more loss would cost most. That finds lies far smaller than the grid's step.
        """
        on_grid = tilted = _REPORTS[(beliefs @ self._at(_REPORTS).T).argmax(axis=1)]
        for _ in range(_TILTS):
            weights = beliefs * np.maximum(-self._at(tilted, derivative=1), 0)
            totals = weights.sum(axis=1, keepdims=True)
            tilted = np.divide(weights, totals, out=beliefs.copy(), where=totals > 0)
        return on_grid, tilted

    def estimates(self) -> tuple[Floats, Floats]:
        """The gain and distortion for each of `_BELIEFS`."""
        reports = np.array([_BELIEFS, *self.suggestions(_BELIEFS)])
        payoffs = np.array([(_BELIEFS * self._at(each)).sum(axis=1) for each in reports])
        gains = payoffs.max(axis=0) - payoffs[0]
        gains[gains <= self.situation.noise(payoffs[0])] = 0
        best = reports[payoffs.argmax(axis=0), np.arange(len(_BELIEFS))]
        return gains, np.where(gains > 0, abs(best - _BELIEFS).max(axis=1), 0.0)

    def respond(self, belief: Floats) -> Response:
        reports = [each[0].tolist() for each in self.suggestions(belief[None])]
        best, report = max((self.situation.expected(each, belief), each) for each in reports)
        return self.situation.response(belief.tolist(), report, best)


def find_lies(
    situations: Sequence[Situation], tick: Callable[[float], None]
) -> tuple[Lie, Lie] | None:
    curves, estimates = [], np.empty((len(situations), 2, len(_BELIEFS)))
    for number, situation in enumerate(situations):
        curves.append(Curves(situation))
        estimates[number] = curves[-1].estimates()
        tick(number / len(situations))
    lies = [
        Lie(situations[n], curves[n].respond(_BELIEFS[measure[n].argmax()]))
        for measure in estimates.swapaxes(0, 1)
        for n in np.argsort(-measure.max(axis=1), kind="stable")[:SHORTLIST]
    ]
    tick(1)
    return greatest(lies)
