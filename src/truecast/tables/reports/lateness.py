"""Stops where it is in doubt whether a forecast came in time, or which event came first."""

from datetime import timedelta

import numpy as np

from truecast.core.arrays import Flags, Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import listed, quoted, some_of
from truecast.core.times import FURTHEST_ZONE
from truecast.tables.columns.clues import Clues, likely_times
from truecast.tables.events.calendar import first_rows
from truecast.tables.options import EVENT_TIMES, FORECAST_TIMES, ReadingOptions
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.table import Located, Misread
from truecast.tables.values.event_rows import EventRows
from truecast.tables.values.forecasts import Forecasts
from truecast.tables.values.times import DAY, NEVER, NO_TIME, days_in

ZONE_REACH = FURTHEST_ZONE // timedelta.resolution


class Lateness:
    def __init__(self, table: ParsedTable, forecasts: Forecasts, deadlines: Ints | None) -> None:
        """`deadlines` are a pool's, which replace the table's locks where they are not `NEVER`."""
        self._table, self._forecasts = table, forecasts
        self._deadlines = np.full(len(table.events), NEVER) if deadlines is None else deadlines

    def check(self) -> None:
        self._check_unused_times()
        roles, clocks = self._table.roles, self._table.times.examples.keys()
        if not (self._table.times.dated and roles.columns["submitted_at"]):
            return
        is_fixed = self._deadlines != NEVER
        if "unzoned" in clocks and ("zoned" in clocks or is_fixed.any()):
            in_doubt = self._changed_by({"zone": "+14:00"}, {"zone": "-12:00"})
            # A pool's deadline may itself have been typed with no zone, so only a loss stops it.
            in_doubt &= ~is_fixed[self._forecasts.events] | self._are_out(self._table.events)
            self._refuse(
                in_doubt,
                f"times such as {self._table.times.examples['unzoned']} name no zone",
                f"Name it, as with {named('zone', 'Europe/Berlin')} or {named('zone', 'UTC')}",
            )
        dates = (days_in(*each) for role in EVENT_TIMES for each in roles.columns[role])
        if not roles.options.get("date_means") and any(map(any, dates)):
            self._refuse(
                self._changed_by({"date_means": "end"}),
                "the event closed or resolved on that day, and its date has no time",
                f"To count what was done on the day, add {named('date_means', 'end')}. If the "
                f"outcome may have been known by then, add {named('date_means', 'start')}",
            )

    def _check_unused_times(self) -> None:
        events, roles, likely = self._table.events, self._table.roles, dict[str, Located]()
        for table in filter(None, (roles.tables.outcomes, roles.table)):
            possible = (*EVENT_TIMES, *FORECAST_TIMES * (table is roles.table))
            unset = [role for role in possible if not roles.columns[role] and role not in likely]
            spare = [Clues(x, roles.cells) for owner, x in roles.unused if owner is table]
            found = likely_times(spare, events.of_row.get(table), unset)
            likely |= {role: Located(table, clues.column) for role, clues in found.items()}
        if not (likely and len(self._forecasts.rows)):
            return
        columns = roles.columns.copy()
        columns.update({role: [located] for role, located in likely.items()})
        try:
            effect = self._effect_of(events.with_times_of(roles._replace(columns=columns)))
        except InputError:  # They cannot all be such times, and only draw a warning.
            return
        if effect:
            mend = {role: located.column.name for role, located in likely.items()}
            names = [*mend.values()]
            raise Misread(
                f"{roles.table.source}: the times in {listed(names)} are not used, and by them "
                f"{effect}. If they are about something else, add {named('ignore', names)}",
                mend,
            )

    def _effect_of(self, timed: EventRows) -> str | None:
        events = self._table.events
        if (self._are_out(timed) & ~self._are_out(events)).any():
            return "some forecasts came too late, or were taken back"
        if (
            not events.roles.has_locks
            and timed.roles.has_locks
            and events.roles.purpose != "import"
        ):
            times = self._cutoffs(timed)[np.argsort(first_rows(events)[self._forecasts.events])]
            if (np.diff(times[times != NEVER]) < 0).any():
                return "the rows are out of order, so later outcomes would be used for earlier ones"
        return None

    def _cutoffs(self, events: EventRows) -> Ints:
        """By forecast."""
        locks, resolutions = map(events.times_or_never, EVENT_TIMES)
        locks = np.where(self._deadlines == NEVER, locks, self._deadlines)
        cutoffs: Ints = np.minimum(locks, resolutions)[self._forecasts.events]
        return cutoffs

    def _are_out(self, events: EventRows) -> Flags:
        rows, cutoffs, times = self._forecasts.rows, self._cutoffs(events), events.times
        return (times.submitted[rows] > cutoffs) | times.withdrawn_before(rows, cutoffs)

    def _changed_by(self, *readings: ReadingOptions) -> Flags:
        events, roles, rows = self._table.events, self._table.roles, self._forecasts.rows
        cutoffs, changed = self._cutoffs(events), np.zeros(len(rows), dtype=bool)
        times = np.stack([events.times.submitted[rows], events.times.withdrawn[rows]])
        is_near = (times != NO_TIME) & (cutoffs != NEVER) & (abs(times - cutoffs) < 2 * DAY)
        if (is_near & (times != cutoffs)).any():  # Another zone means reading them again.
            are_out = self._are_out(events)
            for options in readings:
                other = events.with_times_of(roles._replace(options=roles.options | options))
                changed |= are_out != self._are_out(other)
        return changed

    def _refuse(self, in_doubt: Flags, why: str, remedy: str) -> None:
        if not in_doubt.any():
            return
        table, found = self._table, self._forecasts.take(in_doubt)
        found = found.take(
            np.sort(np.unique(found.pairs(len(table.written.forecasters)), return_index=True)[1])
        )
        which = [
            f"{quoted(table.written.forecasters[author])} on {quoted(table.events.names[event])}"
            for author, event in zip(found.authors.tolist(), found.events.tolist(), strict=True)
        ]
        raise InputError(
            f"{table.roles.table.row_label(found.rows[0])}: the forecast{'s' * bool(which[1:])} by "
            f"{some_of(which, 3)} may or may not count, since {why}. {remedy}"
        )
