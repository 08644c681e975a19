"""The report that serves an expert best, found by running the learner's real update."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar

from truecast.core.arrays import Floats
from truecast.core.checks import one_of, unit_array, unit_number, whole_number
from truecast.core.errors import InputError
from truecast.learners.interface import chances_of, first_impossible, is_bandit
from truecast.learners.learner import Learner, raw_weight_after
from truecast.questions.question import Report
from truecast.questions.yes_no import YES_NO
from truecast.research.auditing.learner_interface import check_interface, is_built_in, successors
from truecast.research.auditing.three_values import Audited, ThreeValues

LossName: TypeAlias = Literal["squared", "absolute"]
ReputationName: TypeAlias = Literal["probability", "weight"]
#: The learner before and after, and the expert, give what that expert cares about.
Reputation: TypeAlias = Callable[[Any, Any, int], float]

GRID = np.linspace(0, 1, 21)
MAX_LOOKAHEAD = 4
_EARLY_UPDATES = 16
#: A gain below this part of a payoff may be rounding error, and is no lie.
ROUNDING = 1e-11
#: Where the payoff is plainly bent a lie is to be expected, and so much less of a gain counts.
_WHERE_BENT = 1e-3
#: With more than two outcomes, the payoff is measured at these losses.
_LOSSES = np.linspace(0, 1, 15)


def _raw_weight(before: Any, after: Any, expert: int) -> float:
    if isinstance(before, Learner):
        return raw_weight_after(before, after, expert)
    if not hasattr(after, "weights"):
        raise InputError(f"{type(after).__name__} has no `weights` to serve as reputation")
    return float(after.weights[expert])


def _absolute_loss(reports: Any, outcomes: Any) -> Any:
    """Improper: whatever the belief, the best report is 0 or 1."""
    return abs(reports - outcomes)


LOSSES = {"squared": YES_NO.loss, "absolute": _absolute_loss}
REPUTATIONS: dict[str, Reputation] = {
    "probability": lambda before, after, expert: float(chances_of(after)[expert]),
    "weight": _raw_weight,
}


class Response(NamedTuple):
    belief: Report
    report: Report
    #: The expected payoffs of reporting `belief`, and of reporting `report`.
    honest: float
    best: float
    #: What honesty would report, where that is not the belief itself: its quantiles.
    truth: Report | None = None

    @property
    def gain(self) -> float:
        return self.best - self.honest

    @property
    def distortion(self) -> float:
        return float(np.abs(np.subtract(self.report, self.truth or self.belief)).max())


class Shape(NamedTuple):
    """How an expert's payoff depends on its own loss.

    A rule is truthful if the payoff is c − s·(own loss), with s the same whatever the outcome. A
    small rate ε bends that line by about ε², where the lie it invites gains only ε³. So the bend
    can be seen long after the gain is lost in rounding.
    """

    #: How far the payoffs stray from lines of one slope. It is 0 if rounding could explain it.
    bend: float
    #: Whether every report has exactly the same payoff.
    is_flat: bool


class Situation(ABC):
    """An expert is about to report, and everything but its belief is fixed."""

    question: Audited

    @abstractmethod
    def payoff_of_loss(self, loss: float, outcome: int) -> float:
        """The expert's expected reputation, given the outcome and its own loss."""

    def loss_of(self, reports: Any, outcome: int) -> Any:
        return self.question.loss(reports, outcome)

    def payoff(self, report: Report, outcome: int) -> float:
        return self.payoff_of_loss(self.loss_of(report, outcome), outcome)

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Enough to set the situation up again, as JSON."""

    def rounding(self, payoff: Any) -> Any:
        """A generous limit on the error in a payoff of that size."""
        return ROUNDING

    def noise(self, payoff: Any) -> Any:
        """The largest gain that is put down to rounding."""
        return self.rounding(payoff) * (_WHERE_BENT if self.shape.bend else 1)

    def at_losses(self, losses: Floats) -> tuple[Floats, Floats]:
        """Those losses and their payoffs, each as [outcome, point]."""
        outcomes = range(len(self.question.outcomes))
        payoffs = np.array([[self.payoff_of_loss(x, y) for x in losses.tolist()] for y in outcomes])
        return np.broadcast_to(losses, payoffs.shape), payoffs

    @cached_property
    def by_loss(self) -> tuple[Floats, Floats]:
        """As `at_losses`, at those that the search for a lie needs anyway."""
        if self.question == YES_NO:
            return np.array([self.loss_of(GRID, outcome) for outcome in (0, 1)]), self.on_grid
        return self.at_losses(_LOSSES)

    def shape_at(self, losses: Floats, payoffs: Floats) -> Shape:
        """Both are [outcome, point]. Each outcome's losses run from one extreme to the other."""
        slope = np.mean((payoffs[:, 0] - payoffs[:, -1]) / (losses[:, -1] - losses[:, 0]))
        bend = float(np.ptp(payoffs + slope * losses, axis=1).max())
        is_flat = not np.ptp(payoffs, axis=1).any()
        return Shape(bend if bend > self.rounding(payoffs.max()) else 0.0, is_flat)

    @cached_property
    def shape(self) -> Shape:
        return self.shape_at(*self.by_loss)

    @property
    def is_early(self) -> bool:
        """Whether a tie here is the rule's own doing, and not a weight that has rounded to 1."""
        return True

    def expected(self, report: Report, belief: Report) -> float:
        chances = enumerate(self.question.distributions(belief).tolist())
        return sum(chance * self.payoff(report, outcome) for outcome, chance in chances)

    def response(self, belief: Report, report: Report, payoff: float) -> Response:
        """A tie goes to the belief."""
        question = self.question
        truth = (
            question.reports_from(np.array(belief)).tolist()
            if isinstance(question, ThreeValues)
            else None
        )
        honest = self.expected(truth or belief, belief)
        if payoff - honest <= self.noise(honest):
            return Response(belief, truth or belief, honest, honest, truth)
        return Response(belief, report, honest, payoff, truth)

    @cached_property
    def on_grid(self) -> Floats:
        """Payoffs [outcome, report] on a yes/no question. They serve every belief."""
        return np.array([[self.payoff(report, y) for report in GRID.tolist()] for y in (0, 1)])

    def respond(self, belief: float) -> Response:
        """The best report on a yes/no question: the grid's highest peaks are refined."""
        values = np.array([1 - belief, belief]) @ self.on_grid
        found = [(float(values.max()), float(GRID[values.argmax()]))]
        padded = np.pad(values, 1, constant_values=-np.inf)
        peaks = np.flatnonzero((values > padded[:-2]) & (values >= padded[2:]))
        for centre in GRID[peaks[np.argsort(-values[peaks])[:3]]]:
            refined = minimize_scalar(
                lambda report: -self.expected(float(report), belief),
                bounds=(max(0, centre - GRID[1]), min(1, centre + GRID[1])),
                method="bounded",
                options={"xatol": 1e-7},
            )
            found.append((-float(refined.fun), float(refined.x)))
        best, report = max(found)
        return self.response(belief, report, best)


