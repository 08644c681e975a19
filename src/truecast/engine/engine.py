"""An event's life: join, hire, lock, resolve.

A pool is this engine and a log. A short backtest drives it through a record, and a long one plays
`compiled`, which gives the same results.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from truecast.consensus.family import Combined, Votes
from truecast.consensus.registry import FAMILIES
from truecast.core.arrays import Floats, Ints
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.draws import NO_DRAW, Draw
from truecast.mechanisms.mechanism import Attendance, Mechanism, Offer
from truecast.mechanisms.prices import Prices
from truecast.mechanisms.strategy import Heard, OnCredit, Strategy
from truecast.mechanisms.terms import Terms
from truecast.questions.question import VOID, Outcome, Question, Report
from truecast.questions.registry import question_from_dict, question_to_dict
from truecast.scoring.over_time import Span, Spells, Timeline, score_over_time
from truecast.scoring.standings import Totals


class Request(NamedTuple):
    """An event for which someone is to be hired."""

    question: Question
    #: Those who may be, in rising order.
    forecasters: Ints


class Answers(NamedTuple):
    """The reports that stand when an event locks. If it has hires, each needs one."""

    question: Question
    #: Their authors, in rising order.
    forecasters: Ints
    reports: Floats
    #: With one, the standings count every revision for as long as it stood.
    timeline: Timeline | None = None


class Forecast(NamedTuple):
    #: The reports weighted by credit or, if the event has hires, by seats.
    blend: Report
    #: None if the event has hires, or the engine or the question has no consensus.
    combined: Combined | None

    @property
    def consensus(self) -> Report:
        return self.combined.consensus if self.combined else self.blend


class Scores(NamedTuple):
    """How an event's forecasters did, as the standings count it."""

    forecasters: Ints
    losses: Floats
    #: Each loss, less the mean of them all.
    relative: Floats


@dataclass
class _Pending:
    """An event that has hires or has locked, and awaits its outcome."""

    question: Question
    #: Those who can win or lose. None if it has no stakes.
    present: Ints | None = None
    #: Each one's part of the seats, in the first replicate. None if everyone is heard.
    seats: Floats | None = None
    answers: Answers | None = None
    #: What the consensus was told and worked out at the lock, to learn from.
    lesson: tuple[Report, Floats] | None = None

    def to_dict(self) -> dict[str, Any]:
        answers = self.answers and self.answers[1:]
        return vars(self) | {"question": question_to_dict(self.question), "answers": answers}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "_Pending":
        question, answers = question_from_dict(saved["question"]), None
        if saved["answers"]:
            forecasters, reports, timeline = saved["answers"]
            timeline = timeline and Timeline._make([*timeline[:-1], Span(*timeline[-1])])
            answers = Answers(question, forecasters, reports, timeline)
        return cls(question, saved["present"], saved["seats"], answers, saved["lesson"])


