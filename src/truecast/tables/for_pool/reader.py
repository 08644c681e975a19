"""Takes a table through each step of reading, to the events that an import brings."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named, named_with_few
from truecast.core.progress import Progress
from truecast.core.text import folded, listed, quoted
from truecast.questions.asking import ask
from truecast.questions.options import WithOptions
from truecast.questions.question import VOID, Question, Report
from truecast.tables.columns.layout import WORDING, Roles, assign_roles, on_missing_outcomes
from truecast.tables.contents import Contents
from truecast.tables.diagnostics import misread_warnings
from truecast.tables.events.events import NOT_GIVEN, VOIDED
from truecast.tables.for_pool.known import Known, Speller, respelled
from truecast.tables.for_pool.schedule import Schedule
from truecast.tables.for_pool.shapes import Shape
from truecast.tables.for_pool.statements import every_statement, last_statements
from truecast.tables.loading import Loaded, open_tables, wanted_rows
from truecast.tables.options import ReadingOptions, column_name, texts
from truecast.tables.read import Counted, as_record, with_doubts
from truecast.tables.reports import at_the_lock
from truecast.tables.reports.forecasts import Asked, Forecasts, Said
from truecast.tables.sources import limits
from truecast.tables.table import first_true

#: Each becomes an entry, and all are held in memory until they are written together.
MAX_IMPORTED = 1_000_000


class OpenTable(NamedTuple):
    """A table whose files have been read. It can be matched to a pool more than once."""

    loaded: Loaded
    roles: Roles
    options: ReadingOptions
    only_results: bool


class Statement(NamedTuple):
    forecaster: str
    #: In microseconds since 1970, as every time here is, if the table says.
    time: int | None
    #: None for a withdrawal.
    report: Report | None
    row: int
    #: Whether it is a chance of yes that was written as 0.7, say, and read as 0.7%.
    may_be_a_fraction: bool


class TableEvent(NamedTuple):
    name: str
    question: Question
    title: str | None
    details: str | None
    statements: list[Statement]
    outcome: str | None
    opens: int | None
    deadline: int | None
    #: The last moment at which a forecast counts.
    cutoff: int | None
    locks: int | None
    resolves: int | None
    will_lock: bool
    lock_turn: int
    resolve_turn: int


class TableImport(NamedTuple):
    #: In the order of their ids.
    events: list[TableEvent]
    dropped: dict[str, int]
    warnings: list[str]
    #: For messages: where a row is, and where an event has that role's column filled in.
    row_label: Callable[[int], str]
    event_label: Callable[[str, str], str]


def open_import(
    source: Any, options: ReadingOptions, known: Known, progress: Progress
) -> OpenTable:
    """With no source, the table of outcomes is imported alone."""
    if only_results := source is None:
        if (source := options.get("outcomes")) is None:
            raise InputError(f"name a table to import, or one of results with {named('outcomes')}")
        sheet = options.get("outcomes_sheet") or options.get("sheet")
        options = options | {
            "outcomes": None,
            "outcomes_sheet": None,
            "sheet": sheet,
            "by_person": False,
        }
    table, outcomes = open_tables(source, options, progress)
    notes: list[str] = []
    if not only_results:
        shape = Shape(table, options, known)
        options, notes = shape.options, shape.notes
    loaded = wanted_rows(table, outcomes, options)
    try:
        roles = assign_roles(
            loaded, options, "results" if only_results else "import", known.wordings
        )
    except InputError as error:
        if only_results or loaded.outcomes or not table.find(column_name(options, "outcome")):
            raise
        hint = f"If it holds only results, give it with {named('outcomes')}"
        raise InputError(f"{error}. {hint}") from None
    if not roles.columns["event"]:
        raise InputError(
            f"{loaded.table.header_label()}: an import needs an id for each event, since row "
            "numbers would collide with those of the next file. Name that column with "
            f"{named('event')}. If a row is one person's answers, use {named('by_person', True)}"
        )
    return OpenTable(loaded, roles._replace(notes=[*notes, *roles.notes]), options, only_results)


def read_import(opened: OpenTable, known: Known, *, scored_only: bool) -> TableImport:
    loaded, roles, options, _ = opened
    policy = options.get("similar_names")
    events = Speller({name: each.titles for name, each in known.events.items()}, policy)
    people = Speller(dict.fromkeys(known.forecasters, ()), policy)
    options = options | {"drop_event": list(map(events.spell, texts(options.get("drop_event"))))}
    contents = Contents(loaded, respelled(roles, events.spell, people.spell), options)
    return _Reader(contents, known, opened.only_results, scored_only).read()


class _Reader:
    def __init__(
        self, contents: Contents, known: Known, only_results: bool, scored_only: bool
    ) -> None:
        self._contents, self._pool, self._names = contents, known, contents.events.names
        self._only_results, self._scored_only = only_results, scored_only
        self._known = {
            event: known.events[name]
            for event, name in enumerate(self._names)
            if name in known.events
        }
        self._said, self._asked = self._read_forecasts()
        self._outcomes = contents.outcomes(self._asked)

    def _read_forecasts(self) -> tuple[Said, Asked]:
        contents, roles = self._contents, self._contents.roles
        questions = {event: each.question for event, each in self._known.items()}
        if not roles.headings:
            new = ask(roles.wanted.names, roles.wanted.ordered, roles.wanted.edges)
            nothing = Forecasts._make(np.zeros((4, 0), dtype=np.int64))
            asked = [questions.get(event, new) for event in range(len(self._names))]
            return Said([], nothing, nothing, None), Asked(asked, {})
        said, read = contents.said(questions)
        if not roles.has_options:
            is_choice = np.array([isinstance(each, WithOptions) for each in read.questions])
            said_yes = said.forecasts.take(
                said.forecasts.are_real & ~contents.events.excluded[said.forecasts.events]
            )
            if (first := first_true(is_choice[said_yes.events])) is not None:
                event = int(said_yes.events[first])
                raise InputError(
                    f"{contents.table.row_label(said_yes.rows[first])}: this is one probability, "
                    f"but event {quoted(self._names[event])} has the options "
                    f"{listed(questions[event].outcomes)}. Give a chance for each, and say where "
                    f"they are with {named('option')} or {named('options')}"
                )
        return said, read

    def read(self) -> TableImport:
        contents, notes, outcomes = self._contents, self._contents.notes, self._outcomes
        forecasts = contents.on_wanted_events(self._said.forecasts, outcomes)
        is_wanted = ~contents.events.excluded
        if self._scored_only:
            for reason, outcome in (("void_event", VOIDED), ("unresolved_event", NOT_GIVEN)):
                forecasts = notes.drop(forecasts, (outcomes == outcome)[forecasts.events], reason)
            is_wanted &= outcomes >= 0
        schedule = Schedule(contents, self._known, outcomes, forecasts, self._pool.now)
        self._check_dated(schedule)
        notes.warnings += schedule.warnings(forecasts)
        entered, times, standing = self._to_enter(forecasts, schedule)
        if len(times) > MAX_IMPORTED:
            limit = f"{MAX_IMPORTED:,} forecasts in one import"
            raise limits.past_limit(contents.table.source, limit)
        is_wanted &= self._matters(entered, schedule.is_known)
        events = self._events(np.flatnonzero(is_wanted).tolist(), entered, times, schedule)
        warnings = self._warnings(standing, schedule, events)
        dropped = notes.dropped_in_order()
        return TableImport(events, dropped, warnings, contents.table.row_label, self._label)

    @cached_property
    def _rows_with_fractions(self) -> set[int]:
        is_fraction = self._contents.cells.may_be_a_fraction
        flags = (column.rows_where(is_fraction) for column in self._contents.roles.reports)
        return {row for each in flags for row in np.flatnonzero(each).tolist()}

    def _check_dated(self, schedule: Schedule) -> None:
        """Plain numbers may be rounds, or a spreadsheet's dates that lost their format."""
        contents = self._contents
        if schedule.is_dated:
            return
        problem = f"such as {contents.clock.plain_number} are plain numbers, and not dates"
        remedy = "as 2025-03-14 18:00"
        if contents.roles.headings and contents.options.get("over_time"):
            need = "this pool scores over time"
        elif not contents.roles.headings and not self._only_results:
            need = "a deadline needs a date"
        else:
            contents.notes.warnings.append(
                f"Times {problem}. They give the order of things, but set no deadline and are held "
                f"to none of the pool's. If they stand for dates, write them {remedy}."
            )
            return
        raise InputError(
            f"{contents.table.source}: times {problem}, but {need}. Write them {remedy}"
        )

    def _to_enter(
        self, forecasts: Forecasts, schedule: Schedule
    ) -> tuple[Forecasts, Ints, Forecasts]:
        """What is to be entered and when it was said, and the forecasts that then stand."""
        contents, notes, cutoffs = self._contents, self._contents.notes, schedule.cutoffs
        revisions = contents.revisions(self._said)
        withdrawn_by = np.minimum(cutoffs, revisions.times.now())
        blanks = self._said.blanks
        standing = at_the_lock.standing(forecasts, blanks, revisions, cutoffs, withdrawn_by, notes)
        in_time = forecasts.take(
            revisions.times.submitted[forecasts.rows] <= cutoffs[forecasts.events]
        )
        if not contents.options.get("over_time"):
            return *last_statements(in_time, standing, revisions), standing
        del notes.dropped["superseded"], notes.dropped["withdrawn"]  # They count while they stood.
        return *every_statement(in_time, withdrawn_by, revisions), standing

    def _matters(self, entered: Forecasts, is_known: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether each event is in the pool, or is to be opened."""
        contents, size = self._contents, len(self._names)
        if contents.roles.headings:
            return is_known | np.isin(np.arange(size), entered.events[entered.are_real])
        is_stray = ~is_known & ~contents.events.excluded & (self._outcomes != NOT_GIVEN)
        if strays := [self._names[event] for event in np.flatnonzero(is_stray)]:
            raise InputError(
                f"{self._label(strays[0], 'outcome')}: there is an outcome for "
                f"{listed(strays, 6)}, but the pool has no such event. Correct the id, or leave it "
                "out with " + named_with_few("drop_event", strays)
            )
        return is_known | (not self._only_results)

    def _warnings(
        self, standing: Forecasts, schedule: Schedule, events: list[TableEvent]
    ) -> list[str]:
        contents, roles, outcomes = self._contents, self._contents.roles, self._outcomes
        new = [event.name for event in events if event.name not in self._pool.events]
        lacks_outcomes = roles.headings and not roles.columns["outcome"]
        if lacks_outcomes and (new or self._may_hold_an_answer_key(events)):
            contents.notes.warnings.insert(0, on_missing_outcomes(roles, contents.options))
        contents.notes.warnings += islice(misread_warnings.odd_events(new), 3)
        if not len(standing.rows):
            return [*contents.notes.warnings, *filter(None, [contents.clock.warning()])]
        scored, waiting = (standing.take(x[standing.events]) for x in (outcomes >= 0, outcomes < 0))
        turns = schedule.lock_turns, schedule.resolve_turns
        counted = Counted(self._said.names, self._asked, scored, waiting, outcomes, *turns)
        return list(dict.fromkeys(with_doubts(as_record(contents, counted), contents).warnings))

    def _may_hold_an_answer_key(self, events: list[TableEvent]) -> bool:
        """A newcomer who only ever says 0 or 1 may be one. Read as a percentage, 1 is 0.01."""
        certain = set(self._said.names) - set(self._pool.forecasters)
        for name, _, report, *_ in (each for event in events for each in event.statements):
            if name in certain and not {*np.ravel(report or 0)} <= {0, 0.01, 1}:
                certain.remove(name)
        return bool(certain)

    def _events(
        self, wanted: list[int], entered: Forecasts, made: Ints, schedule: Schedule
    ) -> list[TableEvent]:
        starts = np.searchsorted(entered.events, np.arange(len(self._names) + 1)).tolist()
        titles, details = map(self._wording, WORDING)
        opens, deadlines, cutoffs, locks, resolutions = map(
            schedule.moments,
            (
                schedule.opens,
                schedule.deadlines,
                schedule.cutoffs,
                schedule.locks,
                schedule.resolutions,
            ),
        )
        events = []
        for event in wanted:
            question, span = self._asked.question(event), slice(*starts[event : event + 2])
            outcomes = {NOT_GIVEN: None, VOIDED: VOID, **dict(enumerate(question.outcomes))}
            events.append(
                TableEvent(
                    name=self._names[event],
                    question=question,
                    title=titles.get(event),
                    details=details.get(event),
                    statements=self._statements(
                        question, entered.take(span), schedule.moments(made[span])
                    ),
                    outcome=outcomes[self._outcomes[event]],
                    opens=opens[event],
                    deadline=deadlines[event],
                    cutoff=cutoffs[event],
                    locks=locks[event],
                    resolves=resolutions[event],
                    will_lock=bool(schedule.will_lock[event]),
                    lock_turn=int(schedule.lock_turns[event]),
                    resolve_turn=int(schedule.resolve_turns[event]),
                )
            )
        return events

    def _statements(
        self, question: Question, entered: Forecasts, times: list[int | None]
    ) -> list[Statement]:
        real = entered.are_real
        reports = iter(
            self._asked.reports(question, entered.reports[real]).tolist() if real.any() else ()
        )
        said = zip(
            entered.authors.tolist(), times, real.tolist(), entered.rows.tolist(), strict=True
        )
        statements = []
        for author, time, is_real, row in said:
            report = next(reports) if is_real else None
            is_tiny = isinstance(report, float) and 0 < report < 0.01
            in_doubt = is_tiny and row in self._rows_with_fractions
            statements.append(Statement(self._said.names[author], time, report, row, in_doubt))
        return statements

    def _check_rows_agree(self, role: str) -> None:
        """Rows with one id must have one wording, or one of two questions would be lost."""
        is_missing, numbers = self._contents.cells.is_missing, dict[str, int]()

        def number(text: str) -> int:
            return NOT_GIVEN if is_missing(text) else numbers.setdefault(folded(text), len(numbers))

        self._contents.events.per_event(role, lambda table, x: table.parse(x, number, np.int64))

    def _wording(self, role: str) -> dict[int, str]:
        self._check_rows_agree(role)
        found: dict[int, str] = {}
        for table, column in self._contents.roles.columns[role]:
            for row in np.flatnonzero(~column.rows_where(self._contents.cells.is_missing)):
                found.setdefault(int(self._contents.events.of_row[table][row]), column.text(row))
        return found

    def _label(self, name: str, role: str) -> str:
        events, columns = self._contents.events, self._contents.roles.columns
        for table, column in (*columns[role], *columns["event"]):
            is_theirs = events.of_row[table] == self._names.index(name)
            if (row := first_true(is_theirs & column.rows_where(bool))) is not None:
                return table.row_label(row)
        return self._contents.table.source
