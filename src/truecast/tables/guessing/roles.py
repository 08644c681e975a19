"""A table's likeliest shape, and its columns of outcomes, forecasters and forecasts."""

from collections.abc import Collection

import numpy as np

from truecast.core.text import in_full
from truecast.tables.cells import likeness
from truecast.tables.columns import option_columns, shape_hints
from truecast.tables.columns.clues import Clues, best_for
from truecast.tables.columns.derived import SCORELINE
from truecast.tables.columns.layouts import hub_files_layout, layout_of
from truecast.tables.columns.quantile_names import quantile_named
from truecast.tables.columns.report_columns import is_counter
from truecast.tables.guessing.draft import Draft
from truecast.tables.guessing.ids import files_of, guess_events, guess_times, tell_rows_apart
from truecast.tables.options import EVENT_TIMES, FORECAST_TIMES, ReadingOptions
from truecast.tables.sources.selection import Tables

_MOST_OPTIONS = 12
_OF_A_MATCH = ["Home", "Draw", "Away"], ["H", "D", "A"]
#: How a stem ends that is the best or the average of other bookmakers' odds.
_OF_OTHERS = "Mx", "Max", "Av", "Avg", "MaxC", "AvgC"


def guess(
    tables: Tables, options: ReadingOptions, needs: Collection[str], known: Collection[str]
) -> Draft:
    """`needs` are the roles that a table of any shape must have. `known` has a pool's questions."""
    draft = Draft(tables, options, needs)
    draft.mend_names()
    draft.add(
        **hub_files_layout(draft.table, has_people=draft.has("forecaster", "forecaster_from"))
    )
    if layout_of(draft.table):
        draft.add(numbers=True)
    elif _has_questions(draft, known):
        draft.changes |= {} if draft.key else {"event": None}
        _guess_form(draft)
        draft.changes.pop("by_person", None)  # It would let a mistyped heading open a question.
    elif draft.has("by_person") or shape_hints.may_be_a_form(tables, draft.options):
        _guess_form(draft)
    else:
        _guess_rows(draft)
    return draft


def has_forecasts(draft: Draft) -> bool:
    is_named = draft.has("options", "levels", "keep", "by_person") or layout_of(draft.table)
    return bool(is_named or _named_report(draft) or _reports(draft))


def _has_questions(draft: Draft, known: Collection[str]) -> bool:
    """As its headings, by which an import knows a form."""
    asked = {
        likeness(option_columns.grid_question(x.column)) for x in draft.spare() if x.is_numeric
    }
    return not draft.table.find("event") and not asked.isdisjoint(map(likeness, known))


def _guess_form(draft: Draft) -> None:
    draft.add(by_person=True)
    if not (draft.column("forecaster") or draft.has("forecaster_from")):
        words = [x for x in draft.spare() if not (x.is_numeric or x.is_time)]
        people = [x for x in words if x.fit("forecaster")] or words
        people.sort(key=lambda x: (-len(x.texts), "@" in x.texts[0]))
        draft.take("forecaster", *people[:1])
    guess_times(draft, draft.table, None, FORECAST_TIMES)
    if key := draft.key:
        if not draft.column("event", key):
            asked = {likeness(option_columns.grid_question(x)) for x in draft.table.columns}
            ids = [x for x in draft.spare(key) if asked.intersection(map(likeness, x.texts))]
            draft.take("event", *ids[:1])
        _guess_outcome(draft)
        guess_times(draft, key, np.arange(len(key)), EVENT_TIMES)


def _guess_rows(draft: Draft) -> None:
    outcome = _guess_outcome(draft)
    if not draft.has("options", "option", "numbers"):
        _guess_option_columns(draft, outcome)
    if is_long := _guess_forecaster(draft):
        _guess_report(draft)
    events = guess_events(draft, _reports(draft), is_long=is_long)
    if draft.key:
        guess_times(draft, draft.key, np.arange(len(draft.key)), EVENT_TIMES)
    guess_times(draft, draft.table, events, [*EVENT_TIMES, *FORECAST_TIMES * is_long])
    if is_long and draft.column("event"):
        tell_rows_apart(draft)