class Engine:
    """Forecasters are numbered in the order that they join, and an event is any hashable name.

    Events that are hired for or locked together form a slate, and none affects another. Where a
    method takes `agreed` terms, it applies those and decides nothing, which is how a log replays.
    """

    def __init__(
        self, strategy: Strategy, prices: Prices | None = None, *, consensus: bool = True
    ) -> None:
        self.strategy, self.prices, self.totals = strategy, prices, Totals()
        self.families = {name: family() for name, family in FAMILIES.items() if consensus}
        #: By forecaster: their fee, and their number in the consensus.
        self._fees, self.seniority = np.zeros(0), np.zeros(0, dtype=np.int64)
        self._pending: dict[Hashable, _Pending] = {}

    def join(
        self, names: Sequence[str], weights: Floats | None = None, *, by_name: bool = False
    ) -> None:
        """`weights` divide all credit afresh. With `by_name`, the consensus takes them sorted."""
        count, before = len(names), len(self.seniority)
        self.strategy.join(count)
        self.totals.join(count)
        for family in self.families.values():
            family.join(count)
        if weights is not None:
            self.credit.start_from(weights)
        if self.prices:
            self._fees = np.append(self._fees, self.prices.of(names))
        order = sorted(range(count), key=names.__getitem__) if by_name else range(count)
        self.seniority = np.append(self.seniority, before + np.argsort(order))

    def leave(self, forecaster: int) -> None:
        """Their credit stays theirs until `release_leavers`."""
        self.credit.leave(forecaster)

    def release_leavers(self, still_to_stake: Iterable[int] = ()) -> None:
        """Share out the credit of those who have left and have nothing at stake."""
        self.credit.release_leavers(still_to_stake)

    def hire(
        self,
        slate: Mapping[Any, Request],
        draw: Draw = NO_DRAW,
        agreed: Mapping[Any, Terms] | None = None,
    ) -> dict[Any, Heard]:
        """Draw who is heard, before they answer, and take their stakes."""
        heard = self._stake(slate, draw, agreed)
        for event, (question, available) in slate.items():
            holders = heard[event].holders
            assert holders is not None
            seats = np.bincount(holders[:, 0], minlength=len(available)) / len(holders)
            self._pending[event] = _Pending(question, available, seats)
        return heard

    def lock(
        self, slate: Mapping[Any, Answers], agreed: Mapping[Any, Terms] | None = None
    ) -> dict[Any, Forecast]:
        """Take the reports, and the stakes on events with no hires. No report gives no forecast."""
        wagered = {event: each for event, each in slate.items() if event not in self._pending}
        heard, forecasts = self._stake(wagered, NO_DRAW, agreed), {}
        for event, answers in slate.items():
            pending = self._pending.setdefault(event, _Pending(answers.question))
            pending.answers, chances = answers, None
            if event in heard:
                pending.present, chances = answers.forecasters, heard[event].chances
            if len(answers.forecasters):
                blend, combined = forecasts[event] = self.forecast(event, answers, chances)
                pending.lesson = combined and (blend, combined.working)
        return forecasts

    def resolve(self, event: Hashable, outcome: Outcome) -> Scores | None:
        """Pay out, and learn. A void event gives back its stakes, and scores nobody."""
        pending = self._pending.pop(event, None)
        if outcome == VOID:
            if pending and pending.present is not None:
                self._on_credit.settle(event, None)
            return None
        assert pending and pending.answers, "only an event that has locked can be scored"
        question, answers = pending.question, pending.answers
        encoded = question.encode(outcome)
        losses = question.loss(answers.reports, encoded)
        if pending.present is not None:
            scored = self._scored(pending, _spread(pending, losses))
            self.strategy.settle(event, scored, question.side(encoded))
        if pending.lesson:
            blend, working = pending.lesson
            self.families[question.family].learn(self._votes(answers, blend), working, encoded)
        if scores := _scores(answers, losses, encoded):
            size = np.array(len(scores.forecasters))
            self.totals.add(*scores, size, question.max_loss)
        return scores

    # These change nothing.

    def offers(self, slate: Mapping[Any, Request | Answers], draw: Draw) -> dict[Any, Offer]:
        """The terms that `hire` or `lock` would set."""
        return self.mechanism.offers(self.credit, _attendances(slate), draw) if slate else {}

    def forecast(self, event: Hashable, answers: Answers, chances: Floats | None) -> Forecast:
        """What `lock` would give. `chances` are those of its offer, or None if it has hires."""
        question, forecasters, reports, _ = answers
        family = None if chances is None else self.families.get(question.family)
        if chances is None:
            hired = self._pending[event]
            assert hired.present is not None and hired.seats is not None
            chances = hired.seats[hired.present.searchsorted(forecasters)]
        # A lone report is kept to the last digit, though its share may round to just under 1.
        blend = question.blend(chances, reports) if len(reports) > 1 else reports[0].tolist()
        return Forecast(blend, family.forecast(self._votes(answers, blend)) if family else None)

    def scored(self, event: Hashable, outcome: Outcome, losses: Floats | None = None) -> Floats:
        """What the mechanism would be told of those present. `losses` may stand in for theirs."""
        pending = self._pending[event]
        if losses is None:
            assert pending.answers
            losses = _spread(pending, pending.question.loss_if(pending.answers.reports, outcome))
        return self._scored(pending, losses)

    def due(self, event: Hashable, outcome: Outcome, losses: Floats | None = None) -> Floats:
        """What each of those present would be paid, their own stake included."""
        if outcome == VOID:
            return self.credit.stakes_on(event)[:, 0]
        question = self._pending[event].question
        side = question.side(question.encode(outcome))
        return self.credit.due(event, self.scored(event, outcome, losses), side)[:, 0]

    @property
    def credit(self) -> Credit:
        return self._on_credit.credit

    @property
    def mechanism(self) -> Mechanism:
        return self._on_credit.mechanism

    @property
    def _on_credit(self) -> OnCredit:
        assert isinstance(self.strategy, OnCredit), "a comparison rule has no credit"
        return self.strategy

    def _stake(
        self, slate: Mapping[Any, Request | Answers], draw: Draw, agreed: Mapping[Any, Terms] | None
    ) -> dict[Any, Heard]:
        if agreed is not None:
            return self._on_credit.lock_on(agreed) if agreed else {}
        answered = {event: each for event, each in slate.items() if len(each.forecasters)}
        return self.strategy.lock(_attendances(answered), draw) if answered else {}

    def _scored(self, pending: _Pending, losses: Floats) -> Floats:
        bounded = losses / pending.question.max_loss
        return self.prices.scored(bounded, self._fees[pending.present]) if self.prices else bounded

    def _votes(self, answers: Answers, blend: Report) -> Votes:
        numbers = self.seniority[answers.forecasters]
        order = numbers.argsort()
        return Votes(answers.question, numbers[order], answers.reports[order], blend)

    # Saving, as JSON with arrays in it.

    def to_dict(self) -> dict[str, Any]:
        return {
            "credit": self.credit.to_dict(),
            "mechanism": self.mechanism.learned(),
            "fees": self._fees,
            "seniority": self.seniority,
            "totals": self.totals.sums,
            "families": [family.learned() for family in self.families.values()],
            "pending": [(event, each.to_dict()) for event, each in self._pending.items()],
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        """Fill a new engine, which has the same rule and prices, from `to_dict`."""
        self.credit.restore(saved["credit"], self.mechanism.terms_type)
        self.mechanism.restore(saved["mechanism"])
        self._fees, self.seniority = saved["fees"], saved["seniority"]
        self.totals.sums = saved["totals"]
        for family, learned in zip(self.families.values(), saved["families"], strict=True):
            family.restore(learned)
        self._pending = {event: _Pending.from_dict(each) for event, each in saved["pending"]}


def _attendances(slate: Mapping[Any, Request | Answers]) -> dict[Any, Attendance]:
    return {event: Attendance(x.forecasters, x.question.n_sides) for event, x in slate.items()}


def _spread(pending: _Pending, losses: Floats) -> Floats:
    """From those who answered to all who are present. Terms read no loss but a hire's."""
    assert pending.present is not None and pending.answers
    if len(losses) == len(pending.present):
        return losses
    spread = np.zeros(len(pending.present))
    spread[pending.present.searchsorted(pending.answers.forecasters)] = losses
    return spread


def _scores(answers: Answers, losses: Floats, encoded: float) -> Scores | None:
    if answers.timeline:
        authors, made, ended, reports, span = answers.timeline
        spells = Spells(authors, made, ended, answers.question.loss(reports, encoded))
        scored = score_over_time(spells, span)
        return Scores(scored.authors, scored.losses, scored.relative)
    if not len(losses):
        return None
    return Scores(answers.forecasters, losses, losses - losses.sum() / len(losses))
