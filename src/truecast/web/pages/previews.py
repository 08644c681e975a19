"""What an upload would do, as its page shows it. Of answers, it holds only the file's own."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from truecast.pool.state.events import Event
from truecast.questions.question import Question, Report

if TYPE_CHECKING:
    from truecast.pool.actions.importing.command import Preview

_NEW_QUESTIONS_SHOWN, _MOST_SHOWN = 10, 1000


class Answer(NamedTuple):
    title: str
    question: Question
    forecaster: str
    #: None for a withdrawal.
    report: Report | None


class Contents(NamedTuple):
    """The start of each list, and how long it is."""

    #: Each one's title, question and deadline.
    opened: list[tuple[str, Question, str | None]]
    n_opened: int
    #: Each one's title and outcome, and how many have each outcome.
    resolved: list[tuple[str, str]]
    outcomes: Counter[str]
    answers: list[Answer]
    n_answers: int
    #: Those that are under 1%, and may have been meant as fractions.
    queried: list[Answer]
    n_queried: int


def _title(event: Event) -> str:
    return event.title or event.name


def contents_of(preview: "Preview") -> Contents:
    new = set(preview.receipt["opened"])
    # A long history must not push the pool's own questions off the page.
    events = sorted(preview.events, key=lambda pair: pair[0].name in new)
    opened = [(_title(x), x.question, x.deadline) for x, _ in events if x.name in new]
    resolved = [(_title(event), told.outcome) for event, told in events if told.outcome]
    answers, queried = [], []
    for event, told in events:
        for statement in told.statements:
            answer = Answer(_title(event), event.question, statement.forecaster, statement.report)
            answers.append(answer)
            if statement.may_be_a_fraction:
                queried.append(answer)
    return Contents(
        opened=opened[:_NEW_QUESTIONS_SHOWN],
        n_opened=len(opened),
        resolved=resolved[:_MOST_SHOWN],
        outcomes=Counter(outcome for _, outcome in resolved),
        answers=answers[:_MOST_SHOWN],
        n_answers=len(answers),
        queried=queried[:_MOST_SHOWN],
        n_queried=len(queried),
    )
