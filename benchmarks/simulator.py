"""The simulator against what a capable user would write, on one core."""

import os
import subprocess
import sys

if hasattr(os, "sched_getaffinity"):  # Before JAX and NumPy size their thread pools.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

from functools import partial

import baselines
import numpy as np
from measuring import fastest, instruction_sets, table
from river import bandit

import truecast as tc
from truecast.learners.registry import RULES

HORIZON = 10_000
#: Replicates, chosen so that each is past its fixed costs.
REPLICATES = {2: 2048, 10: 1024, 100: 256}
#: Those that the baselines have.
RACED = "wsu-ux", "chord-exp3", "exp3"
RIVALS = {
    "numba": baselines.plain_numba,
    "NumPy": baselines.numpy_over_replicates,
    "JAX": baselines.jax_scan,
}


def make_losses(n_experts):
    means = np.linspace(0.3, 0.7, n_experts)
    return tc.scenarios.Fractional(means, HORIZON).losses(0, HORIZON)


def race(rule, n_experts):
    losses, replicates = make_losses(n_experts), REPLICATES[n_experts]
    rates = tc.make_learner(rule, n_experts, horizon=HORIZON).parameters
    rivals = dict(RIVALS)
    if rule == "wsu-ux" and n_experts == 2 and baselines.HAS_C_COMPILER:
        rivals["C"] = baselines.c_loop
    arguments = rule, losses, replicates, rates["eta"], rates.get("gamma", 0.0)
    contenders = {name: partial(rival, *arguments) for name, rival in rivals.items()}
    contenders["truecast"] = partial(tc.simulate, rule, losses, replicates=replicates, threads=1)
    seconds, results = fastest(contenders)
    ours = results.pop("truecast")
    for name, paid in results.items():
        error = np.hypot(ours.standard_error, paid.std() / replicates**0.5)
        gap = paid.mean() - losses.sum(axis=0).min() - ours.regret
        assert abs(gap) < 4 * error, f"{name} disagrees on the regret of {rule}"
    speeds = {name: HORIZON * replicates / time / 1e6 for name, time in seconds.items()}
    ratio = speeds["truecast"] / max(speeds[name] for name in RIVALS)
    limit = f"{speeds['C']:.0f} ({speeds['truecast'] / speeds['C']:.2f})" if "C" in speeds else ""
    shown = [f"{speeds[name]:.1f}" for name in ("truecast", *RIVALS)]
    return [rule, n_experts, *shown, f"{ratio:.1f}×", limit]


def every_learner(rule):
    replicates = 128 if RULES[rule].random else 1
    runs = {
        k: partial(tc.simulate, rule, make_losses(k), replicates=replicates, threads=1)
        for k in REPLICATES
    }
    return [
        rule,
        *(f"{HORIZON * replicates / time / 1e6:.1f}" for time in fastest(runs, 3)[0].values()),
    ]


def step_by_step(n_experts):
    losses, arms = make_losses(n_experts).tolist(), range(n_experts)

    def ours():
        learner = tc.ChordEXP3(n_experts, horizon=HORIZON, seed=0)
        for row in losses:
            expert = learner.select()
            learner.update(expert, row[expert])

    def rivers():
        policy = bandit.Exp3(gamma=0.05, seed=0)
        for row in losses:
            arm = policy.pull(arms)
            policy.update(arm, 1 - row[arm])

    mine, theirs = fastest({"truecast": ours, "river": rivers}, 3)[0].values()
    return [
        n_experts,
        *(f"{1e6 * x / HORIZON:.1f}" for x in (mine, theirs)),
        f"{theirs / mine:.1f}×",
    ]


def races(instruction_set):
    table(
        f"Millions of replicate-rounds a second, on one core with {instruction_set}",
        ["rule", "K", "truecast", *RIVALS, "against the fastest", "C (truecast's part)"],
        (race(rule, k) for rule in RACED for k in REPLICATES),
    )


def main():
    for name, settings in instruction_sets().items():
        subprocess.run([sys.executable, __file__, name], env=os.environ | settings, check=True)
    table("Every learner", ["rule", *(f"K = {k}" for k in REPLICATES)], map(every_learner, RULES))
    table(
        "Microseconds for one select and update from Python",
        ["K", "chord-exp3", "river's Exp3", "ratio"],
        map(step_by_step, REPLICATES),
    )


if __name__ == "__main__":
    races(sys.argv[1]) if sys.argv[1:] else main()
