"""The learners that a backtest is asked for, and how it plays those with no mechanism."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count
from typing import Any, TypeAlias

from truecast.backtesting.replay.hiring_runs import Market
from truecast.backtesting.replay.played import Played, play_blend
from truecast.core.errors import InputError
from truecast.core.text import listed
from truecast.engine.calendar import Calendar
from truecast.kernels.streams import replicate_seed
from truecast.learners.candidates import Candidate, candidate_for
from truecast.learners.interface import is_bandit
from truecast.learners.learner import is_compiled, rule_of
from truecast.learners.registry import ChosenRule, all_rules, choose, name_of
from truecast.learners.rule import Rule
from truecast.mechanisms.registry import can_run_live, check_runnable

#: A built-in rule that has a mechanism, or any other learner.
Chosen: TypeAlias = ChosenRule | Candidate


def chosen_learners(learners: Any) -> dict[str, Chosen]:
    """By label. A name that is given twice runs once, but two objects are never the same rule."""
    if isinstance(learners, str) or not isinstance(learners, Iterable):
        learners = [] if learners is None else [learners]
    found: dict[str, Chosen] = {}
    for learner in learners:
        if name_of(learner) is not None:
            choice = choose(learner)
            check_runnable(choice)
            found[str(choice)] = choice
            continue
        if not (isinstance(learner, str) or callable(learner) or hasattr(learner, "update")):
            raise InputError(f"there is no learner {learner!r:.80}. Give a name or a class")
        candidate = candidate_for(learner)
        first = f"own {candidate}" if candidate.name in all_rules() else str(candidate)
        labels = (f"{first} ({n})" if n > 1 else first for n in count(1))
        found[next(label for label in labels if label not in found)] = candidate
    return found


def known_truthful(rule: Rule | None, calendar: Calendar) -> bool | None:
    """Only a mechanism is known to stay truthful with absences and overlapping events."""
    if rule is None:
        return None
    record = calendar.record
    is_plain = (record.sizes == len(record.forecasters)).all() and calendar.unsettled.max() == 1
    return rule.truthful if can_run_live(rule) or is_plain or not rule.truthful else None


class StandaloneLearner:
    """A learner that keeps its own weights, where a mechanism would use credit."""

    def __init__(self, candidate: Candidate, market: Market) -> None:
        self._candidate, self._market, self._built = candidate, market, count()
        self._first = self._build()
        self.is_bandit = is_bandit(self._first)
        self.parameters = candidate.parameters_of(self._first)
        rule = rule_of(self._first) if is_compiled(self._first) else None
        # It runs as a learner here, even if its rule has a mechanism.
        self.truthful = known_truthful(rule and replace(rule, runs_as=None), market.calendar)

    def _build(self) -> Any:
        record, seed = (
            self._market.record,
            replicate_seed(self._market.seed, next(self._built), "rule"),
        )
        return self._candidate.build(len(record.forecasters), len(record.events), seed)

    def play(self, tick: Callable[[float], None]) -> Played:
        from truecast.mechanisms.whole_roster import WholeRosterBlend, WholeRosterHiring

        if self.is_bandit:
            return self._market.hiring(
                lambda replicates: WholeRosterHiring([self._build() for _ in range(replicates)]),
                tick,
            )
        return play_blend(self._market.calendar, WholeRosterBlend(self._first), tick)

    def warnings(self, label: str) -> list[str]:
        if not self._candidate.is_instance:
            return []
        order = listed(self._market.record.forecasters)
        return [f"{label} takes the forecasters in the order in which they first appear: {order}."]
