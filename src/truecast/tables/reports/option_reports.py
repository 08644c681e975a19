"""Gathers a table's cells into whole reports, each with a probability for every option."""

from collections.abc import Mapping
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.engine.record import Doubt
from truecast.questions.options import WithOptions, scaled
from truecast.questions.question import Question
from truecast.tables.columns.layout import Roles
from truecast.tables.events.event_questions import NO_OPTION, EventQuestions
from truecast.tables.events.events import TableEvents
from truecast.tables.reports import sums
from truecast.tables.reports.forecasts import Asked, Forecasts, Said
from truecast.tables.reports.withdrawals import RowTimes
from truecast.tables.sources import limits
from truecast.tables.table import first_true
from truecast.tables.values.cells import TAKEN_BACK, CellReader
from truecast.tables.values.times import NO_TIME


class Gathered(NamedTuple):
    #: With a forecast for each report, where there was one for each cell.
    said: Said
    asked: Asked
    #: The reports in which a row was repeated exactly.
    duplicates: int
    warnings: list[str]
    doubts: list[Doubt]


def _begins(*keys: Ints) -> NDArray[np.bool_]:
    """Where a run of equal keys begins."""
    begins: NDArray[np.bool_] = np.arange(len(keys[0])) == 0
    for key in keys:
        begins[1:] |= key[1:] != key[:-1]
    return begins


