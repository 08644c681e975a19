"""The members. They and their constants were chosen on 22 public data sets."""

from collections.abc import Callable

from truecast.consensus.categorical.averages import LogOdds, credit_blend, plain_mean
from truecast.consensus.categorical.member import Member
from truecast.consensus.categorical.mixtures import Mixture, boa, eg, ml_poly
from truecast.consensus.categorical.stacks import Stack

MEMBERS: dict[str, Callable[[], Member]] = {
    "mean": lambda: Member(plain_mean),
    "wsu": lambda: Member(credit_blend),
    "log-odds": lambda: LogOdds(boldness=1.0),
    "log-odds-1.5": lambda: LogOdds(boldness=1.5),
    "ml-poly": lambda: Mixture(ml_poly),
    "boa": lambda: Mixture(boa),
    "eg": lambda: Mixture(eg),
    "stack-slow": lambda: Stack(spread=0.4, drift=0.003),
    "stack-fast": lambda: Stack(spread=1.0, drift=0.0),
}
