"""The objects of the proof, for given η, γ and T, and the conditions under which it applies."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Literal, Self

from truecast.core.checks import one_of, whole_number
from truecast.core.errors import InputError
from truecast.learners import wsu_ux
from truecast.learners.rule import MAX_HORIZON, Rates
from truecast.simulation.scenarios import Constant, LowerBound, Scenario

K = 2
#: The constants of Theorem 10.
C1, C2, C3 = math.log(5 / 4), 1 / 6400, 9 / 400
#: Below this horizon, phase 1 is empty.
MIN_HORIZON = 100
#: The corner tuning lies exactly on the border between the cases, so rounding must not move it.
_SLACK = 1 + 1e-9

Tuning = Callable[[float], Rates]
TUNINGS: dict[str, Tuning] = {
    "corner": lambda horizon: Rates(horizon ** (-2 / 3), horizon ** (-1 / 3)),
    "freeman": lambda horizon: wsu_ux.tuning(K, horizon),
    "sqrt": lambda horizon: Rates(horizon**-0.5, 4 * horizon**-0.5),
}


class Construction:
    """What the proof builds from a horizon and a pair of rates, for two arms.

    >>> proof = Construction.tuned("corner", 10**6)
    >>> proof.case, proof.phase_ends
    ('non-trivial', (10000, 210000, 310000, 1000000))
    """

    def __init__(self, horizon: int, eta: float, gamma: float) -> None:
        """The rates need not be valid together: `case` says whether they are.

        Args:
            horizon: The number of rounds, at least 100.
            eta: WSU-UX's learning rate.
            gamma: Its share of uniform exploration.
        """
        self.horizon = whole_number("horizon", horizon, MIN_HORIZON, MAX_HORIZON)
        wsu_ux.RULE.check_given({"eta": eta, "gamma": gamma})
        self.eta, self.gamma = float(eta), float(gamma)

    @classmethod
    def tuned(cls, tuning: str, horizon: int) -> Self:
        """Take the rates from a named tuning.

        Args:
            tuning: "corner", "freeman" or "sqrt".
            horizon: The number of rounds, at least 100.

        Returns:
            The construction at those rates.
        """
        horizon = whole_number("horizon", horizon, MIN_HORIZON, MAX_HORIZON)
        rates = TUNINGS[one_of("tuning", tuning, TUNINGS)](horizon)
        return cls(horizon, rates.eta, rates.gamma)

    @property
    def case(self) -> Literal["invalid", "trivial", "non-trivial"]:
        if not wsu_ux.is_valid(rates_of(self), K):
            return "invalid"
        return "trivial" if learns_slowly(self) or explores_much(self) else "non-trivial"

    @property
    def phase_ends(self) -> tuple[int, int, int, int]:
        """The last rounds of phases 1, 2.1, 2.2 and 2.3. The paper leaves the rounding open."""
        horizon = self.horizon
        return horizon // 100, 21 * horizon // 100, 31 * horizon // 100, horizon

    @property
    def M(self) -> float:
        """Equation (15): with high probability, phase 1 halves arm 1's weight at most M times."""
        return _halvings(self.horizon, self.eta, self.gamma)

    @property
    def T_prime(self) -> float:
        """Equation (16): the rounds that arm 1 then needs to recover. Infinite unless ε₂ < 1."""
        return _recovery_time(self.horizon, self.eta, self.gamma)

    def switching_sequence(self) -> Scenario:
        """Return the sequence of Definition 9."""
        return LowerBound(self.horizon)

    def constant_sequence(self) -> Scenario:
        """Return the sequence of Lemmas 16 and 17."""
        return Constant([0, 1], self.horizon)

    def adversary(self) -> Scenario:
        """Return the sequence that Theorem 7 picks against these rates."""
        require_valid(self)
        return self.constant_sequence() if self.case == "trivial" else self.switching_sequence()

    def conditions(self) -> dict[str, bool]:
        """Return which of the proof's "large enough T" conditions hold."""
        return {
            name: holds(self.horizon, self.eta, self.gamma) for name, holds in CONDITIONS.items()
        }

    def __repr__(self) -> str:
        return f"Construction(horizon={self.horizon}, eta={self.eta:g}, gamma={self.gamma:g})"


