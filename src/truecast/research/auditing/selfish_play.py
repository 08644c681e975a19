"""The paper's Algorithms 1 and 2: experts hold beliefs, and choose what to report."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from truecast.core.arrays import Floats
from truecast.core.checks import one_of, unit_array, unit_number, whole_number
from truecast.core.errors import InputError
from truecast.core.progress import Progress, no_progress
from truecast.kernels.streams import checked_seed
from truecast.learners.candidates import candidate_for
from truecast.learners.interface import (
    chances_of,
    check_distribution,
    drawer,
    is_bandit,
    update_arguments,
)
from truecast.questions.yes_no import checked_outcomes
from truecast.research.auditing.best_responses import (
    LOSSES,
    REPUTATIONS,
    LossName,
    NextRound,
    ReputationName,
)
from truecast.research.auditing.learner_interface import check_interface
from truecast.simulation.engine import finite_or_none, standard_error

#: A function is given a copy of the learner, the expert's number and its belief.
Behaviour: TypeAlias = Literal["honest", "best"] | Callable[[Any, int, float], float]

DEFAULT_REPLICATES = 4
#: Each takes a numerical search, of a few milliseconds.
MAX_REPORTS = 10**6
_SWEEPS = 8


@dataclass(frozen=True, eq=False)
class SelfishPlay:
    """Means over replicates. A bandit's reports are what each expert would say if hired."""

    learner: str
    parameters: dict[str, float]
    #: [replicate, round, expert].
    reports: Floats = field(repr=False)
    #: Against the expert whose reports lost least.
    regret: float
    standard_error: float
    #: Against the expert whose beliefs would have lost least: the paper's Definition 1.
    belief_regret: float
    belief_standard_error: float
    #: Of the distance from a belief to its report.
    mean_distortion: float
    max_distortion: float

    def to_dict(self) -> dict[str, Any]:
        """Return one of the results that `truecast simulate --selfish --json` prints."""
        replicates, horizon, experts = self.reports.shape
        figures = {
            name: finite_or_none(value) if isinstance(value, float) else copy.copy(value)
            for name, value in vars(self).items()
            if name != "reports"
        }
        return {"horizon": horizon, "experts": experts, "replicates": replicates, **figures}


def simulated_beliefs(n_experts: int, horizon: int, seed: int) -> tuple[Floats, Floats]:
    """Beliefs and outcomes. Each expert sees the true log-odds through more noise than the last."""
    _check_size(n_experts * whole_number("horizon", horizon, 1))
    generator = np.random.default_rng(checked_seed(seed))
    log_odds = generator.normal(0, 1.5, (horizon, 1))
    noise = generator.normal(0, np.linspace(0.2, 2, n_experts), (horizon, n_experts))
    outcomes = generator.random(horizon) < expit(log_odds[:, 0])
    return expit(log_odds + noise), outcomes.astype(float)


def _check_size(reports: int) -> None:
    if reports > MAX_REPORTS:
        raise InputError(
            f"selfish play is limited to {MAX_REPORTS:,} reports (rounds × experts × replicates)"
        )