@dataclass(eq=False)
class NextRound(Situation):
    """The paper's Definition 2. Under bandit feedback, the expert has just been hired."""

    learner: Any
    expert: int
    reports: Floats
    #: For each further round that the expert plans for: its belief, and everyone's reports.
    later: Sequence[tuple[Report, Floats]] = ()
    loss: LossName = "squared"
    reputation: ReputationName = "probability"
    #: The updates that led to this state, as [arguments, times].
    history: Sequence[tuple[list[Any], int]] = ()
    question: Audited = YES_NO

    def loss_of(self, reports: Any, outcome: int) -> Any:
        loss = self.question.loss if self.loss == "squared" else LOSSES[self.loss]
        return loss(reports, outcome)

    def payoff_of_loss(self, loss: float, outcome: int) -> float:
        return self._after(self.learner, self.expert, loss, self.reports, outcome, 0)

    def _after(
        self, learner: Any, hire: int, own_loss: float, reports: Floats, outcome: int, depth: int
    ) -> float:
        losses = self.loss_of(reports, outcome)
        losses[self.expert] = own_loss
        branches = successors(learner, hire, losses)
        for _, state in branches:
            if not is_built_in(state) and (impossible := first_impossible(chances_of(state))):
                raise InputError(
                    f"{type(learner).__name__} gave a probability of {impossible:.3g} when expert "
                    f"{self.expert} lost {own_loss:g} and the outcome was {outcome}, from "
                    f"probabilities {chances_of(learner)}. It must handle every loss from 0 to 1"
                )
        return sum(chance * self._prospect(state, depth) for chance, state in branches)

    def _prospect(self, learner: Any, depth: int) -> float:
        """In later rounds the expert is honest, and each outcome is independent of the last."""
        if depth == len(self.later):
            return REPUTATIONS[self.reputation](self.learner, learner, self.expert)
        belief, reports = self.later[depth]
        hires = enumerate(chances_of(learner).tolist()) if is_bandit(learner) else [(0, 1.0)]
        chances = enumerate(self.question.distributions(belief).tolist())
        futures = [(y, happens, self.loss_of(belief, y)) for y, happens in chances]
        return sum(
            drawn * happens * self._after(learner, hire, loss, reports, outcome, depth + 1)
            for hire, drawn in hires
            for outcome, happens, loss in futures
            if drawn > 0
        )

    @property
    def is_early(self) -> bool:
        return sum(times for _, times in self.history) <= _EARLY_UPDATES

    def rounding(self, payoff: Any) -> Any:
        # Built-in rules keep small weights to full precision. A user's may get one as 1 − x.
        return ROUNDING * (abs(payoff) + 1e-290 if is_built_in(self.learner) else 1 + abs(payoff))

    def describe(self) -> dict[str, Any]:
        return {
            "expert": self.expert,
            "reports": self.reports.tolist(),
            "later": [[belief, reports.tolist()] for belief, reports in self.later],
            "probabilities": chances_of(self.learner).tolist(),
            "state": self.learner.to_dict() if is_built_in(self.learner) else None,
            "history": [{"update": update, "times": times} for update, times in self.history],
        }


