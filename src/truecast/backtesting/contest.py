"""Scores the baselines and the learners, each against the baseline that it would replace."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from truecast.backtesting.intervals import mean_interval, paired
from truecast.backtesting.replay import Calendar, Played, play_blend, play_hiring, usual_attendance
from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.core.progress import Progress
from truecast.learners.registry import ChosenRule, choose
from truecast.mechanisms.blending import stake_fraction
from truecast.mechanisms.tuning import DEFAULT_ETA, Tuner
from truecast.tables.record import Record

MEAN, MEDIAN, RANDOM_HIRE = "mean", "median", "random-hire"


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

    def to_dict(self) -> dict[str, Any]:
        keys = ("name", "parameters", "brier", "truthful", "baseline", "difference")
        interval = self.interval and list(self.interval)
        return {key: copy(getattr(self, key)) for key in keys} | {"interval": interval}


class Contest(NamedTuple):
    baselines: list[Scored]
    learners: list[Scored]
    #: The run whose weights the leaderboard shows.
    wsu: Played
    #: Why each learner that is absent could not run.
    not_run: dict[str, str]
    warnings: list[str]
    anything_to_learn: bool


def _medians(record: Record) -> Floats:
    ordered = record.reports[np.lexsort((record.reports, record.event_of))]
    firsts, sizes = record.starts[:-1], record.sizes
    medians: Floats = (ordered[firsts + (sizes - 1) // 2] + ordered[firsts + sizes // 2]) / 2
    return medians


def run_contest(
    record: Record, choices: Sequence[ChosenRule], seed: int, progress: Progress
) -> Contest:
    calendar = Calendar(record)
    means, medians = record.event_means(record.reports), _medians(record)
    references = {
        MEAN: Played(record.question.loss(means, record.outcomes), means),
        RANDOM_HIRE: Played(record.event_means(record.losses)),
    }

    def against(baseline: str, scored: Scored) -> Scored:
        differences = paired(scored.played.losses, references[baseline].losses)
        interval = mean_interval(differences, record.slates)
        return replace(scored, baseline=baseline, differences=differences, interval=interval)

    def tick(choice: ChosenRule, fraction: float) -> None:
        progress(f"Playing {choice}", fraction, 1)

    wsu_choice = next((choice for choice in choices if choice.rule.name == "wsu"), choose("wsu"))
    default_eta = stake_fraction(DEFAULT_ETA, float(np.median(calendar.unsettled)))
    # The comparisons take wsu's η, so that a difference from it is the price of truthfulness.
    shared_eta = wsu_choice.given.get("eta", default_eta)
    horizon, attendances = len(record.events), np.unique(record.sizes)[::-1].tolist()
    wsu = play_blend(calendar, Tuner(wsu_choice, horizon, default_eta), partial(tick, wsu_choice))

    learners, not_run, warnings = [], {}, list[str]()
    for choice in choices:
        rule = choice.rule
        tuner = Tuner(choice, horizon, default_eta if rule is wsu_choice.rule else shared_eta)
        try:
            warnings += tuner.warnings(attendances)
        except InputError as error:
            if choice is choices[0]:
                raise
            not_run[str(choice)] = str(error)
            continue
        if choice is wsu_choice:
            played = wsu
        elif rule.bandit:
            played = play_hiring(calendar, tuner, seed, partial(tick, choice))
        else:
            played = play_blend(calendar, tuner, partial(tick, choice))
        rates = tuner.rates(usual_attendance(record))
        tick(choice, 1)
        scored = Scored(rule.name, str(choice), played, rule.describe(rates), rule.truthful)
        learners.append(against(RANDOM_HIRE if rule.bandit else MEAN, scored))

    median = Played(record.question.loss(medians, record.outcomes), medians)
    baselines = [
        Scored(MEAN, MEAN, references[MEAN], {}),
        against(MEAN, Scored(MEDIAN, MEDIAN, median, {})),
        Scored(RANDOM_HIRE, RANDOM_HIRE, references[RANDOM_HIRE], {}),
    ]
    return Contest(baselines, learners, wsu, not_run, warnings, calendar.anything_to_learn)
