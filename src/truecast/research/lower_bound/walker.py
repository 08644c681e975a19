"""An event-driven simulator for two arms, of which one loses 1 and the other nothing.

A round that loses nothing changes nothing, so it draws the wait for the next pull of the losing
arm. While one weight is too small to affect a float64 probability, every pull multiplies it by the
same factor and the number of pulls is binomial, so it leaps. Both are exact in distribution.
"""

import math
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from truecast.core.arrays import Floats
from truecast.kernels import drivers
from truecast.kernels.compiler import compiled
from truecast.kernels.formula import Formula, Round, formula
from truecast.kernels.lanes import aligned_zeros, as_rows, next_uniform
from truecast.kernels.streams import WORDS, seeded_streams
from truecast.kernels.weights import DEPTH, LOG_LEVEL, WEIGHT, due_for_tidying, explore, tidy
from truecast.learners.rule import Rates
from truecast.research.lower_bound.construction import K

#: What is summed over a path, with x = η(ℓ̂₁ − π·ℓ̂). The first four add each round's conditional
#: expectation, of: the loss, the loss due to exploring, x², and −ln(1 − x) − x. The rest are of
#: the pulls that happened.
PAID, BIAS, EXPECTED_SQUARES, CURVATURE, SUM_X, SUM_SQUARES, PULLS = range(7)
#: Pulls in one compiled call: a few hundredths of a second, so that Ctrl-C is heard.
_CHUNK = 2**21
_SHORTEST_LEAP = 64
#: A term this much smaller than another does not change their sum.
_UNSEEN = 2.0**-55
FOREVER = 2**62


@formula
def pull_terms(
    loser: int, first: float, second: float, eta: float, gamma: float
) -> tuple[float, float, float]:
    """The loser's chance of being pulled, how much of that is exploration, and x if it is."""
    own = second if loser else first
    chance = explore(own, K, gamma)
    return chance, gamma * (1 / K - own), (-second if loser else second) * eta / chance


@formula
def curvature(x: float) -> float:
    """−ln(1 − x) − x, which cancels to nothing if computed that way for a small x."""
    if abs(x) < 1e-3:
        return x * x * (1 / 2 + x * (1 / 3 + x * (1 / 4 + x * (1 / 5))))
    return -math.log1p(-x) - x


@formula
def _add(sums: Floats, terms: tuple[float, float, float], rounds: int, pulls: int) -> None:
    chance, bias, x = terms
    sums[PAID] += rounds * chance
    sums[BIAS] += rounds * bias
    sums[EXPECTED_SQUARES] += rounds * chance * x * x
    sums[CURVATURE] += rounds * chance * curvature(x)
    sums[SUM_X] += pulls * x
    sums[SUM_SQUARES] += pulls * x * x
    sums[PULLS] += pulls


@cache
def _stepping(update: Formula, loser: int) -> Formula:
    """Compiled for each loser, so that the update has nothing to choose between."""

    def step_pulls(
        stored: Floats,
        stream: Floats,
        sums: Floats,
        rounds: int,
        pulls: int,
        eta: float,
        gamma: float,
        negligible: float,
    ) -> tuple[int, float, float]:
        state, played, lowest, highest = as_rows(stored, K), 0, 0.0, 0.0
        weights = state[WEIGHT]
        for number in range(1, pulls + 1):
            terms = pull_terms(loser, weights[0], weights[1], eta, gamma)
            uniform, wait = next_uniform(stream), 1
            if uniform > terms[0]:
                wait = int(min(math.log1p(-uniform) / math.log1p(-terms[0]), FOREVER)) + 1
            if wait > rounds - played:
                _add(sums, terms, rounds - played, 0)
                return rounds, lowest, highest
            _add(sums, terms, wait, 1)
            played, lowest, highest = played + wait, min(lowest, terms[2]), max(highest, terms[2])
            update(state, float(loser), 1.0, Round(number, K, eta, gamma, ()))
            if due_for_tidying(number, eta):
                tidy(state)
                if weights[loser] < negligible:
                    break
        return played, lowest, highest

    return compiled(step_pulls)


def single_update(update: Formula, state: Floats, arm: int, loss: float, rates: Rates) -> Floats:
    after = state.copy()
    drivers.stepper(drivers.Formulas(True, update, None, None))(after, arm, loss, 1, *rates)
    return after


