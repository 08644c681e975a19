"""Gathers a table's cells into whole reports, each with a probability for every option."""

from typing import NoReturn

import numpy as np

from truecast.core.arrays import Flags, Floats, Ints
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.questions.options import WithOptions, scaled
from truecast.questions.yes_no import YES_NO
from truecast.tables.events.outcomes import Outcomes
from truecast.tables.events.questions import NO_OPTION, Questions
from truecast.tables.reports.parsed import Notes
from truecast.tables.reports.sums import (
    ReportCells,
    check_sums,
    on_absent_options,
    on_added_winners,
    on_scaling,
)
from truecast.tables.sources import limits
from truecast.tables.table import first_true
from truecast.tables.values.event_rows import EventRows
from truecast.tables.values.forecasts import Forecasts, TableForecasts
from truecast.tables.values.times import NO_TIME


def whole_reports(
    events: EventRows,
    questions: Questions,
    outcomes: Outcomes,
    written: TableForecasts,
    notes: Notes,
) -> TableForecasts:
    """With a forecast for each report, where there was one for each option's cell."""
    if not events.roles.has_options:
        return written
    return _Gatherer(events, questions, written, notes).gather(outcomes)


def _begins(*keys: Ints) -> Flags:
    """Where a run of equal keys begins."""
    begins: Flags = np.arange(len(keys[0])) == 0
    for key in keys:
        begins[1:] |= key[1:] != key[:-1]
    return begins


