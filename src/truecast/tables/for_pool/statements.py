"""What each forecaster said of each imported event, in order: reports, and withdrawals."""

import numpy as np

from truecast.core.arrays import Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.scoring.over_time import ends_of
from truecast.tables.reports.forecasts import Forecasts
from truecast.tables.reports.revisions import Revisions
from truecast.tables.table import first_true
from truecast.tables.values.cells import TAKEN_BACK
from truecast.tables.values.times import NO_TIME


def last_statements(
    in_time: Forecasts, standing: Forecasts, revisions: Revisions
) -> tuple[Forecasts, Ints]:
    """Those that stand, and a withdrawal for each that does not, with when each was made."""
    times, n_authors = revisions.times, len(revisions.forecasters)
    gone = in_time.take(~np.isin(in_time.pairs(n_authors), standing.pairs(n_authors)))
    ended = np.maximum(times.submitted, times.withdrawn)[gone.rows]
    latest_first = np.argsort(ended)[::-1]
    last = latest_first[np.unique(gone.pairs(n_authors)[latest_first], return_index=True)[1]]
    return _merged(standing, times.submitted[standing.rows], gone.take(last), ended[last])


def every_statement(
    in_time: Forecasts, withdrawn_by: Ints, revisions: Revisions
) -> tuple[Forecasts, Ints]:
    """For scoring over time, with when each was made."""
    times = revisions.times
    if not len(in_time.rows):
        return in_time, in_time.rows
    if (undated := first_true(times.submitted[in_time.rows] == NO_TIME)) is not None:
        raise InputError(
            f"{revisions.roles.table.row_label(in_time.rows[undated])}: this pool scores over "
            "time, so a forecast needs the time when it was made, in the column of "
            f"{named('submitted_at')}"
        )
    said = revisions.at_each_time(in_time)
    made = times.submitted[said.rows]
    ended = np.maximum(made, times.withdrawn[said.rows])
    replaced = ends_of(said.pairs(len(revisions.forecasters)), made)
    is_cut_short = times.withdrawn_before(said, withdrawn_by) & (ended < replaced)
    return _merged(said, made, said.take(is_cut_short), ended[is_cut_short])


def _merged(said: Forecasts, made: Ints, gone: Forecasts, ended: Ints) -> tuple[Forecasts, Ints]:
    """By event and then time. A withdrawal follows a forecast that was made at the same time."""
    gone = gone._replace(reports=np.full(len(ended), TAKEN_BACK))
    both, times = Forecasts._make(map(np.append, said, gone)), np.append(made, ended)
    order = np.lexsort((both.authors, times, both.events))
    return both.take(order), times[order]
