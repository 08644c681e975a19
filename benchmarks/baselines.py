"""What a capable user would write without truecast.

Each takes (rule, losses, replicates, eta, gamma) and returns every replicate's total expected loss.
None guards against underflow. The rules are wsu-ux, exp3 and chord-exp3.
"""

import ctypes
import math
import shutil
import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

import jax
import numba
import numpy as np

jax.config.update("jax_enable_x64", True)


def factors(rule, own, loss, eta, gamma, n_experts, exp):
    """What the drawn expert's weight, and everyone else's, are multiplied by."""
    if rule == "wsu-ux":
        step = eta * loss / ((1 - gamma) * own + gamma / n_experts)
        return 1 - step * (1 - own), 1 + step * own
    shrink = exp(-eta * (loss if rule == "exp3" else 1) / own)
    scale = 1 / (1 - own + own * shrink)
    if rule == "exp3":
        return shrink * scale, scale
    return 1 - loss + loss * shrink * scale, 1 - loss + loss * scale


@cache
def _numba_loop(rule):
    is_wsu_ux, is_exp3 = rule == "wsu-ux", rule == "exp3"

    @numba.njit(fastmath=True, error_model="numpy")
    def loop(losses, replicates, eta, gamma, generator):
        horizon, n_experts = losses.shape
        paid, weights = np.zeros(replicates), np.empty(n_experts)
        floor = gamma / n_experts
        for replicate in range(replicates):
            weights[:] = 1 / n_experts
            total = 0.0
            for t in range(horizon):
                for i in range(n_experts):
                    total += ((1 - gamma) * weights[i] + floor) * losses[t, i]
                drawn, left = 0, generator.random() - (1 - gamma) * weights[0] - floor
                while left > 0 and drawn < n_experts - 1:
                    drawn += 1
                    left -= (1 - gamma) * weights[drawn] + floor
                own, loss = weights[drawn], losses[t, drawn]
                if is_wsu_ux:
                    step = eta * loss / ((1 - gamma) * own + floor)
                    mine, theirs = 1 - step * (1 - own), 1 + step * own
                else:
                    shrink = math.exp(-eta * (loss if is_exp3 else 1.0) / own)
                    theirs = 1 / (1 - own + own * shrink)
                    mine = shrink * theirs
                    if not is_exp3:
                        mine, theirs = 1 - loss + loss * mine, 1 - loss + loss * theirs
                for i in range(n_experts):
                    weights[i] *= theirs
                weights[drawn] = own * mine
                if t % 32 == 0:
                    weights /= weights.sum()
            paid[replicate] = total
        return paid

    return loop


def plain_numba(rule, losses, replicates, eta, gamma):
    return _numba_loop(rule)(losses, replicates, eta, gamma, np.random.default_rng(1))


def numpy_over_replicates(rule, losses, replicates, eta, gamma):
    generator, n_experts = np.random.default_rng(2), losses.shape[1]
    weights = np.full((n_experts, replicates), 1 / n_experts)
    paid, columns = np.zeros(replicates), np.arange(replicates)
    for t, row in enumerate(losses):
        paid += row @ weights
        # Row by row, because cumsum is slow along the first axis.
        left, drawn = generator.random(replicates), np.zeros(replicates, dtype=np.intp)
        for weight in weights[:-1]:
            left -= (1 - gamma) * weight + gamma / n_experts if gamma else weight
            drawn += left > 0
        cells = drawn * replicates + columns
        own = weights.take(cells)
        mine, theirs = factors(rule, own, row.take(drawn), eta, gamma, n_experts, np.exp)
        weights *= theirs
        weights.put(cells, own * mine)
        if t % 32 == 0:
            weights /= weights.sum(axis=0)
    return (1 - gamma) * paid + gamma * losses.mean(axis=1).sum()


@partial(jax.jit, static_argnums=(0, 2))
def _jax_scan(rule, losses, replicates, eta, gamma):
    numpy, n_experts = jax.numpy, losses.shape[1]

    def play(carry, inputs):
        (weights, paid), (row, uniform) = carry, inputs
        chances = (1 - gamma) * weights + gamma / n_experts
        drawn = (numpy.cumsum(chances[:-1]) < uniform).sum()
        mine, theirs = factors(rule, weights[drawn], row[drawn], eta, gamma, n_experts, numpy.exp)
        weights *= numpy.where(numpy.arange(n_experts) == drawn, mine, theirs)
        return (weights / weights.sum(), paid + chances @ row), None

    def replicate(key):
        start = numpy.full(n_experts, 1 / n_experts), 0.0
        uniforms = jax.random.uniform(key, (len(losses),))
        return jax.lax.scan(play, start, (losses, uniforms))[0][1]

    return jax.vmap(replicate)(jax.random.split(jax.random.key(3), replicates))


def jax_scan(rule, losses, replicates, eta, gamma):
    return np.asarray(_jax_scan(rule, losses, replicates, eta, gamma))


@cache
def _c_library():
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, "two_arms.so"), Path(__file__).with_name("two_arms.c")
        flags = ["-O3", "-march=native", "-fno-trapping-math", "-shared", "-fPIC"]
        for extra in (["-mprefer-vector-width=512"], []):
            if subprocess.run(["cc", *flags, *extra, source, "-o", library]).returncode == 0:
                return ctypes.CDLL(str(library))
    raise RuntimeError("two_arms.c did not compile")


HAS_C_COMPILER = shutil.which("cc") is not None


def c_loop(rule, losses, replicates, eta, gamma):
    assert rule == "wsu-ux" and losses.shape[1] == 2
    paid = np.empty(replicates)
    sizes = ctypes.c_long(len(losses)), ctypes.c_long(replicates)
    rates = ctypes.c_double(eta), ctypes.c_double(gamma)
    _c_library().wsu_ux(losses.ctypes, *sizes, *rates, paid.ctypes)
    return paid
