"""The kind of question that a table states for each event."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.questions.number import SINGLE, Number
from truecast.questions.question import Question
from truecast.questions.registry import KINDS
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import reads_itself, registered_kind
from truecast.tables.options import column_name
from truecast.tables.table import header_key
from truecast.tables.values.event_rows import EventRows
from truecast.tables.values.number_terms import number_terms

_SYNONYMS = {
    **dict.fromkeys(["yesno", "binary"], "yes/no"),
    **dict.fromkeys(["multiplechoice", "categorical", "nominal"], "choice"),
    "ordinal": "ordered",
}


class StatedKinds(NamedTuple):
    #: By event, a name in `KINDS` if the table gives one.
    names: list[str | None]
    #: The questions that need nothing from the forecasts: a pool's, and those that read themselves.
    fixed: dict[int, Question]


def stated_kinds(events: EventRows, known: Mapping[str, Question]) -> StatedKinds:
    """`known` has a pool's questions, by their events' names."""
    names = events.given_values("kind", partial(_kind, column_name(events.roles.options, "kind")))
    fixed = {event: known[name] for event, name in enumerate(events.names) if name in known}
    terms = number_terms(events) if Number.kind in names else []
    for event, name in enumerate(names):
        if name is None or (event in fixed and fixed[event].kind == name):
            continue
        try:
            if event in fixed and (reads_itself(KINDS[name]) or reads_itself(type(fixed[event]))):
                raise InputError(f"in the pool it is {fixed[event].kind}. Correct the table")
            if name == Number.kind:
                fixed[event] = terms[event].question(SINGLE)
            elif reads_itself(KINDS[name]):
                fixed[event] = _with_no_terms(KINDS[name])
            elif name != YES_NO.kind and events.roles.headings and not events.roles.has_options:
                raise InputError("it has no options. Correct either")
        except InputError as error:
            event_name = events.names[event]
            raise InputError(
                f"{events.label(event_name, 'kind')}: the kind of event {quoted(event_name)} is "
                f"{name}, but {error}"
            ) from None
    return StatedKinds(names, fixed)


def _kind(column: str, text: str) -> str:
    if kind := registered_kind(_SYNONYMS.get(header_key(text), text)):
        return kind.kind
    raise InputError(
        f"{quoted(text)} is not a kind of question. Write {listed(list(KINDS), last='or')}. If the "
        f"column says something else, add {named('ignore', column)}"
    )


def _with_no_terms(kind: type[Question]) -> Question:
    try:
        return kind()
    except TypeError:
        raise InputError("that kind has terms which a table cannot give") from None
