"""Turns a refusal into one message, with options that have been tried on the table."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from truecast.core.errors import InputError, Suggestion
from truecast.core.option_names import named, on_changes
from truecast.core.progress import no_progress
from truecast.core.text import in_a_sentence, listed
from truecast.tables.columns import shape_hints
from truecast.tables.guessing.draft import Draft
from truecast.tables.guessing.neighbours import partners
from truecast.tables.guessing.roles import guess, has_forecasts
from truecast.tables.hubs.config import find_hub
from truecast.tables.options import NAMED_AFTER, OPTIONS, ReadingOptions, checked_options, texts
from truecast.tables.sources.finding import several
from truecast.tables.sources.selection import Tables, read_tables, rows_called
from truecast.tables.table import Misread, NoSuchColumn, Table

_Result = TypeVar("_Result")
_MOST_TRIES = 6
_ESSENTIAL = "event", "forecaster", "probability", "value", "outcome"
#: A mend adds to what these already have.
_ADDING = "ignore", "missing", "void", "drop_event"


def suggesting(
    attempt: Callable[[Any, ReadingOptions], _Result],
    source: Any,
    options: ReadingOptions,
    needs: Collection[str],
    contents: Callable[[_Result], tuple[Sequence[str], int]],
    known: Collection[str] = (),
) -> _Result:
    """`needs` are the roles that a table of any shape must have. `known` has a pool's questions.

    `contents` gives the forecasters that an attempt found, and the number of events.
    """
    try:
        return attempt(source, options)
    except Misread as error:
        first = error.with_traceback(None)  # Its frames hold the whole table.
    search = _Search(lambda *given: contents(attempt(*given)), source, options, needs, known)
    raise search.refusal(first) from None


class _Search:
    def __init__(
        self,
        attempt: Callable[[Any, ReadingOptions], tuple[Sequence[str], int]],
        source: Any,
        options: ReadingOptions,
        needs: Collection[str],
        known: Collection[str],
    ) -> None:
        self._attempt, self._source, self._needs, self._known = attempt, source, needs, known
        self._given: Any = options
        self._changes: dict[str, Any] = {}
        #: If the source turns out to be the outcomes, the forecasts that go with it.
        self._instead: Path | None = None
        #: What to do about the roles for which no column was found.
        self._to_name = ""
        #: False if columns are missing, and none was found.
        self._is_nearer = True
        #: Sentences that help the user to check the suggestion.
        self._reasons: list[str] = []

    def refusal(self, first: Misread) -> InputError:
        problem = str(first)
        with suppress(InputError):
            problem = self._guess(is_lacking=isinstance(first, NoSuchColumn)) or problem
        left = self._tried() if self._changes else first
        for _ in range(_MOST_TRIES):
            if isinstance(left, Misread) and left.mend:
                self._reasons += [left.why] * (left.why not in problem)
                for name, value in left.mend.items():
                    before = texts((self._given | self._changes).get(name))
                    self._changes[name] = [*before, *value] if name in _ADDING else value
                left = self._tried()
        changes = {
            name: _on_one_line(self._changes[name])
            for name in OPTIONS
            if name in self._changes and (self._changes[name] or self._given.get(name))
        }
        if not changes or (left and not self._is_nearer) or (str(left) == problem):
            return InputError(". ".join(filter(None, [problem, self._to_name])))
        rest = self._to_name * isinstance(left, NoSuchColumn)
        rest = rest or (f"It will stop again, until this is settled too: {left}" if left else "")
        self._reasons += ["The likeliest reading gets further."] * bool(left)
        message = " ".join([f"{problem}.", *self._reasons, on_changes(changes, self._instead)])
        return Suggestion(message, changes, self._instead, rest)

    def _tried(self) -> InputError | None:
        try:
            options = checked_options(self._given | self._changes)
            names, events = self._attempt(self._instead or self._source, options)
        except InputError as error:
            return error.with_traceback(None)
        by = f", with forecasts by {listed(names, 12)}" * bool(names)
        self._reasons.append(
            f"The likeliest reading has {events:,} event{'s' * (events != 1)}{by}."
        )
        return None

    def _draft(self, tables: Tables) -> Draft:
        return guess(tables, self._given, self._needs, self._known)

    def _guess(self, *, is_lacking: bool) -> str | None:
        """Gives the problem in other words, if it is that columns are missing."""
        with ExitStack() as archives:
            if self._source is None or find_hub(self._source, archives):
                return None
        tables = read_tables(self._source, self._given, no_progress)
        draft = self._draft(tables)
        if "outcome" in self._needs and not tables.outcomes:
            if (own := draft.column("outcome")) and not has_forecasts(draft):
                return self._with_forecasts(draft)
            is_unsure = own and "outcome" in draft.missing and not own.fit("outcome")
            if is_unsure or not _has_outcomes(draft):
                draft = self._with_outcomes(tables.table) or draft
        self._changes, self._reasons = draft.changes, draft.reasons
        return self._on_missing(tables, draft) if is_lacking else None

    def _on_missing(self, tables: Tables, draft: Draft) -> str | None:
        missing = {role: draft.missing[role] for role in OPTIONS if role in draft.missing}
        filled = {name for name, value in draft.changes.items() if value}
        filled |= {"outcome"} if _has_outcomes(draft) else set()
        self._is_nearer = not missing or not filled.isdisjoint(missing)
        if not (missing and (self._is_nearer or len(missing) > 1)):
            return None
        if roles := [role for role in missing if role in _ESSENTIAL and role not in filled]:
            self._to_name = (
                f"No column looks like the {in_a_sentence(roles, 'or')}. Name "
                f"{'them' if roles[1:] else 'it'} with {in_a_sentence([*map(named, roles)])}"
            )
            if "outcome" in roles and not tables.outcomes:
                self._to_name += f", or give a table of outcomes with {named('outcomes')}"
            if hint := shape_hints.other_shape(tables, draft.options):
                self._to_name += f". {hint}"
        columns = ", and among the outcomes, ".join(
            _headings(table) for table in (tables.table, tables.outcomes) if table
        )
        return (
            f"{tables.table.header_label()}: there is no column "
            f"{listed([*missing.values()], last='or')}. The columns are {columns}"
        )

    def _with_outcomes(self, table: Table) -> Draft | None:
        for path, _ in partners(self._source, table, as_outcomes=True):
            tables = read_tables(self._source, self._given | {"outcomes": path}, no_progress)
            if _has_outcomes(draft := self._draft(tables)):
                draft.take("outcome")
                draft.add(outcomes=str(path))
                return draft
        return None

    def _with_forecasts(self, alone: Draft) -> str | None:
        """Gives the problem, unless its columns of 0 and 1 may be forecasts after all."""
        key, (path, *others) = alone.table, several(self._source)
        problem = f"{key.source} seems to hold only outcomes"
        for found, table in partners(path, key, as_outcomes=False) if not others else ():
            if has_forecasts(draft := self._draft(Tables(table, key))):
                self._instead, self._changes = found, draft.changes | {"outcomes": str(path)}
                return f"{problem}, and {found} their forecasts"
        if any(each.is_yes_or_no for each in alone.spare()):
            return None
        return f"{problem}. Name the table of forecasts, and give this with {named('outcomes')}"


def _headings(table: Table) -> str:
    names = [column.name for column in table.columns if column.name not in ("", NAMED_AFTER)]
    return listed(names, 30 if len("".join(names[:30])) < 400 else 8)


def _has_outcomes(draft: Draft) -> bool:
    """In a folder, a column that some files lack is more likely in a table of its own."""
    if draft.has("by_person") and not draft.key:
        return any(len(rows_called(x, "outcome")) for x in draft.table.columns[:5])
    found = draft.column("outcome", draft.key)
    return bool(found and not found.column.absent_from) or draft.has("outcome_from")


def _on_one_line(value: Any) -> Any:
    """A heading may have a line break or a control character, which a space matches too."""
    if isinstance(value, list):
        return list(map(_on_one_line, value))
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", value) if isinstance(value, str) else value
