"""The likeliest column of outcomes, and what its values mean."""

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.text import quoted
from truecast.tables.cells import likeness
from truecast.tables.columns import option_columns, shape_hints
from truecast.tables.columns.clues import Clues, best_for, correlation, follows, words_in
from truecast.tables.columns.derived import SCORELINE
from truecast.tables.guessing.draft import Draft
from truecast.tables.guessing.ids import repeated_ids

_MOST_OPTIONS = 12
#: With fewer rows, forecasts cannot show what they are about.
_ENOUGH_ROWS = 20
_OF_A_MATCH = ["Home", "Draw", "Away"], ["H", "D", "A"]
#: How a stem ends that is the best or the average of other bookmakers' odds.
_OF_OTHERS = "Mx", "Max", "Av", "Avg", "MaxC", "AvgC"


def guess_outcome(draft: Draft) -> None:
    found = (
        None
        if draft.has("outcome_from")
        else draft.column("outcome", draft.key) or _likeliest(draft)
    )
    if found and _is_scoreline(found) and not draft.has("bins", "option"):
        draft.changes |= {"outcome": None, "outcome_from": found.name}
        found = None
    is_of_chances = draft.has("bins", "option", "options", "probability", "percent", "odds")
    if found and shape_hints.holds_amounts(found.column) and not is_of_chances:
        draft.add(numbers=True)
    if not draft.has("options", "option", "numbers", "by_person"):
        _guess_option_columns(draft, found)
    if found and not (draft.key or draft.has("outcome") or repeated_ids(draft)):
        _try_another(draft)


def _try_another(draft: Draft) -> None:
    """In a market's bets, `outcome` is the side that was taken, and differs within an event."""
    if other := best_for("outcome", (x for x in draft.spare() if x.is_yes_or_no), 2):
        draft.changes["outcome"] = other.name
        if not repeated_ids(draft):
            del draft.changes["outcome"]


def _likeliest(draft: Draft) -> Clues | None:
    """By its name, or else scores, or else one of two values that the forecasts foresee."""
    spare = [x for x in draft.spare(draft.key) if not x.is_time]
    is_needed = "outcome" in draft.needs or bool(draft.key)
    named = [
        x
        for x in spare
        if x.fit("outcome") > 1 or (words_in(x.name) in ("y", "target") and x.is_numeric)
    ]
    scores = [x for x in spare if x.fit("score") and not x.has_fractions]
    if not named and len(counts := [x for x in scores if x.is_numeric]) == 2:
        counts.sort(key=lambda each: "away" in words_in(each.name))
        draft.take("outcome")
        draft.add(outcome_from=",".join(each.name for each in counts))
        draft.reasons.append(f"Yes, or a win, is that {quoted(counts[0].name)} is the higher.")
        return None
    found = best_for("outcome", [x for x in named if x.is_yes_or_no] or named)
    found = found or next(filter(_is_scoreline, scores), None)
    if not found:  # With no name to go by, a result usually stands after the forecasts.
        fitting = (x for x in reversed(spare) if _may_be_the_outcome(draft, x))
        found = best_for("outcome", fitting, 0 if is_needed else 1)
    if found or is_needed:
        draft.take("outcome", found)
    return found


def _may_be_the_outcome(draft: Draft, clues: Clues) -> bool:
    if draft.key:
        return clues.is_yes_or_no
    if clues.rules_out("outcome") or not (clues.is_yes_or_no or _two_words(draft, clues)):
        return False
    if len(draft.table) < _ENOUGH_ROWS or (
        clues.column is draft.table.columns[-1] and clues.is_yes_or_no
    ):
        return clues.is_yes_or_no
    return any(_is_foreseen(draft, each) for each in _readings(draft, clues).values())


def _two_words(draft: Draft, clues: Clues) -> list[str]:
    words = [x for x in clues.texts if not draft.cells.leaves_unscored(x)]
    is_other = clues.is_yes_or_no or clues.is_numeric or draft.has("option", "level")
    return words if len(words) == 2 and not is_other else []


def _readings(draft: Draft, clues: Clues) -> dict[str, Floats]:
    """Under each text that may mean yes, the outcomes of a sample of rows."""
    if not (words := _two_words(draft, clues)):
        return {"yes": clues.by_row}
    some = clues.sample()
    is_known = some.rows_where(words.__contains__)
    return {x: np.where(is_known, some.rows_where(x.__eq__), np.nan) for x in words}


def _forecasts(draft: Draft) -> list[Clues]:
    named = draft.column("probability")
    return [named] if named else draft.reports()


def _is_foreseen(draft: Draft, happened: Floats) -> bool:
    varies = len({*happened[~np.isnan(happened)]}) > 1
    return varies and any(follows(each.by_row, happened) for each in _forecasts(draft))


def guess_yes_and_no(draft: Draft) -> None:
    """Of two words, yes is the one that most columns of forecasts rise with."""
    if draft.key or draft.has("options", "option", "numbers", "yes", "no"):
        return
    outcome = draft.column("outcome")
    if outcome and (words := _two_words(draft, outcome)) and len(draft.table) >= _ENOUGH_ROWS:
        readings = _readings(draft, outcome)
        lean = sum(correlation(each.by_row, readings[words[0]]) for each in _forecasts(draft))
        yes, no = words if lean > 0 else words[::-1]
        if abs(lean) > 0.2 and _is_foreseen(draft, readings[yes]):
            draft.add(yes=[yes], no=[no])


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
