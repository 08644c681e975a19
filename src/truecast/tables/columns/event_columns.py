"""Makes the column of events' ids, from several columns or from a form's headings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from truecast.core.arrays import Ints
from truecast.core.text import listed, quoted
from truecast.tables.cells import event_id, likeness
from truecast.tables.columns.option_columns import Heading
from truecast.tables.options import JOINER, NamePolicy
from truecast.tables.sources.limits import check_shape
from truecast.tables.table import Column, Located, Table, combinations_of, first_true


def joined(table: Table, parts: Sequence[Column], what: str = "events") -> Column:
    if len(parts) == 1:
        return parts[0]
    codes, first_rows = _combinations(parts)
    ids = [event_id([part.text(row) for part in parts]) for row in first_rows]
    column = Column.of(JOINER.join(part.name for part in parts), ids, codes)
    if len(column.texts) < len(ids):
        shared = Counter(map(str.strip, ids)).most_common(1)[0][0]
        problem = f"two different {what} would be called {quoted(shared)}. Take the | out of one"
        table.refuse_text(shared, column, problem)
    return column


def gap_warnings(table: Table, parts: Sequence[Column]) -> Iterator[str]:
    """The last part may well be blank, as an option is for a yes/no question, so it is skipped."""
    for part in parts[:-1]:
        if (row := first_true(~part.rows_where(bool))) is not None:
            yield (
                f"{table.cell_label(row, part)}: part of the event's name is blank. If a blank "
                "means the same as above, fill it in."
            )


def spread(
    outcomes: Table, table: Table, names: Sequence[str], policy: NamePolicy | None
) -> tuple[Table, list[str]]:
    """Gives the outcomes the event columns that they lack, with a row for each event they fit."""
    theirs = {name: column for name in names if (column := outcomes.find(name))}
    if len(theirs) in (0, len(names)):
        return outcomes, []
    ours = {name: table.require(name, "event") for name in names}
    first_rows = _combinations(list(ours.values()))[1]
    asked = _keys([ours[name].take(first_rows) for name in theirs], policy)
    known = _keys(list(theirs.values()), policy)
    matches = int(known.map(asked.value_counts()).fillna(0).sum())
    check_shape(f"{outcomes.source}, joined to the events,", matches, len(outcomes.columns))
    pairs = pd.merge(known.reset_index(), asked.reset_index(), on="key", how="left")
    rows, events = pairs["index_x"].to_numpy(), pairs["index_y"].fillna(-1).to_numpy(np.int64)
    lacking = [column for name, column in ours.items() if name not in theirs]
    # A row that fits no event has the event -1, which picks a blank.
    added = [
        Column.of(column.name, [*map(column.text, first_rows), ""], events).take(slice(None))
        for column in lacking
    ]
    repeated = outcomes.take(rows)
    warning = (
        f"The outcomes have no column {listed([column.name for column in lacking], last='or')}, "
        f"so they were joined on {listed(list(theirs))} alone. If it is there under another name, "
        "rename it."
    )
    return replace(repeated, columns=[*repeated.columns, *added]), [warning]


def from_headings(
    table: Table, headings: Sequence[Heading], answers: Sequence[tuple[str, Table]]
) -> Iterator[tuple[str, Located]]:
    """The headings and each row of answers, turned into columns with a row for each heading."""
    position = {column: number for number, column in enumerate(table.columns)}
    positions = np.array([position[heading.column] for heading in headings])
    each = np.arange(len(headings))
    in_full = Column.of("event", [heading.column.name for heading in headings], each)

    def turned(role: str, texts: list[str]) -> Column:
        return replace(Column.of(role, texts, each), headings=in_full)

    names = turned("event", [heading.name for heading in headings])
    options = turned("option", [heading.option for heading in headings])
    yield "event", Located(Table(table.source, [names], positions + 1, "heading"), names)
    for role, row in answers:
        cells = turned(role, [row.columns[at].text(0) for at in positions])
        places = replace(row, columns=[]).take(np.zeros_like(each))
        answered = replace(places, columns=[names, cells])
        yield "event", Located(answered, names)
        yield "option", Located(answered, options)
        yield role, Located(answered, cells)


def _combinations(parts: Sequence[Column]) -> tuple[Ints, Ints]:
    return combinations_of([part.codes for part in parts])


def _keys(parts: Sequence[Column], policy: NamePolicy | None) -> "pd.Series[str]":
    """Near twins match here, so that reading the ids can later ask about them."""
    codes, first_rows = _combinations(parts)
    ids = [JOINER.join(part.text(row) for part in parts) for row in first_rows]
    keys = ids if policy == "separate" else list(map(likeness, ids))
    return pd.Series(np.array(keys, dtype=object)[codes], name="key")
