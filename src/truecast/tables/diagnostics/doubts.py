"""Signs that what was scored is not all forecasts."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from truecast.core.errors import InputError
from truecast.core.option_names import named, named_with_few
from truecast.core.text import in_full, listed, quoted
from truecast.engine.record import Doubt, Record, copies_among
from truecast.tables.cells import CellReader, reads_itself
from truecast.tables.columns.roles import Roles
from truecast.tables.diagnostics.misread_warnings import on_summary_events
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.reports.record import Counted, as_record
from truecast.tables.table import Column

#: Fewer values than this show no pattern.
_A_FEW = 3
#: Being certain and right on this many events is beyond a forecaster, however many there are.
_MANY = 20
#: A column of numbers is refused if it nearly always has so many times the best one's error.
_FAR = 5
_BINARY = "holds only 0 and 1"


def record_with_doubts(table: ParsedTable, counted: Counted) -> Record:
    """The doubts about chances pass over events of any kind that reads itself."""
    others = {question for question in set(table.questions) if reads_itself(type(question))}
    record = chances = as_record(table, counted)
    if others:
        is_chance = np.array([question not in others for question in table.questions])
        scored = counted.scored.take(is_chance[counted.scored.events])
        chances = as_record(table, counted._replace(scored=scored, timelines=None, compared=None))
    doubts = _find_doubts(
        chances, table.roles, in_columns=not (others or table.roles.has_other_kinds)
    )
    if table.roles.has_numbers and record.events:
        doubts += _on_numbers(record, table.roles)
    doubts += dict.fromkeys(table.notes.doubts)
    warnings = [*record.warnings, *table.times.warnings(), *on_summary_events(record.events)]
    return replace(record, warnings=warnings + [each.warning for each in doubts], doubts=doubts)


def _find_doubts(record: Record, roles: Roles, *, in_columns: bool) -> list[Doubt]:
    """With `in_columns`, every cell of the columns of reports is a chance."""
    options, cells = roles.options, roles.cells
    doubts = list(_outcome_copies(record, roles, {0: "equals", 1: "is the opposite of"}))
    if in_columns and roles.shape == "wide" and not roles.has_options:
        settled = set(copies_among(doubts))
        columns = [column for column in roles.reports if column.name not in settled]
        if not options.get("keep"):
            doubts += _not_forecasts(columns, cells)
        doubts += _options_side_by_side(columns, len(roles.table), cells)
    if in_columns and roles.shape == "form":
        doubts += _response_numbers(roles.reports, cells)
    if len(record.events):
        if cells.percent and not record.has_options:
            doubts += list(_too_low(record, roles)) or (_fractions(roles) if in_columns else ())
        doubts += _one_sided(record) if options.get("yes") or options.get("no") else ()
        doubts += _worse_than_even(record, cells)
    return doubts


def _on_numbers(record: Record, roles: Roles) -> list[Doubt]:
    """Any number could be a forecast, so nothing has been refused on the way here."""
    has_a_column_each = len({heading.name for heading in roles.headings}) == len(roles.headings)
    may_have_strays = roles.shape == "wide" and has_a_column_each and not roles.options.get("keep")
    if may_have_strays and (names := _far_off(record)):
        raise InputError(
            f"{roles.table.header_label()}: the numbers in {listed(names)} are nowhere near the "
            f"outcomes. {_if_none(names)} To score such a column, name it with {named('keep')} too"
        )
    return [*_outcome_copies(record, roles, {0: "equals"}), *_codes(record)]


def _far_off(record: Record) -> list[str]:
    """Far from the outcomes, judged by the best column, since strays may be most of the crowd."""
    guess = np.full_like(record.outcomes, np.median(record.outcomes))
    naive = record.baselines.certain(guess).losses(record.outcomes).mean()
    answered = np.bincount(record.authors)
    is_judged = answered >= _A_FEW
    if not (naive and is_judged.any()):
        return []
    best = (np.bincount(record.authors, record.losses)[is_judged] / answered[is_judged]).min()
    is_far = record.losses > max(_FAR * best, 2 * naive)
    often = np.bincount(record.authors, is_far) > 0.9 * answered
    return [record.forecasters[author] for author in np.flatnonzero(often & is_judged)]


def _codes(record: Record) -> Iterator[Doubt]:
    below_zero = np.concatenate(
        [x[x < 0] for x in (record.outcomes, *(b.reports for b in record.reports.batches))]
    )
    if (
        len(below_zero)
        and not np.ptp(below_zero)
        and re.fullmatch("-9{2,}", code := in_full(below_zero[0]))
    ):
        yield Doubt(
            f"{code} was read as a number, though no other is below 0.",
            f"If it marks an absence, add {named('missing', code)}.",
        )


def _if_none(names: Sequence[str]) -> str:
    these = "it is no forecaster" if len(names) == 1 else "they are not forecasters"
    return (
        f"If {these}, use {named_with_few('ignore', names)}, or name the "
        f"real ones with {named('keep')}."
    )


def _outcome_copies(record: Record, roles: Roles, relations: dict[int, str]) -> Iterator[Doubt]:
    answered = np.bincount(record.authors)
    happened = record.happened[record.event_of]
    any_one = np.zeros(len(answered), dtype=np.int64)
    any_one[record.authors] = happened
    varied = np.bincount(record.authors, happened != any_one[record.authors]) > 0
    enough = (answered >= _MANY) | ((answered == len(record.events)) & (answered > _A_FEW))
    for loss, relation in relations.items():
        always = np.bincount(record.authors, record.losses == loss) == answered
        copies = np.flatnonzero(always & enough & varied)
        if names := [record.forecasters[author] for author in copies]:
            remedy = _if_none(names) if roles.shape == "wide" else "If so, delete those rows."
            if roles.shape == "wide" and roles.has_options:
                remedy = f"If so, name the real forecasters with {named('keep')}."
            each = "Each of " if len(names) > 1 else ""
            finding = (
                f"{each}{listed(names)} {relation} the outcome on every event, so "
                "it may be a copy of the result."
            )
            yield Doubt(finding, remedy, names)


def _not_forecasts(columns: Sequence[Column], cells: CellReader) -> Iterator[Doubt]:
    patterns = {column.name: _pattern(column, cells) for column in columns}
    for pattern in filter(None, dict.fromkeys(patterns.values())):
        names = [name for name in patterns if patterns[name] == pattern]
        if len(names) < len(columns):  # Otherwise that is how these forecasters answer.
            subject = "Column" if len(names) == 1 else "Each of the columns"
            finding = f"{subject} {listed(names)} {pattern}, but was scored as a forecaster."
            # Some real forecasters say nothing else.
            yield Doubt(finding, _if_none(names), beside_advice=pattern != _BINARY)


def _pattern(column: Column, cells: CellReader) -> str | None:
    numbers = cells.numbers(column)
    is_long_enough = np.count_nonzero(~column.rows_where(cells.is_missing)) >= _A_FEW
    if len(set(numbers)) == 1 and is_long_enough:
        return "never changes"
    if numbers and set(numbers) <= {0, 1}:
        return _BINARY
    if _counts_upwards(numbers):
        return "counts upwards"
    if cells.odds and is_long_enough and all(number.is_integer() for number in numbers):
        return "holds only whole numbers"
    return None


def _counts_upwards(numbers: list[float]) -> bool:
    return len(numbers) >= _A_FEW and bool((np.diff(numbers) == 1).all())


def _response_numbers(questions: Sequence[Column], cells: CellReader) -> Iterator[Doubt]:
    for column in questions:
        if _counts_upwards(cells.numbers(column)):
            yield Doubt(
                f"Column {quoted(column.name)} counts upwards, but was read as a question.",
                f"If it is none, use {named('ignore', column.name)}.",
            )


def _fractions(roles: Roles) -> Iterator[Doubt]:
    """The first bare number below 1 among percentages."""
    for column in roles.reports:
        for text in roles.cells.filled(column):
            if roles.cells.may_be_a_fraction(text):
                place = roles.table.cell_label(column.first_row(text), column)
                yield Doubt(
                    f"{place}: {text} was read as {text}%, like any other number below 1.",
                    "If it is out of 1, write it as a percentage.",
                    beside_advice=False,
                )
                return


def _options_side_by_side(
    columns: Sequence[Column], n_rows: int, cells: CellReader
) -> Iterator[Doubt]:
    """Neighbours that add up to 1, or to 1 and a bookmaker's margin, are one forecast."""
    highest = 1.2 if cells.odds else 1.02
    top_rows = range(min(n_rows, 50))
    tops = np.array([[cells.probability(each.text(row)) for row in top_rows] for each in columns])
    for width in (2, 3):
        for start in range(len(columns) - width + 1):
            part = tops[start : start + width]
            part = part[:, ~np.isnan(part).any(axis=0)]
            totals = part.sum(axis=0)
            if len(set(part[0])) > _A_FEW and totals.min() >= 0.98 and totals.max() <= highest:
                names = [column.name for column in columns[start : start + width]]
                yield Doubt(
                    f"Columns {listed(names)} add up to about 100%, so they may be one "
                    "forecaster's chances of different outcomes.",
                    f"If so, list the outcomes, as with {named('options', _endings(names))}, or "
                    f"name only the columns for yes, with {named('keep')}.",
                )
                return


