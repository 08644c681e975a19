"""Columns that the options make from others, and ids that two files spell differently."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from truecast.core.errors import InputError
from truecast.core.numbers import written_amount
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.questions.asking import read_options
from truecast.tables.cells import CellReader, loose_key
from truecast.tables.columns.event_columns import joined
from truecast.tables.columns.option_columns import grid_question
from truecast.tables.options import (
    ReadingOptions,
    column_name,
    event_names,
    expanded,
    score_columns,
    texts,
)
from truecast.tables.sources.selection import Tables, named_columns
from truecast.tables.table import Column, Table, combinations_of, header_key

SCORELINE = re.compile(r"(\d{1,3}) ?[-–—:] ?(\d{1,3})")


def with_derived_columns(tables: Tables, options: ReadingOptions) -> tuple[Tables, ReadingOptions]:
    """The options then name those columns, and any that a wildcard in `ignore` stood for."""
    table, outcomes = tables.table, tables.outcomes
    taken = set(map(header_key, named_columns(options | {"ignore": []})))
    taken |= {header_key(column_name(options, role)) for role in ("probability", "value")}
    names = [x.name for each in filter(None, (table, outcomes)) for x in each.columns]
    spare = [name for name in names if name and header_key(name) not in taken]
    ignored = expanded(options.get("ignore"), spare, header_key)
    if len(names := texts(options.get("forecaster"))) > 1:
        parts = [table.require(name, "forecaster") for name in names]
        table = replace(table, columns=[*table.columns, joined(table, parts, "forecasters")])
        ignored = [*ignored, *names]
    if options.get("outcome_from"):
        source, name = _with_outcomes(outcomes or table, options)
        table, outcomes = (table, source) if outcomes else (source, None)
        options = options | {"outcome": name, "outcome_from": None}
    tables = tables._replace(table=table, outcomes=outcomes)
    if (outcomes or table.origins) and options.get("similar_names") != "separate":
        for name in event_names(options):
            tables = _with_one_spelling(tables, name, is_form=bool(options.get("by_person")))
    return tables, options | {"ignore": ignored}


def _with_outcomes(table: Table, options: ReadingOptions) -> tuple[Table, str]:
    """With a column of outcomes in place of the scores, and its name."""
    names, cells = score_columns(options), CellReader(options)
    whole = table.find(",".join(names))  # A heading may hold a comma.
    if len(names) > 2 and not whole:
        raise InputError(f"{named('outcome_from')} takes one column or two, not {listed(names)}")
    scores = [whole] if whole else [table.require(x, "outcome_from", guesses=False) for x in names]
    results = read_options(options.get("options")) or ("yes", "no", "no")
    if len(results) != 3:
        raise InputError(
            f"with {named('outcome_from')}, {named('options')} must be three: a win, a draw and a "
            "loss, in that order"
        )

    def outcome(row: int) -> str:
        given = [column.text(row) for column in scores]
        if len(given) == 1 and (found := SCORELINE.fullmatch(given[0])):
            given = list(found.groups())
        numbers = [float(x) for x in map(written_amount, filter(cells.is_filled, given)) if x]
        is_a_code = len(set(given)) == 1 and given[0].startswith("-")  # As -1 and -1, if unplayed.
        if len(numbers) == 2 and not is_a_code:
            return results[(numbers[0] <= numbers[1]) + (numbers[0] < numbers[1])]
        words = set(filter(cells.is_filled, given))
        if len(words) > 1 or not all(map(cells.leaves_unscored, words)):
            remedy = "Correct it, or blank it while the event is open"
            if not any(map(str.isdigit, word := min(words))) or is_a_code:
                remedy += f". If it was called off, add {named('void', word)}"
            problem = f"{listed(given)} {'are not two scores' if given[1:] else 'is no score'}"
            table.refuse(row, scores[0], f"{problem}, such as 2 and 0, or 2-0. {remedy}")
        return next(iter(words), "")

    codes, rows = combinations_of([column.codes for column in scores])
    column = Column.of(",".join(x.name for x in scores), map(outcome, rows.tolist()), codes)
    return table.with_columns(dict.fromkeys(scores) | {scores[0]: column}), column.name


def _with_one_spelling(tables: Tables, name: str, *, is_form: bool) -> Tables:
    """Two spellings are one id if no file has both, as where one has 1.0 and another 1."""
    found = [(x, column) for x in filter(None, tables[:2]) if (column := x.find(name))]
    if is_form and tables.outcomes:
        columns = tables.table.columns
        headings = [*(column.name for column in columns), *map(grid_question, columns)]
        places = np.arange(len(headings))
        found = [(Table("", [], places), Column.of(name, headings, places)), *found[-1:]]
    if not (spellings := _spellings(found)):
        return tables
    changed = {x: x.respelled(spellings.get(text, text) for text in x.texts) for _, x in found}
    old, new = next(iter(spellings.items()))
    note = (
        f"Ids that two files spell differently were taken as one: {len(spellings):,}, such as "
        f"{quoted(old)} and {quoted(new)}. To keep them apart, add "
        f"{named('similar_names', 'separate')}."
    )
    table = replace(tables.table.with_columns(changed), warnings=[*tables.table.warnings, note])
    return tables._replace(
        table=table, outcomes=tables.outcomes and tables.outcomes.with_columns(changed)
    )


def _spellings(found: Sequence[tuple[Table, Column]]) -> dict[str, str]:
    """Under each id that is to be respelled, its new spelling."""
    ids = dict.fromkeys(text for _, column in found for text in column.texts)
    if found[1:] and not any(table.origins for table, _ in found):
        shared = set(found[0][1].texts).intersection(found[1][1].texts)
        ids = {text: None for text in ids if text not in shared}  # As is usual, and quicker.
    alike = defaultdict(list)
    for text in ids:
        alike[loose_key(text)].append(text)
    keys = {text: key for key, group in alike.items() if group[1:] for text in group}
    for table, column in found if keys else ():
        rows = np.flatnonzero(column.rows_where(keys.__contains__))
        files = table.origins.codes[rows] if table.origins else 0
        uses = pd.DataFrame({"code": column.codes[rows], "file": files}).drop_duplicates()
        uses["code"] = [keys[column.texts[code]] for code in uses["code"]]
        for key in set(uses["code"][uses.duplicated()]):
            alike[key] = []
    chosen = {
        key: key if key.lstrip("-").isdigit() else alike[key][0]
        for key in keys.values()
        if alike[key]
    }
    return {text: chosen[key] for text, key in keys.items() if chosen.get(key, text) != text}
