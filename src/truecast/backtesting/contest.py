"""Scores the baselines and the learners, each against the baseline that it would replace."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from truecast.backtesting.blends import Blends, default_eta, play_blends
from truecast.backtesting.calendar import Calendar
from truecast.backtesting.intervals import ROUNDING, mean_interval, paired, reach_of_luck, widened
from truecast.backtesting.open_events import OpenForecast
from truecast.backtesting.replay import (
    Played,
    play_blend,
    play_hiring,
    scored_blend,
    usual_attendance,
)
from truecast.core.arrays import Floats, Ints
from truecast.core.errors import InputError
from truecast.core.progress import Progress
from truecast.learners.registry import ChosenRule, choose
from truecast.mechanisms.registry import make_strategy
from truecast.mechanisms.tuning import Tuner
from truecast.questions.options import scaled
from truecast.questions.question import Question
from truecast.tables.record import Record

CONSENSUS, MEAN, MEDIAN, RANDOM_HIRE = "consensus", "mean", "median", "random-hire"


@dataclass(frozen=True, eq=False)
class Scored:
    name: str
    #: The name with any parameters that the user gave, which tells apart two runs of one rule.
    label: str
    played: Played
    parameters: dict[str, float]
    truthful: bool | None = None
    baseline: str | None = None
    #: For each event, this strategy's loss less its baseline's.
    differences: Floats | None = None
    interval: tuple[float, float] | None = None

    @property
    def brier(self) -> float:
        return float(self.played.losses.mean())

    @property
    def difference(self) -> float | None:
        return None if self.differences is None else float(self.differences.mean())

    @property
    def gain_percent(self) -> float | None:
        return self.as_gain(self.difference or 0.0)

    def as_gain(self, difference: float) -> float | None:
        """The percentage of the baseline's error that is saved. None if it had none to save."""
        if not difference:
            return 0.0
        baseline = self.brier - (self.difference or 0.0)
        return -100 * difference / baseline if baseline > ROUNDING else None

    def to_dict(self) -> dict[str, Any]:
        keys = ("name", "parameters", "brier", "truthful", "baseline", "difference")
        interval = self.interval and list(self.interval)
        return {key: copy(getattr(self, key)) for key in keys} | {"interval": interval}


class Contest(NamedTuple):
    baselines: list[Scored]
    learners: list[Scored]
    consensus: Scored
    #: Empty unless they were asked for.
    members: list[Scored]
    #: The run whose weights the leaderboard shows.
    wsu: Scored
    open: list[OpenForecast]
    #: Why each learner that is absent could not run.
    not_run: dict[str, str]
    warnings: list[str]
    anything_to_learn: bool

    @property
    def mean(self) -> Scored:
        return self.baselines[0]


def _against(record: Record, baseline: Scored, scored: Scored) -> Scored:
    differences = paired(scored.played.losses, baseline.played.losses)
    interval = mean_interval(differences, record.slates)
    return replace(scored, baseline=baseline.name, differences=differences, interval=interval)


def score_consensus(record: Record, blends: Blends) -> Scored:
    """Against the plain mean. The advice rests on this interval, so it is the more cautious one."""
    mean = Scored(MEAN, MEAN, blends.mean, {})
    scored = _against(record, mean, Scored(CONSENSUS, CONSENSUS, blends.consensus, {}))
    if scored.interval is None or scored.difference is None:
        return scored
    assert blends.consensus.forecasts is not None
    reach = reach_of_luck(blends.consensus.forecasts, record.means, record.happened, record.slates)
    return replace(scored, interval=widened(scored.interval, scored.difference, reach))


def _medians(question: Question, reports: Floats, sizes: Ints) -> Floats:
    """Each option's, scaled to add up to 1. If all are 0, the options have equal chances."""
    events, firsts = np.repeat(np.arange(len(sizes)), sizes), np.cumsum(sizes) - sizes

    def median(chances: Floats) -> Floats:
        ordered = chances[np.lexsort((chances, events))]
        medians: Floats = (ordered[firsts + (sizes - 1) // 2] + ordered[firsts + sizes // 2]) / 2
        return medians

    if reports.ndim == 1:
        return median(reports)
    medians = np.column_stack(list(map(median, reports.T)))
    return scaled(np.where(medians.any(axis=1, keepdims=True), medians, 1.0))


def run_contest(
    record: Record, choices: Sequence[ChosenRule], seed: int, progress: Progress, *, members: bool
) -> Contest:
    calendar = Calendar(record)
    wsu_choice = next((choice for choice in choices if choice.rule.name == "wsu"), choose("wsu"))
    blends = play_blends(calendar, wsu_choice, progress)
    mean = Scored(MEAN, MEAN, blends.mean, {})
    random_hire = Scored(RANDOM_HIRE, RANDOM_HIRE, Played(record.event_means(record.losses)), {})

    def against_mean(name: str, played: Played) -> Scored:
        return _against(record, mean, Scored(name, name, played, {}))

    def tick(choice: ChosenRule, fraction: float) -> None:
        progress(f"Playing {choice}", fraction, 1)

    own_eta = default_eta(calendar)
    # The comparisons take wsu's η, so that a difference from it is the price of truthfulness.
    shared_eta = wsu_choice.given.get("eta", own_eta)
    horizon, attendances = len(record.events), np.unique(record.sizes)[::-1].tolist()

    learners, not_run, warnings = [], {}, list[str]()
    for choice in choices:
        rule = choice.rule
        tuner = Tuner(choice, horizon, own_eta if rule is wsu_choice.rule else shared_eta)
        try:
            warnings += tuner.warnings(attendances)
        except InputError as error:
            if choice is choices[0]:
                raise
            not_run[str(choice)] = str(error)
            continue
        if choice is wsu_choice:
            played = blends.wsu
        elif rule.bandit:
            played = play_hiring(calendar, tuner, seed, partial(tick, choice))
        else:
            played = play_blend(calendar, make_strategy(tuner), partial(tick, choice))
        rates = tuner.rates(usual_attendance(record))
        tick(choice, 1)
        scored = Scored(rule.name, str(choice), played, rule.describe(rates), rule.truthful)
        learners.append(_against(record, random_hire if rule.bandit else mean, scored))

    median = against_mean(MEDIAN, scored_blend(record, record.for_each_event(_medians)))
    return Contest(
        baselines=[mean, median, random_hire],
        learners=learners,
        consensus=score_consensus(record, blends),
        members=[against_mean(*member) for member in blends.members.items()] if members else [],
        wsu=against_mean("wsu", blends.wsu),
        open=blends.open,
        not_run=not_run,
        warnings=warnings,
        anything_to_learn=calendar.anything_to_learn,
    )