class OptionReports:
    """The cells of one report share a row or, with a row for each option, a time."""

    def __init__(
        self,
        roles: Roles,
        events: TableEvents,
        said: Said,
        times: RowTimes,
        reader: CellReader,
        known: Mapping[int, Question],
    ) -> None:
        assert said.columns is not None
        self._roles, self._events, self._said, self._times = roles, events, said, times
        self._reader, self._cells, self._columns = reader, said.forecasts, said.columns
        self._found = EventQuestions(roles, events, said, reader).found(known)
        rows = self._cells.rows
        self._pairs = self._cells.pairs(len(said.names))
        self._when = times.submitted[rows] if roles.option_by_row else rows
        self._duplicates = 0

    def gather(self) -> Gathered:
        cells, found = self._cells, self._found
        widths = np.array(
            [len(x.options) if isinstance(x, WithOptions) else 0 for x in found.questions]
        )
        chosen, starts = self._in_reports(np.flatnonzero(found.positions != NO_OPTION))
        tally = sums.Tally.of(cells.take(chosen), found.positions[chosen], starts, widths)
        if tally.widths.sum() > limits.MAX_FORECASTS:
            limit = f"{limits.MAX_FORECASTS:,} probabilities, with those of 0 that it leaves out"
            raise limits.past_limit(self._roles.table.source, limit)
        self._check_order(chosen, tally)
        checker = sums.Checker(self._roles, self._reader, self._events.names, self._said.names)
        checker.check(tally, found.questions, self._columns[chosen], self._times.submitted)
        reports, distributions = self._numbered(tally)
        whole = tally.firsts._replace(rows=self._telling_rows(tally), reports=reports)
        forecasts = Forecasts._make(map(np.concatenate, zip(whole, self._plain(), strict=True)))
        return Gathered(
            self._said._replace(forecasts=forecasts, blanks=self._blanks(), columns=None),
            Asked(found.questions, distributions),
            self._duplicates,
            found.warnings,
            list(checker.doubts(tally, found.questions)),
        )

    def _in_reports(self, chosen: Ints) -> tuple[Ints, Ints]:
        """The cells by report and then option, and where each report starts among them."""
        positions, values = self._found.positions, self._cells.reports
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
        if (clash := first_true(stray & (values[chosen] != values[chosen[firsts]]))) is not None:
            self._refuse_repeat(chosen[firsts[clash]], chosen[clash])
        self._duplicates = len(np.unique(groups[stray]))
        chosen, groups, turns = chosen[~stray], groups[~stray], turns[~stray]
        order = np.lexsort((turns, groups))
        return chosen[order], np.flatnonzero(_begins(groups[order], turns[order]))

    def _refuse_repeat(self, earlier: int, cell: int) -> NoReturn:
        cells, table = self._cells, self._roles.table
        question = self._found.questions[cells.events[cell]]
        assert question
        self._refuse(
            cell,
            f"{quoted(self._said.names[cells.authors[cell]])} gives option "
            f"{quoted(question.outcomes[self._found.positions[cell]])} of event "
            f"{quoted(self._events.names[cells.events[cell]])} one probability here and another "
            f"at {table.place(cells.rows[earlier])}. Keep one. A revision needs a row for every "
            f"option, and a time of its own in {named('submitted_at')}",
        )

    def _refuse(self, cell: int, problem: str) -> NoReturn:
        column = self._roles.reports[self._columns[cell]]
        self._roles.table.refuse(self._cells.rows[cell], column, problem)

    def _check_order(self, chosen: Ints, tally: sums.Tally) -> None:
        cells = tally.cells
        backwards = (np.diff(cells.rows, prepend=0) < 0) & ~_begins(tally.report_of)
        if (at := first_true(backwards & self._found.in_file_order[cells.events])) is not None:
            question = self._found.questions[cells.events[at]]
            assert question
            self._refuse(
                chosen[at],
                f"the options {listed(question.outcomes)} are in another order here than "
                f"elsewhere, so their order is not known. Give it with {named('options')}",
            )

    def _numbered(self, tally: sums.Tally) -> tuple[Floats, dict[int, Floats]]:
        """Each report's row among the distinct ones of its width, and those."""
        numbers, distributions = np.full(len(tally.widths), TAKEN_BACK), {}
        widths = np.where(tally.sizes > 0, tally.widths, 0)
        for width in filter(None, np.unique(widths).tolist()):
            theirs = widths == width
            cells = theirs[tally.report_of] & tally.cells.are_real
            rows = (np.cumsum(theirs) - 1)[tally.report_of[cells]]
            chances = np.zeros((theirs.sum(), width))
            chances[rows, tally.positions[cells]] = abs(tally.cells.reports[cells])
            as_bytes = scaled(chances).view(f"V{chances.itemsize * width}").ravel()
            distinct, numbers[theirs] = np.unique(as_bytes, return_inverse=True)
            distributions[width] = distinct.view(np.float64).reshape(-1, width)
        return numbers, distributions

    def _telling_rows(self, tally: sums.Tally) -> Ints:
        """Each report's first row, unless only another says that it was taken back."""
        rows, size = tally.cells.rows, len(self._roles.table)
        ranks = rows + size * (self._times.withdrawn[rows] == NO_TIME)
        first: Ints = np.minimum.reduceat(ranks, tally.starts) % size
        return first

    def _plain(self) -> Forecasts:
        """The yes/no forecasts and bare withdrawals, and one cell for each report left out."""
        cells, chosen = self._cells, np.flatnonzero(self._found.positions == NO_OPTION)
        left_out = self._events.excluded[cells.events[chosen]]
        keys = np.column_stack([self._pairs, self._when])[chosen[left_out]]
        counted = chosen[left_out][np.unique(keys, axis=0, return_index=True)[1]]
        if (high := first_true(~left_out & (cells.reports[chosen] > 1))) is not None:
            problem = "a yes/no forecast cannot be above 1, or 100%, and is never scaled"
            self._refuse(chosen[high], f"{problem}. Correct it, or use {named('percent', True)}")
        return cells.take(np.append(chosen[~left_out], counted))

    def _blanks(self) -> Forecasts:
        """A blank beside the rest of its report only leaves an option out."""
        blanks = self._said.blanks
        if not self._roles.option_by_row or not len(blanks.rows):
            return blanks
        pairs = blanks.pairs(len(self._said.names))
        near = np.isin(self._pairs, pairs)
        filled = set(zip(self._pairs[near].tolist(), self._when[near].tolist(), strict=True))
        theirs = zip(pairs.tolist(), self._times.submitted[blanks.rows].tolist(), strict=True)
        return blanks.take(np.array([key not in filled for key in theirs]))
