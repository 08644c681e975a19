"""A simulated programme in mid-season, for trying the site without a pool."""

import random
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

from truecast.pool import clock, decisions
from truecast.pool.decisions import draws
from truecast.pool.log.entries import Action
from truecast.pool.state.pool_state import PoolState
from truecast.pool.storage.database import create_database
from truecast.pool.storage.sealing import sealed_report, unsealed
from truecast.pool.storage.store import Draft, Store
from truecast.pool.storage.stored_log import as_row
from truecast.questions.asking import ask
from truecast.questions.question import Question
from truecast.questions.yes_no import YES_NO

#: The forecaster whom the visitor plays. They have yet to answer some of the open questions.
PLAYER = "guest"


class _Habits(NamedTuple):
    #: The standard deviations of their private signal, and of the forecast that they give.
    noise: float
    doubt: float
    bias: float
    attendance: float


_FORECASTERS = {
    "sharp": _Habits(0.55, 0.5, 0.0, 0.95),
    "steady": _Habits(0.8, 0.65, 0.0, 1.0),
    PLAYER: _Habits(0.75, 0.6, 0.0, 0.95),
    "part-timer": _Habits(0.65, 0.55, 0.0, 0.45),
    "cautious": _Habits(0.8, 1.6, 0.0, 0.9),
    "overconfident": _Habits(1.0, 0.3, 0.0, 0.9),
    "optimist": _Habits(0.8, 0.65, -0.6, 0.9),
    "guesser": _Habits(4.0, 1.0, 0.0, 0.8),
}


class _Topic(NamedTuple):
    title: str
    details: str
    question: Question
    #: The outcome is the stretch between these in which a standard normal number falls.
    cuts: tuple[float, ...]


_TOPICS = {
    "rain": _Topic(
        "Will it rain at the harbour on {}?", "At least 1 mm in the gauge.", YES_NO, (0.1,)
    ),
    "ferry": _Topic(
        "Will a ferry be cancelled on {}?", "Any crossing, for any reason.", YES_NO, (0.6,)
    ),
    "wind": _Topic(
        "Where will the wind come from on {}?",
        "At noon, on the pier.",
        ask(["South", "West", "North", "East"], False, None),
        (-0.7, 0.4, 1.1),
    ),
    "sea": _Topic(
        "How rough will the sea be on {}?",
        "As the pilot boat logs it at dawn.",
        ask(["Calm", "Moderate", "Rough"], True, None),
        (-0.4, 0.8),
    ),
    "boats": _Topic(
        "How many boats will land a catch on {}?",
        "By the market's count at closing.",
        ask(None, False, [10, 20, 30]),
        (-1.0, 0.0, 1.0),
    ),
}
_WEEKS = 14
#: The last week's questions close in this long, and those before them a week apart.
_LAST_DEADLINE = timedelta(days=9, hours=4)
_Step = tuple[datetime, Callable[[PoolState, str], Draft | Action | None]]


def write_example(path: Path) -> None:
    """Every entry goes through the pool's own rules, at its simulated time."""
    now = datetime.fromisoformat(clock.now())
    steps = sorted(_season(now.replace(minute=0, second=0, microsecond=0)), key=lambda x: x[0])
    seed, anchor = draws.new_chain()
    created = decisions.create(decisions.Settings("wsu", 1000, False, None, False, None), anchor)
    create_database(path, as_row(created, seed, 1, "", clock.stamp(steps[0][0])))
    with closing(Store(path)) as store:
        for moment, step in (each for each in steps if each[0] < now):
            with store.writing() as state:
                decided = step(state, time := clock.stamp(moment))
                assert decided
                store.commit([decided if isinstance(decided, Draft) else Draft(decided)], time)


def _season(now: datetime) -> Iterator[_Step]:
    generator = random.Random(7)
    yield now - timedelta(weeks=_WEEKS + 1), lambda state, _: decisions.join(state, _FORECASTERS)
    for week in range(1, _WEEKS + 1):
        deadline = now + _LAST_DEADLINE - timedelta(weeks=_WEEKS - week)
        names = [f"{subject}-{week}" for subject in _TOPICS]
        for name, topic in zip(names, _TOPICS.values(), strict=True):
            yield from _question(generator, name, topic, deadline, now)
        # The latest deadline to have passed is left for the visitor: two to lock, three to resolve.
        slate = names[:3] if week == _WEEKS - 2 else names
        yield deadline + timedelta(hours=1), partial(_lock, slate)


def _question(
    generator: random.Random, name: str, topic: _Topic, deadline: datetime, now: datetime
) -> Iterator[_Step]:
    day, opens = deadline + timedelta(days=1), deadline - timedelta(days=13)
    title = topic.title.format(f"{day.day} {day:%B}")
    yield opens, partial(_open, name, topic._replace(title=title), deadline)
    truth = generator.gauss()
    for who, habits in _FORECASTERS.items():
        left_to_do = who == PLAYER and deadline > now and name.startswith(("rain", "ferry", "sea"))
        if generator.random() > habits.attendance or left_to_do:
            continue
        for _ in range(generator.choice([1, 1, 2])):
            chances = _believed(generator, habits, topic, truth)
            made = opens + timedelta(days=3.5) * generator.random()
            yield made, partial(_report, name, who, chances)
    outcome = topic.question.decode(sum(truth > cut for cut in topic.cuts))
    if deadline < now - timedelta(weeks=1):
        yield day + timedelta(days=1), lambda state, _: decisions.resolve(state, name, outcome)


def _believed(generator: random.Random, habits: _Habits, topic: _Topic, truth: float) -> object:
    foreseen = generator.gauss(truth, habits.noise) / (1 + habits.noise**2) + habits.bias
    below = [round(100 * NormalDist(foreseen, habits.doubt).cdf(cut)) for cut in topic.cuts]
    chances = [(high - low) / 100 for low, high in pairwise([0, *below, 100])]
    return chances[1] if topic.question == YES_NO else chances


def _open(name: str, topic: _Topic, deadline: datetime, state: PoolState, _: str) -> Action | None:
    title, details, question, _cuts = topic
    return decisions.open_event(
        state, name, question, deadline=deadline, title=title, details=details
    )


def _report(event: str, name: str, chances: object, state: PoolState, time: str) -> Draft:
    said = state.events[event].question.checked_report("the report", chances)
    return sealed_report(state, event, name, said, time)


def _lock(slate: list[str], state: PoolState, time: str) -> Action | None:
    return unsealed(state, [state.events[name] for name in slate])
