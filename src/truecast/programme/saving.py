"""Saves a pool's export and its log. Each replaces, unasked, only a file that it holds all of."""

import csv
import json
from collections import deque
from functools import partial
from pathlib import Path

from truecast.core.text import from_spreadsheet
from truecast.files.csv_tables import as_csv, csv_kind
from truecast.files.outputs import AnyPath, Kind, Output
from truecast.programme import exports
from truecast.programme.results import Exported, LogWritten
from truecast.programme.store import Store
from truecast.programme.stored_log import StoredLog


def save_export(store: Store, path: AnyPath, excel: bool, overwrite: bool) -> Exported:
    table = exports.table(store)
    kind = csv_kind("export of this pool", partial(_is_earlier_export, table))
    Output(path, kind, overwrite).write(as_csv(table.header, table.rows, excel))
    return table.summary


def _is_earlier_export(table: exports.Table, path: Path) -> bool:
    """A user's history, or another pool's export, may well have the same header."""
    made = table.header.index("submitted_at")
    reports = {(row[0], row[made]) for row in table.rows}
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.reader(file)
        try:
            is_ours = {*next(rows)} <= {*table.header}  # A pool's export can gain columns.
            return is_ours and all((from_spreadsheet(x[0]), x[made]) in reports for x in rows)
        except (csv.Error, IndexError, StopIteration):
            return False


def save_log(store: Store, path: AnyPath, overwrite: bool) -> LogWritten:
    kind = Kind("log of this pool", partial(_is_earlier_log, store.log))
    output = Output(path, kind, overwrite)
    store.catch_up()
    with store.reading(needs_credit=False) as state:
        entries, head = state.entries, state.head
    output.write(exports.log_lines(store.log, entries))
    return {"entries": entries, "head": head}


def _is_earlier_log(log: StoredLog, path: Path) -> bool:
    """After a restore, a longer log may be the only record of the entries that were lost."""
    with path.open("rb") as file:
        ((number, line),) = deque(enumerate(file, start=1), maxlen=1)
    try:
        return bool(json.loads(line)["hash"] == log.hash_at(number))
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
