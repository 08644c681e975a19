"""Event lotteries."""

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.kernels.formula import Real, Round, Row, State, formula, maximum, where
from truecast.kernels.weights import DEPTH, WEIGHT, total
from truecast.learners.learner import FullInformationLearner
from truecast.learners.payouts import payout
from truecast.learners.rule import Rule

WINS = 2


@formula
def lottery(chances: Row, losses: Row) -> None:
    mean_loss = total(losses) / len(losses)
    for i in range(len(losses)):
        chances[i] = payout(1 / len(losses), losses[i], mean_loss)


@formula
def update(state: State, winner: Real, losses: Row, now: Round) -> None:
    weights, wins = state[WEIGHT], state[WINS]
    most = leaders = 0.0
    for i in range(len(wins)):
        wins[i] += where(winner == i, 1.0, 0.0)
        most = maximum(most, wins[i])
    for i in range(len(wins)):
        leaders += where(wins[i] == most, 1.0, 0.0)
    share = 1 / leaders
    for i in range(len(wins)):
        weights[i] = where(wins[i] == most, share, 0.0)
        state[DEPTH, i] = 0.0


def refuse_a_head_start(state: Floats) -> None:
    if state[WEIGHT].min() != state[WEIGHT].max():
        raise InputError("elf-x counts lottery wins, so it cannot start from unequal weights")


RULE = Rule(
    name="elf-x",
    feedback="full",
    truthful=True,
    guarantee="none known",
    source="Freeman et al.'s released scripts",
    update=update,
    lottery=lottery,
    memory=("wins",),
    scratch_rows=1,
    prepare=refuse_a_head_start,
)


class ELFX(FullInformationLearner):
    """Follow whoever has won most lotteries, as in the scripts of Freeman et al. (2020).

    Each round expert i wins with chance (1 − ℓ_i + mean ℓ)/K. It is only weakly truthful: two wins
    ahead or behind, every report ties. With independent beliefs it stays so over many rounds.
    No regret bound is known.

    >>> blend = ELFX(2, seed=0)
    >>> blend.update([0, 1])
    >>> sorted(blend.weights.tolist())
    [0.0, 1.0]
    """

    _rule = RULE
