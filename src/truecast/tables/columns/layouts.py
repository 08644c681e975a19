"""Tables of numbers that a well-known library wrote, whose columns need not be named."""

from typing import Any, NamedTuple

import numpy as np

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.tables.options import NUMBER_TERMS, ReadingOptions, texts
from truecast.tables.table import Column, Table, header_key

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


def hub_files_layout(table: Table, *, has_people: bool) -> dict[str, Any]:
    """The likeliest options for a hub's files, where its configuration is not there to say."""
    types, target = table.find("output_type"), table.find("target")
    if not (types and table.find("output_type_id") and table.find("value")):
        return {}
    usual = _commonest(types)
    rows, where = types.rows_where(usual.__eq__), [f"output_type={usual}"] * bool(types.texts[1:])
    if target and (target := target.take(rows)).texts[1:]:
        where.append(f"target={_commonest(target)}")
    other = {"output_type", "output_type_id", "value", "model_id", "target"}
    other |= {"horizon"} if table.find("target_end_date") else set()
    ids = [x.name for x in table.columns if x.name not in other and any(x.take(rows).texts)]
    report = {"option": "output_type_id", "probability": "value"}
    if usual != "pmf":
        report = {"level": "output_type_id"}
    found: dict[str, Any] = {"where": where, "event": ids, "numbers": usual != "pmf", **report}
    found["locks_at"] = next((name for name in _LOCKS if name in ids), None)
    found["resolves_at"] = "target_end_date" if "target_end_date" in ids else None
    if table.find("model_id"):
        return found | {"forecaster": not has_people and ["model_id"]}
    return found | {"forecaster_from": not has_people and "folder"}


def _commonest(column: Column) -> str:
    return column.texts[int(np.bincount(column.codes).argmax())]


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
