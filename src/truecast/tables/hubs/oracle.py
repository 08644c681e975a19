"""A hub's outcomes, which it calls its oracle output."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from truecast.core.errors import InputError
from truecast.core.numbers import plain_number
from truecast.core.option_names import named
from truecast.core.text import listed, quoted
from truecast.tables.cells import CellReader, time_in
from truecast.tables.hubs.config import Config, Place, Target, inside
from truecast.tables.hubs.outputs import ID, TYPE
from truecast.tables.options import ReadingOptions
from truecast.tables.sources.finding import PARQUET, partition_of
from truecast.tables.sources.rows import Expectations
from truecast.tables.sources.source import Source, open_table
from truecast.tables.table import Table

_VALUE, _AS_OF = "oracle_value", "as_of"
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_OTHER_NAMES = "observation", "outcome", "value"


class Oracle:
    """Its `rows` are text, spelled as the hub's task ids are."""

    def __init__(self, config: Config, options: ReadingOptions) -> None:
        self._config, self._options = config, options
        given, self.warnings = options.get("outcomes"), list[str]()
        if given is None:
            folder = config.root / "target-data"
            found = [
                x for x in (inside(folder) if folder.exists() else ()) if x.stem == "oracle-output"
            ]
            self.source = str(found[0] if found else folder / "oracle-output")
            files = [(x, partition_of(PurePath(x))) for place in found for x in _files(place)]
        else:
            self.source, files = (
                str(given) if isinstance(given, str | PurePath) else "the outcomes",
                [(given, {})],
            )
        frames = [self._frame(*each) for each in files]
        self.rows = (
            pd.concat(frames, ignore_index=True).fillna("")
            if frames
            else pd.DataFrame({_VALUE: []})
        )

    def _frame(self, source: Any, constants: Mapping[str, str]) -> Any:
        config, options = self._config, self._options
        given = Source(source, options.get("outcomes_sheet"), options.get("encoding"))
        table = open_table(given, Expectations([_VALUE, *config.task_ids]))
        columns = {_VALUE: self._values(table)}
        for name in (*config.task_ids, TYPE, ID, _AS_OF):
            spell = partial(self._read, name)
            if column := table.find(name):
                columns[name] = table.parse(column, spell, object)
            elif name in constants:
                columns[name] = np.full(len(table), spell(constants[name]), dtype=object)
        return pd.DataFrame(columns)

    def _read(self, name: str, text: str) -> object:
        text = self._config.spelled(name, text)
        if name == _AS_OF:
            return time_in(text, "day-first")[0] if text else 0
        is_odd = name == self._config.date_id and not _DATE.fullmatch(text)
        if is_odd and not self._config.declares(name, text):
            raise InputError(
                f"{quoted(text)} is not a date as a hub writes one, such as 2025-01-04"
            )
        return text

    def _values(self, table: Table) -> Any:
        name, cells = self._options.get("outcome"), CellReader(self._options)
        name = name or next((x for x in (_VALUE, *_OTHER_NAMES) if table.find(x)), _VALUE)

        def read(text: str) -> str:
            if cells.is_missing(text):
                return ""
            if "," in text or not (number := plain_number(text)):
                raise InputError(
                    f"{quoted(text)} is not a number as a hub writes one, such as 1250.5"
                )
            return repr(float(number))

        return table.parse(table.require(name, "outcome"), read, object)

    def about(self, target: Target, output_type: str) -> Any:
        rows = self.rows
        for name, value in zip(
            (*self._config.target_ids, TYPE), (*target, output_type), strict=True
        ):
            rows = rows[rows[name] == value] if name in rows else rows
        is_usable = (output_type != "pmf" or ID in rows) and (rows[_VALUE] != "").any()
        return rows if is_usable else rows[:0]

    def outcomes(self, events: Any, target: Target, output_type: str) -> Sequence[str]:
        """For each row of task ids: a number, the option that happened, or a blank."""
        rows = self.about(target, output_type)
        if not len(rows):
            return [""] * len(events)
        keys = [name for name in self._config.task_ids if name in rows and (rows[name] != "").any()]
        rows = rows.assign(everything=0)
        on = [*keys, "everything"]
        self._check_covers(events.assign(everything=0), rows, on)
        if _AS_OF in rows:
            as_of = rows[_AS_OF].replace("", 0).astype(np.int64)
            rows = rows[as_of == as_of.groupby([rows[name] for name in on]).transform("max")]
        rows = rows[rows[_VALUE] != ""]
        if output_type == "pmf":
            rows = rows[rows[_VALUE] == "1.0"].assign(**{_VALUE: lambda marked: marked[ID]})
            self._check_options(rows[_VALUE], target)
        rows = rows[[*on, _VALUE]].drop_duplicates()
        joined = (
            events.assign(everything=0)
            .reset_index()
            .merge(rows.drop_duplicates(on), how="left", on=on)
        )
        clashing = rows[rows.duplicated(on)].merge(joined[on].drop_duplicates(), on=on)
        if len(clashing):
            example = ", ".join(f"{name} {clashing[name].iloc[0]}" for name in keys) or "the hub"
            lacking = [name for name in self._config.task_ids if name not in keys]
            raise InputError(
                f"{self.source} has two different outcomes for {example}. Correct it, or give "
                f"others with {named('outcomes')}."
                + (f" It has no column {listed(lacking, last='or')}" if lacking else "")
            )
        outcomes: list[str] = joined[_VALUE].fillna("").tolist()
        return outcomes

    def _check_options(self, happened: Any, target: Target) -> None:
        task = self._config.tasks.get(target)
        asked = list(task.outputs.get("pmf", ())) if task else []
        if asked and (strays := sorted(set(happened) - set(asked))):
            raise InputError(
                f"{self.source} has the outcome {listed(strays)}, but the hub asks only about "
                + listed(asked)
            )

    def _check_covers(self, events: Any, rows: Any, on: list[str]) -> None:
        date_id = self._config.date_id
        if date_id and date_id not in on and events.groupby(on)[date_id].nunique().max() > 1:
            raise InputError(
                f"{self.source} has no column {quoted(date_id)}, so it does not say what date each "
                "outcome is for. Give its column of dates that name"
            )
        for name in (x for x in on if x not in (date_id, self._config.round_id)):
            if absent := sorted(set(events[name]) - set(rows[name]) - {""}):
                self.warnings.append(
                    f"{self.source} has no outcome for {name} {listed(absent, 5)}."
                )


def _files(place: Place) -> Iterator[str]:
    if place.is_dir():
        for each in inside(place):
            yield from _files(each)
    elif place.suffix.lower() in (".csv", *PARQUET):
        yield str(place)
