"""The search for a lie among quantiles.

The number has three possible values, one of them past the range. A belief gives each a chance, and
the honest report is that belief's quantiles.
"""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

import numpy as np
from scipy.interpolate import CubicSpline

from truecast.core.arrays import Floats
from truecast.research.auditing.best_responses import Response, Situation
from truecast.research.auditing.search import SHORTLIST, Lie, greatest
from truecast.research.auditing.three_values import THREE_VALUES

_REPORTS = np.array(list(combinations_with_replacement(range(0, 101, 10), 3)), dtype=float)
#: A quantile jumps as a running sum of chances passes its level, so a slight pull shows only there.
_SUMS = sorted(
    [0, 0.3, 0.7, 1, *(x + shift for x in THREE_VALUES.levels for shift in (-1e-4, 1e-4))]
)
BELIEFS = np.diff(list(combinations_with_replacement(_SUMS, 2)), prepend=0, append=1).round(6)


def _payoffs(situation: Situation, reports: Floats) -> Floats:
    """[outcome, report], from a curve through the payoffs at a few losses."""
    curves = enumerate(map(CubicSpline, *situation.by_loss))
    return np.array([curve(situation.loss_of(reports, outcome)) for outcome, curve in curves])


def respond(situation: Situation, belief: Floats) -> Response:
    """The curves suggest a report. Only the real update says whether it pays."""
    report = _REPORTS[(belief @ _payoffs(situation, _REPORTS)).argmax()].tolist()
    return situation.response(belief.tolist(), report, situation.expected(report, belief))


def find_lies(
    situations: Sequence[Situation], tick: Callable[[float], None]
) -> tuple[Lie, Lie] | None:
    gains, honest = np.empty((len(situations), len(BELIEFS))), THREE_VALUES.reports_from(BELIEFS)
    for number, situation in enumerate(situations):
        best = (BELIEFS @ _payoffs(situation, _REPORTS)).max(axis=1)
        gains[number] = best - (BELIEFS * _payoffs(situation, honest).T).sum(axis=1)
        tick(number / len(situations))
    lies = [
        Lie(situations[n], respond(situations[n], BELIEFS[gains[n].argmax()]))
        for n in np.argsort(-gains.max(axis=1), kind="stable")[:SHORTLIST]
    ]
    tick(1)
    return greatest(lies)
