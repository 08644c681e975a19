"""A rule's worst case, as far as a search can find it."""

import math
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from truecast.core.checks import whole_number
from truecast.core.progress import Progress
from truecast.kernels.streams import checked_seed
from truecast.learners.candidates import Candidate, candidate_for
from truecast.learners.rule import MAX_HORIZON
from truecast.simulation import minimax
from truecast.simulation.adversary import Adversary, Tuning
from truecast.simulation.engine import MAX_REPLICATES
from truecast.simulation.scenarios import Piecewise
from truecast.simulation.sequences import spelled_out
from truecast.simulation.workers import Workers, workers

DEFAULT_PIECES, MAX_PIECES = 4, 16
DEFAULT_REPLICATES = 1024
MAX_SEARCHED_EXPERTS = 1000


@dataclass(frozen=True, eq=False)
class WorstCase:
    """What a search found. The true worst case is at least as bad, but for sampling error."""

    learner: str
    horizon: int
    experts: int
    parameters: dict[str, float]
    #: Whether the search chose any of the parameters.
    tuned: bool
    #: On draws that the search never saw.
    regret: float
    standard_error: float
    replicates: int
    #: The proved bound on expected regret, or None.
    bound: float | None
    #: For each piece, its number of "rounds" and every expert's "losses".
    sequence: list[dict[str, Any]]
    #: How many times a sequence was simulated.
    trials: int

    @property
    def scenario(self) -> Piecewise:
        """The sequence, for `simulate`. With the same seed and replicates, it gives `regret`."""
        return Piecewise(self.sequence)

    def to_dict(self) -> dict[str, Any]:
        """Return one of the results that `truecast worst-case --json` prints."""
        error = None if math.isnan(self.standard_error) else self.standard_error
        return deepcopy(vars(self)) | {"standard_error": error}


def worst_case(
    name: Any,
    n_experts: int,
    horizon: int,
    *,
    tune: bool = False,
    pieces: int = DEFAULT_PIECES,
    replicates: int = DEFAULT_REPLICATES,
    seed: int | None = 0,
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **parameters: float | None,
) -> WorstCase:
    """Search piecewise-constant losses for a learner's largest regret: an estimate, not a proof.

    Args:
        name: The learner, as `simulate` takes it.
        n_experts: How many experts there are. From the third on, they share their losses.
        horizon: The number of rounds.
        tune: Also search for the `eta` and `gamma` whose worst case is mildest, unless given.
        pieces: The most that a sequence may have.
        replicates: How many fresh runs measure the sequence that is found.
        seed: Fixes the search and the draws.
        threads: By default, one for each core.
        scheduler: A Dask client or a scheduler's address, to run on a cluster.
        progress: Called with (task, done, total) as the work goes on.
        **parameters: The rule's own, such as `eta`. Rates not given are tuned for the horizon.

    Returns:
        The worst sequence found, and the regret on it.

    >>> worst_case("wsu", 2, 1, eta=0.5).regret
    0.5
    """
    candidate = candidate_for(name, **parameters)
    with workers(threads, scheduler, progress) as crew:
        return find(candidate, n_experts, horizon, seed, crew, tune, pieces, replicates)


def find(
    candidate: Candidate,
    n_experts: int,
    horizon: int,
    seed: int | None,
    crew: Workers,
    tune: bool,
    pieces: int = DEFAULT_PIECES,
    replicates: int = DEFAULT_REPLICATES,
) -> WorstCase:
    n_experts = whole_number("the number of experts", n_experts, 2, MAX_SEARCHED_EXPERTS)
    horizon = whole_number("horizon", horizon, 1, MAX_HORIZON)
    pieces = whole_number("pieces", pieces, 1, MAX_PIECES)
    replicates = whole_number("replicates", replicates, 1, MAX_REPLICATES)
    free = candidate.rates_of(candidate.build(n_experts, horizon, 0))
    adversary = Adversary(
        candidate, n_experts, horizon, pieces, replicates, checked_seed(seed), crew
    )
    tuning: Tuning
    tuning, suspects = (
        minimax.tune(adversary, free) if tune and free else ((), adversary.suspects(()))
    )
    worst, measured = adversary.replay(tuning, suspects)
    return WorstCase(
        learner=candidate.name,
        horizon=horizon,
        experts=n_experts,
        parameters=measured.parameters,
        tuned=bool(tuning),
        regret=measured.regret,
        standard_error=measured.standard_error,
        replicates=replicates,
        bound=measured.bound,
        sequence=spelled_out(worst, n_experts),
        trials=adversary.trials,
    )
