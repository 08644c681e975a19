"""A hub's outcomes, which it calls its oracle output."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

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
from truecast.tables.sources.finding import PARQUET
from truecast.tables.sources.rows import Expectations
from truecast.tables.sources.source import Source, open_table
from truecast.tables.table import Table

_VALUE, _AS_OF = "oracle_value", "as_of"
_OTHER_NAMES = "observation", "outcome", "value"


class Oracle:
    """Its `rows` are text, spelled as the hub's task ids are."""

    def __init__(self, config: Config, options: ReadingOptions) -> None:
        self._config, self._options = config, options
        given = options.get("outcomes")
        if given is None:
            folder = config.root / "target-data"
            found = [
                x for x in (inside(folder) if folder.exists() else ()) if x.stem == "oracle-output"
            ]
            self.source = str(found[0] if found else folder / "oracle-output")
            files = [each for place in found for each in _partitions(place, {})]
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
            spell = partial(config.spelled, name)
            if column := table.find(name):
                columns[name] = table.parse(column, spell, object)
            elif name in constants:
                columns[name] = np.full(len(table), spell(constants[name]), dtype=object)
        if _AS_OF in columns:
            times = {x: time_in(x, "day-first")[0] if x else 0 for x in set(columns[_AS_OF])}
            columns[_AS_OF] = np.array([times[text] for text in columns[_AS_OF]])
        frame = pd.DataFrame(columns)
        return frame[frame[_VALUE] != ""]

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
        return rows if output_type != "pmf" or ID in rows else rows[:0]

    def outcomes(self, events: Any, target: Target, output_type: str) -> Sequence[str]:
        """For each row of task ids: a number, the option that happened, or a blank."""
        rows = self.about(target, output_type)
        if not len(rows):
            return [""] * len(events)
        keys = [name for name in self._config.task_ids if name in rows and (rows[name] != "").any()]
        rows = rows.assign(everything=0)
        on = [*keys, "everything"]
        if _AS_OF in rows:
            rows = rows[rows[_AS_OF] == rows.groupby(on)[_AS_OF].transform("max")]
        if output_type == "pmf":
            rows = rows[rows[_VALUE] == "1.0"].assign(**{_VALUE: lambda marked: marked[ID]})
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


def _partitions(place: Place, constants: dict[str, str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each file, and the columns that its folders give, by being called name=value."""
    if place.is_dir():
        name, equals, value = unquote(place.name).partition("=")
        own = {name: "" if value == "__HIVE_DEFAULT_PARTITION__" else value} if equals else {}
        for each in inside(place):
            yield from _partitions(each, constants | own)
    elif place.suffix.lower() in (".csv", *PARQUET):
        yield str(place), constants
