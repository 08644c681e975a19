"""Saves a pool's export and its log. Each replaces, unasked, only a file that it holds all of."""

import csv
import io
import json
from collections import deque
from functools import partial
from pathlib import Path

from truecast.core.text import for_spreadsheet
from truecast.files.csv_tables import as_csv, csv_kind
from truecast.files.outputs import AnyPath, Kind, Output
from truecast.pool.queries import exports
from truecast.pool.results import Exported, LogWritten
from truecast.pool.storage.store import Store
from truecast.pool.storage.stored_log import StoredLog


def save_export(store: Store, path: AnyPath, excel: bool, overwrite: bool) -> Exported:
    table = exports.table(store)
    with store.reading(needs_credit=False) as state:
        corrected = {for_spreadsheet(x.name) for x in state.events.values() if x.corrected}
    kind = csv_kind("export of this pool", partial(_is_earlier_export, table, corrected))
    Output(path, kind, overwrite).write(as_csv(table.header, table.rows, excel))
    return table.summary


def _is_earlier_export(table: exports.Table, corrected: set[str], path: Path) -> bool:
    """Not by its header, which a user's history has too, as does an export that they filled in."""
    lines = (line for part in as_csv(table.header, table.rows, False) for line in io.StringIO(part))
    today = csv.DictReader(lines)

    def follows(old: dict[str, str]) -> bool:
        """A later export adds rows and fills in blanks, and keeps the order."""
        may_differ = "outcome" if old.get("event") in corrected else ""
        cells = {(name, text) for name, text in old.items() if text and name != may_differ}
        return any(cells <= new.items() for new in today)

    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        earlier = csv.DictReader(file)
        try:
            return {*(earlier.fieldnames or [""])} <= {*table.header} and all(map(follows, earlier))
        except (csv.Error, TypeError):  # The second comes from a row with too many cells.
            return False


def save_log(store: Store, path: AnyPath, overwrite: bool) -> LogWritten:
    kind = Kind("log of this pool", partial(_is_earlier_log, store.log))
    store.catch_up()
    with store.reading(needs_credit=False) as state:
        entries, head = state.entries, state.head
    Output(path, kind, overwrite).write(exports.log_lines(store.log, entries))
    return {"entries": entries, "head": head}


def _is_earlier_log(log: StoredLog, path: Path) -> bool:
    """After a restore, a longer log may be the only record of the entries that were lost."""
    with path.open("rb") as file:
        ((number, line),) = deque(enumerate(file, start=1), maxlen=1)
    try:
        return bool(json.loads(line)["hash"] == log.hash_at(number))
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
