"""Tsallis-INF made truthful."""

from truecast.kernels.formula import Real, Round, State, formula
from truecast.kernels.weights import WEIGHT
from truecast.learners.learner import BanditLearner
from truecast.learners.rule import Rule
from truecast.learners.tsallis_inf import mirror_step

_DUALS, _AFTER_LOSS = 2, 3


@formula
def update(state: State, expert: Real, loss: Real, now: Round) -> None:
    weights, after_loss = state[WEIGHT], state[_AFTER_LOSS]
    mirror_step(after_loss, state[_DUALS], weights, expert, 1.0, now.number)
    mirror_step(weights, state[_DUALS], weights, expert, 0.0, now.number)
    for i in range(len(weights)):
        weights[i] = (1 - loss) * weights[i] + loss * after_loss[i]


RULE = Rule(
    name="chord-tsallis",
    feedback="bandit",
    truthful=True,
    guarantee="measured only",
    source="derived",
    update=update,
    runs_as="delayed-bandit",
    scratch_rows=2,
)


class ChordTsallis(BanditLearner):
    """Hire truthfully with no tuning: the chord of `TsallisINF`'s step G.

    π ← (1 − ℓ) G(π, A, 0) + ℓ G(π, A, 1). Its low regret is measured, not proved.

    >>> hirer = ChordTsallis(2)
    >>> hirer.update(1, 0.5)
    >>> hirer.weights.round(4)
    array([0.6703, 0.3297])
    """

    _rule = RULE