def _endings(names: Sequence[str]) -> str:
    """H,D,A from B365H, B365D and B365A."""
    letters = enumerate(zip(*names, strict=False))
    shared = next((place for place, each in letters if len(set(each)) > 1), 0)
    return ",".join(name[shared:] for name in names)


def _too_low(record: Record, roles: Roles) -> Iterator[Doubt]:
    highest = np.zeros(len(record.forecasters))
    np.maximum.at(highest, record.authors, record.reports.batches[0].reports)
    # In a wide table, a column of goals would pass for percentages too.
    bar = max(0.01, np.median(highest) / 5) if roles.shape == "wide" else 0.01
    low = np.flatnonzero((highest > 0) & (highest <= bar))
    if names := [record.forecasters[author] for author in low]:
        yield Doubt(
            f"With {named('percent', True)}, no forecast by {listed(names, 5)} is above "
            f"{highest[low].max() * 100:.2g}%.",
            "If those numbers run from 0 to 1, or are not forecasts, the scores are wrong.",
        )


def _one_sided(record: Record) -> Iterator[Doubt]:
    if len(record.events) > _A_FEW and not record.happened.any():
        yield Doubt(
            f"Every outcome was read as {record.questions[0].decode(record.outcomes[0])}.",
            f"1 is yes and 0 is no, unless {named('no')} or {named('yes')} says otherwise.",
        )


def _worse_than_even(record: Record, cells: CellReader) -> Iterator[Doubt]:
    score, even = record.means.losses(record.outcomes).mean(), record.even_loss
    # Over n events, luck seldom puts a calibrated crowd further than this above even chances.
    if score > even + max(0.03, 0.35 / math.sqrt(len(record.events))):
        saying, remedy = "50%", "chances of the outcome that is read as yes"
        if record.has_options:
            saying, remedy = "that the options are equally likely", "matched to the right options"
        remedy = f"Check that the forecasts are {remedy}."
        if cells.percent:
            remedy += f" Betting odds need {named('odds', True)}, not {named('percent', True)}."
        yield Doubt(
            f"The plain mean scored {score:.2f}, far worse than the {even:.2f} of always saying "
            f"{saying}.",
            remedy,
        )
