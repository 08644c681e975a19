"""The price of truthfulness: simulated regret of the hiring rules, on the same losses."""

import numpy as np
from measuring import table

import truecast as tc
from truecast.learners.registry import RULES

HORIZONS = [10**5, 10**6, 10**7]
UNTRUTHFUL_TWIN = {"chord-exp3": "exp3", "chord-tsallis": "tsallis-inf"}
FRACTIONAL = {2: [0.4, 0.6], 10: [0.4] + [0.6] * 9}


def regret(rule, scenario):
    return tc.simulate(rule, scenario, replicates=256)


def shown(result):
    return f"{result.regret:,.0f} ± {result.standard_error:,.0f}"


def row(rule):
    coins = [regret(rule, tc.scenarios.Bernoulli([0.4, 0.6], horizon)) for horizon in HORIZONS]
    slope = np.polyfit(np.log(HORIZONS), np.log([result.regret for result in coins]), 1)[0]
    cells = [f"`{rule}`", "yes" if RULES[rule].truthful else "no", shown(coins[1]), f"{slope:.2f}"]
    for means in FRACTIONAL.values():
        scenario = tc.scenarios.Fractional(means, 10**6)
        result, price = regret(rule, scenario), ""
        if twin := UNTRUTHFUL_TWIN.get(rule):
            price = f" (**{result.regret / regret(twin, scenario).regret:.2f}×** `{twin}`)"
        cells.append(shown(result) + price)
    return cells


if __name__ == "__main__":
    table(
        "Simulated regret at T = 1e6, ± one standard error",
        ["rule", "truthful", "Bernoulli", "slope", *(f"fractional, K = {k}" for k in FRACTIONAL)],
        map(row, [name for name, rule in RULES.items() if rule.bandit]),
    )
