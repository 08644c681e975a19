"""How much each event counts in ranks and prizes."""

import math

import numpy as np

from truecast.core.arrays import Flags, Floats, Ints
from truecast.core.errors import InputError
from truecast.core.numbers import written_amount
from truecast.core.option_names import named, named_with_few
from truecast.core.text import listed, quoted
from truecast.questions.yes_no import YES_NO
from truecast.tables.table import Column, Table
from truecast.tables.values.event_rows import EventRows


def read_weight(text: str) -> float:
    number = written_amount(text)
    if number is None or not 0 <= float(number) < math.inf:
        raise InputError(f"{quoted(text)} is not a weight. Write a number of 0 or more, as 0.25")
    return float(number)


def check_weights_are_alike(table: Table, column: Column) -> None:
    bare = [x for x in column.texts if x != "0" and written_amount(x) and not x.endswith("%")]
    if bare and any(text.endswith("%") for text in column.texts):
        table.refuse_text(bare[0], column, "other weights are percentages. Write them all alike")
    table.check_separators([column])


def event_weights(events: EventRows, scored: Ints) -> Floats:
    if not (located := events.roles.columns["weight"]):
        return np.ones(len(scored))
    for table, column in located:
        check_weights_are_alike(table, column)
    weights = np.array(events.given_values("weight", read_weight), dtype=float)[scored]
    if names := events.names_of(scored[np.isnan(weights)]):
        raise InputError(
            f"{events.label(names[0], 'weight')}: there is an outcome but no weight for event "
            f"{listed(names, 6)}. Fill it in, or leave out with "
            + named_with_few("drop_event", names)
        )
    if len(weights) and not weights.any():
        raise InputError(f"every event's {named('weight')} is 0, so none would count")
    return weights


def imported_history(events: EventRows, scored: Ints) -> Flags:
    if not events.roles.columns["imported"]:
        return np.zeros(len(scored), dtype=bool)
    return np.array(events.given_values("imported", _is_yes), dtype=bool)[scored]


def _is_yes(text: str) -> bool:
    if (word := YES_NO.outcome_named(text.casefold())) is None:
        raise InputError(f"{quoted(text)} does not say whether it was imported. Write yes or no")
    return word == "yes"
