"""Tables of numbers that a well-known library wrote, whose columns need not be named."""

from typing import Any, NamedTuple

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.tables.options import NUMBER_TERMS, ReadingOptions, texts
from truecast.tables.table import Table, header_key

_LOCKS = "forecast_date", "reference_date", "origin_date"


class Layout(NamedTuple):
    library: str
    options: dict[str, Any]


def layout_of(table: Table) -> Layout | None:
    names = [column.name for column in table.columns]

    def among(*wanted: str) -> list[str]:
        return [name for name in wanted if name in names][:1]

    if {"unique_id", "ds"} <= {*names}:
        roles = {"outcome": among("y"), "locks_at": among("cutoff"), "resolves_at": ["ds"]}
        ids, library = ["unique_id", *among("cutoff"), "ds"], "Nixtla's libraries"
    elif {"model", "observed", "predicted"} <= {*names}:
        roles = {"forecaster": ["model"], "outcome": ["observed"], "level": among("quantile_level")}
        taken = {"predicted", *(name for each in roles.values() for name in each)}
        roles |= {"locks_at": among(*_LOCKS), "resolves_at": among("target_end_date")}
        # Every other column is part of what it calls the forecast unit.
        ids, library = [name for name in names if name and name not in taken], "scoringutils"
    else:
        return None
    return Layout(library, {"event": ids} | {role: each[0] for role, each in roles.items() if each})


def with_layout(table: Table, options: ReadingOptions) -> tuple[ReadingOptions, list[str]]:
    """The options, with those that the layout implies and the user left out. Also a note."""
    given: Any = options
    if all(map(table.find, ["kind", "probability", *NUMBER_TERMS])):
        return options | {"numbers": False}, []  # A pool's export says what each event is.
    if not options.get("numbers") or not (layout := layout_of(table)):
        return options, []
    if table.find("sample_id") and not given.get("event"):
        raise InputError(
            f"{table.header_label()}: with a column 'sample_id', these are samples, which cannot "
            "be scored. Turn them into quantiles first"
        )
    spoken_for = {
        header_key(name)
        for role in ("ignore", "forecaster", "outcome", "value", "level", "submitted_at", "weight")
        for name in texts(given.get(role))
    }
    implied = {
        role: value
        for role, value in layout.options.items()
        if not given.get(role) and not table.find(role)
    }
    if "event" in implied:
        implied["event"] = [name for name in implied["event"] if header_key(name) not in spoken_for]
    implied = {
        role: x for role, x in implied.items() if role == "event" or header_key(x) not in spoken_for
    }
    said = " ".join(named(role, value) for role, value in implied.items())
    # A forecast of a week that has ended is still made at its own lock.
    delay = {"known_after": 0} if "resolves_at" in implied and not given.get("known_after") else {}
    notes = [f"The columns are those of {layout.library}, so it was read as with {said}."]
    return given | implied | delay, notes if implied else []
