"""Any bandit learner here, as a policy for the river library."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from truecast.core.checks import unit_number
from truecast.core.errors import InputError
from truecast.core.extras import import_extra
from truecast.learners.registry import choose_learner, make_learner

if TYPE_CHECKING:
    Policy = Any
else:
    Policy = import_extra("river.bandit.base", "river").Policy


class RiverPolicy(Policy):  # type: ignore[misc]
    """A `river.bandit.base.Policy`. The first `pull` fixes the arms.

    >>> policy = RiverPolicy("chord-exp3", seed=0)
    >>> policy.update(policy.pull(["a", "b"]), 1.0)
    """

    def __init__(
        self,
        learner: str = "chord-exp3",
        horizon: int | None = None,
        seed: int | None = None,
        reward_range: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        """Start before the first pull.

        Args:
            learner: A bandit rule, as "chord-exp3" or "exp3:eta=0.1".
            horizon: The number of pulls to tune for.
            seed: Fixes the draws.
            reward_range: The lowest and the highest reward, which become losses of 1 and 0.
        """
        super().__init__()
        # River clones a policy by reading its constructor's arguments back from these names.
        self.learner, self.horizon, self.seed = learner, horizon, seed
        self.reward_range = reward_range
        if not choose_learner(learner).rule.bandit:
            raise InputError(f"{learner} needs every arm's loss, so it cannot be a bandit policy")
        if not reward_range[0] < reward_range[1]:
            raise InputError(f"reward_range must be (lowest, highest), not {reward_range!r}")
        make_learner(learner, 2, horizon=horizon, seed=seed)
        self._arms: list[Hashable] = []
        self._numbers: dict[Hashable, int] = {}
        self._hirer: Any = None

    def _pull(self, arm_ids: Sequence[Hashable]) -> Hashable:
        if self._hirer is None:
            arms = list(dict.fromkeys(arm_ids))
            self._hirer = make_learner(
                self.learner, len(arms), horizon=self.horizon, seed=self.seed
            )
            self._arms, self._numbers = arms, {arm: number for number, arm in enumerate(arms)}
        elif self._numbers.keys() != set(arm_ids):
            raise InputError(
                "the arms must be the same at every pull. For absences, use a Programme"
            )
        arm: Hashable = self._arms[self._hirer.select()]
        return arm

    def update(self, arm_id: Hashable, reward: float) -> None:
        """Learn from one pull.

        Args:
            arm_id: The arm that was pulled.
            reward: What it gave, within `reward_range`.
        """
        if arm_id not in self._numbers:
            raise InputError(f"{arm_id!r} is not among the arms that were offered to pull")
        low, high = self.reward_range
        loss = 1 - unit_number("the reward, scaled by reward_range,", (reward - low) / (high - low))
        self._hirer.update(self._numbers[arm_id], loss)
        super().update(arm_id, reward)
