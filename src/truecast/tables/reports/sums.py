"""Whether each report over options adds up, and what to say of one that does not."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Flags, Floats, Ints
from truecast.core.option_names import named
from truecast.core.text import listed, quoted, some_of
from truecast.engine.record import Doubt
from truecast.questions.options import adds_up, as_total, not_adding_up
from truecast.questions.ordered import Ordered
from truecast.questions.question import Outcome, Question
from truecast.tables.columns import shape_hints
from truecast.tables.columns.roles import Roles
from truecast.tables.table import first_true
from truecast.tables.values.event_rows import EventRows
from truecast.tables.values.forecasts import Forecasts

#: What a bookmaker's 1/odds add up to. The best prices of several may fall a little under 1.
_LEAST_BOOK, _MOST_BOOK = 0.9, 1.6
_MINUTE = 60 * 10**6
_OTHER = re.compile(
    r"(any |all |an)?others?( \w+)?|(some|any)(one|body|thing) else"
    r"|none of \w+( above)?|(the )?field",
    re.IGNORECASE,
)


class ReportCells(NamedTuple):
    """The cells of many reports over options."""

    #: By report and then option, with each one's option and report.
    cells: Forecasts
    positions: Ints
    report_of: Ints
    #: For each report: its first cell, its number of options, and how many of them it gives.
    starts: Ints
    widths: Ints
    sizes: Ints
    totals: Floats

    @classmethod
    def of(cls, cells: Forecasts, positions: Ints, starts: Ints, widths: Ints) -> "ReportCells":
        """`widths` is by event."""
        report_of = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(cells.rows)))
        real = cells.are_real
        sizes = np.bincount(report_of[real], minlength=len(starts))
        totals = np.add.reduceat(cells.reports, starts)
        return cls(cells, positions, report_of, starts, widths[cells.events[starts]], sizes, totals)

    @property
    def firsts(self) -> Forecasts:
        return self.cells.take(self.starts)

    def left_out(self, report: int, question: Question) -> list[str]:
        given = set(self.positions[(self.report_of == report) & self.cells.are_real].tolist())
        return [name for at, name in enumerate(question.fields) if at not in given]


def check_sums(
    events: EventRows,
    questions: Sequence[Question],
    forecasters: Sequence[str],
    reports: ReportCells,
    columns: Ints,
) -> None:
    """`columns` has each cell's position among the columns of reports."""
    roles = events.roles
    wrong = _not_adding_up(roles, reports)
    if roles.cells.normalise:
        wrong &= ~((reports.totals > 0) & np.isfinite(reports.totals))
    if not wrong.any():
        return
    firsts = reports.firsts
    report = int(np.flatnonzero(wrong)[firsts.rows[wrong].argmin()])
    event, total = firsts.events[report], reports.totals[report]
    sentences = [
        f"the {'odds' if roles.cells.odds else 'chances'} that "
        f"{quoted(forecasters[firsts.authors[report]])} gives for event "
        f"{quoted(events.names[event])} {not_adding_up(total)}"
    ]
    if absent := reports.left_out(report, questions[event]):
        sentences.append(f"Nothing is given for {listed(absent, 5, 'or')}")
    if (others := int(wrong.sum()) - 1) > 0:
        sentences.append(f"Other reports that do not add up: {others:,}")
    sentences += _remedies(events, reports, report, is_partial=bool(absent))
    column = roles.reports[columns[reports.starts[report]]]
    roles.table.refuse(firsts.rows[report], column, ". ".join(sentences))


def _not_adding_up(roles: Roles, reports: ReportCells) -> Flags:
    """A full set of odds is always scaled, and a part of one if it has the margin in it."""
    fits = adds_up(reports.totals) | (reports.sizes == 0)
    if roles.cells.odds:
        fits |= (reports.totals > 1) | ((reports.sizes == reports.widths) & (reports.totals > 0))
    off: Flags = ~fits
    return off


def _remedies(
    events: EventRows, reports: ReportCells, report: int, *, is_partial: bool
) -> Iterator[str]:
    roles, firsts, total = events.roles, reports.firsts, reports.totals[report]
    if hint := shape_hints.if_a_hub(roles.unused):
        yield hint
    if roles.cells.percent and adds_up(100 * total):
        yield f"If these numbers are out of 1, leave out {named('percent', True)}"
    theirs = (firsts.events == firsts.events[report]) & (firsts.authors == firsts.authors[report])
    times = events.times.submitted[firsts.rows].astype(float)
    if (
        roles.option_by_row
        and is_partial
        and (theirs & (abs(times - times[report]) <= _MINUTE)).sum() > 1
    ):
        yield "The rows of one report must have the very same time"
    elif total > 0 and roles.cells.odds:
        yield "Fill that in, or blank the rest too"
    elif total > 0:
        yield f"Correct it, or scale every such report with {named('normalise', True)}"
    else:
        yield "Correct it, or leave it blank if there was no forecast"
    if roles.option_by_row and len(events) > 1:
        yield (
            "If each option is a yes/no question of its own, give its column with "
            f"{named('event')} too, in place of {named('option')}"
        )
    elif roles.shape == "form":
        yield "If these are separate yes/no questions, take the brackets out of their headings"


