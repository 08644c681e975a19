"""Gathers a table's numbers into whole reports, each with every level of its event."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator

import numpy as np
import pandas as pd

from truecast.core.arrays import Flags, Floats, Ints, run_lengths, run_starts
from truecast.core.errors import InputError
from truecast.core.numbers import plain_number, written_level
from truecast.core.option_names import named
from truecast.core.text import in_a_sentence, in_full, quoted
from truecast.questions.asking import read_levels
from truecast.questions.number import MAX_LEVELS, SINGLE, Number
from truecast.questions.question import Question
from truecast.tables.columns.roles import Roles
from truecast.tables.events.questions import Questions
from truecast.tables.reports.compared import compared_authors
from truecast.tables.reports.parsed import Notes
from truecast.tables.sources import limits
from truecast.tables.table import Column, Quantiles, Table
from truecast.tables.values.event_rows import EventRows
from truecast.tables.values.forecasts import Forecasts, TableForecasts
from truecast.tables.values.kinds import StatedKinds
from truecast.tables.values.number_terms import number_terms
from truecast.tables.values.times import NO_TIME


def number_reports(
    events: EventRows, kinds: StatedKinds, cells: TableForecasts, notes: Notes
) -> tuple[Questions, TableForecasts]:
    reports, said = cells.forecasts, events.roles.tables.quantiles
    if said is None:
        reports, said = _gathered(events, cells, notes)
    counts = reports.are_real & ~events.excluded[reports.events]
    if counts.any():
        _check_levels_are_given(events.roles, said)
    is_input = ~compared_authors(events.roles, cells.forecasters)[reports.authors]
    questions = _questions(events, kinds, reports.events, said, counts & is_input)
    is_unknown = ~events.flags(reports.events[counts & is_input]) & ~events.flags(kinds.fixed)
    counts &= ~is_unknown[reports.events]

    numbers, distinct, is_whole = np.zeros(len(counts)), dict[Hashable, Floats](), ~counts
    is_repeated = pd.Index(reports.pairs(len(cells.forecasters))).duplicated(keep=False)
    unused = np.count_nonzero(~np.isnan(said.values), axis=1)
    n_sorted = 0
    for question, at in _by_batch(questions, reports.events, counts):
        values = _at_levels(said, at, question.taus)
        if not (has_all := ~np.isnan(values).any(axis=1)).all():
            at, values = at[has_all], values[has_all]
        crossed = np.flatnonzero((values[:, 1:] < values[:, :-1]).any(axis=1))
        values[crossed], n_sorted = np.sort(values[crossed]), n_sorted + len(crossed)
        is_whole[at], numbers[at] = True, _numbered(values, is_repeated[at])
        unused[at] -= len(question.levels)
        distinct[question.batch_key] = question.as_reports(values)
    _note_faults(
        notes,
        cells.forecasters,
        reports.authors[~is_whole],
        n_sorted,
        unused[is_whole & counts].sum(),
    )
    whole = reports._replace(reports=numbers).take(is_whole)
    # Among rows for each level, a blank one only leaves a level out.
    blanks = cells.blanks.take(slice(0)) if events.roles.columns["level"] else cells.blanks
    found = Questions(questions, is_unknown, cells.columns, events.flags([]), [])
    return found, cells._replace(forecasts=whole, blanks=blanks, distinct=distinct)


def _check_levels_are_given(roles: Roles, said: Quantiles) -> None:
    asked = read_levels(roles.options.get("levels")) or ()
    if absent := [in_full(level) for level in asked if level not in said.levels]:
        raise InputError(
            f"{named('levels')} asks for {in_a_sentence(absent)}, which no forecast in "
            f"{roles.table.source} gives. Its levels are {','.join(map(in_full, said.levels))}"
        )


def _gathered(
    events: EventRows, written: TableForecasts, notes: Notes
) -> tuple[Forecasts, Quantiles]:
    """The cells of one report share a row or, with a row for each level, a time."""
    roles, cells = events.roles, written.forecasts
    if roles.columns["level"]:
        of_cell = _levels_by_row(*roles.columns["level"][0], roles.cells.is_missing)[cells.rows]
        of_cell[~cells.are_real] = SINGLE[0]
        has_level = (of_cell > 0) & (of_cell < 1)
        cells, of_cell = notes.drop(cells, ~has_level, "other_output"), of_cell[has_level]
        when = events.times.submitted[cells.rows]
    else:
        lone = (number_terms(events)[0].levels or SINGLE)[0]
        by_heading = np.array([heading.level or lone for heading in roles.headings])
        of_cell, when = by_heading[written.columns], cells.rows
    places, levels = pd.factorize(of_cell, sort=True)
    if len(levels) > MAX_LEVELS:
        raise limits.past_limit(roles.table.source, f"{MAX_LEVELS:,} different levels")
    keys = pd.DataFrame(
        {"pair": cells.pairs(len(written.forecasters)), "when": when, "real": cells.are_real}
    )
    groups = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    # A level that comes again starts another report, which the revisions then settle.
    turns = pd.Series(groups).groupby(groups * len(levels) + places).cumcount().to_numpy()
    _, firsts, of_report = np.unique(
        groups * (turns.max(initial=0) + 1) + turns, return_index=True, return_inverse=True
    )
    limits.check_quantiles(roles.table.source, len(firsts) * len(levels))
    values = np.full((len(firsts), len(levels)), np.nan)
    values[of_report, places] = cells.reports
    if turns.any():
        values = pd.DataFrame(values).groupby(groups[firsts]).ffill().to_numpy(copy=True)
    rows = cells.rows[firsts]
    if (taken_back := events.times.withdrawn[cells.rows] != NO_TIME).any():
        rows[of_report[taken_back]] = cells.rows[taken_back]
    return cells.take(firsts)._replace(rows=rows), Quantiles(levels, values)


def _levels_by_row(table: Table, column: Column, is_missing: Callable[[str], bool]) -> Floats:
    """NaN for a row with none, such as a mean. Beside 0.9, the level 1 is not one per cent."""
    are_fractions = all(float(plain_number(text) or 0) <= 1 for text in column.texts)

    def read(text: str) -> float:
        if is_missing(text) or (are_fractions and float(plain_number(text) or 0) == 1):
            return np.nan
        if (
            level := written_level("0.5" if text.casefold() == "median" else text)
        ) is None or level > 1:
            raise InputError(
                f"{quoted(text)} is not a level, such as 0.1 or 10%. If such rows hold no "
                f"quantile, add {named('missing', text)}"
            )
        return level

    return table.parse(column, read)


def _questions(
    events: EventRows, kinds: StatedKinds, event_of: Ints, said: Quantiles, counts: Flags
) -> list[Question]:
    """Unless they are given, an event's levels are those that over half of its reports have."""
    sizes, is_given = np.bincount(event_of, counts, len(events)), ~np.isnan(said.values)
    is_usual = np.zeros((len(events), len(said.levels)), dtype=bool)
    for place in range(len(said.levels)):
        given = np.bincount(event_of, counts & is_given[:, place], len(events))
        is_usual[:, place] = 2 * given > sizes
    questions: list[Question] = []
    for event, terms in enumerate(number_terms(events)):
        try:
            known = kinds.fixed.get(event)
            if isinstance(known, Number):
                terms.check_against(known)
            elif known:
                raise InputError(f"in the pool it is a {known.kind} question, and not a number")
            usual = tuple(said.levels[is_usual[event]].tolist()) or SINGLE
            questions.append(known or terms.question(usual))
        except InputError as error:
            if not events.excluded[event]:
                name = events.names[event]
                problem = f"event {quoted(name)} cannot be read: {error}"
                raise InputError(f"{events.label(name, 'event')}: {problem}") from None
            questions.append(Number())
    return questions


