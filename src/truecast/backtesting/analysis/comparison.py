"""Scores the consensus and the learners, each against the baseline that it would replace."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from truecast.backtesting.analysis.hiring import HiringScorer
from truecast.backtesting.analysis.scored import CONSENSUS, MEAN, MEDIAN, Scored, against
from truecast.backtesting.replay.blends import Blends, OpenForecast, default_eta, play_blends
from truecast.backtesting.replay.hiring_runs import Market
from truecast.backtesting.replay.learners import Chosen, StandaloneLearner, known_truthful
from truecast.backtesting.replay.played import Played, Purchases, scored_blend
from truecast.backtesting.replay.playing import play_blending_rule
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.progress import Progress
from truecast.engine.record import Record
from truecast.learners.registry import ChosenRule, choose
from truecast.mechanisms.mechanism import on_faded
from truecast.mechanisms.tuning import DEFAULT_ALPHA, Tuner
from truecast.reporting.glossary import combined
from truecast.scoring.intervals import reach_of_luck, widened, within


class Comparison(NamedTuple):
    consensus: Scored
    #: The run whose weights the leaderboard shows.
    credit_blend: Scored
    #: The plain mean or, where any event is a number, the median.
    baseline: Scored
    #: Whether learners were named. If not, wsu is the only one, and is shown as the credit blend.
    compares_rules: bool
    learners: list[Scored]
    #: That baseline, then the other one and hiring at random, where those are needed.
    baselines: list[Scored]
    #: Empty unless they were asked for.
    members: list[Scored]
    buying_everything: Purchases
    open: list[OpenForecast]
    #: Why each learner that is absent could not run.
    not_run: dict[str, str]
    warnings: list[str]
    anything_to_learn: bool

    @property
    def strategies(self) -> list[Scored]:
        return [*self.baselines, *self.learners]

    @property
    def forecasts(self) -> dict[str, Scored]:
        """The three combined forecasts, by the names that people read."""
        names = (term.name for term in combined(self.baseline.name).values())
        return dict(zip(names, (self.consensus, self.credit_blend, self.baseline), strict=True))

    @property
    def over_the_baseline(self) -> dict[str, Scored]:
        """The two of those that are compared with the third."""
        return {name: each for name, each in self.forecasts.items() if each.baseline}


def _baseline(record: Record, blends: Blends) -> Scored:
    return Scored(record.baseline, record.baseline, blends.baseline, {})


def score_consensus(record: Record, blends: Blends) -> Scored:
    """Against the baseline. The advice rests on this interval, so it is the more cautious one."""
    scored = against(
        record, _baseline(record, blends), Scored(CONSENSUS, CONSENSUS, blends.consensus, {})
    )
    if scored.interval is None or scored.difference is None:
        return scored
    reach = reach_of_luck(scored.forecasts, record.baselines, record.happened, record.slates)
    interval = widened(scored.interval, scored.difference, reach)
    return replace(scored, interval=within(interval, record.max_loss))


def fading_warnings(record: Record, choice: ChosenRule, played: Played) -> Iterator[str]:
    if played.faded and choice.rule.takes_levy:
        finding = on_faded([record.forecasters[number] for number in played.faded])
        levied = choice._replace(given=choice.given | {"alpha": DEFAULT_ALPHA})
        yield f"{choice}: {finding}. Try {named('learner', str(levied))}."


def compare(
    market: Market,
    chosen: Mapping[str, Chosen],
    progress: Progress,
    *,
    members: bool,
) -> Comparison:
    calendar, record, hiring = market.calendar, market.record, HiringScorer(market, progress)
    choices = [each for each in chosen.values() if isinstance(each, ChosenRule)]
    wsu_choice = next((each for each in choices if each.rule.name == "wsu"), choose("wsu"))
    blends = play_blends(calendar, wsu_choice, progress)
    baseline = _baseline(record, blends)

    def against_baseline(name: str, played: Played) -> Scored:
        return against(record, baseline, Scored(name, name, played, {}))

    def tick(label: str, fraction: float) -> None:
        progress(f"Playing {label}", fraction, 1)

    def score_blend(choice: ChosenRule, tuner: Tuner) -> Scored:
        rule, played, ticking = choice.rule, blends.wsu, partial(tick, str(choice))
        if rule.lottery:  # It follows one forecaster, but hears from all, and so buys nothing.
            free = Market(calendar, None, market.seed)
            played = Played(free.by_rule(tuner, ticking).losses)
        elif choice is not wsu_choice:
            played = play_blending_rule(calendar, tuner, ticking)
        about = rule.describe(tuner.fixed_rates), known_truthful(rule, calendar)
        return against(record, baseline, Scored(rule.name, str(choice), played, *about))

    def score_standalone(name: str, label: str, learner: StandaloneLearner) -> Scored:
        played = learner.play(partial(tick, label))
        scored = Scored(name, label, played, learner.parameters, learner.truthful)
        if learner.is_bandit:
            return hiring.against_random(scored, 1)
        return against(record, baseline, scored)

    own_eta = default_eta(calendar)
    # Other blends take wsu's η, so that a difference from it is the price of truthfulness.
    shared_eta = wsu_choice.given.get("eta", own_eta)
    horizon, attendances = len(record.events), np.unique(record.sizes)[::-1].tolist()

    learners, not_run, seats_hired = list[Scored](), {}, set[int]()
    warnings = list(fading_warnings(record, wsu_choice, blends.wsu))
    for label, choice in chosen.items():
        try:
            if isinstance(choice, ChosenRule):
                eta = own_eta if choice.rule is wsu_choice.rule else shared_eta
                tuner = Tuner(choice, horizon, eta)
                warnings += tuner.warnings(attendances)
                scored = hiring.score(choice) if choice.rule.bandit else score_blend(choice, tuner)
                warnings += fading_warnings(record, choice, scored.played)
                seats = tuner.seats
            else:
                standalone, seats = StandaloneLearner(choice, market), 1
                warnings += standalone.warnings(label)
                scored = score_standalone(choice.name, label, standalone)
        except InputError as error:
            if not learners:
                raise
            not_run[label] = str(error)
            warnings.append(f"{label} could not run: {error}.")
            continue
        learners.append(scored)
        if scored.played.purchases:
            seats_hired.add(seats)
        tick(label, 1)

    baselines, everything = [baseline], market.everything()
    if chosen:
        other = (MEDIAN, record.medians) if record.baseline == MEAN else (MEAN, record.means)
        baselines.append(against_baseline(other[0], scored_blend(record, other[1])))
    if chosen or everything.cost is not None:
        for seats in sorted({1, *seats_hired}):
            baselines.append(hiring.at_random(seats, with_spread=seats in seats_hired))
    return Comparison(
        consensus=score_consensus(record, blends),
        credit_blend=against_baseline("wsu", blends.wsu),
        baseline=baseline,
        compares_rules=bool(chosen),
        learners=learners or [score_blend(wsu_choice, Tuner(wsu_choice, horizon, own_eta))],
        baselines=baselines,
        members=[against_baseline(*member) for member in blends.members.items()] if members else [],
        buying_everything=everything,
        open=blends.open,
        not_run=not_run,
        warnings=list(dict.fromkeys(warnings)),
        anything_to_learn=calendar.anything_to_learn,
    )
