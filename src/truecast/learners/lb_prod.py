"""Prod with the geometry of the log barrier."""

import math

from truecast.kernels.formula import Real, Round, State, formula
from truecast.learners.bonds import Bond, mild_bond, settle_bond
from truecast.learners.learner import BanditLearner
from truecast.learners.rule import ETA, BondFormulas, Rates, Rule


@formula
def claim(weight: Real) -> Real:
    return weight * weight


@formula
def bond(own: Real, claims: Real, now: Round) -> Bond:
    return mild_bond(now.eta / (claim(own) + claims), claims)


@formula
def update(state: State, expert: Real, loss: Real, now: Round) -> None:
    settle_bond(bond, claim, state, expert, loss, now)


def tuning(n_experts: int, horizon: int) -> Rates:
    horizon = max(horizon, 2)  # ln 1 would give a rate of 0.
    return Rates(min(0.5, math.sqrt(n_experts * math.log(horizon) / (2 * horizon))))


def bound(rates: Rates, n_experts: int, horizon: int) -> float:
    eta = rates.eta
    return 2 + n_experts * math.log(horizon) / eta + 2 * eta * horizon / (1 - eta)


RULE = Rule(
    name="lb-prod",
    feedback="bandit",
    truthful=True,
    guarantee="2 + K ln T/η + 2ηT/(1−η)",
    source="Zimmert and Marinov 2024, restated",
    update=update,
    runs_as="hiring",
    bond_formulas=BondFormulas(bond, claim),
    parameters=(ETA,),
    takes_levy=True,
    valid_range="0 < eta < 1",
    is_valid=lambda rates, n_experts: rates.eta < 1,
    tuning=tuning,
    bound=bound,
)


class LBProd(BanditLearner):
    """Hire truthfully with no importance weights, after Zimmert and Marinov (2024).

    π ← π + ηℓπ_A (π²/Σπ² − e_A). A hire never risks more than the share η of its weight.
    Regret is of order √(KT ln T).

    >>> hirer = LBProd(3, eta=0.2, weights=[0.5, 0.3, 0.2])
    >>> hirer.update(2, 0.81)
    >>> hirer.weights.round(4)
    array([0.5213, 0.3077, 0.171 ])
    """

    _rule = RULE