def _by_batch(
    questions: list[Question], event_of: Ints, counts: Flags
) -> Iterator[tuple[Number, Ints]]:
    """Each batch's question, and the positions of its reports."""
    numbers: dict[Hashable, int] = {}
    of_event = np.array([numbers.setdefault(each.batch_key, len(numbers)) for each in questions])
    at = np.flatnonzero(counts)
    at = at[np.argsort(of_event[event_of[at]], kind="stable")]
    for part in (
        np.split(at, run_starts(run_lengths(of_event[event_of[at]]))[1:]) if len(at) else ()
    ):
        question = questions[event_of[part[0]]]
        assert isinstance(question, Number)
        yield question, part


def _at_levels(said: Quantiles, reports: Ints, levels: Floats) -> Floats:
    if np.array_equal(said.levels, levels):
        return said.values if len(reports) == len(said.values) else said.values[reports]
    places = said.levels.searchsorted(levels).clip(max=len(said.levels) - 1)
    return np.where(said.levels[places] == levels, said.values[reports[:, None], places], np.nan)


def _numbered(values: Floats, is_repeated: Flags) -> Ints:
    """Each one's row. Equal reports share one, wherever they may be compared."""
    numbers, at = np.arange(len(values)), np.flatnonzero(is_repeated)
    _, firsts, of_row = np.unique(values[at], axis=0, return_index=True, return_inverse=True)
    numbers[at] = at[firsts][of_row.ravel()]
    return numbers


def _note_faults(
    notes: Notes, names: list[str], lacking: Ints, n_sorted: int, n_unused: int
) -> None:
    if len(lacking):
        notes.dropped["incomplete"] += len(lacking)
        most = [f"{quoted(names[x])} ({n:,})" for x, n in Counter(lacking.tolist()).most_common(3)]
        notes.warnings.append(
            f"Reports that lack one of their event's levels were left out: {len(lacking):,}, most "
            f"of all from {in_a_sentence(most)}. To go by fewer, use {named('levels')}."
        )
    if n_sorted:
        notes.warnings.append(
            f"Reports whose quantiles were out of order were sorted: {n_sorted:,}."
        )
    if n_unused:
        notes.warnings.append(
            f"Quantiles at other levels than their event's were not used: {n_unused:,}."
        )
