"""WSU-UX with biased losses."""

import math

from truecast.kernels.formula import Real, Round, State, formula
from truecast.learners import wsu_ux
from truecast.learners.bonds import Bond, by_weight, mild_bond, settle_bond
from truecast.learners.learner import BanditLearner
from truecast.learners.rule import ETA, GAMMA, BondFormulas, Rates, Rule


@formula
def bond(own: Real, claims: Real, now: Round) -> Bond:
    rate = wsu_ux.bond(own, claims, now)[0]
    return mild_bond(rate * (1 - rate), claims)


@formula
def update(state: State, expert: Real, loss: Real, now: Round) -> None:
    settle_bond(bond, by_weight, state, expert, loss, now)


def tuning(n_experts: int, horizon: int) -> Rates:
    eta = math.sqrt(math.log(n_experts) / ((4 * n_experts + 2) * horizon))
    return Rates(eta, 2 * eta * n_experts)


def bound(rates: Rates, n_experts: int, horizon: int) -> float | None:
    tuned = tuning(n_experts, horizon)
    is_tuned = math.isclose(rates.eta, tuned.eta) and math.isclose(rates.gamma, tuned.gamma)
    return 2 * math.log(n_experts) / tuned.eta if is_tuned else None


RULE = Rule(
    name="wsu-ux-biased",
    feedback="bandit",
    truthful=True,
    guarantee="2√((4K+2) T ln K), as tuned",
    source="Zimmert and Marinov 2024, restated; tuning derived",
    update=update,
    runs_as="hiring",
    lumpable=True,
    bond_formulas=BondFormulas(bond, by_weight),
    parameters=(ETA, GAMMA),
    takes_levy=True,
    valid_range="0 < eta·K < gamma ≤ 1/2",
    is_valid=lambda rates, n_experts: rates.eta * n_experts < rates.gamma <= 0.5,
    tuning=tuning,
    bound=bound,
)


class WSUUXBiased(BanditLearner):
    """`WSUUX` with ℓ(1 − η/q_A) in place of ℓ, after Zimmert and Marinov (2024).

    The bias cancels the second-order term behind the paper's lower bound, so regret is of order √T.
    The bound is proved only at the tuning for the horizon.

    >>> hirer = WSUUXBiased(3, eta=0.02, gamma=0.15, weights=[0.5, 0.3, 0.2])
    >>> hirer.update(2, 0.81)
    >>> hirer.weights.round(4)
    array([0.5067, 0.304 , 0.1893])
    """

    _rule = RULE
