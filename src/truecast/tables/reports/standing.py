"""The forecasts that stand on each event, and the reason why each other one does not."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Flags, Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.engine.record import DROP_REASONS, Doubt
from truecast.questions.options import adds_up
from truecast.questions.yes_no import YES_NO
from truecast.scoring.over_time import ends_of
from truecast.tables.cells import looks_like_dates
from truecast.tables.events.calendar import planned_locks
from truecast.tables.options import event_names, texts
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.table import Column, combinations_of, first_true
from truecast.tables.values.event_rows import NOT_GIVEN
from truecast.tables.values.forecasts import Forecasts
from truecast.tables.values.times import NEVER, NO_TIME


def standing_at(
    table: ParsedTable, forecasts: Forecasts, cutoffs: Ints, withdrawn_by: Ints
) -> Forecasts:
    """For each event, forecasts count until `cutoffs`, and withdrawals until `withdrawn_by`."""
    roles, notes, submitted = table.roles, table.notes, table.times.submitted
    revisions = Revisions(table)
    is_late = submitted[forecasts.rows] > cutoffs[forecasts.events]
    forecasts = notes.drop(forecasts, is_late, "after_lock")
    undated = np.count_nonzero(submitted[forecasts.rows] == NO_TIME)
    if undated and roles.columns["submitted_at"]:
        notes.warnings.append(f"Forecasts with no time, taken as made in time: {undated:,}.")
    forecasts, dropped, doubts = revisions.latest(forecasts)
    notes.dropped.update(dropped)
    notes.doubts += doubts
    withdrawn = table.times.withdrawn_before(forecasts.rows, withdrawn_by[forecasts.events])
    if withdrawn.any() and not roles.has_locks:
        notes.warnings.append(
            "With no lock times, a forecast that ended only after its event closed counts as "
            "taken back too."
        )
    forecasts = notes.drop(forecasts, withdrawn, "withdrawn")
    notes.warnings += revisions.overtaken(forecasts, table.in_time(table.written.blanks, cutoffs))
    return forecasts


def standing_at_the_lock(table: ParsedTable, forecasts: Forecasts, locks: Ints) -> Forecasts:
    if table.roles.has_locks:
        return standing_at(table, forecasts, locks, locks)
    # The locks are only an order, which no time can be compared with.
    never, now = (np.full(len(locks), time) for time in (NEVER, table.times.now()))
    return standing_at(table, forecasts, never, now)


def standing_now(table: ParsedTable, forecasts: Forecasts) -> Forecasts:
    """Those on the open events. A fault in them does not stop a backtest, which scores none."""
    notes, revisions = table.notes, Revisions(table)
    forecasting = table.roles.purpose == "forecast"
    try:
        waiting, dropped, doubts = revisions.latest(
            forecasts.take(table.outcomes.is_open[forecasts.events])
        )
    except InputError as fault:
        if forecasting:
            raise
        notes.warnings.append(f"The open events get no forecast. {fault}.")
        return forecasts.take(slice(0))
    locks = np.full(len(table.events), table.times.now())
    if len(waiting.rows) and table.roles.columns["locks_at"]:
        planned = planned_locks(table.events)
        locks = np.where(planned == NOT_GIVEN, locks, np.minimum(planned, locks))
    withdrawn = table.times.withdrawn_before(waiting.rows, locks[waiting.events])
    waiting = waiting.take(~withdrawn)
    if forecasting:
        notes.doubts += doubts
        if taken_back := withdrawn.sum() + dropped.get("withdrawn", 0):
            notes.warnings.append(f"Forecasts on open events that were taken back: {taken_back:,}.")
        notes.warnings += revisions.overtaken(waiting, table.written.blanks)
    return waiting


def nothing_left(table: ParsedTable) -> InputError:
    dropped = table.notes.dropped_in_order()
    reasons = "; ".join(f"{n:,} dropped: {DROP_REASONS[key]}" for key, n in dropped.items())
    if "unresolved_event" in dropped:
        reasons += ". For events with no outcome yet, use `truecast forecast`"
    return InputError(f"{table.roles.table.source} has no forecast left to score. {reasons}")


def _ends_of_runs(changes: Flags) -> tuple[Flags, Ints]:
    """Whether each is the last of its run, and where that last one is."""
    is_last = np.append(changes, True)
    return is_last, np.flatnonzero(is_last)[np.cumsum(is_last) - is_last]


class Latest(NamedTuple):
    #: By event and then by author.
    forecasts: Forecasts
    #: How many others there were, by reason.
    dropped: dict[str, int]
    doubts: list[Doubt]


class Revisions:
    """Finds which of a forecaster's several forecasts on an event is the latest."""

    def __init__(self, table: ParsedTable) -> None:
        self.roles, self.options, self.times = table.roles, table.roles.options, table.times
        self.events, self.forecasters = table.events.names, table.written.forecasters
        self._questions = table.questions

    def latest(self, forecasts: Forecasts) -> Latest:
        pairs = self._pairs(forecasts)
        order = np.argsort(pairs)
        if np.diff(pairs[order]).all():  # Nothing was revised, which saves most of the time.
            return Latest(forecasts.take(order[forecasts.are_real[order]]), {}, [])
        forecasts, pairs, times = self._in_order(forecasts)
        is_last, last = _ends_of_runs(np.diff(pairs) != 0)
        unordered = ~is_last & ((times == times[last]) | (times == NO_TIME))
        same = self._same_as(last, forecasts, unordered)
        real = forecasts.are_real
        dropped = {
            "duplicate": int((unordered & same & real).sum()),
            "withdrawn": len(np.unique(last[real & ~real[last]])),
        }
        dropped["superseded"] = int((real & ~is_last).sum()) - sum(dropped.values())
        earlier = np.flatnonzero(~is_last)
        replaced = forecasts.rows[earlier], forecasts.rows[earlier + 1]
        self._refuse_other_events(forecasts, *replaced)
        doubts = list(self._other_files(*(rows[~same[earlier]] for rows in replaced)))
        self._pass_on_withdrawals(forecasts, unordered & same, last)
        return Latest(forecasts.take(is_last & real), dropped, doubts)

    def over_time(self, forecasts: Forecasts) -> tuple[Forecasts, Ints, Ints]:
        """Those that ever count, by event, author and time, and when each was made and replaced."""
        if not len(forecasts.rows):
            return forecasts, forecasts.rows, forecasts.rows
        forecasts, pairs, times = self._in_order(forecasts)
        is_last, last = _ends_of_runs((np.diff(pairs) != 0) | (np.diff(times) != 0))
        same = self._same_as(last, forecasts, ~is_last)
        self._pass_on_withdrawals(forecasts, ~is_last & same, last)
        return forecasts.take(is_last), times[is_last], ends_of(pairs[is_last], times[is_last])

    def _same_as(self, last: Ints, forecasts: Forecasts, unordered: Flags) -> Flags:
        """Whether each is the same as the last of its run, as it must be if no time orders them."""
        same = forecasts.same(slice(None), last)
        if not self.options.get("repeats") and (clash := first_true(unordered & ~same)) is not None:
            tied = np.append(np.flatnonzero((last == last[clash]) & unordered), last[clash])
            raise self._tie(forecasts.take(np.array([clash, last[clash]])), forecasts.take(tied))
        return same

    def _pass_on_withdrawals(self, forecasts: Forecasts, repeated: Flags, last: Ints) -> None:
        """Where a forecast is repeated, keep the row that says when it was taken back."""
        knowing = repeated & (self.times.withdrawn[forecasts.rows] != NO_TIME)
        forecasts.rows[last[knowing]] = forecasts.rows[knowing]

    def _in_order(self, forecasts: Forecasts) -> tuple[Forecasts, Ints, Ints]:
        """By event, author and time. Also each one's pair of event and author, and its time."""
        pairs, times = self._pairs(forecasts), self.times.submitted[forecasts.rows]
        if repeats := self.options.get("repeats"):
            # If one row of a pair has no time, only their positions can order them.
            times[np.isin(pairs, pairs[times == NO_TIME])] = NO_TIME
        order = np.lexsort(
            (-forecasts.rows if repeats == "first" else forecasts.rows, times, pairs)
        )
        return forecasts.take(order), pairs[order], times[order]

    def overtaken(self, standing: Forecasts, blanks: Forecasts) -> Iterator[str]:
        """A warning if a forecast stands although a later row of its author's is blank."""
        if not len(standing.rows) or not len(blanks.rows):
            return
        pairs, blank_pairs = self._pairs(standing), self._pairs(blanks)
        at = np.minimum(np.searchsorted(pairs, blank_pairs), len(pairs) - 1)
        times, earlier = self.times.submitted[blanks.rows], self.times.submitted[standing.rows[at]]
        in_doubt = (pairs[at] == blank_pairs) & ((times >= earlier) | (times == NO_TIME))
        if (first := first_true(in_doubt)) is not None:
            table, row = self.roles.table, blanks.rows[first]
            yield (
                "Forecasts that stand although a later row has no probability: "
                f"{len(np.unique(at[in_doubt])):,}, as at {table.place(row)}. If such a row takes "
                f"the forecast back, add {named('withdrawn', self.roles.reports[0].text(row))}."
            )

    def _pairs(self, forecasts: Forecasts) -> Ints:
        return forecasts.pairs(len(self.forecasters))

    def _differing_columns(self, rows: Ints, others: Ints) -> list[Column]:
        """The unused columns in which paired rows differ, by values that recur as options do."""
        found = []
        for table, column in self.roles.unused if len(rows) else ():
            if table is self.roles.table and not looks_like_dates(column.texts):
                recurs = (np.bincount(column.codes) > 1) & [bool(text) for text in column.texts]
                one, other = column.codes[rows], column.codes[others]
                if ((one != other) & recurs[one] & recurs[other]).any():
                    found.append(column)
        return found

    def _differing_dates(self, two_rows: Ints) -> str | None:
        for table, column in self.roles.unused:
            if table is self.roles.table:
                texts = list(map(column.text, two_rows))
                if texts[0] != texts[1] and looks_like_dates(texts):
                    return column.name
        return None

    def _if_other_events(self, name: str) -> str:
        ignore = f"If it makes no difference, add {named('ignore', name)}"
        where = f"If only some rows are wanted, choose them with {named('where', name + '=VALUE')}"
        if self.roles.shape == "form":
            return f"{where}. {ignore}"
        events = named("event", [*event_names(self.options), name])
        remedies = [f"If each has an outcome of its own, use {events}", where, ignore]
        if self.roles.shape == "long" and not self.options.get("forecaster_from"):
            people = [*texts(self.options.get("forecaster") or "forecaster"), name]
            remedies.insert(1, f"If it tells forecasters apart, {named('forecaster', people)}")
        return ". ".join(remedies)

    def _refuse_other_events(self, forecasts: Forecasts, rows: Ints, next_rows: Ints) -> None:
        """A number may well change with a revision, and so may words that are one author's own."""
        for column in self._differing_columns(rows, next_rows):
            codes = column.codes[forecasts.rows]
            uses = np.bincount(codes[combinations_of([codes, forecasts.authors])[1]])
            is_shared = (uses > 1).sum() > 1 or not np.ptp(forecasts.authors)
            if is_shared and not self.roles.cells.has_numbers(column):
                first = int(np.argmax(column.codes[rows] != column.codes[next_rows]))
                table = self.roles.table
                raise InputError(
                    f"{table.row_label(rows[first])} and {table.place(next_rows[first])} would be "
                    f"revisions of one forecast, but differ in the unused column "
                    f"{quoted(column.name)}. {self._if_other_events(column.name)}"
                )

    def _other_files(self, rows: Ints, next_rows: Ints) -> Iterator[Doubt]:
        table = self.roles.table
        if table.origins is None:
            return
        crossing = table.origins.codes[rows] != table.origins.codes[next_rows]
        if (first := first_true(crossing)) is not None:
            finding = (
                f"Forecasts that were replaced by one in another file: {crossing.sum():,}, as "
                f"{table.place(rows[first])} by {table.place(next_rows[first])}."
            )
            remedy = "If the files reuse a name for different events, give each its own."
            if self.options.get("forecaster_from") == "file":
                remedy += f" If they are two people's, use {named('forecaster_from', 'folder')}."
            # Each week's form is apt to have its own Q1.
            if self.roles.shape == "form" and not self.options.get("repeats"):
                raise InputError(
                    f"{finding} {remedy} If one revises the other, add {named('repeats', 'last')}"
                )
            yield Doubt(finding, remedy, beside_advice=False)

    def _tie(self, two: Forecasts, tied: Forecasts) -> InputError:
        table, (one, other) = self.roles.table, sorted(two.rows)
        has_times = (self.times.submitted[two.rows] != NO_TIME).all()
        why = "and their times tie" if has_times else "with no time to order them"
        what = "two different forecasts" if two.are_real.all() else "a forecast and a withdrawal"
        return InputError(
            f"{table.row_label(one)} and {table.place(other)}: "
            f"{quoted(self.forecasters[two.authors[0]])} has {what} for event "
            f"{quoted(self.events[two.events[0]])}, {why}. {self._to_break_a_tie(two, tied)}"
        )

    def _to_break_a_tie(self, two: Forecasts, tied: Forecasts) -> str:
        if names := [x.name for x in self._differing_columns(two.rows[:1], two.rows[1:])]:
            differ = f"The rows differ in column {listed(names, 3)}"
            if self.roles.has_numbers and not self.roles.columns["level"]:
                differ += f". If that is a quantile's level, add {named('level', names[0])}"
            are_chances = not self.roles.has_options and self._questions[two.events[0]] == YES_NO
            if not (are_chances and adds_up(tied.reports.sum())):
                return f"{differ}. {self._if_other_events(names[0])}"
            return (
                f"{differ} and add up to 100%, so this looks like a row for each option. If so, "
                f"add {named('option', names[0])}. Or read only the option "
                f"that means yes, with {named('where', names[0] + '=VALUE')}"
            )
        remedies, origins = [], self.roles.table.origins
        if origins and origins.text(two.rows[0]) != origins.text(two.rows[1]):
            remedies.append(
                f"If the files are different forecasters', choose file or folder with "
                f"{named('forecaster_from')}; if their ids mean different events, add a column "
                f"that tells them apart to {named('event')}"
            )
        if dated := self._differing_dates(two.rows):
            remedy = (
                f"If {quoted(dated)} says when each was made, use {named('submitted_at', dated)}"
            )
            if self.roles.shape != "form":
                events = named("event", [*event_names(self.options), dated])
                remedy += f"; if each date has an outcome of its own, {events}"
            remedies.append(remedy)
        elif not self.roles.columns["submitted_at"]:
            remedies.append(f"If a column orders them, name it with {named('submitted_at')}")
        remedies.append(
            "If one corrects the other, choose by position in the file with "
            f"{named('repeats', 'first')} or {named('repeats', 'last')}"
        )
        return ". ".join(remedies)