class Walker:
    """One path of a rule, which is WSU-UX's own `update` except in tests of the checks."""

    def __init__(self, update: Formula, rates: Rates, seed: int, replicate: int) -> None:
        self._update, self._rates, self._key = update, rates, (seed, replicate)
        self._stream, self._state = aligned_zeros(WORDS), aligned_zeros(2, K)
        self._stream[:] = seeded_streams(seed, range(replicate, replicate + 1)).ravel()
        self._state[WEIGHT] = 1 / K
        self._stretch = aligned_zeros(PULLS + 1)
        self._negligible = _UNSEEN * rates.gamma / K
        #: The pulls that were not leapt.
        self.stepped = 0
        self._growth: dict[tuple[int, int], float] = {}
        self.sums = np.zeros(PULLS + 1)
        self.lowest_x = self.highest_x = 0.0

    @cached_property
    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self._key)

    def log_weights(self) -> list[float]:
        weights, depths = self._state.tolist()
        return [
            math.log(weight) + depth * LOG_LEVEL if weight > 0 else -math.inf
            for weight, depth in zip(weights, depths, strict=True)
        ]

    def place(self, arm: int, log_weight: float) -> None:
        depth = max(0, log_weight // LOG_LEVEL - 1)
        self._state[:, arm] = math.exp(log_weight - depth * LOG_LEVEL), depth
        self._state[:, 1 - arm] = -math.expm1(log_weight), 0

    def play(self, loser: int, rounds: int, pulls: int, on_progress: Callable[[int], None]) -> None:
        """Until either count is reached. `on_progress` is given the pulls stepped so far."""
        while rounds and pulls:
            sums = self._stretch  # Summing each stretch apart keeps rounding error down.
            sums.fill(0)
            played, lowest, highest = self._leap(sums, loser, rounds, pulls) or self._step(
                sums, loser, rounds, min(pulls, _CHUNK)
            )
            self.sums += sums
            self.lowest_x, self.highest_x = min(self.lowest_x, lowest), max(self.highest_x, highest)
            rounds, pulls = rounds - played, pulls - int(sums[PULLS])
            on_progress(self.stepped)

    def _step(self, sums: Floats, loser: int, rounds: int, pulls: int) -> tuple[int, float, float]:
        arguments = rounds, pulls, self._rates.eta, self._rates.gamma, self._negligible
        played, *extremes = _stepping(self._update, loser)(
            self._state, self._stream, sums, *arguments
        )
        self.stepped += int(sums[PULLS])
        return played, *extremes

    def _leap(
        self, sums: Floats, loser: int, rounds: int, pulls: int
    ) -> tuple[int, float, float] | None:
        log_weight, small = min(zip(self.log_weights(), range(K), strict=True))
        # Only the loser's chance matters: about γ/K if its weight is the small one, or else 1.
        room = math.log(self._negligible if small == loser else _UNSEEN) - log_weight
        if not 0 < room < math.inf:
            return None
        growth = self._log_growth(loser, small)
        if growth > 0:
            if room < _SHORTEST_LEAP * growth:
                return None
            pulls = min(pulls, int(room / growth))
        eta, gamma = self._rates.eta, self._rates.gamma
        terms = pull_terms(loser, float(small), float(1 - small), eta, gamma)
        if rounds > FOREVER // 2:  # Only pulls are being counted.
            rounds, made = 0, pulls
        else:
            rounds = min(rounds, pulls)
            made = int(self._generator.binomial(rounds, terms[0]))
        _add(sums, terms, rounds, made)
        self.place(small, log_weight + made * growth)
        x = terms[2] if made else 0.0
        return rounds, x, x

    def _log_growth(self, loser: int, small: int) -> float:
        """Of the small weight in one pull, measured on the real update."""
        if (loser, small) not in self._growth:
            before = np.array([[1.0] * K, [0.0] * K])
            before[WEIGHT, small] = self._negligible * 2.0**-20
            after = single_update(self._update, before, loser, 1.0, self._rates)
            factor = after[WEIGHT, small] / before[WEIGHT, small]
            self._growth[loser, small] = math.log(factor) + after[DEPTH, small] * LOG_LEVEL
        return self._growth[loser, small]
