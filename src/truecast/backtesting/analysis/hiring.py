"""Scores hiring rules, each against as many seats drawn at random."""

from truecast.backtesting.analysis.scored import RANDOM_HIRE, Scored, against, priced
from truecast.backtesting.replay.hiring_runs import Market
from truecast.backtesting.replay.learners import known_truthful
from truecast.backtesting.replay.played import usual_attendance
from truecast.core.progress import Progress
from truecast.learners.registry import ChosenRule
from truecast.mechanisms.tuning import Tuner


class HiringScorer:
    def __init__(self, market: Market, progress: Progress) -> None:
        self._market, self._record, self._progress = market, market.record, progress

    def at_random(self, seats: int, *, with_spread: bool = False) -> Scored:
        name = RANDOM_HIRE if seats == 1 else f"{RANDOM_HIRE}:seats={seats}"
        played = (self._market.with_spread if with_spread else self._market.at_random)(seats)
        return priced(Scored(name, name, played, {}), self._market.error_cost)

    def against_random(self, scored: Scored, seats: int) -> Scored:
        return against(self._record, self.at_random(seats), priced(scored, self._market.error_cost))

    def score(self, choice: ChosenRule) -> Scored:
        rule, tuner, task = (
            choice.rule,
            Tuner(choice, len(self._record.events)),
            f"Playing {choice}",
        )
        parameters = rule.describe(tuner.rates(usual_attendance(self._record)))
        played = self._market.by_rule(tuner, lambda done: self._progress(task, done, 1))
        truthful = known_truthful(rule, self._market.calendar)
        scored = Scored(rule.name, str(choice), played, parameters, truthful)
        return self.against_random(scored, tuner.seats)