def rates_of(proof: Construction) -> Rates:
    return Rates(proof.eta, proof.gamma)


def learns_slowly(proof: Construction) -> bool:
    return proof.eta * _SLACK < TUNINGS["corner"](proof.horizon).eta


def explores_much(proof: Construction) -> bool:
    return proof.gamma > TUNINGS["corner"](proof.horizon).gamma * _SLACK


def require_valid(proof: Construction) -> None:
    if proof.case == "invalid":
        raise InputError(
            f"wsu-ux needs {wsu_ux.RULE.valid_range}; here eta = {proof.eta:g}, "
            f"gamma = {proof.gamma:g} and K = {K}"
        )


def three_terms(proof: Construction) -> tuple[float, float, float]:
    """Theorem 10's lower bounds on the three parts of the regret."""
    horizon, eta, gamma = proof.horizon, proof.eta, proof.gamma
    return C1 / eta, C2 * eta * horizon * K / gamma, C3 * gamma * horizon


def least_three_terms(horizon: float) -> float:
    """Lemma 18, and so Theorem 8: a little over 0.0348 T^(2/3)."""
    return 3 * math.cbrt(C1 * C2 * C3 * K * horizon**2)


def trivial_case_bound(horizon: float) -> float:
    """Lemma 16. It is the smaller constant of the two cases, and so Theorem 7's."""
    return math.cbrt(horizon**2) / 200


def relapse_bound(horizon: float, eta: float) -> float:
    """Lemma 29, with the exponent that its proof gives."""
    return 75 / 4 * math.exp(-0.79 * eta * horizon / 4)


def _epsilon_1(horizon: float, gamma: float) -> float:
    return math.sqrt(6 * math.log(horizon) / (2 * gamma / K * horizon / 100))


def _epsilon_2(horizon: float, gamma: float) -> float:
    return math.sqrt(4 * math.log(horizon) / ((3 - gamma) / 4 * horizon / 5))


def _halvings(horizon: float, eta: float, gamma: float) -> float:
    fall = 2 * (1 + _epsilon_1(horizon, gamma)) * (1 + eta * K / gamma) * eta * horizon / 100
    return (math.log(2 * K / gamma) + fall) / math.log(2)


def _recovery_time(horizon: float, eta: float, gamma: float) -> float:
    spare = 1 - _epsilon_2(horizon, gamma)
    pulls = 2 / eta * _halvings(horizon, eta, gamma)
    return 4 / (3 - gamma) * pulls / spare if spare > 0 else math.inf


def _concentrates(horizon: float, eta: float, gamma: float) -> bool:
    relapse = relapse_bound(horizon, eta)
    worst = (horizon / 100 + 1) * math.log(1 / 2)
    return relapse < 1 and (1 - relapse) * math.log(3 / 4) + relapse * worst >= math.log(11 / 16)


CONDITIONS: dict[str, Callable[[float, float, float], bool]] = {
    "epsilon-1": lambda horizon, eta, gamma: _epsilon_1(horizon, gamma) <= 1,
    "epsilon-2": lambda horizon, eta, gamma: _epsilon_2(horizon, gamma) < 1,
    "equation-17": lambda horizon, eta, gamma: _recovery_time(horizon, eta, gamma) <= horizon / 5,
    "equation-43": _concentrates,
    "lemma-30": lambda horizon, eta, gamma: (
        3 / 4 * math.exp(-eta * horizon / 40) + 2 / horizon**2 <= 1 / 4
    ),
    "lemma-21": lambda horizon, eta, gamma: eta * horizon >= 400 * math.log(horizon),
}


def holds_from(condition: str, tuning: Tuning) -> int | None:
    """The least horizon from which a condition holds for good. None if it fails at 2⁶⁴."""

    def holds(horizon: int) -> bool:
        rates = tuning(horizon)
        return CONDITIONS[condition](horizon, rates.eta, rates.gamma)

    failing = next((2**n for n in range(64, 5, -1) if not holds(2**n)), MIN_HORIZON - 1)
    if failing == 2**64:
        return None
    later = range(failing + 1, 2 * failing)
    return max(later.start + bisect_left(later, True, key=holds), MIN_HORIZON)
