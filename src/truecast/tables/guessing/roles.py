"""A table's likeliest shape, and its columns of outcomes, forecasters and forecasts."""

from collections.abc import Collection

import numpy as np

from truecast.core.text import in_full
from truecast.tables.cells import likeness
from truecast.tables.columns import option_columns, shape_hints
from truecast.tables.columns.clues import Clues, best_for, correlation, follows
from truecast.tables.columns.layouts import hub_files_layout, layout_of
from truecast.tables.columns.quantile_names import quantile_named
from truecast.tables.columns.report_columns import is_counter
from truecast.tables.guessing.draft import Draft
from truecast.tables.guessing.ids import (
    files_of,
    groups_of,
    guess_events,
    guess_times,
    repeated_ids,
    tell_rows_apart,
)
from truecast.tables.guessing.outcomes import guess_outcome, guess_yes_and_no
from truecast.tables.options import EVENT_TIMES, FORECAST_TIMES, ReadingOptions, texts
from truecast.tables.sources.selection import Tables
from truecast.tables.table import combinations_of


def guess(
    tables: Tables, options: ReadingOptions, needs: Collection[str], known: Collection[str]
) -> Draft:
    """`needs` are the roles that a table of any shape must have. `known` has a pool's questions."""
    draft = Draft(tables, options, needs)
    draft.mend_names()
    has_people = draft.has("forecaster", "forecaster_from")
    draft.add(**hub_files_layout(draft.table, has_people=has_people))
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
    return bool(is_named or _named_report(draft) or draft.reports())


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
        guess_outcome(draft)
        guess_times(draft, key, np.arange(len(key)), EVENT_TIMES)


def _guess_rows(draft: Draft) -> None:
    guess_outcome(draft)
    if is_long := _guess_forecaster(draft):
        _guess_report(draft)
    events = guess_events(draft, is_long=is_long)
    if draft.key:
        guess_times(draft, draft.key, np.arange(len(draft.key)), EVENT_TIMES)
    guess_times(draft, draft.table, events, [*EVENT_TIMES, *FORECAST_TIMES * is_long])
    if is_long and draft.column("event"):
        tell_rows_apart(draft)
    if not (is_long or draft.has("numbers", "options", "keep")):
        _guess_strays(draft)
    guess_yes_and_no(draft)


def _named_report(draft: Draft) -> Clues | None:
    return draft.column("probability") or draft.column("value")


def _guess_forecaster(draft: Draft) -> bool:
    """Whether the table is long."""
    if draft.column("forecaster") or draft.has("forecaster_from"):
        return True
    table, reports, is_named = draft.table, draft.reports(), bool(_named_report(draft))
    has_one_report = is_named or (len(reports) == 1 and not draft.has("keep"))
    parts = repeated_ids(draft)
    ids = [x for x in draft.ids() if not x.is_time and x not in parts]
    people = [x for x in ids if len(x.column.texts) < len(table)]
    if parts:
        events = groups_of(each.column for each in parts)
        people = [x for x in people if x.varies_within(events)]
    elif not has_one_report and (draft.column("event") or any(x.fit("event") > 1 for x in ids)):
        return False
    people.sort(key=lambda each: each.is_numeric)  # A name is better to read than a number.
    best = best_for("forecaster", people, 1 if parts or has_one_report else 2)
    if not best and has_one_report and table.origins:
        is_by_folder = len({file.parent for file in files_of(table.origins)}) > 1
        draft.add(forecaster_from="folder" if is_by_folder else "file")
        return True
    if not best and has_one_report and parts:
        people.sort(key=lambda x: -combinations_of([events, x.column.codes])[0].max())
        best = next(iter(people), None)  # The one that tells most rows apart.
    if best or is_named:
        draft.take("forecaster", best)
    return bool(best or is_named)


def _guess_strays(draft: Draft) -> None:
    """The columns of numbers in a wide table that cannot be chances on the others' scale."""
    numeric = [x for x in draft.spare() if 2 * len(x.numbers) > len(x.texts) and not x.is_yes_or_no]
    chances = [x for x in numeric if x.may_be_chances and not is_counter(x.column, draft.cells)]
    fractions = [x for x in chances if x.are_fractions]
    is_named = any(each.fit("probability") > 1 for each in fractions)
    are_many = len(fractions) > 1 and not draft.has("percent")
    if fractions and (is_named or are_many or 2 * len(fractions) >= len(chances)):
        # One that follows them may be a forecaster who wrote percentages.
        large = [] if is_named else [x for x in chances if max(x.numbers) > 20]
        chances = [*fractions, *(x for x in large if follows(x.by_row, fractions[0].by_row))]
    if (kept := set(chances)) and (strays := [x.name for x in numeric if x not in kept]):
        draft.changes["ignore"] = [*texts(draft.options.get("ignore")), *strays]


def _guess_report(draft: Draft) -> None:
    role, reports = "value" if draft.has("numbers") else "probability", draft.reports()
    levels = sorted({found[1] for x in reports if (found := quantile_named(x.name))})
    if draft.has("numbers") and levels[1:] and not draft.has("level"):
        draft.add(levels=",".join(map(in_full, levels)))
    has_columns = draft.has("levels", "options") and not draft.has("level", "option")
    if not (_named_report(draft) or has_columns):
        outcome = draft.column("outcome")

        def merits(clues: Clues) -> tuple[float, ...]:
            foresight = correlation(clues.by_row, outcome.by_row) if outcome else 0
            fit = clues.fit("probability")
            return fit > 1, foresight, fit, clues.has_fractions

        draft.take(role, max(reports, key=merits, default=None))