def best_report(
    learner: Any,
    expert: int,
    belief: float,
    reports: ArrayLike | None = None,
    *,
    later: Sequence[tuple[float, ArrayLike]] = (),
    loss: LossName = "squared",
    reputation: ReputationName = "probability",
) -> float:
    """The report that maximises the expert's expected probability of selection in the next round.

    Args:
        learner: A learner, built in or your own. It is left unchanged.
        expert: The expert's number.
        belief: The expert's own probability of yes.
        reports: Everyone's, 0.5 by default. The expert's own entry is ignored.
        later: Extends the plan by a round for each `(belief, reports)`.
        loss: "squared", or the improper "absolute".
        reputation: With "weight", the expert cares for its weight before normalising.

    Returns:
        The best report. A tie gives the belief.

    >>> from truecast import MWU
    >>> round(best_report(MWU(2, eta=0.4), 0, belief=0.7, reports=[0, 0]), 3)
    0.659
    """
    n_experts = check_interface(learner)
    expert = whole_number("expert", expert, 0, n_experts - 1)
    if len(later) >= MAX_LOOKAHEAD:
        raise InputError(f"later can hold at most {MAX_LOOKAHEAD - 1} rounds")
    if later and reputation == "weight" and is_bandit(learner):
        raise InputError("a bandit's raw weight is defined for the next round only")

    def rivals(given: Any) -> Floats:
        if given is None:
            return np.full(n_experts, 0.5)
        if np.ndim(given) == 1:
            given = [0.5 if position == expert else x for position, x in enumerate(given)]
        return unit_array("reports", given, n_experts)

    situation = NextRound(
        learner,
        expert,
        rivals(reports),
        [(unit_number("a later belief", then), rivals(others)) for then, others in later],
        one_of("loss", loss, LOSSES),
        one_of("reputation", reputation, REPUTATIONS),
    )
    return float(situation.respond(unit_number("belief", belief)).report)
