"""JSON Lines: an object on each line, whose keys are the columns."""

import json
from collections.abc import Iterable

from truecast.core.errors import InputError
from truecast.tables.sources.builder import Builder
from truecast.tables.sources.limits import check_shape
from truecast.tables.sources.rows import Empty
from truecast.tables.table import Table, as_text


def read_json_lines(source: str, lines: Iterable[str]) -> Table:
    names: dict[str, None] = {}
    records: list[tuple[int, list[str]]] = []
    for place, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{source}, line {place}: JSON Lines needs one whole object per line")
        names.update(dict.fromkeys(record))
        check_shape(source, len(records) + 1, len(names))
        records.append((place, [as_text(record.get(name)) for name in names]))
    if not names:
        raise Empty(f"{source} is empty")
    builder = Builder(source, list(names))
    for place, cells in records:
        builder.add([place], [cells + [""] * (len(names) - len(cells))])
    return builder.table()
