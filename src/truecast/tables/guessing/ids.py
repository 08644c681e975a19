"""The likeliest columns that name and date a table's events, and that tell its rows apart."""

from collections.abc import Iterable
from pathlib import PurePath

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.numbers import written_number
from truecast.questions.options import adds_up
from truecast.tables.columns.clues import Clues, best_for, likely_times
from truecast.tables.guessing.draft import Draft
from truecast.tables.options import column_name, event_names, score_columns, texts
from truecast.tables.sources.source import date_in_name, forecaster_of
from truecast.tables.table import Column, Table, combinations_of

#: The most columns that it may take to name one thing.
_MOST_PARTS = 5


def files_of(origins: Column) -> list[PurePath]:
    return [PurePath(text.rpartition(", ")[0]) for text in origins.texts]


def groups_of(columns: Iterable[Column]) -> Ints:
    return combinations_of([column.codes for column in columns])[0]


def guess_events(draft: Draft, *, is_long: bool) -> Ints:
    """Gives each row's event."""
    table = draft.table
    if not draft.column("event"):
        if draft.key:
            chosen = _shared_ids(draft, draft.key)
        elif is_long:
            chosen = repeated_ids(draft) or [*filter(None, [best_for("event", draft.ids())])]
        else:
            chosen = _unique_id(draft)
        if is_long or draft.key or "event" in draft.needs:
            draft.take("event", *chosen)
        draft.add(event=[each.name for each in chosen])
    parts = [x for x in map(table.find, event_names(draft.options)) if x]
    return groups_of(parts) if parts else np.arange(len(table))


def _shared_ids(draft: Draft, key: Table) -> list[Clues]:
    """As few of those in both tables as tell the outcomes' rows apart."""
    shared = {
        x: theirs
        for x in draft.spare()
        if x.may_be_ids and (theirs := key.find(x.name)) and x.name != draft.options.get("outcome")
    }
    ranked = sorted(shared, key=lambda x: (-x.fit("event"), -len(shared[x].texts)))
    counts = [groups_of(map(shared.__getitem__, ranked[: n + 1])).max() for n in range(len(ranked))]
    return ranked[: counts.index(counts[-1]) + 1] if ranked else []


def _unique_id(draft: Draft) -> list[Clues]:
    """A date that will be the lock is an id only if one is needed."""
    unique = [x for x in draft.ids() if len(x.column.texts) == len(draft.table)]
    apt = [x for x in unique if x.fit("event") or not (x.is_numeric or x.fit("locks_at"))]
    dates = [x for x in unique if x.is_time and "event" in draft.needs]
    return [*filter(None, [best_for("event", apt or dates, 0)])]


def repeated_ids(draft: Draft) -> list[Clues]:
    """The columns that name events, if several rows share each: as few as settle the outcome."""
    most_events, people = len(draft.table) / 1.5, draft.column("forecaster")
    if draft.key or draft.column("event"):
        named = filter(None, map(draft.table.find, event_names(draft.options)))
        chosen = [draft.clues[x] for x in named] or _shared_ids(draft, draft.key or draft.table)
        return chosen if chosen and groups_of(x.column for x in chosen).max() < most_events else []
    ids, chosen = [x for x in draft.ids() if x.fit("forecaster") < 2 and x.texts[1:]], list[Clues]()
    names = score_columns(draft.options) or [column_name(draft.options, "outcome")]
    results = [column for column in map(draft.table.find, names) if column]

    def merits(clues: Clues) -> tuple[float, ...]:
        groups = groups_of(each.column for each in (*chosen, clues))
        has_several = not (people and people.texts[1:]) or people.varies_within(groups)
        pairs, firsts = combinations_of([groups, *(column.codes for column in results)])
        # For each event, the rows that have its commonest outcome.
        usual = np.zeros(groups.max() + 1)
        np.maximum.at(usual, groups[firsts], np.bincount(pairs))
        is_shared, settled = has_several and len(usual) <= most_events, usual.sum() / len(groups)
        return is_shared, settled, clues.fit("event"), not clues.is_time, len(usual)

    for _ in range(min(len(ids), _MOST_PARTS)):
        is_shared, settled, fit, *_ = merits(best := max(ids, key=merits))
        if not is_shared or not (results or fit):
            break
        chosen.append(ids.pop(ids.index(best)))
        if settled > 0.99:
            return chosen
    return []


def guess_times(draft: Draft, table: Table, events: Ints | None, roles: Iterable[str]) -> None:
    """An event is often named by its date, so a time may be among the ids."""
    unset = [x for x in roles if not any(draft.column(x, each) for each in draft.tables)]
    found = likely_times(draft.spare(table, but="event"), events, unset)
    draft.add(**{role: clues.name for role, clues in found.items()})


def tell_rows_apart(draft: Draft) -> None:
    """Where a forecaster has several rows on an event, finds the columns that say why."""
    table, people = draft.table, _people(draft)
    for _ in range(_MOST_PARTS if people and not draft.has("where") else 0):
        roles = "event", "forecaster", "submitted_at", "option", "level"
        names = [name for role in roles for name in texts(draft.options.get(role) or role)]
        is_unasked = {role for role in ("option", "level") if not draft.has(role)}
        known = [x for x in (people, *(table.find(n) for n in names if n not in is_unasked)) if x]
        if (groups := groups_of(known)).max() + 1 > 0.9 * len(table):
            return
        ids = [x for x in draft.spare() if x.may_be_ids or x.fit("level")]
        recurring = [x for x in ids if len(x.column.texts) <= len(table) / 2]
        counts = {x: groups_of([*known, x.column]).max() for x in recurring}
        if not (telling := [x for x in counts if counts[x] > groups.max()]):
            _guess_rounds(draft)
            return
        best = max(telling, key=lambda x: (counts[x], x.fit("option") + x.fit("level")))
        role = _role_of(draft, best, groups)
        before = texts(draft.options.get(role) or role)
        draft.changes[role] = best.name if role in ("option", "level") else [*before, best.name]


def _people(draft: Draft) -> Column | None:
    if named := draft.column("forecaster"):
        return named.column
    if not (origins := draft.table.origins):
        return None
    named_after = draft.options.get("forecaster_from")
    return origins.respelled(forecaster_of(file, named_after) for file in files_of(origins))


def _role_of(draft: Draft, clues: Clues, groups: Ints) -> str:
    """Of a column that tells apart the rows in each group."""
    if draft.has("numbers") and clues.fit("level") and not draft.has("level"):
        return "level"
    if (chances := draft.column("probability")) and not draft.has("option"):
        numbers = np.array([float(written_number(x) or 0) for x in chances.column.texts])
        totals = np.bincount(groups, numbers[chances.column.codes])
        if (adds_up(totals) | adds_up(totals / 100)).mean() > 0.8:
            return "option"
    outcome = draft.column("outcome")
    is_about_event = clues.is_time or clues.is_numeric or clues.fit("event")
    if draft.has("forecaster_from") or (outcome and outcome.varies_within(groups)):
        return "event"
    return "forecaster" if clues.fit("forecaster") or not is_about_event else "event"


def _guess_rounds(draft: Draft) -> None:
    origins, key = draft.table.origins, draft.key
    if origins and all(date_in_name(file.stem) for file in files_of(origins)):
        dates = [x.name for x in key.columns if draft.clues[x].is_time] if key else []
        name = next(iter(dates), "round")
        draft.add(from_name=name, locks_at=name)
        draft.changes["event"] = list(dict.fromkeys([*event_names(draft.options), name]))
