"""How an expert's payoff depends on its own loss.

A rule is truthful if the payoff is c − s·(own loss), with s the same whatever the outcome. A small
rate ε bends that line by about ε², where the lie it invites gains only ε³. So the bend can be seen
long after the gain is lost in rounding.
"""

from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats


class Shape(NamedTuple):
    #: s, as a mean over the outcomes.
    slope: float
    #: How far the payoffs stray from lines of that slope. It is 0 if rounding could explain it.
    bend: float
    #: Whether every report has exactly the same payoff.
    is_flat: bool


def shape_of(losses: Floats, payoffs: Floats, rounding: float) -> Shape:
    """Both are [outcome, point]. Each outcome's losses run from one extreme to the other."""
    slope = float(np.mean((payoffs[:, 0] - payoffs[:, -1]) / (losses[:, -1] - losses[:, 0])))
    bend = float(np.ptp(payoffs + slope * losses, axis=1).max())
    return Shape(slope, bend if bend > rounding else 0.0, not np.ptp(payoffs, axis=1).any())
