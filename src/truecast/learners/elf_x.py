"""Event lotteries."""

from truecast.kernels.formula import Real, Round, Row, State, formula
from truecast.kernels.weights import total
from truecast.learners.counting import MOST, count_and_follow, refuse_a_head_start
from truecast.learners.learner import FullInformationLearner
from truecast.learners.payouts import payout
from truecast.learners.rule import Rule


@formula
def lottery(chances: Row, weights: Row, hire: Real, losses: Row, gamma: float) -> None:
    mean_loss = total(losses) / len(losses)
    for i in range(len(losses)):
        chances[i] = payout(1 / len(losses), losses[i], mean_loss)


@formula
def update(state: State, winner: Real, losses: Row, now: Round) -> None:
    count_and_follow(state, winner, MOST)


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
    runs_as="delayed-lottery",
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
