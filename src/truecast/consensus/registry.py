"""The members. They and their constants were chosen on 22 public data sets."""

from collections.abc import Callable

from truecast.consensus.averages import LogOdds, credit_blend, plain_mean
from truecast.consensus.member import Member
from truecast.consensus.mixtures import Mixture, boa, eg, ml_poly
from truecast.consensus.stacks import Stack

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
