"""What an `Ensemble` keeps besides its engine: the roster, its fees, and the events in hand."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.names import MAX_FORECASTERS
from truecast.core.text import listed
from truecast.engine.alerts import RECENT_EVENTS
from truecast.engine.engine import Engine
from truecast.engine.events import Answers, Request
from truecast.ensemble.value import MAX_ROSTER, ValueHiring
from truecast.mechanisms.draws import Draw
from truecast.mechanisms.prices import Prices
from truecast.mechanisms.registry import make_strategy
from truecast.mechanisms.tuning import DEFAULT_HORIZON, Tuner, as_recorded
from truecast.questions.number import Number, check_can_hire, check_can_share
from truecast.questions.question import VOID, Outcome, Question, Report
from truecast.questions.registry import question_from_dict, question_to_dict
from truecast.questions.yes_no import YES_NO


@dataclass(slots=True)
class Event:
    name: str
    asked: list[str]
    #: Which step of the team's it was last forecast at.
    turn: int = 0
    answers: Answers | None = None
    outcome: Outcome | None = None

    def to_dict(self) -> dict[str, Any]:
        answers = self.answers and [question_to_dict(self.answers.question), self.answers[1:]]
        plain = {name: getattr(self, name) for name in ("name", "asked", "turn", "outcome")}
        return plain | {"answers": answers}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        event = cls(**saved)
        if event.answers:
            question, rest = saved["answers"]
            event.answers = Answers.restored(question_from_dict(question), rest)
        return event


class Team:
    """Its callers have checked the names and reports. A refusal here still changes nothing."""

    def __init__(self, learner: str, by_value: bool, prices: Prices | None, seed: int) -> None:
        """`learner` is as a pool's log would record it, so that later defaults do not change it."""
        self.learner, self.prices, self.seed = learner, prices, seed
        strategy = make_strategy(Tuner(as_recorded(learner), DEFAULT_HORIZON))
        self.engine, self.value = Engine(strategy), ValueHiring() if by_value else None
        self.has_numbers = False
        #: Everyone who has ever joined, and whether they are on the roster now.
        self.is_member: dict[str, bool] = {}
        #: In the engine. As in a backtest, nobody is there until they first take part.
        self.numbers: dict[str, int] = {}
        self.hired, self.owed = Counter[str](), dict[str, float]()
        self.open: dict[str, Event] = {}
        self.recent: deque[Event] = deque(maxlen=RECENT_EVENTS)
        #: The first event that it forecast, and its reports, by which its files are known.
        self.origin: list[Any] | None = None
        self.steps = self.draws = self.n_scored = 0
        self._give_engine_prices()

    @property
    def roster(self) -> list[str]:
        return [name for name, is_member in self.is_member.items() if is_member]

    @property
    def has_seats(self) -> bool:
        return self.engine.mechanism.hires

    def change(self, members: Mapping[str, bool], prices: Prices | None) -> None:
        """Someone who leaves is only absent, and so comes back to their record."""
        is_member = self.is_member | dict(members)
        if len(is_member) > MAX_FORECASTERS:
            raise InputError(
                f"an ensemble can hold {MAX_FORECASTERS:,} forecasters, leavers included"
            )
        if self.value and sum(is_member.values()) > MAX_ROSTER:
            raise InputError(f'hire="value" takes at most {MAX_ROSTER} forecasters at once')
        if prices:
            prices.of(list(is_member))
        self.is_member, self.prices, self.steps = is_member, prices, self.steps + 1
        self._give_engine_prices()
        if self.value and prices:
            self.value.change(self.roster, prices)

    def _give_engine_prices(self) -> None:
        if self.prices and self.has_seats:
            self.engine.reprice(self.prices, list(self.numbers))

    def choose(self, name: str) -> Event:
        if name in self.open:
            return self.open[name]
        if not (asked := self.roster):
            raise InputError("there is nobody to ask. Forecasters must join first")
        if self.value:
            asked = self.value.choose(self._random().random())
        elif self.has_seats:
            self.engine.mechanism.tuner.rates(len(asked))  # Refuses any that do not suit so many.
            present, random = self._enrolled(asked), self._random()
            # The question comes with the reports. Until then it sets only a sole hire's par.
            draw = Draw(lambda count: random.random((count, 1)))
            self.engine.hire({name: Request(YES_NO, present)}, draw)
            hired = set(present[self.engine.credit.terms[name].hired].tolist())
            asked = [each for each in asked if self.numbers[each] in hired]
        return self._ask(name, asked)

    def _random(self) -> np.random.Generator:
        self.draws += 1
        return np.random.default_rng([self.seed, self.draws])

    def _ask(self, name: str, forecasters: Iterable[str]) -> Event:
        """Each is charged for once, at the price of the moment."""
        event, self.steps = self.open.setdefault(name, Event(name, [])), self.steps + 1
        already = set(event.asked)
        for each in (each for each in forecasters if each not in already):
            event.asked.append(each)
            self.hired[each] += 1
            if self.prices:
                self.owed[each] = self.owed.get(each, 0.0) + self.prices.fees[each]
        return event

    def _enrolled(self, names: Sequence[str]) -> Ints:
        """Their numbers, in rising order."""
        if newcomers := sorted(name for name in names if name not in self.numbers):
            self.engine.join(newcomers)
            self.numbers |= {name: len(self.numbers) + n for n, name in enumerate(newcomers)}
        return np.array(sorted(self.numbers[name] for name in names), dtype=np.int64)

    def predict(
        self, name: str, question: Question, given: Mapping[str, Report | None]
    ) -> Report | None:
        said = {who: report for who, report in given.items() if report is not None}
        self._check_were_asked(name, said)
        self._check_question(name, question)
        if name not in self.open:
            self._ask(name, filter(self.is_member.get, given) if self.value else self.roster)
        event = self._ask(name, said)
        if event.answers and not self.has_seats:  # This takes its place, so its stakes come back.
            self.engine.resolve(name, VOID)
        heard = event.asked if self.has_seats else list(said)
        authors = self._enrolled(heard)
        heard = sorted(heard, key=self.numbers.__getitem__)
        answers = Answers.from_given(
            question, authors, list(map(said.get, heard)), question.default_report
        )
        if self.value and self.prices:
            self.value.note(event.asked, said, self.prices)
        self.origin = self.origin or [name, heard, answers.reports.tolist()]
        event.turn, event.answers = self.steps, answers
        self.has_numbers |= isinstance(question, Number)
        forecast = self.engine.lock({name: answers}).get(name)
        return forecast.consensus if forecast else None

    def _check_question(self, name: str, question: Question) -> None:
        if self.has_seats:
            check_can_hire(question)
        for other in chain(self.open.values(), (x for x in self.recent if x.outcome is not None)):
            if other.answers and other.name != name:  # One will do, since all have been checked.
                return check_can_share(question, other.answers.question, (other.name, name))
        return None

    def _check_were_asked(self, name: str, authors: Iterable[str]) -> None:
        asked = set(self.open[name].asked if name in self.open else ())
        if self.has_seats and not asked:
            raise InputError(f"nobody is hired for {name!r}. Call `choose` first")
        others = [each for each in authors if each not in asked]
        if self.has_seats and others:
            raise InputError(
                f"only {listed(sorted(asked))} may answer {name!r}, and not {listed(others)}"
            )
        if gone := [each for each in others if not self.is_member[each]]:
            raise InputError(f"{listed(gone)} left, and must join again to answer {name!r}")

    def resolve(self, event: Event, outcome: Outcome) -> None:
        self.n_scored += self.engine.resolve(event.name, outcome) is not None
        del self.open[event.name]
        self.steps += 1
        if not event.answers:
            return
        self.recent.append(event)
        if outcome != VOID:
            event.outcome = outcome
            if self.value and self.prices and len(event.answers.forecasters):
                question, authors, reports, *_ = event.answers
                names = list(self.numbers)
                said = dict(zip((names[each] for each in authors), reports, strict=True))
                self.value.learn(event.asked, question, said, question.encode(outcome), self.prices)

    def to_dict(self) -> dict[str, Any]:
        return {
            "learner": self.learner,
            "prices": self.prices and vars(self.prices),
            "seed": self.seed,
            "members": list(self.is_member.items()),
            "numbered": list(self.numbers),
            "hired": self.hired,
            "owed": self.owed,
            **{name: getattr(self, name) for name in ("origin", "steps", "draws", "n_scored")},
            "has_numbers": self.has_numbers,
            "open": [event.to_dict() for event in self.open.values()],
            "recent": [event.to_dict() for event in self.recent],
            "value": self.value and self.value.to_dict(),
            "engine": self.engine.to_dict(),
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        prices = saved["prices"] and Prices(**saved["prices"])
        team = cls(saved["learner"], bool(saved["value"]), prices, saved["seed"])
        team.is_member = dict(saved["members"])
        team.numbers = {name: number for number, name in enumerate(saved["numbered"])}
        team.hired, team.owed = Counter(saved["hired"]), saved["owed"]
        team.steps, team.draws, team.n_scored = saved["steps"], saved["draws"], saved["n_scored"]
        team.origin, team.has_numbers = saved["origin"], saved["has_numbers"]
        team.open = {each["name"]: Event.from_dict(each) for each in saved["open"]}
        team.recent.extend(map(Event.from_dict, saved["recent"]))
        team.engine.restore(saved["engine"])
        if team.value:
            team.value.restore(saved["value"])
        return team
