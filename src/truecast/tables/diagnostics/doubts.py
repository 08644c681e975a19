"""Signs that a table was misread. One that would change the answer stops the run."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from truecast.core.option_names import named, named_with_few
from truecast.core.text import in_full, listed, quoted
from truecast.engine.record import Doubt, Record
from truecast.scoring.intervals import ENOUGH_EVENTS
from truecast.tables.cells import CellReader, is_summary, likeness, reads_itself
from truecast.tables.columns import shape_hints
from truecast.tables.columns.roles import Roles
from truecast.tables.diagnostics.misread_warnings import on_summary_events
from truecast.tables.diagnostics.strays import A_FEW, Strays, find_strays
from truecast.tables.options import texts
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.reports.record import Counted, as_record
from truecast.tables.table import Column, Misread


def record_with_doubts(table: ParsedTable, counted: Counted, known: Collection[str] = ()) -> Record:
    """`known` has a pool's forecasters and events, which are real whatever they look like.

    The doubts about chances pass over events of any kind that reads itself.
    """
    others = {question for question in set(table.questions) if reads_itself(type(question))}
    record = chances = as_record(table, counted)
    if others:
        is_chance = np.array([question not in others for question in table.questions])
        scored = counted.scored.take(is_chance[counted.scored.events])
        chances = as_record(table, counted._replace(scored=scored, timelines=None, compared=None))
    roles, kept = table.roles, set(map(likeness, texts(table.roles.options.get("keep"))))
    named_ones = {name for name in table.written.forecasters if kept and likeness(name) in kept}
    judged = record if roles.has_numbers else chances
    strays = list(find_strays(table, judged, {*known, *named_ones}))
    doubts = [*_on_shape(roles), *{x.warning: x for x in table.notes.doubts}.values()]
    if roles.has_numbers:
        doubts += _codes(record) if record.events else ()
    else:
        doubts += _on_chances(chances, roles)
    if "*" not in kept:
        # Naming forecasters says that they are real, and not how their numbers are written.
        stops = [doubt for doubt in doubts if doubt.mend is not None]
        if named_ones and named_ones >= set(record.forecasters):
            stops = [doubt for doubt in stops if set(doubt.mend or ()) - {"ignore"}]
        _stop_at(table, [*stops, *_on_last_event(table, record, known)], strays)
    doubts += [_as_warning(roles, each) for each in strays]
    warnings = [*record.warnings, *table.times.warnings(), *on_summary_events(record.events)]
    return replace(record, warnings=warnings + [each.warning for each in doubts], doubts=doubts)


def _stop_at(table: ParsedTable, doubts: list[Doubt], strays: list[Strays]) -> None:
    """A fault in the whole table comes first, since it may be why some look like strays."""
    roles, place, everyone = table.roles, table.roles.table.source, named("keep", "*")
    for doubt in doubts:
        message = f"{place}: {doubt.warning} If it is right as it is, add {everyone}"
        raise Misread(message, doubt.mend, doubt.finding)
    if not (strays := [each for each in strays if not each.is_mild]):
        return
    names = [name for each in strays for name in each.names]
    findings, them = " ".join(each.finding for each in strays), "them" if names[1:] else "it"
    mend: dict[str, object] = {"ignore": _columns_of(roles, names)}
    remedy = f"Leave {them} out"
    if not strays[1:] and strays[0].rest:
        mend = {"keep": [strays[0].rest]}
    elif set(names) == set(table.written.forecasters):
        remedy, mend = "Correct that", {"percent": None} if roles.cells.percent else {}
    elif roles.purpose == "import" and roles.shape != "wide":  # A person would be lost for good.
        remedy, mend = f"{remedy} with {named_with_few('ignore', names)}", {}
    raise Misread(
        f"{place}: {findings} {remedy}, or to score {them} all the same, add {everyone} or name "
        f"each forecaster with {named('keep')}",
        mend,
        findings,
    )


def _on_last_event(table: ParsedTable, record: Record, known: Collection[str]) -> Iterator[Doubt]:
    """A row of totals whose numbers are right has already been left out."""
    events, roles = table.events, table.roles
    name = events.names[events.of_row[roles.event_table][-1]]
    if roles.shape != "long" and is_summary(name) and name in record.events and name not in known:
        finding = f"The last event, {quoted(name)}, is named as a summary of the others would be."
        yield Doubt(finding, "Leave it out.", mend={"drop_event": [name]})


def _columns_of(roles: Roles, names: Sequence[str]) -> list[str]:
    """What `ignore` takes to leave them out."""
    columns = [each.column.name for each in roles.headings if each.name in names]
    return columns if roles.shape == "wide" and columns else list(names)


def _as_warning(roles: Roles, strays: Strays) -> Doubt:
    ignore = named_with_few("ignore", _columns_of(roles, strays.names))
    return Doubt(strays.finding, f"If that is no forecaster, add {ignore}.", beside_advice=False)


def _on_shape(roles: Roles) -> Iterator[Doubt]:
    is_wide = roles.shape == "wide" and roles.headings
    if is_wide and (hint := shape_hints.other_shape(roles.tables, roles.options)):
        is_sure = bool(roles.columns["event"])  # Its ids would have repeated.
        yield Doubt("Each row was read as an event.", f"{hint}.", False, None if is_sure else {})


def _on_chances(record: Record, roles: Roles) -> Iterator[Doubt]:
    options, cells = roles.options, roles.cells
    in_columns = not (roles.has_other_kinds or roles.has_options)
    if in_columns and roles.shape == "wide":
        yield from _options_side_by_side(roles.reports, len(roles.table), cells)
    if len(record.events):
        yield from _fractions(roles) if in_columns and cells.percent else ()
        yield from _one_sided(record, roles) if options.get("yes") or options.get("no") else ()
        yield from _worse_than_even(record, roles)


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
            mend={"missing": [code]},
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
    sets = []
    for width, start in ((n, at) for n in (2, 3) for at in range(len(columns) - n + 1)):
        part = tops[start : start + width]
        part = part[:, ~np.isnan(part).any(axis=0)]
        totals = part.sum(axis=0)
        if len(set(part[0])) > A_FEW and totals.min() >= 0.98 and totals.max() <= highest:
            sets.append([column.name for column in columns[start : start + width]])
    if sets:
        yield Doubt(
            f"Columns {listed(sets[0])} add up to about 100%, so they may be one forecaster's "
            "chances of different outcomes.",
            f"If so, list the outcomes, as with {named('options', _endings(sets[0]))}, or leave "
            "out all but the column for yes.",
            mend={"ignore": list(dict.fromkeys(name for _, *rest in sets for name in rest))},
        )


def _endings(names: Sequence[str]) -> str:
    """H,D,A from B365H, B365D and B365A."""
    letters = enumerate(zip(*names, strict=False))
    shared = next((place for place, each in letters if len(set(each)) > 1), 0)
    return ",".join(name[shared:] for name in names)


def _one_sided(record: Record, roles: Roles) -> Iterator[Doubt]:
    if len(record.events) > A_FEW and not record.happened.any():
        cells, question = roles.cells, record.questions[0]
        spellings = {
            x
            for _, each in roles.columns["outcome"]
            for x in each.texts
            if not cells.leaves_unscored(x)
        }
        given = {*texts(roles.options.get("yes")), *texts(roles.options.get("no"))}
        yield Doubt(
            f"Every outcome was read as {question.decode(record.outcomes[0])}.",
            f"1 is yes and 0 is no, unless {named('no')} or {named('yes')} says otherwise.",
            mend={} if len(spellings) > 1 and spellings - given else None,
        )


def _worse_than_even(record: Record, roles: Roles) -> Iterator[Doubt]:
    """A poor crowd is only doubted. One that does well when reversed was misread."""
    score, even = record.means.losses(record.outcomes).mean(), record.even_loss
    # Over n events, luck seldom puts a calibrated crowd further than this above even chances.
    if score <= even + max(0.03, 0.35 / math.sqrt(len(record.events))):
        return
    finding = f"The plain mean scored {score:.2f}, far worse than the {even:.2f} of always saying"
    if record.has_options:
        yield Doubt(
            f"{finding} that the options are equally likely.",
            "Check that the forecasts are matched to the right options.",
        )
        return
    remedy, mend = "Check that the forecasts are chances of the outcome that is read as yes.", None
    is_enough = len(record.events) >= ENOUGH_EVENTS
    if roles.cells.percent and record.reports.batches[0].reports.min() >= 0.01:
        remedy += f" Betting odds need {named('odds', True)}, not {named('percent', True)}."
        is_short = np.median(record.reports.batches[0].reports) < 0.1
        mend = {"odds": True, "percent": None} if is_short and is_enough else None
    if is_enough and record.means.losses(1 - record.outcomes).mean() < 0.9 * even and not mend:
        remedy += (
            f" If they are chances of no, swap the outcomes with {named('yes')} and {named('no')}."
        )
        mend = {}
    elif is_enough and record.reports.batches[0].reports.min() >= 0.5:
        remedy += " None is below 50%. If each is a confidence in one's own answer, convert them."
        mend = {}
    yield Doubt(f"{finding} 50%.", remedy, mend=mend)
