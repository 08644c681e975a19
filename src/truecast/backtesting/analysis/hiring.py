"""Scores hiring rules, each against as many seats drawn at random, and finds the frontier."""

from dataclasses import replace
from typing import NamedTuple

from truecast.backtesting.analysis.scored import RANDOM_HIRE, Scored, against, priced
from truecast.backtesting.replay.hiring_runs import Market
from truecast.backtesting.replay.learners import known_truthful
from truecast.backtesting.replay.played import usual_attendance
from truecast.core.progress import Progress
from truecast.learners.registry import ChosenRule
from truecast.mechanisms.tuning import Tuner

FRONTIER_SEATS = (1, 2, 3, 5, 8)


class Point(NamedTuple):
    seats: int
    panel: Scored
    at_random: Scored


class Frontier(NamedTuple):
    points: list[Point]
    #: The plain mean, with every forecast bought.
    everything: Scored
    n_forecasters: int


class HiringScorer:
    def __init__(self, market: Market, progress: Progress) -> None:
        self._market, self._record, self._progress = market, market.record, progress
        #: By the name and the parameters, so that the frontier does not play a panel again.
        self._scored: dict[str, Scored] = {}

    def at_random(self, seats: int, *, with_spread: bool = False) -> Scored:
        name = RANDOM_HIRE if seats == 1 else f"{RANDOM_HIRE}:seats={seats}"
        played = (self._market.with_spread if with_spread else self._market.at_random)(seats)
        return priced(Scored(name, name, played, {}), self._market.error_cost)

    def against_random(self, scored: Scored, seats: int) -> Scored:
        return against(self._record, self.at_random(seats), priced(scored, self._market.error_cost))

    def score(self, choice: ChosenRule) -> Scored:
        rule, tuner = choice.rule, Tuner(choice, len(self._record.events))
        parameters = rule.describe(tuner.rates(usual_attendance(self._record)))
        key = str(ChosenRule(rule, parameters) if tuner.is_fixed else choice)
        if key not in self._scored:
            task = f"Playing {choice}"
            played = self._market.by_rule(tuner, lambda done: self._progress(task, done, 1))
            truthful = known_truthful(rule, self._market.calendar)
            scored = Scored(rule.name, key, played, parameters, truthful)
            self._scored[key] = self.against_random(scored, tuner.seats)
        return replace(self._scored[key], label=str(choice))

    def frontier(self, panel: ChosenRule, mean: Scored) -> Frontier:
        """The panels differ from the given one only in their seats."""
        n_forecasters = len(self._record.forecasters)
        points = [
            Point(
                n, self.score(panel._replace(given=panel.given | {"seats": n})), self.at_random(n)
            )
            for n in FRONTIER_SEATS
            if n <= n_forecasters
        ]
        everything = replace(mean, played=mean.played._replace(purchases=self._market.everything()))
        return Frontier(points, priced(everything, self._market.error_cost), n_forecasters)
