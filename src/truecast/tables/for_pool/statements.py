"""What each forecaster said of each imported event, in order: reports, and withdrawals."""

from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.scoring.over_time import ends_of
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.reports.revisions import Revisions
from truecast.tables.reports.standing import standing_at
from truecast.tables.table import first_true
from truecast.tables.values.forecasts import Forecasts
from truecast.tables.values.times import NO_TIME


class Entered(NamedTuple):
    #: By event and then time, with when each was made.
    statements: Forecasts
    times: Ints
    #: The forecasts that stand after them all.
    standing: Forecasts


def to_enter(table: ParsedTable, forecasts: Forecasts, cutoffs: Ints) -> Entered:
    withdrawn_by = np.minimum(cutoffs, table.times.now())
    standing = standing_at(table, forecasts, cutoffs, withdrawn_by)
    in_time, dropped = table.in_time(forecasts, cutoffs), table.notes.dropped
    if not table.roles.options.get("over_time"):
        return Entered(*_last_statements(table, in_time, standing), standing)
    del dropped["superseded"], dropped["withdrawn"]  # They count for as long as they stood.
    return Entered(*_every_statement(table, in_time, withdrawn_by), standing)


def _last_statements(
    table: ParsedTable, in_time: Forecasts, standing: Forecasts
) -> tuple[Forecasts, Ints]:
    """Those that stand, and a withdrawal for each that does not, with when each was made."""
    times, n_authors = table.times, len(table.written.forecasters)
    gone = in_time.take(~np.isin(in_time.pairs(n_authors), standing.pairs(n_authors)))
    ended = np.maximum(times.submitted, times.withdrawn)[gone.rows]
    latest_first = np.argsort(ended)[::-1]
    last = latest_first[np.unique(gone.pairs(n_authors)[latest_first], return_index=True)[1]]
    return _merged(standing, times.submitted[standing.rows], gone.take(last), ended[last])


def _every_statement(
    table: ParsedTable, in_time: Forecasts, withdrawn_by: Ints
) -> tuple[Forecasts, Ints]:
    """For scoring over time, with when each was made."""
    times = table.times
    if not len(in_time.rows):
        return in_time, in_time.rows
    if (undated := first_true(times.submitted[in_time.rows] == NO_TIME)) is not None:
        raise InputError(
            f"{table.roles.table.row_label(in_time.rows[undated])}: this pool scores over "
            "time, so a forecast needs the time when it was made, in the column of "
            f"{named('submitted_at')}"
        )
    said = Revisions(table).at_each_time(in_time)
    made = times.submitted[said.rows]
    ended = np.maximum(made, times.withdrawn[said.rows])
    replaced = ends_of(said.pairs(len(table.written.forecasters)), made)
    is_cut_short = times.withdrawn_before(said.rows, withdrawn_by[said.events]) & (ended < replaced)
    return _merged(said, made, said.take(is_cut_short), ended[is_cut_short])


def _merged(said: Forecasts, made: Ints, gone: Forecasts, ended: Ints) -> tuple[Forecasts, Ints]:
    """By event and then time. A withdrawal follows a forecast that was made at the same time."""
    withdrawals = Forecasts.without_reports(gone.rows, gone.events, gone.authors)
    both, times = said.followed_by(withdrawals), np.append(made, ended)
    order = np.lexsort((both.authors, times, both.events))
    return both.take(order), times[order]
