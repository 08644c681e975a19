"""Searches for the sequence on which one rule, at one tuning, has most regret."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from truecast.kernels.streams import replicate_seed
from truecast.learners.candidates import Candidate
from truecast.simulation.engine import Measured, measure, measure_tunings
from truecast.simulation.runs import Run
from truecast.simulation.scenarios import Piecewise
from truecast.simulation.sequences import Pieces, openings, spelled_out, varied
from truecast.simulation.workers import Workers

#: Rates by name, in a form that can key a dict. With none, the rule is as the user gave it.
Tuning: TypeAlias = tuple[tuple[str, float], ...]

_Trial: TypeAlias = tuple[Tuning, Pieces]

#: Replicates, by purpose. Each has its own draws, since a search overfits those that it sees.
_REPLICATES = {"quick": 32, "careful": 256, "finalists": 256}
#: A quick trial is enough if its standard error is this part of its regret, or less.
_PRECISE = 0.01
_GENERATIONS, _PARENTS, _CHILDREN, _FINALISTS = 8, 4, 20, 2


class _Estimate(NamedTuple):
    #: Infinite if the rule refused the tuning.
    regret: float
    #: Three standard errors, or 0 if that is too little to matter.
    doubt: float = 0.0


def _doubt(measured: Measured) -> float:
    return 3 * float(np.nan_to_num(measured.standard_error))


class Adversary:
    """Trials are on the same draws, so that two of them differ by more than luck."""

    def __init__(
        self,
        candidate: Candidate,
        n_experts: int,
        horizon: int,
        most_pieces: int,
        replicates: int,
        seed: int,
        workers: Workers,
    ) -> None:
        self._candidate, self._n_experts, self._most_pieces = candidate, n_experts, most_pieces
        self._replicates, self._seed, self._workers = replicates, seed, workers
        self._openings = list(dict.fromkeys(openings(n_experts, horizon, most_pieces)))
        self._generator = np.random.default_rng(replicate_seed(seed, 0, "changes"))
        self._task = f"{candidate} at {horizon:,} rounds"
        self._tried: dict[str, dict[_Trial, _Estimate]] = {"quick": {}, "careful": {}}

    @property
    def trials(self) -> int:
        return len(self._tried["quick"])

    def _run(self, pieces: Pieces, tuning: Tuning = ()) -> Run:
        scenario = Piecewise(spelled_out(pieces, self._n_experts))
        return Run(self._candidate.with_parameters(dict(tuning)), scenario)

    def _draws(self, purpose: str) -> tuple[int, int]:
        return min(self._replicates, _REPLICATES[purpose]), replicate_seed(self._seed, 0, purpose)

    def _estimates(self, trials: Sequence[_Trial], purpose: str, step: str) -> list[_Estimate]:
        tried = self._tried[purpose]
        new = [trial for trial in dict.fromkeys(trials) if trial not in tried]
        runs = [(self._run(pieces), dict(tuning)) for tuning, pieces in new]
        results = measure_tunings(
            runs, *self._draws(purpose), self._workers, f"{self._task}: {step}"
        )
        for (tuning, pieces), result in zip(new, results, strict=True):
            if isinstance(result, Measured):
                regret, error = result.regret, result.standard_error
                doubt = _doubt(result) if error > _PRECISE * abs(regret) else 0.0
                tried[tuning, pieces] = _Estimate(regret, doubt)
            elif tuning:
                tried[tuning, pieces] = _Estimate(math.inf)
            else:
                raise result
        return [tried[trial] for trial in trials]

    def _regrets(self, trials: Sequence[_Trial], low: float, high: float) -> list[float]:
        """Measured with care only where a quick trial might lie between `low` and `high`."""
        found = dict(zip(trials, self._estimates(trials, "quick", "rates"), strict=True))
        unsure = [
            trial for trial, (x, doubt) in found.items() if doubt and low - doubt < x < high + doubt
        ]
        found |= zip(unsure, self._estimates(unsure, "careful", "rates"), strict=True)
        return [found[trial].regret for trial in trials]

    def ranked(self, tuning: Tuning, known: Sequence[Pieces]) -> list[tuple[float, Pieces]]:
        """Each sequence with its regret, the worst first."""
        trials = [(tuning, pieces) for pieces in known]
        surely = max(x - doubt for x, doubt in self._estimates(trials, "quick", "rates"))
        return sorted(
            zip(self._regrets(trials, surely, math.inf), known, strict=True), reverse=True
        )

    def below(self, regret: float, tunings: Sequence[Tuning], pieces: Pieces) -> list[Tuning]:
        found = self._regrets([(tuning, pieces) for tuning in tunings], regret, regret)
        return [tuning for tuning, own in zip(tunings, found, strict=True) if own < regret]

    def _worst_first(self, tuning: Tuning, sequences: Iterable[Pieces], step: str) -> list[Pieces]:
        distinct = list(dict.fromkeys(sequences))
        estimates = self._estimates([(tuning, pieces) for pieces in distinct], "quick", step)
        found = dict(zip(distinct, estimates, strict=True))
        return sorted(distinct, key=lambda pieces: (-found[pieces].regret, len(pieces)))

    def suspects(self, tuning: Tuning, known: Iterable[Pieces] = ()) -> list[Pieces]:
        """The worst few variations, and the worst few openings, in case those were only lucky."""
        first = self._worst_first(tuning, [*self._openings, *known], "first sequences")
        parents = first[:_PARENTS]
        for generation in range(1, _GENERATIONS + 1):
            children = [
                varied(parents[child % len(parents)], self._most_pieces, self._generator)
                for child in range(_CHILDREN)
            ]
            step = f"variations {generation} of {_GENERATIONS}"
            parents = self._worst_first(tuning, [*parents, *children], step)[:_PARENTS]
        steady = next(pieces for pieces in first if len(pieces) == 1)
        return list(dict.fromkeys([*parents[:_FINALISTS], *first[:_FINALISTS], steady]))

    def replay(self, tuning: Tuning, suspects: Sequence[Pieces]) -> tuple[Pieces, Measured]:
        """Ranks the suspects on fresh draws, and measures the worst on the user's own seed."""
        runs = [self._run(pieces, tuning) for pieces in suspects]
        task = f"{self._task}: fresh draws"
        fresh = measure(runs, *self._draws("finalists"), self._workers, task)
        order = sorted(range(len(runs)), key=lambda place: -fresh[place].regret)
        surely = max(each.regret - _doubt(each) for each in fresh)
        for chosen in order:
            (final,) = measure([runs[chosen]], self._replicates, self._seed, self._workers, task)
            # Where regret is heavy-tailed, a sequence can be ranked first by luck alone.
            if final.regret + _doubt(final) >= surely:
                break
        return suspects[chosen], final
