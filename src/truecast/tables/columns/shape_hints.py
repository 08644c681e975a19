"""What else a table could be, when it does not fit the shape that it was read as."""

import re
from collections.abc import Iterable

from truecast.core.numbers import written_number
from truecast.core.option_names import named
from truecast.core.text import quoted
from truecast.tables.cells import is_an_amount, is_yes_or_no, likeness
from truecast.tables.columns.layouts import layout_of
from truecast.tables.columns.quantile_names import quantile_named
from truecast.tables.options import (
    VALUE_NAMES,
    ReadingOptions,
    column_name,
    event_names,
    forecaster_name,
    texts,
)
from truecast.tables.sources.limits import MAX_COLUMNS
from truecast.tables.sources.selection import Tables, rows_called
from truecast.tables.table import Column, Located, Table, header_key

_PERSON = re.compile(
    r"(what(is|'s))?(your|full|user|display)?name\??|email(address)?"
    r"|(user|author|model|source|forecaster|tipster|respondent|participant|entrant|player)(name|id)?"
)


def if_long() -> str:
    return (
        f"If a row is one forecast, name the columns with {named('event')}, {named('forecaster')} "
        f"and {named('probability')}"
    )


def if_options() -> str:
    return (
        f"If the forecasts give a chance to each of several options, use {named('option')} for a "
        f"row each, or {named('options')} for a column each"
    )


def if_numbers() -> str:
    return f"If these are forecasts of numbers, and not chances, add {named('numbers', True)}"


def holds_amounts(outcomes: Column) -> bool:
    """Other than 0 and 1, and a code or two."""
    sample = [text for text in outcomes.texts[:50] if text]
    amounts = [text for text in sample if is_an_amount(text) and not is_yes_or_no(text)]
    return 2 * len(amounts) > len(sample)


def if_a_hub(unused: Iterable[Located]) -> str | None:
    """A hubverse file mixes probabilities with quantiles, means and samples."""
    for _, column in unused:
        if column.name == "output_type" and "pmf" in column.texts and len(column.texts) > 1:
            remedy = named("where", "output_type=pmf")
            return f"Only a hub's pmf rows hold the chances of options, so add {remedy}"
    return None


def other_shape(tables: Tables, options: ReadingOptions) -> str | None:
    table, people = tables.table, _people(tables.table, options)
    has_values = table.find(forecaster_name(options)) and (
        any(map(table.find, VALUE_NAMES))
        or sum(bool(quantile_named(column.name)) for column in table.columns) > 1
    )
    has_outcomes = tables.outcomes or table.find(column_name(options, "outcome"))
    if table.find("output_type_id") and not has_outcomes:
        return "If these are a hub's files, give the folder that holds hub-config/tasks.json"
    if not options.get("numbers") and (has_values or layout_of(table)):
        return if_numbers()
    if options.get("by_person"):
        return _outcomes_by_column(tables)
    if may_be_a_form(tables, options):
        remedy = named("by_person", True)
        if not table.find(forecaster_name(options)):
            remedy += f" and {named('forecaster', people.name if people else None)}"
        return f"It looks like a form, with a row for each person. If it is, add {remedy}"
    names = event_names(options)
    if tables.outcomes and any(map(table.find, names)) != any(map(tables.outcomes.find, names)):
        return "If the two tables call the event's column differently, rename one"
    if table.find(forecaster_name(options)) or options.get("forecaster_from"):
        return None
    if people and len(people.texts) < len(table) and not options.get("keep"):
        return f"Column {quoted(people.name)} may name forecasters. {if_long()}"
    if table.origins and len(_numeric(table, options)) < 2:
        return (
            f"If each file is one forecaster's, add {named('forecaster_from', 'file')}; if each "
            f"folder, {named('forecaster_from', 'folder')}"
        )
    return None


def _outcomes_by_column(tables: Tables) -> str | None:
    key = tables.outcomes
    if key and 2 * sum(bool(tables.table.find(x.name)) for x in key.columns) > len(key.columns):
        return (
            "The outcomes seem to have a column for each question. Turn them into a row for each, "
            "under 'event' and 'outcome', or paste them into the form as a row called 'outcome'"
        )
    return None


def _roleless(table: Table, options: ReadingOptions) -> list[Column]:
    taken = [*event_names(options), *texts(options.get("ignore")), column_name(options, "outcome")]
    keys = set(map(header_key, taken))
    return [column for column in table.columns if header_key(column.name) not in keys]


def _numeric(table: Table, options: ReadingOptions) -> list[Column]:
    return [each for each in _roleless(table, options) if any(map(written_number, each.texts[:20]))]


def may_name_people(column: Column) -> bool:
    """In a wide table, `model` may itself be a forecaster."""
    is_named_so = _PERSON.fullmatch(header_key(column.name))
    return bool(is_named_so) and not any(map(written_number, column.texts[:20]))


def _people(table: Table, options: ReadingOptions) -> Column | None:
    likely = filter(may_name_people, _roleless(table, options))
    return table.find(forecaster_name(options)) or next(likely, None)


def may_be_a_form(tables: Tables, options: ReadingOptions) -> bool:
    table, outcome = tables.table, column_name(options, "outcome")
    people = _people(table, options)
    if any(map(table.find, [outcome, column_name(options, "probability"), *event_names(options)])):
        return False
    if len(rows_called(people or table.columns[0], outcome)):
        return True
    numeric = _numeric(table, options)
    if tables.outcomes:
        listed = {likeness(x) for each in tables.outcomes.columns for x in each.texts[:MAX_COLUMNS]}
        asked = sum(likeness(column.name) in listed for column in numeric)
        return 2 * asked > min(len(numeric), len(tables.outcomes))
    return people is not None and len(numeric) > 1 and 2 * len(people.texts) > len(table)
