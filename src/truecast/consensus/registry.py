"""The members. They and their constants were chosen on 22 public data sets."""

from collections.abc import Callable

from truecast.consensus.averages import CreditBlend, LogOdds, Mean
from truecast.consensus.member import Build, Member
from truecast.consensus.mixtures import Mixture, boa, eg, ml_poly
from truecast.consensus.stacks import Stack

MEMBERS: dict[str, Callable[[Build], Member]] = {
    "mean": lambda build: Mean(),
    "wsu": lambda build: CreditBlend(),
    "log-odds": lambda build: LogOdds(build, boldness=1.0),
    "log-odds-1.5": lambda build: LogOdds(build, boldness=1.5),
    "ml-poly": lambda build: Mixture(build, ml_poly),
    "boa": lambda build: Mixture(build, boa),
    "eg": lambda build: Mixture(build, eg),
    "stack-slow": lambda build: Stack(build, spread=0.4, drift=0.003),
    "stack-fast": lambda build: Stack(build, spread=1.0, drift=0.0),
}
