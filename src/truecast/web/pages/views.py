"""What templates are given. Each is a copy, used without the state's lock, with nothing sealed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar
from urllib.parse import urlencode

from truecast.core.arrays import Floats
from truecast.pool import clock
from truecast.pool.log.hashes import digest
from truecast.pool.queries.history import Part
from truecast.pool.state.events import Event, Ruling
from truecast.pool.state.pool_state import PoolState
from truecast.questions.question import VOID, Outcome, Question, Report
from truecast.questions.registry import question_to_dict
from truecast.reporting.distributions import gives_chances, is_ordered

Stage: TypeAlias = Literal["open", "closed", "locked", "resolved", "void"]

#: How long a correction is announced on the front page and with the standings.
_NEWS_SECONDS = 14 * 86_400
_Item = TypeVar("_Item")
_Shown = TypeVar("_Shown")


def link(page: str, /, **query: object) -> str:
    """Relative, and without the parts of the query that are empty."""
    asked = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{page or '.'}{'?' if asked else ''}{asked}"


@dataclass
class Paged(Generic[_Item]):
    items: Sequence[_Item]
    number: int
    n_pages: int
    total: int

    def shown(self, show: Callable[[_Item], _Shown]) -> "Paged[_Shown]":
        return Paged(list(map(show, self.items)), self.number, self.n_pages, self.total)


def paged(items: Sequence[_Item], number: int, size: int) -> Paged[_Item]:
    """A number past either end gives the page at that end, since lists shrink."""
    n_pages = max(1, -(-len(items) // size))
    number = min(max(1, number), n_pages)
    return Paged(items[(number - 1) * size : number * size], number, n_pages, len(items))


def stage_of(event: Event, now: str) -> Stage:
    if event.status == "open":
        return "closed" if event.is_past_deadline(now) else "open"
    return "void" if event.outcome == VOID else event.status


class QuestionView(NamedTuple):
    name: str
    title: str
    details: str
    question: Question
    stage: Stage
    deadline: str | None
    opened_at: str
    locked_at: str
    amended: bool
    n_reports: int
    hires: tuple[str, ...]
    default: Report
    #: From the lock on: the consensus or, in a pool that hires, the mean of the hires' reports.
    forecast: Report | None
    #: From the lock on, in a pool that blends.
    credit_blend: Report | None
    rulings: tuple[Ruling, ...]

    @classmethod
    def of(cls, event: Event, now: str) -> "QuestionView":
        return cls(
            name=event.name,
            title=event.title or event.name,
            details=event.details or "",
            question=event.question,
            stage=stage_of(event, now),
            deadline=event.deadline,
            opened_at=event.opened_at,
            locked_at=event.locked_at,
            amended=event.amended,
            n_reports=event.n_reports,
            hires=event.hires,
            default=event.default_forecast,
            forecast=event.forecast if event.consensus is None else event.consensus,
            credit_blend=None if event.consensus is None else event.forecast,
            rulings=tuple(event.rulings),
        )

    @property
    def address(self) -> str:
        return link("question", id=self.name)

    @property
    def wording(self) -> str:
        """A hash that a form sends back, to show whether the question was reworded meanwhile."""
        return digest(f"{self.title}\n{self.details}")[:12]

    @property
    def in_per_cent(self) -> bool:
        return gives_chances(self.question)

    @property
    def near_misses_count(self) -> bool:
        return is_ordered(self.question)

    @property
    def options(self) -> tuple[str, ...]:
        """Empty unless an answer gives a chance to each of several."""
        return self.question.fields if self.in_per_cent and self.question.fields[1:] else ()

    @property
    def outcomes(self) -> tuple[str, ...]:
        """Empty if they cannot be listed."""
        return self.options or (("yes", "no") if self.in_per_cent else ())

    @property
    def edges(self) -> list[float]:
        edges: list[float] = question_to_dict(self.question).get("edges", [])
        return edges

    @property
    def outcome(self) -> Outcome | None:
        return self.rulings[-1].outcome if self.rulings else None


def views(events: Iterable[Event], now: str) -> list[QuestionView]:
    return [QuestionView.of(event, now) for event in events]


def latest_results(state: PoolState) -> list[Event]:
    resolved = (event for event in state.events.values() if event.rulings)
    return sorted(resolved, key=lambda event: -event.rulings[0].entry)


def latest_corrections(state: PoolState) -> list[Event]:
    corrected = (event for event in state.events.values() if event.corrected)
    return sorted(corrected, key=lambda event: -event.rulings[-1].entry)


class Corrections(NamedTuple):
    """The few to announce, and how many events have ever been corrected."""

    recent: list[QuestionView]
    total: int

    @classmethod
    def of(cls, state: PoolState, now: str) -> "Corrections":
        corrected = latest_corrections(state)
        recent = [
            event
            for event in corrected[:3]
            if clock.seconds_between(event.rulings[-1].time, now) < _NEWS_SECONDS
        ]
        return cls(views(recent, now), len(corrected))


class ResultRow(NamedTuple):
    """How one forecaster did on one resolved question."""

    view: QuestionView
    report: Report | None
    #: Whether they were scored on the default, as a hire with no report.
    on_default: bool
    error: float | None
    relative: float | None
    change: float | None

    @classmethod
    def of(cls, part: Part, now: str) -> "ResultRow":
        event, (_, answers, losses, relative, moved), heard_at, present_at = part
        return cls(
            view=QuestionView.of(event, now),
            report=part.report,
            on_default=bool(event.hires) and heard_at is not None and part.report is None,
            error=_at(losses, heard_at),
            relative=_at(relative, heard_at) if len(answers.authors) > 1 else None,
            change=_at(moved.changes, present_at) if moved else None,
        )


def _at(values: Floats | None, position: int | None) -> float | None:
    return None if values is None or position is None else float(values[position])
