"""Rules as a researcher would write them, outside the package."""

import math

import numpy as np
import oracles

import truecast as tc


def tuning(n_experts, horizon):
    gamma = math.cbrt(n_experts * math.log(n_experts) / (4 * horizon))
    return {"eta": gamma**2 / n_experts, "gamma": gamma}


def bound(n_experts, horizon, eta, gamma):
    return horizon * (gamma + eta * n_experts * (1 / gamma + 2)) + math.log(n_experts) / eta


def wsu_ux(weights, hire, loss, now):
    chance = (1 - now.gamma) * weights[hire] + now.gamma / now.n_experts
    step = now.eta * loss * weights[hire] / chance
    for i in range(len(weights)):
        weights[i] += step * (weights[i] - tc.where(hire == i, 1.0, 0.0))


Compiled = tc.compile_rule("bandit", tuning=tuning, bound=bound, truthful=True, lumpable=True)(
    wsu_ux
)


@tc.compile_rule("full", memory=1, eta=0.3, decay=1.0)
def FadingHedge(weights, losses, now):
    total = 0.0
    for i in range(len(weights)):
        now.memory[0, i] = now.decay * now.memory[0, i] + losses[i]
        weights[i] = math.exp(-now.eta * now.memory[0, i])
        total += weights[i]
    for i in range(len(weights)):
        weights[i] /= total


class PlainWSU:
    truthful = True

    def __init__(self, n_experts, eta=0.2):
        self.probabilities, self.eta = np.full(n_experts, 1 / n_experts), eta

    def update(self, losses):
        self.probabilities = oracles.normalised(oracles.wsu(self.probabilities, losses, self.eta))


class PlainHedge(PlainWSU):
    truthful = False

    def update(self, losses):
        self.probabilities = oracles.hedge(self.probabilities, losses, self.eta)


class PlainEXP3:
    def __init__(self, n_experts, eta=0.02):
        self.probabilities, self.eta = np.full(n_experts, 1 / n_experts), eta

    def update(self, expert, loss, probability=None):
        logs = np.log(np.maximum(self.probabilities, 1e-300))
        logs[expert] -= self.eta * loss / (probability or self.probabilities[expert])
        self.probabilities = oracles.normalised(np.exp(logs - logs.max()))
