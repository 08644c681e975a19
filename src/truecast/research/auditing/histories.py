"""Where to look for lies to a learner: states that it really reaches, and what rivals report."""

import copy
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.learners.interface import (
    are_distributions,
    chances_of,
    check_possible,
    is_bandit,
    update_arguments,
)
from truecast.research.auditing.best_responses import NextRound
from truecast.research.auditing.learner_interface import check_interface, successors
from truecast.research.auditing.three_values import Audited

LONGEST_HISTORY = 2**13
_RANDOM_HISTORIES, _RANDOM_ROUNDS = 4, 32
#: Updates that the search may spend on each report and outcome.
_UPDATES = 1200
_MOST_FUTURES, _FEWEST_SITUATIONS = 300, 16
_NEGLIGIBLE = 1e-12
_FIRST_MOVES = 6
#: Every round of one history is tested at a few losses, until so many are found to be bent.
_STEADY_ROUNDS, _MOST_BENT = 2**11, 2
_PROBED_LOSSES = np.array([0, 0.3, 1])

#: Given the round and the current chances: the hire, and everyone's losses.
_Script = Callable[[int, Floats], tuple[int, Floats]]


class Reached(NamedTuple):
    learner: Any
    history: list[tuple[list[Any], int]]

    def kept(self) -> "Reached":
        """With a history that the walk will not go on to change."""
        return Reached(self.learner, list(self.history))


