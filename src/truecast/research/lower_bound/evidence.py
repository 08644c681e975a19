"""Everything that is simulated for one horizon and tuning, before any statement is judged."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.kernels.formula import Formula
from truecast.learners import wsu_ux
from truecast.research.lower_bound.construction import Construction
from truecast.research.lower_bound.paths import Paths, Request, recover, sample
from truecast.research.lower_bound.walker import pull_terms
from truecast.simulation.workers import Workers

MAX_PULLS = 10**12
MIN_ETA = 1e-10
_MARKS = 48


class Recovery(NamedTuple):
    """Arm 1's log weight before and after the pulls that a lemma allows."""

    before: float
    after: float


class Evidence(NamedTuple):
    proof: Construction
    switching: Paths
    constant: Paths
    #: For Lemma 28: phase 2 from π₁ = 1/4, the worst that recovery allows.
    relapsing: Paths
    #: For Lemma 25, and for Lemma 26.
    doublings: list[Recovery]
    climbs: list[Recovery]


def halfway(proof: Construction) -> int:
    """The rounds played before round ⌈T₁/2⌉, where Lemma 21 begins."""
    return (proof.phase_ends[0] + 1) // 2 - 1


def second_order_terms(evidence: Evidence) -> tuple[Floats, Floats]:
    """Section 3.1's two terms for one round, at each mark: EXP3's form, then WSU-UX's.

    They are E Σπ_j ℓ̂_j² and E (ℓ̂₁ − π·ℓ̂)², on the same paths.
    """
    paths, eta, gamma = evidence.switching, evidence.proof.eta, evidence.proof.gamma
    at_marks, means = np.exp(paths.log_weights).transpose(1, 2, 0), []
    for mark, weights in zip(paths.marks, at_marks, strict=True):
        loser = int(mark > paths.request.switch)
        chance, _, x = pull_terms(loser, weights[0], weights[1], eta, gamma)
        means.append([np.mean(weights[loser] / chance), np.mean(chance * (x / eta) ** 2)])
    exp3, wsu = np.transpose(means)
    return exp3, wsu


def _requests(proof: Construction, replicates: range, update: Formula) -> list[Request]:
    horizon, left = proof.horizon, proof.horizon - proof.phase_ends[1]
    spread = np.geomspace(horizon / 2000, horizon, _MARKS).astype(int).tolist()
    decay = [min(left, math.ceil(n / proof.eta)) for n in (1, 4, 16)]
    return [
        Request(proof, True, replicates, [halfway(proof), *proof.phase_ends, *spread], update),
        Request(proof, False, replicates, (), update),
        Request(proof, False, replicates[:64], decay, update, start=1 / 4),
    ]


def gather(
    runs: Sequence[tuple[Construction, int]],
    seed: int,
    workers: Workers,
    update: Formula = wsu_ux.update,
) -> list[Evidence]:
    """`runs` pairs each construction with its number of replicates."""
    if min(proof.eta for proof, _ in runs) < MIN_ETA:
        raise InputError(
            f"eta must be at least {MIN_ETA:g}, or float64 rounds each update too much"
        )
    requests = [each for proof, n in runs for each in _requests(proof, range(n), update)]
    if (pulls := sum(r.pulls * len(r.replicates) for r in requests)) > MAX_PULLS:
        raise InputError(
            f"this would simulate about {pulls:.0e} pulls, past the limit of {MAX_PULLS:.0e}. "
            "Lower the horizon or the replicates"
        )
    paths = sample("Simulating paths", requests, seed, workers)
    trials = [_recovery_trials(switching) for switching in paths[::3]]
    jobs = [
        partial(recover, request, *trial)
        for request, (doublings, climbs) in zip(requests[::3], trials, strict=True)
        for trial in doublings + climbs
    ]
    ends = iter(workers.run("Following the recovery", jobs))
    gathered = []
    for number, lemmas in enumerate(trials):
        doublings, climbs = ([Recovery(start, next(ends)) for start, _ in each] for each in lemmas)
        switching, constant, relapsing = paths[3 * number : 3 * number + 3]
        gathered.append(
            Evidence(runs[number][0], switching, constant, relapsing, doublings, climbs)
        )
    return gathered


def _recovery_trials(paths: Paths) -> list[list[tuple[float, int]]]:
    """Starting log weights, from 1/4 down to the deepest seen, with the pulls each is allowed."""
    eta = paths.request.proof.eta
    deepest = -paths.after(paths.request.switch)[:, 0].min() / math.log(2)
    halvings = sorted({3, max(3, math.ceil(min(deepest, paths.request.switch + 1)))})
    # With a tiny η the recovery takes more pulls than there are rounds, so no path makes it.
    return [
        [(-m * math.log(2), math.ceil(pulls)) for m, pulls in lemma if pulls <= paths.marks[-1]]
        for lemma in (
            [(m, 2 / eta / (1 - 2.0 ** (1 - m))) for m in (2, *halvings)],
            [(m, 2 * m / eta) for m in halvings],
        )
    ]