def simulate_selfish(
    name: Any,
    beliefs: ArrayLike,
    outcomes: ArrayLike,
    *,
    behaviour: Behaviour | Sequence[Behaviour] = "best",
    loss: LossName = "squared",
    reputation: ReputationName = "probability",
    replicates: int = DEFAULT_REPLICATES,
    seed: int | None = 0,
    progress: Progress | None = None,
    **parameters: float | None,
) -> SelfishPlay:
    """Play a learner against experts who hold beliefs, and choose what to report.

    Args:
        name: The learner, as `simulate` takes it.
        beliefs: Each expert's probability of yes, with a row for each round.
        outcomes: 1 or 0 for each round.
        behaviour: One for all or one each: "honest", "best", or a function of (learner, expert,
            belief). Those who play "best" respond to one another in turn until no report moves,
            for at most eight passes.
        loss: "squared", or the improper "absolute".
        reputation: What experts care for: their "probability" of selection, or their raw "weight".
        replicates: How many runs to make, if anything is random.
        seed: Fixes the draws.
        progress: Called with (task, done, total) as the work goes on.
        **parameters: The rule's own, such as `eta`.

    Returns:
        The reports, their distance from the beliefs, and the regret against each.

    >>> simulate_selfish("wsu", [[0.7, 0.4]], [1], loss="absolute").reports
    array([[[1., 0.]]])
    """
    held, results = unit_array("beliefs", beliefs), checked_outcomes(outcomes)
    if held.ndim != 2 or results.shape != held.shape[:1]:
        raise InputError("beliefs must have a row for each outcome, and a column for each expert")
    (horizon, n_experts), candidate = held.shape, candidate_for(name, **parameters)
    one_for_all = isinstance(behaviour, str) or callable(behaviour)
    behaviours: list[Any] = [behaviour] * n_experts if one_for_all else list(behaviour)  # type: ignore[arg-type]
    if len(behaviours) != n_experts:
        raise InputError(f"behaviour must be one for all, or {n_experts}: one per expert")
    for each in behaviours:
        if not callable(each):
            one_of("behaviour", each, ("honest", "best"))
    score = LOSSES[one_of("loss", loss, LOSSES)]
    one_of("reputation", reputation, REPUTATIONS)
    replicates = whole_number("replicates", replicates, 1)
    is_random = candidate.is_random(n_experts, horizon)
    if not is_random and not any(map(callable, behaviours)):
        replicates = 1
    _check_size(replicates * held.size)

    progress = progress or no_progress
    seeds = np.random.SeedSequence(checked_seed(seed)).generate_state(replicates).tolist()
    reports, paid = np.empty((replicates, *held.shape)), np.zeros(replicates)
    for replicate, own_seed in enumerate(seeds):
        learner = candidate.build(n_experts, horizon, own_seed)
        if "best" in behaviours:
            check_interface(learner)
        draw = drawer(learner, own_seed)
        for number, (row, outcome) in enumerate(zip(held, results, strict=True)):
            progress(f"Playing {candidate}", replicate + number / horizon, replicates)
            reports[replicate, number] = _reports(learner, row, behaviours, loss, reputation)
            losses = score(reports[replicate, number], outcome)
            chances = chances_of(learner)
            check_distribution(candidate.name, chances, f"after round {number:,}")
            paid[replicate] += chances @ losses
            learner.update(*update_arguments(learner, draw(chances), losses))

    regrets = paid - score(reports, results[:, None]).sum(axis=1).min(axis=1)
    belief_regrets = paid - score(held, results[:, None]).sum(axis=0).min()
    certain = replicates == 1 and not is_random
    return SelfishPlay(
        learner=candidate.name,
        parameters=candidate.parameters_of(learner),
        reports=reports,
        regret=float(regrets.mean()),
        standard_error=0.0 if certain else standard_error(regrets),
        belief_regret=float(belief_regrets.mean()),
        belief_standard_error=0.0 if certain else standard_error(belief_regrets),
        mean_distortion=float(abs(reports - held).mean()),
        max_distortion=float(abs(reports - held).max()),
    )


def _reports(
    learner: Any, beliefs: Floats, behaviours: list[Any], loss: LossName, reputation: ReputationName
) -> Floats:
    reports = beliefs.copy()
    for expert, behaviour in enumerate(behaviours):
        if callable(behaviour):
            said = behaviour(copy.deepcopy(learner), expert, float(beliefs[expert]))
            reports[expert] = unit_number(f"expert {expert}'s report", said)
    for _ in range(1 if is_bandit(learner) else _SWEEPS):
        before = reports.copy()
        for expert, behaviour in enumerate(behaviours):
            if behaviour == "best":
                situation = NextRound(learner, expert, reports, (), loss, reputation)
                reports[expert] = situation.respond(float(beliefs[expert])).report
        if abs(reports - before).max() < 1e-4:
            break
    return reports
