import gymnasium
import pytest
from river import bandit

import truecast as tc
from truecast.learners.registry import RULES


class TwoCoins(gymnasium.Env):
    action_space = gymnasium.spaces.Discrete(2)
    observation_space = gymnasium.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=0)
        return 0, {}

    def step(self, arm):
        return 0, float(self.np_random.random() < (0.1, 0.9)[arm]), False, False, {}


gymnasium.register("TwoCoins-v0", TwoCoins, max_episode_steps=1000)


@pytest.mark.parametrize("name", [name for name, rule in RULES.items() if rule.bandit])
def test_learns_to_seek_reward_inside_rivers_evaluate(name):
    policy = tc.RiverPolicy(name, horizon=1000, seed=0)
    steps = list(bandit.evaluate([policy], gymnasium.make("TwoCoins-v0"), n_episodes=2, seed=0))
    assert isinstance(policy, bandit.base.Policy) and len(steps) == 2000
    assert sum(step["arm"] for step in steps[-200:]) > 160


def test_a_clone_starts_afresh():
    def arms(policy):
        for _ in range(30):
            yield (arm := policy.pull(["a", "b", "c"]))
            policy.update(arm, 10 * (arm == "b"))

    policy = tc.RiverPolicy("lb-prod:eta=0.3", seed=1, reward_range=(0, 10))
    assert list(arms(policy)) == list(arms(policy.clone()))
    assert policy.ranking[0] == "b"


def test_refusals():
    with pytest.raises(tc.InputError, match="every arm's loss"):
        tc.RiverPolicy("wsu")
    policy = tc.RiverPolicy()
    with pytest.raises(tc.InputError, match="reward_range"):
        policy.update(policy.pull([0, 1]), 2.0)
    with pytest.raises(tc.InputError, match="same at every pull"):
        policy.pull([0, 1, 2])