class Explorer:
    def __init__(self, learner: Any, longest: int, generator: np.random.Generator) -> None:
        self._start, self._longest, self._generator = learner, longest, generator
        self._n_experts = check_interface(learner)
        self.warnings: list[str] = []

    def situations(self, lookahead: int, question: Audited) -> list[NextRound]:
        """Those of the start and of bent states are kept, even if the rest must be sampled."""
        branching = len(successors(self._start, 0, np.zeros(self._n_experts)))
        hires = self._n_experts if is_bandit(self._start) else 1
        cost = branching * (len(question.outcomes) * hires * branching) ** (lookahead - 1)
        if cost > _MOST_FUTURES:
            raise InputError(
                f"each report has {cost:,} futures to enumerate, past the limit of "
                f"{_MOST_FUTURES}. Lower the lookahead or the number of experts"
            )
        around = (self._around(state, lookahead, question) for state in self._states())
        first, *others = map(list, around)
        rest = [situation for group in others for situation in group]
        shuffled = [rest[n] for n in self._generator.permutation(len(rest))]
        affordable = max(_UPDATES // cost, _FEWEST_SITUATIONS)
        bent = self._bent_states(_STEADY_ROUNDS * 4 // max(4, branching))
        where_bent = [
            situation
            for state in islice(bent, _MOST_BENT)
            for situation in islice(self._around(state, lookahead, question), affordable // 4)
        ]
        return [*[*first[: affordable // 2], *shuffled][:affordable], *where_bent]

    def _bent_states(self, rounds: int) -> Iterator[Reached]:
        """For a rule that rewards lies only now and then. Equal losses keep all weights large."""
        losses, rivals = np.full(self._n_experts, 0.5), np.zeros(self._n_experts)
        steps = self._walk(lambda number, chances: (int(chances.argmax()), losses), rounds)
        for state in islice(steps, self._longest):
            probe = NextRound(state.learner, int(chances_of(state.learner).argmax()), rivals)
            if probe.shape_at(*probe.at_losses(_PROBED_LOSSES)).bend:
                yield state.kept()

    def _states(self) -> Iterator[Reached]:
        yield Reached(self._start, [])
        experts, generator = np.arange(self._n_experts), self._generator

        def losing(losers: Any) -> _Script:
            losses = np.isin(experts, losers).astype(float)
            return lambda number, chances: (int(np.argmax(chances * losses)), losses)

        def at_random(number: int, chances: Floats) -> tuple[int, Floats]:
            hire = generator.choice(experts, p=abs(chances) / abs(chances).sum())
            return int(hire), generator.random(len(experts)).round(2)

        # One expert sinks, or all but one do: a low weight, a high one, and lopsided rivals.
        for losers in (experts[:1], experts[:-1]) if len(experts) > 2 else ([0], [1]):
            yield from self._follow(losing(losers), self._longest)
        for _ in range(_RANDOM_HISTORIES):
            yield from self._follow(at_random, min(self._longest, _RANDOM_ROUNDS))

    def _walk(self, script: _Script, rounds: int) -> Iterator[Reached]:
        """The state after each round."""
        learner, chances = copy.deepcopy(self._start), chances_of(self._start)
        history: list[tuple[list[Any], int]] = []
        for number in range(1, rounds + 1):
            learner, arguments = _gentle_step(learner, *script(number, chances), chances)
            chances = chances_of(learner)
            if not are_distributions(chances):
                check_possible(type(learner).__name__, chances, f"after update {number:,}")
                self.warnings = [
                    f"After {number:,} updates the probabilities were no longer a distribution, "
                    "so that history stopped there. Rounding may be building up in their sum."
                ]
                return
            repeats = history.pop()[1] if history and history[-1][0] == arguments else 0
            history.append((arguments, repeats + 1))
            yield Reached(learner, history)

    def _follow(self, script: _Script, rounds: int) -> Iterator[Reached]:
        """Stops to look whenever the rounds double, or the least chance falls by a third.

        A rule that learns in batches is also seen just before each of its first few moves.
        """
        before, earlier = Reached(self._start, []), chances_of(self._start)
        last_seen, idle, moves = earlier.min(), False, 0
        for number, state in enumerate(self._walk(script, rounds), start=1):
            chances = chances_of(state.learner)
            was_idle, idle = idle, bool((chances == earlier).all())
            if was_idle and not idle and (moves := moves + 1) <= _FIRST_MOVES:
                yield before
            if number & (number - 1) == 0 or chances.min() < last_seen / 1.5:
                last_seen = chances.min()
                yield state.kept()
            if chances.min() < _NEGLIGIBLE and number > 4:
                return
            if idle and moves < _FIRST_MOVES:
                before = state.kept()
            earlier = chances

    def _around(self, state: Reached, lookahead: int, question: Audited) -> Iterator[NextRound]:
        n_experts, generator = self._n_experts, self._generator
        chances, bandit = chances_of(state.learner), is_bandit(state.learner)
        experts = (chances.argmin(), chances.argmax(), generator.integers(n_experts))
        sure = question.certain(np.arange(len(question.outcomes)))
        split = sure[np.arange(n_experts) % len(sure)]
        for expert in dict.fromkeys(map(int, experts)):
            profiles = [
                np.array([report] * n_experts) for report in (question.default_report, *sure)
            ]
            profiles += [split, random_reports(question, generator, n_experts)]
            for reports in profiles[: 1 if bandit and lookahead == 1 else None]:
                later = [
                    (
                        random_reports(question, generator, 1)[0].tolist(),
                        profiles[generator.integers(len(profiles))],
                    )
                    for _ in range(lookahead - 1)
                ]
                if chances[expert] > 0 or not bandit:
                    seen = state.learner, expert, reports, later
                    yield NextRound(*seen, history=state.history, question=question)


def random_reports(question: Audited, generator: np.random.Generator, size: int) -> Floats:
    """In hundredths, and spread evenly over all that can be said."""
    cuts = np.sort(generator.random((size, len(question.outcomes) - 1)).round(2))
    chances = np.diff(cuts, prepend=0, append=1).round(2)
    return question.reports_from(chances[:, ::-1])


def _gentle_step(learner: Any, hire: int, losses: Floats, chances: Floats) -> tuple[Any, list[Any]]:
    """An updated copy, with the losses scaled down if a weight would more than halve."""
    for scale in 0.25 ** np.arange(24):
        arguments = update_arguments(learner, hire, scale * losses)
        recorded = [np.asarray(argument).tolist() for argument in arguments]
        twin = copy.deepcopy(learner)
        twin.update(*arguments)
        if not is_bandit(learner) or chances_of(twin)[hire] >= chances[hire] / 2.01:
            break
    return twin, recorded
