"""The weighted-score update with uniform exploration: the paper's rule."""

import math

from truecast.kernels.formula import Real, Round, State, formula
from truecast.kernels.weights import explore
from truecast.learners.bonds import Bond, by_weight, mild_bond, settle_bond
from truecast.learners.learner import BanditLearner
from truecast.learners.rule import ETA, GAMMA, BondFormulas, Rates, Rule


@formula
def bond(own: Real, claims: Real, now: Round) -> Bond:
    return mild_bond(now.eta / explore(own, now.n_experts, now.gamma), claims)


@formula
def update(state: State, expert: Real, loss: Real, now: Round) -> None:
    settle_bond(bond, by_weight, state, expert, loss, now)


def is_valid(rates: Rates, n_experts: int) -> bool:
    # The most interesting tuning has ηK/γ = 1/2 exactly, so rounding must not exclude it.
    return rates.gamma < 0.5 and rates.eta * n_experts / rates.gamma <= 0.5 + 1e-12


def tuning(n_experts: int, horizon: float) -> Rates:
    gamma = math.cbrt(n_experts * math.log(n_experts) / (4 * horizon))
    return Rates(gamma**2 / n_experts, gamma)


def bound(rates: Rates, n_experts: int, horizon: int) -> float:
    eta, gamma = rates.eta, rates.gamma
    variance = eta * n_experts * horizon * (1 / gamma + 2)
    return gamma * horizon + variance + math.log(n_experts) / eta


RULE = Rule(
    name="wsu-ux",
    feedback="bandit",
    truthful=True,
    guarantee="γT + ηKT/γ + ln K/η + 2ηKT",
    source="paper, Alg. 2; tuning from Freeman et al.'s released scripts",
    update=update,
    runs_as="hiring",
    lumpable=True,
    bond_formulas=BondFormulas(bond, by_weight),
    parameters=(ETA, GAMMA),
    takes_levy=True,
    valid_range="0 < eta < 1/2, 0 < gamma < 1/2 and eta·K/gamma ≤ 1/2",
    is_valid=is_valid,
    tuning=tuning,
    bound=bound,
)


class WSUUX(BanditLearner):
    """Hire truthfully with regret of order T^(2/3): the paper's Algorithm 2.

    Draw A from q = (1 − γ)π + γ/K, then π ← π + η(ℓ/q_A) π_A (π − e_A). The paper proves that no
    tuning does better than T^(2/3); `ChordEXP3` is as truthful and reaches √T.

    >>> hirer = WSUUX(3, eta=0.02, gamma=0.15, weights=[0.5, 0.3, 0.2])
    >>> hirer.update(2, 0.81)
    >>> hirer.weights.round(4)
    array([0.5074, 0.3044, 0.1882])
    """

    _rule = RULE
