"""The published formulas, transcribed literally. They share no code with the package."""

import numpy as np
from scipy.optimize import brentq


def normalised(weights):
    return weights / weights.sum()


def wsu(pi, losses, eta):
    return pi * (1 - eta * (losses - pi @ losses))


def hedge(pi, losses, eta):
    return normalised(pi * np.exp(-eta * losses))


def mwu(pi, losses, eta):
    return normalised(pi * (1 - eta * losses))


def unit(pi, drawn):
    return np.eye(len(pi))[drawn]


def wsu_ux(pi, drawn, loss, eta, gamma):
    q = (1 - gamma) * pi + gamma / len(pi)
    return wsu(pi, unit(pi, drawn) * loss / q, eta)


def wsu_ux_biased(pi, drawn, loss, eta, gamma):
    q = (1 - gamma) * pi + gamma / len(pi)
    return wsu_ux(pi, drawn, loss * (1 - eta / q[drawn]), eta, gamma)


def exp3(pi, drawn, loss, eta):
    return hedge(pi, unit(pi, drawn) * loss / pi, eta)


def chord_exp3(pi, drawn, loss, eta):
    return (1 - loss) * pi + loss * exp3(pi, drawn, 1, eta)


def lb_prod(pi, drawn, loss, eta):
    return pi + eta * loss * pi[drawn] * (pi**2 / (pi**2).sum() - unit(pi, drawn))


def tsallis_inf(pi, drawn, loss, t):
    v = (np.sqrt(t / pi) + unit(pi, drawn) * loss / pi) / np.sqrt(t + 1)
    x = brentq(lambda x: ((v + x) ** -2).sum() - 1, 0.5 - v.min(), len(pi), xtol=1e-15)
    return (v + x) ** -2


def chord_tsallis(pi, drawn, loss, t):
    return (1 - loss) * tsallis_inf(pi, drawn, 0, t) + loss * tsallis_inf(pi, drawn, 1, t)


def ml_prod(all_losses):
    n = all_losses.shape[1]
    w, squares = np.full(n, 1 / n), np.zeros(n)
    eta = np.minimum(0.5, np.sqrt(np.log(n) / (1 + squares)))
    for losses in all_losses:
        regret = normalised(eta * w) @ losses - losses
        squares += regret**2
        new_eta = np.minimum(0.5, np.sqrt(np.log(n) / (1 + squares)))
        w, eta = (w * (1 + eta * regret)) ** (new_eta / eta), new_eta
    return normalised(eta * w)


FULL = {"wsu": wsu, "hedge": hedge, "mwu": mwu}
BANDIT = {
    "wsu-ux": (wsu_ux, {"eta": 0.02, "gamma": 0.2}),
    "wsu-ux-biased": (wsu_ux_biased, {"eta": 0.02, "gamma": 0.2}),
    "exp3": (exp3, {"eta": 0.03}),
    "chord-exp3": (chord_exp3, {"eta": 0.03}),
    "lb-prod": (lb_prod, {"eta": 0.2}),
}
TRUTHFUL = {"wsu", "elf-x", "wsu-ux", "wsu-ux-biased", "lb-prod", "chord-exp3", "chord-tsallis"}
TRUTHFUL |= {"fpl-elf", "fpl-elf-bandit"}


def loss_over_options(report, happened, ordered):
    """`happened` is the option's position."""
    gaps = [chance - (option == happened) for option, chance in enumerate(report)]
    if not ordered:
        return sum(gap**2 for gap in gaps) / 2
    return sum(sum(gaps[:step]) ** 2 for step in range(1, len(gaps))) / (len(gaps) - 1)