class _Gatherer:
    """The cells of one report share a row or, with a row for each option, a time."""

    def __init__(
        self, events: EventRows, questions: Questions, written: TableForecasts, notes: Notes
    ) -> None:
        self._roles, self._events, self._times = events.roles, events, events.times
        self._questions, self._written, self._notes = questions, written, notes
        self._cells, self._columns = written.forecasts, written.columns
        rows = self._cells.rows
        self._pairs = self._cells.pairs(len(written.forecasters))
        self._when = self._times.submitted[rows] if self._roles.option_by_row else rows

    def gather(self, outcomes: Outcomes) -> TableForecasts:
        written, positions = self._written, self._questions.positions
        questions = self._questions.by_event
        widths = np.array([len(question.fields) for question in questions])
        chosen, starts = self._in_reports(np.flatnonzero(positions != NO_OPTION))
        reports = ReportCells.of(self._cells.take(chosen), positions[chosen], starts, widths)
        if reports.widths.sum() > limits.MAX_FORECASTS:
            limit = f"{limits.MAX_FORECASTS:,} probabilities, with those of 0 that it leaves out"
            raise limits.past_limit(self._roles.table.source, limit)
        self._check_order(chosen, reports)
        check_sums(self._events, questions, written.forecasters, reports, self._columns[chosen])
        self._notes.doubts += on_scaling(self._roles, reports)
        if self._roles.option_by_row and not self._roles.given_options.names:
            self._notes.doubts += on_absent_options(self._events, questions, reports)
        if (reports.sizes < reports.widths).any():
            self._notes.doubts += on_added_winners(
                self._events, questions, outcomes.given, written.forecasters, reports
            )
        numbers, by_width = self._numbered(reports)
        whole = reports.firsts._replace(
            rows=self._rows_for_times(reports), reports=numbers, are_real=reports.sizes > 0
        )
        distinct = written.distinct | {
            question.batch_key: by_width[len(question.options)]
            for question in set(questions)
            if isinstance(question, WithOptions) and len(question.options) in by_width
        }
        forecasts = whole.followed_by(self._plain())
        return TableForecasts(written.forecasters, forecasts, self._blanks(), chosen[:0], distinct)

    def _in_reports(self, chosen: Ints) -> tuple[Ints, Ints]:
        """The cells by report and then option, and where each report starts among them."""
        positions = self._questions.positions
        keys = self._pairs, self._when, positions, self._cells.rows
        chosen = chosen[np.lexsort([key[chosen] for key in reversed(keys)])]
        new_group = _begins(self._pairs[chosen], self._when[chosen])
        new_option = new_group | _begins(positions[chosen])
        if new_option.all():
            return chosen, np.flatnonzero(new_group)
        # If every option comes n times, that is n reports, which `Revisions` can choose among.
        groups, slots = np.cumsum(new_group) - 1, np.cumsum(new_option) - 1
        firsts, times_given = np.flatnonzero(new_option)[slots], np.bincount(slots)[slots]
        turns = np.arange(len(chosen)) - firsts
        usual = times_given[np.flatnonzero(new_group)][groups]
        stray = np.isin(groups, groups[times_given != usual]) & (turns > 0)
        if (clash := first_true(stray & ~self._cells.same(chosen, chosen[firsts]))) is not None:
            self._refuse_repeat(chosen[firsts[clash]], chosen[clash])
        self._notes.dropped["duplicate"] += len(np.unique(groups[stray]))
        chosen, groups, turns = chosen[~stray], groups[~stray], turns[~stray]
        order = np.lexsort((turns, groups))
        return chosen[order], np.flatnonzero(_begins(groups[order], turns[order]))

    def _refuse_repeat(self, earlier: int, cell: int) -> NoReturn:
        cells, table = self._cells, self._roles.table
        question = self._questions.by_event[cells.events[cell]]
        self._refuse(
            cell,
            f"{quoted(self._written.forecasters[cells.authors[cell]])} gives option "
            f"{quoted(question.fields[self._questions.positions[cell]])} of event "
            f"{quoted(self._events.names[cells.events[cell]])} one probability here and another "
            f"at {table.place(cells.rows[earlier])}. Keep one. A revision needs a row for every "
            f"option, and a time of its own in {named('submitted_at')}",
        )

    def _refuse(self, cell: int, problem: str) -> NoReturn:
        column = self._roles.reports[self._columns[cell]]
        self._roles.table.refuse(self._cells.rows[cell], column, problem)

    def _check_order(self, chosen: Ints, reports: ReportCells) -> None:
        cells = reports.cells
        backwards = (np.diff(cells.rows, prepend=0) < 0) & ~_begins(reports.report_of)
        if (at := first_true(backwards & self._questions.in_file_order[cells.events])) is not None:
            question = self._questions.by_event[cells.events[at]]
            self._refuse(
                chosen[at],
                f"the options {listed(question.fields)} are in another order here than "
                f"elsewhere, so their order is not known. Give it with {named('options')}",
            )

    def _numbered(self, reports: ReportCells) -> tuple[Floats, dict[int, Floats]]:
        """Each report's row among the distinct ones of its width, and those."""
        numbers, distributions = np.zeros(len(reports.widths)), {}
        widths = np.where(reports.sizes > 0, reports.widths, 0)
        for width in filter(None, np.unique(widths).tolist()):
            theirs = widths == width
            cells = theirs[reports.report_of] & reports.cells.are_real
            rows = (np.cumsum(theirs) - 1)[reports.report_of[cells]]
            chances = np.zeros((theirs.sum(), width))
            chances[rows, reports.positions[cells]] = abs(reports.cells.reports[cells])
            as_bytes = scaled(chances).view(f"V{chances.itemsize * width}").ravel()
            distinct, numbers[theirs] = np.unique(as_bytes, return_inverse=True)
            distributions[width] = distinct.view(np.float64).reshape(-1, width)
        return numbers, distributions

    def _rows_for_times(self, reports: ReportCells) -> Ints:
        """Each report's first row, unless only another says that it was taken back."""
        rows, size = reports.cells.rows, len(self._roles.table)
        ranks = rows + size * (self._times.withdrawn[rows] == NO_TIME)
        first: Ints = np.minimum.reduceat(ranks, reports.starts) % size
        return first

    def _plain(self) -> Forecasts:
        """The cells that name no option, and one cell of each report on an event left out."""
        cells, chosen = self._cells, np.flatnonzero(self._questions.positions == NO_OPTION)
        left_out = self._events.excluded[cells.events[chosen]]
        keys = np.column_stack([self._pairs, self._when])[chosen[left_out]]
        counted = chosen[left_out][np.unique(keys, axis=0, return_index=True)[1]]
        is_yes_no = np.array([each == YES_NO for each in self._questions.by_event])
        is_chance = ~left_out & is_yes_no[cells.events[chosen]]
        if (high := first_true(is_chance & (cells.reports[chosen] > 1))) is not None:
            problem = "a yes/no forecast cannot be above 1, or 100%, and is never scaled"
            self._refuse(chosen[high], f"{problem}. Correct it, or use {named('percent', True)}")
        return cells.take(np.append(chosen[~left_out], counted))

    def _blanks(self) -> Forecasts:
        """A blank beside the rest of its report only leaves an option out."""
        blanks = self._written.blanks
        if not self._roles.option_by_row or not len(blanks.rows):
            return blanks
        pairs = blanks.pairs(len(self._written.forecasters))
        near = np.isin(self._pairs, pairs)
        filled = set(zip(self._pairs[near].tolist(), self._when[near].tolist(), strict=True))
        theirs = zip(pairs.tolist(), self._times.submitted[blanks.rows].tolist(), strict=True)
        return blanks.take(np.array([key not in filled for key in theirs]))
