"""Files that the operator has sent, and trying or importing them."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from truecast.core.errors import InputError
from truecast.core.option_names import named_as
from truecast.pool.queries.grids import import_grid
from truecast.pool.results import ImportReceipt
from truecast.pool.state.events import Event
from truecast.pool.storage.store import Store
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


class PreviewLists(NamedTuple):
    """The start of each list, and its length. Its answers are the file's, never sealed ones."""

    #: Each one's title, question and deadline.
    opened: list[tuple[str, Question, str | None]]
    n_opened: int
    #: Each one's title and outcome, and how many have each outcome.
    resolved: list[tuple[str, str]]
    outcomes: Counter[str]
    answers: list[Answer]
    n_answers: int
    #: Those that are under 1%, and may have been meant as fractions.
    under_1_percent: list[Answer]
    n_under_1_percent: int


class Summary(NamedTuple):
    """What an import would do, or did."""

    #: What, how many, and which.
    rows: list[Sequence[str]]
    warnings: list[str]
    adds_something: bool
    #: Only in a preview.
    contents: PreviewLists | None = None


@dataclass
class Upload:
    """Files by their names. They stay in memory, so that settings can be tried on them."""

    tables: dict[str, bytes] = field(default_factory=dict)
    outcomes: dict[str, bytes] = field(default_factory=dict)
    #: The latest preview, and the settings that gave it.
    previewed: ImportReceipt | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    #: Whether it had an answer under 1%, which may have been meant as a fraction.
    needs_confirming: bool = False

    def preview(self, store: Store, settings: dict[str, Any]) -> Summary:
        from truecast.pool.actions.importing.command import preview_import

        self.previewed, self.settings = None, settings
        with self._on_disk() as (arguments, temporary):
            preview = preview_import(store, *arguments)
        contents = _lists_of(preview)
        self.previewed, self.needs_confirming = preview.receipt, bool(contents.under_1_percent)
        return _summary(preview.receipt, temporary)._replace(contents=contents)

    def import_as_previewed(self, store: Store) -> Summary:
        from truecast.pool.actions.importing.command import import_table

        with self._on_disk() as (arguments, temporary):
            return _summary(import_table(store, *arguments, self.previewed), temporary)

    @contextmanager
    def _on_disk(self) -> Iterator[tuple[tuple[Any, dict[str, Any], Any], re.Pattern[str]]]:
        """Gives an import's arguments, and a pattern to remove their folder from messages."""
        from truecast.pool.actions.importing.command import Manner

        with tempfile.TemporaryDirectory() as folder, named_as("fields"):
            tables = _written(Path(folder, "table"), self.tables)
            outcomes = _written(Path(folder, "outcomes"), self.outcomes)
            reading: dict[str, Any] = self.settings | {"outcomes": next(iter(outcomes), None)}
            manner = Manner(reading.pop("scored_only", False), blind=True)
            temporary = re.compile(re.escape(folder + os.sep) + r"(table|outcomes).")
            try:
                yield (tables or None, reading, manner), temporary
            except InputError as error:
                raise type(error)(temporary.sub("", str(error))) from None


def safe_name(sent: str) -> str:
    """Changes as little as it can, since a file's name gives its format, and maybe its author."""
    return re.sub(r'^\.|[\x00-\x1f/\\:*?"<>|]', "_", sent[-60:])


def _written(folder: Path, files: dict[str, bytes]) -> list[Path]:
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def _summary(receipt: ImportReceipt, temporary: re.Pattern[str]) -> Summary:
    rows: list[Sequence[str]] = [
        [what.replace("events", "questions").replace("reports", "answers"), *rest]
        for what, *rest in import_grid(receipt).rows
    ]
    lists = receipt["joined"], receipt["opened"], receipt["locked"], receipt["resolved"]
    adds_something = any(lists) or bool(receipt["reports"] or receipt["withdrawn"])
    return Summary(rows, [temporary.sub("", each) for each in receipt["warnings"]], adds_something)


def _title(event: Event) -> str:
    return event.title or event.name


def _lists_of(preview: "Preview") -> PreviewLists:
    new = set(preview.receipt["opened"])
    # A long history must not push the pool's own questions off the page.
    events = sorted(preview.events, key=lambda pair: pair[0].name in new)
    opened = [(_title(x), x.question, x.deadline) for x, _ in events if x.name in new]
    resolved = [(_title(event), told.outcome) for event, told in events if told.outcome]
    answers, under_1_percent = [], []
    for event, told in events:
        for statement in told.statements:
            answer = Answer(_title(event), event.question, statement.forecaster, statement.report)
            answers.append(answer)
            if statement.may_be_a_fraction:
                under_1_percent.append(answer)
    return PreviewLists(
        opened=opened[:_NEW_QUESTIONS_SHOWN],
        n_opened=len(opened),
        resolved=resolved[:_MOST_SHOWN],
        outcomes=Counter(outcome for _, outcome in resolved),
        answers=answers[:_MOST_SHOWN],
        n_answers=len(answers),
        under_1_percent=under_1_percent[:_MOST_SHOWN],
        n_under_1_percent=len(under_1_percent),
    )
