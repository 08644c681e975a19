"""Samples of WSU-UX's paths on the paper's two sequences."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.kernels.formula import Formula
from truecast.learners import wsu_ux
from truecast.research.lower_bound import walker
from truecast.research.lower_bound.construction import Construction, K, rates_of
from truecast.research.lower_bound.walker import FOREVER, Walker
from truecast.simulation.workers import Tick, Workers

_PULLS_A_JOB = 10**7


class Request(NamedTuple):
    proof: Construction
    #: Definition 9, or else the constant sequence.
    switching: bool
    replicates: range
    #: Rounds after which the weights are recorded, besides the switch and the end.
    marks: Iterable[int] = ()
    update: Formula = wsu_ux.update
    #: Arm 1's weight at the start.
    start: float = 1 / K

    @property
    def switch(self) -> int:
        return self.proof.phase_ends[0] if self.switching else 0

    @property
    def pulls(self) -> float:
        """Roughly how many must be stepped through, on each path."""
        eta = self.proof.eta
        return min(self.proof.horizon, 2 / eta + min(self.switch, 38 / eta))


@dataclass(frozen=True, eq=False)
class Paths:
    request: Request
    marks: Ints
    #: [replicate, mark, arm].
    log_weights: Floats
    #: [quantity, replicate], as listed in `walker`.
    sums: Floats
    lowest_x: float
    highest_x: float

    def after(self, rounds: int) -> Floats:
        """The log weights [replicate, arm] at one of the marks."""
        return self.log_weights[:, self.marks.tolist().index(rounds)]

    @property
    def concentration(self) -> Floats:
        """ln(K π_{T+1,1})."""
        return self.log_weights[:, -1, 0] + math.log(K)

    @property
    def second_moment(self) -> Floats:
        moment: Floats = self.sums[walker.EXPECTED_SQUARES] / self.request.proof.eta**2
        return moment

    @property
    def terms(self) -> Floats:
        """The regret's three parts [term, replicate]. Their sum is the regret in expectation."""
        eta = self.request.proof.eta
        parts = self.concentration / eta, self.sums[walker.CURVATURE] / eta, self.sums[walker.BIAS]
        return np.array(parts)

    @property
    def regrets(self) -> Floats:
        """Far less variable than `direct_regrets`, with the same mean."""
        regrets: Floats = self.terms.sum(axis=0)
        return regrets

    @property
    def direct_regrets(self) -> Floats:
        regrets: Floats = self.sums[walker.PAID] - self.request.switch
        return regrets


def sample(task: str, requests: Sequence[Request], seed: int, workers: Workers) -> list[Paths]:
    plans = []
    for request in requests:
        marks = sorted({*request.marks, request.switch, request.proof.horizon})
        size = max(1, int(_PULLS_A_JOB / (request.pulls + 1000 * len(marks))))
        batches = [
            request.replicates[n : n + size] for n in range(0, len(request.replicates), size)
        ]
        jobs = [partial(_walk, request._replace(replicates=b, marks=marks), seed) for b in batches]
        plans.append((request, marks, jobs))
    finished = iter(workers.run(task, [job for *_, jobs in plans for job in jobs]))
    results = []
    for request, marks, jobs in plans:
        logs, sums, lowest, highest = zip(
            *(path for _ in jobs for path in next(finished)), strict=True
        )
        arrays = np.array(marks), np.array(logs), np.array(sums).T
        results.append(Paths(request, *arrays, min(lowest), max(highest)))
    return results


def _walk(
    request: Request, seed: int, tick: Tick
) -> list[tuple[list[list[float]], Floats, float, float]]:
    def on_progress(finished: int, stepped: int) -> None:
        tick((finished + min(1, stepped / request.pulls)) / len(request.replicates))

    paths = []
    for finished, replicate in enumerate(request.replicates):
        path, logs, played = Walker(request.update, rates_of(request.proof), seed, replicate), [], 0
        path.place(0, math.log(request.start))
        for mark in request.marks:
            loser = int(mark > request.switch)
            path.play(loser, mark - played, FOREVER, partial(on_progress, finished))
            logs.append(path.log_weights())
            played = mark
        paths.append((logs, path.sums, path.lowest_x, path.highest_x))
    return paths


def recover(request: Request, log_weight: float, pulls: int, tick: Tick) -> float:
    """Arm 1's log weight after so many pulls of arm 2 in phase 2. Their timing does not matter."""
    path = Walker(request.update, rates_of(request.proof), 0, 0)
    path.place(0, log_weight)
    path.play(1, FOREVER, pulls, lambda stepped: tick(min(1, stepped / min(pulls, request.pulls))))
    return path.log_weights()[0]