def on_scaling(roles: Roles, reports: ReportCells) -> Iterator[Doubt]:
    table, rows, totals = roles.table, reports.firsts.rows, reports.totals
    odd = _not_adding_up(roles, reports)
    if roles.cells.odds:
        odd |= (reports.sizes > 0) & ((totals < _LEAST_BOOK) | (totals > _MOST_BOOK))
    if not odd.any():
        return
    furthest = int(np.argmax(odd * abs(totals - 1)))
    finding = (
        f"Reports that were scaled to add up to 100%: {odd.sum():,}. The furthest was "
        f"{as_total(totals[furthest])}, at {table.row_label(rows[furthest])}."
    )
    cells = reports.cells
    if roles.cells.odds:
        yield Doubt(finding, "A bookmaker's odds add up to a little over 100%, so check these.")
    elif (partial := first_true(odd & (reports.sizes < reports.widths))) is not None:
        yield Doubt(
            f"{finding} Options that were left out, as at {table.place(rows[partial])}, got 0.",
            "If they were meant to share what was left, fill them in.",
        )
    elif _look_like_odds(reports) and (cells.reports[cells.are_real] >= 1).all():
        yield Doubt(
            f"{finding} They look like betting odds.",
            f"If they are, use {named('odds', True)} in place of {named('normalise', True)}.",
            mend={"odds": True, "normalise": None} if (cells.reports % 1).any() else None,
        )
    else:
        yield Doubt(finding, "Check any that is far off for a slip.", beside_advice=False)


def _look_like_odds(reports: ReportCells) -> bool:
    books = np.bincount(reports.report_of, 1 / np.maximum(reports.cells.reports, 1))
    are_points = len(reports.totals) > 1 and not np.ptp(reports.totals)
    return bool(_LEAST_BOOK < np.median(books) < _MOST_BOOK) and not are_points


def on_absent_options(
    events: EventRows, questions: Sequence[Question], reports: ReportCells
) -> Iterator[Doubt]:
    """An event's options are those that appear in it, so a typing slip can add one."""
    firsts, is_partial = reports.firsts, (reports.sizes > 0) & (reports.sizes < reports.widths)
    has_full = np.bincount(firsts.events, reports.sizes == reports.widths, len(events)) > 0
    is_scale = np.array([isinstance(question, Ordered) for question in questions])
    for in_doubt, remedy in (
        (~has_full, "No report has them all, so check that none is another's misspelling."),
        (is_scale, f"Scores depend on the scale's length, so fix it with {named('options')}."),
    ):
        if (report := first_true(is_partial & in_doubt[firsts.events])) is not None:
            question = questions[firsts.events[report]]
            yield Doubt(
                f"{events.roles.table.row_label(firsts.rows[report])}: the report leaves out "
                f"{listed(reports.left_out(report, question), 5)}, of the options "
                f"{listed(question.fields)} that appear for event "
                f"{quoted(events.names[firsts.events[report]])}.",
                remedy,
                beside_advice=False,
            )


def on_added_winners(
    events: EventRows,
    questions: Sequence[Question],
    outcomes: Sequence[Outcome | None],
    forecasters: Sequence[str],
    reports: ReportCells,
) -> Iterator[Doubt]:
    """Someone who was never offered the winner may have counted it under `other`."""
    winners, others = np.full((2, len(questions)), -1)
    for event, (question, outcome) in enumerate(zip(questions, outcomes, strict=True)):
        if outcome in question.fields and (rest := _place_of_other(question)) is not None:
            winners[event], others[event] = question.fields.index(outcome), rest
    cells, firsts = reports.cells, reports.firsts
    has_winner, has_other = (
        np.bincount(reports.report_of, is_counted & (reports.positions == places[cells.events]))
        for places, is_counted in ((winners, cells.are_real), (others, cells.reports > 0))
    )
    # Each one's last report comes last. An earlier one may well have been made before the option.
    is_last = np.diff(firsts.pairs(len(forecasters)), append=-1) != 0
    lacking = firsts.take(is_last & (has_other > 0) & (has_winner == 0))
    if len(lacking.rows):
        which = [
            f"{quoted(forecasters[author])} gave none to {quoted(str(outcomes[event]))} in "
            + quoted(events.names[event])
            for author, event in zip(lacking.authors.tolist(), lacking.events.tolist(), strict=True)
        ]
        yield Doubt(
            "Some reports have a chance for any other option, but none for the one that happened, "
            f"so it was scored as 0: {some_of(which, 3)}.",
            "If it was added later, merge it into the other option in every report and in the "
            f"outcome, or leave the event out with {named('drop_event')}.",
        )


@lru_cache(1000)
def _place_of_other(question: Question) -> int | None:
    return next((at for at, name in enumerate(question.fields) if _OTHER.fullmatch(name)), None)