def _guess_outcome(draft: Draft) -> Clues | None:
    """Gives the column, unless outcomes come from scores."""
    table = draft.key or draft.table
    spare, found = [x for x in draft.spare(table) if not x.is_time], draft.column("outcome", table)
    is_needed = "outcome" in draft.needs or bool(draft.key)
    if draft.has("outcome_from"):
        return None
    if not found:
        named = [x for x in spare if x.fit("outcome") > 1 or (x.fit("outcome") and x.is_numeric)]
        binary = [x for x in spare if x.is_yes_or_no and not x.rules_out("outcome")]
        scores = [x for x in spare if x.fit("score") and not x.has_fractions]
        counts = [x for x in scores if x.is_numeric]
        if not named and len(counts) == 2:
            draft.take("outcome")
            draft.add(outcome_from=",".join(each.name for each in counts))
            return None
        # With no name to go by, a result usually stands after the forecasts.
        found = best_for("outcome", [x for x in named if x in binary] or named)
        found = found or next(filter(_is_scoreline, scores), None)
        found = found or best_for("outcome", reversed(binary), 0 if is_needed else 1)
        if found or is_needed:
            draft.take("outcome", found)
    if found and _is_scoreline(found) and not draft.has("bins", "option"):
        draft.changes |= {"outcome": None, "outcome_from": found.name}
        return None
    is_of_chances = draft.has("bins", "option", "options", "probability", "percent", "odds")
    if found and shape_hints.holds_amounts(found.column) and not is_of_chances:
        draft.add(numbers=True)
    return found


def _is_scoreline(clues: Clues) -> bool:
    return any(map(SCORELINE.fullmatch, clues.texts[:3]))


def _guess_option_columns(draft: Draft, outcome: Clues | None) -> None:
    """Columns that end with each of the outcomes, as B365H, B365D and B365A do."""
    seen = [x for x in outcome.texts if not draft.cells.leaves_unscored(x)] if outcome else []
    if seen[_MOST_OPTIONS:] or (outcome and outcome.is_yes_or_no):
        return
    numeric = [x.column for x in draft.spare() if x.is_numeric]
    usual = [x for x in _OF_A_MATCH if set(map(likeness, seen)) <= set(map(likeness, x))]
    for names in (names for names in (*usual, seen) if names[1:]):
        stems = option_columns.by_stem(numeric, names).values()
        if sets := [each for each in stems if not option_columns.lacking(each, names)]:
            in_order = names if names in usual else [heading.option for heading in sets[0]]
            kept = [each[0].name for each in sets if not each[0].name.endswith(_OF_OTHERS)]
            draft.add(options=",".join(in_order), keep=len(kept) < len(sets) and kept)
            return


def _named_report(draft: Draft) -> Clues | None:
    return draft.column("probability") or draft.column("value")


def _reports(draft: Draft) -> list[Clues]:
    """The spare columns that may hold forecasts."""
    numeric = [x for x in draft.spare() if x.is_numeric and not is_counter(x.column, draft.cells)]
    numeric = [x for x in numeric if not (x.may_be_ids and x.fit("event"))]
    if draft.has("numbers"):
        return [x for x in numeric if x.fit("level") < 2]
    chances = (x for x in numeric if x.may_be_chances)
    return [x for x in chances if x.has_fractions or x.fit("probability") or max(x.numbers) > 20]


def _guess_forecaster(draft: Draft) -> bool:
    """Whether the table is long."""
    if draft.column("forecaster") or draft.has("forecaster_from"):
        return True
    table, reports, is_named = draft.table, _reports(draft), bool(_named_report(draft))
    has_one_report = is_named or (len(reports) == 1 and not draft.has("keep"))
    ids = [x for x in draft.spare() if x.may_be_ids and not x.is_time and x not in reports]
    events = draft.column("event") or best_for("event", (x for x in ids if x.fit("forecaster") < 2))
    people = [x for x in ids if x is not events]
    if events and len(events.column.texts) < len(table):
        people = [x for x in people if x.varies_within(events.column.codes)]
    elif events and not has_one_report:
        return False
    else:
        people = [x for x in people if len(x.column.texts) < len(table)]
    best = best_for("forecaster", people, 1 if events or has_one_report else 2)
    if not best and has_one_report and table.origins:
        is_by_folder = len({file.parent for file in files_of(table.origins)}) > 1
        draft.add(forecaster_from="folder" if is_by_folder else "file")
        return True
    if not best and has_one_report:  # There are usually fewer of them than of events.
        words = [x for x in people if not x.is_numeric and x.texts[1:]]
        best = min(words, key=lambda x: len(x.column.texts), default=None)
    if best or is_named:
        draft.take("forecaster", best)
    return bool(best or is_named)


def _guess_report(draft: Draft) -> None:
    role, reports = "value" if draft.has("numbers") else "probability", _reports(draft)
    levels = sorted({found[1] for x in reports if (found := quantile_named(x.name))})
    if draft.has("numbers") and levels[1:] and not draft.has("level"):
        draft.add(levels=",".join(map(in_full, levels)))
    has_columns = draft.has("levels", "options") and not draft.has("level", "option")
    if not (_named_report(draft) or has_columns):
        reports.sort(key=lambda x: (-x.fit("probability"), not x.has_fractions))
        draft.take(role, *reports[:1])
