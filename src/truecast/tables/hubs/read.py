"""From a hub to a table, and the options with which that is read."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.progress import Progress
from truecast.core.text import did_you_mean, listed, quoted
from truecast.engine.record import HubRound
from truecast.tables.cells import event_id, time_in
from truecast.tables.hubs.config import OUTPUT_TYPES, ROUND, Config, find_hub
from truecast.tables.hubs.oracle import Oracle
from truecast.tables.hubs.outputs import ID, VALUE, File, Outputs, output_files
from truecast.tables.hubs.targets import TargetChoice
from truecast.tables.options import ReadingOptions, expanded, texts
from truecast.tables.sources import limits
from truecast.tables.sources.finding import several
from truecast.tables.sources.selection import Tables
from truecast.tables.table import Column, Quantiles, Table, combinations_of

#: Data come out late.
_KNOWN_AFTER = "6d"
_LOCKS, _RESOLVES = "(round's date)", "(target's date)"
#: The hub's own files settle these.
_NOT_FOR_A_HUB = (
    *("event", "forecaster", "forecaster_from", "probability", "value", "level", "option"),
    *("options", "bins", "kind", "by_person", "sheet", "percent", "odds"),
    *("outcome_from", "from_name"),
)
_REVISED = (
    "A hub's outcomes are today's revised figures, so the replay learns from a little more than "
    "was known at the time."
)


def read_hub(
    source: Any, options: ReadingOptions, progress: Progress
) -> tuple[Tables, ReadingOptions, HubRound] | None:
    """None if the source is no hub."""
    with ExitStack() as archives:
        if not (root := find_hub(source, archives)):
            return None
        config, label = Config(root), str(several(source)[0])
        for name in filter(options.get, _NOT_FOR_A_HUB):
            raise InputError(
                f"{label} is a hub, whose own files settle {named(name)}. Leave that out. To read "
                f"its files as ordinary tables, name {config.outputs}"
            )
        files, warnings = output_files(config)
        compared = [*texts(options.get("compare")), *config.ensembles()]
        files = _kept(files, options, compared)
        oracle = Oracle(config, options)
        choice = TargetChoice(config, oracle, options)
        outputs = choice.read(files, progress)
        warnings += choice.on_other_targets(outputs)
        return _Assembly(config, outputs, oracle, options).hub(label, compared, warnings)


def _kept(files: list[File], options: ReadingOptions, compared: list[str]) -> list[File]:
    models = list(dict.fromkeys(file.model for file in files))
    kept, ignored = (expanded(x, models, str) for x in (options.get("keep"), options.get("ignore")))
    for name in (name for name in (*kept, *ignored) if name not in models):
        option, hint = named("keep" if name in kept else "ignore"), did_you_mean(name, models)
        raise InputError(f"{option} names {quoted(name)}, but the hub has no such model. {hint}")
    if not (wanted := {*(kept or models), *compared} - {*ignored}) & {*models}:
        raise InputError(f"{named('ignore')} leaves none of the hub's models")
    return [file for file in files if file.model in wanted]


class _Assembly:
    def __init__(
        self, config: Config, outputs: Outputs, oracle: Oracle, options: ReadingOptions
    ) -> None:
        self._config, self._outputs, self._oracle, self._options = config, outputs, oracle, options
        self._files, self._rows, tasks = (
            np.concatenate(x) for x in list(zip(*outputs.parts, strict=True))[:3]
        )
        columns = {
            name: (list(outputs.texts[name]), tasks[:, at])
            for at, name in enumerate(config.task_ids)
        }
        if config.round_id == ROUND:
            rounds = [each.round for each in outputs.files]
            column = Column.of(ROUND, rounds, self._files)
            columns = {ROUND: (list(column.texts), column.codes)} | columns
        else:
            self._check_rounds(*columns[config.round_id])
        self._event_of, firsts = combinations_of([codes for _, codes in columns.values()])
        #: A row for each event.
        self._events = pd.DataFrame(
            {
                name: np.array(texts, dtype=object)[codes[firsts]]
                for name, (texts, codes) in columns.items()
            }
        )
        self._output_type = min((each for _, each in outputs.wanted), key=OUTPUT_TYPES.index)

    def _check_rounds(self, rounds: list[str], codes: Any) -> None:
        """A row for another round may be a slip, or may have been made after that round closed."""
        config, files = self._config, self._outputs.files
        for report in combinations_of([self._files, codes])[1].tolist():
            file, given = files[self._files[report]], rounds[codes[report]]
            if file.round != given and config.declares(config.round_id, file.round):
                raise InputError(
                    f"{file.place}, row {self._rows[report]}: its {config.round_id} is "
                    f"{quoted(given)}, but the file is for {file.round}. Correct it, or take it out"
                )

    def hub(
        self, source: str, compared: list[str], warnings: list[str]
    ) -> tuple[Tables, ReadingOptions, HubRound]:
        config, outputs, events = self._config, self._outputs, self._events
        is_constant = config.target_ids if len(outputs.wanted) == 1 else []
        ids = [name for name in events if name not in is_constant and (events[name] != "").any()]
        outcomes, (locks, resolutions) = self._outcomes(), self._times(warnings)
        by_event = {name: events[name] for name in ids}
        by_event |= {"(outcome)": outcomes, _LOCKS: locks, _RESOLVES: resolutions}
        columns = [Column.of(name, each, self._event_of) for name, each in by_event.items()]
        models = Column.of("(model)", [file.model for file in outputs.files], self._files).take(
            slice(None)
        )
        origins = Column.of("", [f"{file.place}, row" for file in outputs.files], self._files)
        warnings += [*self._on_strays(ids), *self._on_outcomes(outcomes), *self._oracle.warnings]
        table = Table(
            source, [*columns, models], self._rows, "row", origins=origins, warnings=warnings
        )
        tables, reading = self._with_values(table)
        if not self._options.get("compare"):  # The first is what each model is measured against.
            sizes = np.bincount(models.codes)
            compared = [
                models.texts[x]
                for x in np.argsort(-sizes, kind="stable")
                if models.texts[x] in compared
            ]
        named_here = texts(self._options.get("compare"))
        implied: Any = (
            self._options
            | reading
            | {
                "event": ids,
                "forecaster": models.name,
                "outcome": "(outcome)",
                "locks_at": _LOCKS,
                "resolves_at": _RESOLVES,
                "compare": [x for x in compared if x in models.texts or x in named_here],
                "similar_names": "separate",
                "where": [],
                "ignore": [],
                "outcomes": None,
            }
        )
        if implied.get("known_after") is None:
            implied["known_after"] = _KNOWN_AFTER
        asked = self._asked()
        is_latest = locks[asked.index] == max(set(locks[asked.index]), key=_order_in_time)
        return tables, implied, self._round(asked[is_latest], ids)

    def _asked(self) -> Any:
        """The events, less those that only a model's slip has made."""
        config, events = self._config, self._events
        declared = [events[x].map(partial(config.declares, x)) for x in config.task_ids]
        is_asked, sizes = np.all(declared, axis=0), np.bincount(self._event_of)
        if "horizon" in events and config.date_id:  # A horizon has only one date.
            rest = [events[name] for name in events if name != config.date_id]
            is_asked &= sizes == pd.Series(sizes).groupby(rest).transform("max").to_numpy()
        return events[is_asked] if is_asked.any() else events

    def _outcomes(self) -> Any:
        events, outcomes = self._events, pd.Series("", self._events.index, dtype=object)
        for target, output_type in self._outputs.wanted:
            theirs = (events[self._config.target_ids] == list(target)).all(axis=1)
            outcomes[theirs] = self._oracle.outcomes(events[theirs], target, output_type)
        return outcomes

    def _times(self, warnings: list[str]) -> tuple[Any, Any]:
        config, events = self._config, self._events
        locks_by, date_id = self._options.get("locks_at"), self._options.get("resolves_at")
        for name in (name for name in (locks_by, date_id) if name and name not in events):
            raise InputError(f"the hub has no column {quoted(name)}. It has {listed(list(events))}")
        locks = events[locks_by or config.round_id].map(lambda text: config.due.get(text, text))
        date_id = date_id or config.date_id
        dates = events[date_id] if date_id else pd.Series("", events.index)
        if (dates == "").any():
            warnings.append(
                f"Events that do not say what date they are about: {(dates == '').sum():,}. Their "
                "outcomes are taken as known only after the last round, so they teach nothing."
            )
        return locks, dates.mask(dates == "", max(set(locks), key=_order_in_time))

    def _values(self) -> tuple[list[str], Floats]:
        """The ids of the outputs, and [report, id]."""
        parts, names = self._outputs.parts, list(self._outputs.texts[ID])
        if self._output_type != "pmf":
            names = [name or ("0.5" if self._output_type == "median" else "") for name in names]
        used = {names[code] for part in parts for code in part.ids} - {""}
        ids = sorted(used, key=str if self._output_type == "pmf" else float)
        limits.check_quantiles(str(self._config.outputs), len(self._rows) * len(ids))
        values, first = np.full((len(self._rows), len(ids)), np.nan), 0
        places = {name: place for place, name in enumerate(ids)}
        while parts:  # Each is freed once it has been copied.
            part = parts.pop(0)
            own = [at for at, code in enumerate(part.ids) if names[code]]
            rows, first = slice(first, first + len(part.rows)), first + len(part.rows)
            values[rows, [places[names[part.ids[at]]] for at in own]] = part.values[:, own]
        return ids, values

    def _with_values(self, table: Table) -> tuple[Tables, dict[str, Any]]:
        """Also the options that say how those are read."""
        outputs, (ids, values) = self._outputs, self._values()
        targets = {target for target, _ in outputs.wanted}
        unwanted = {kind: n for kind, n in outputs.counts.items() if kind not in outputs.wanted}
        other_types = sum(n for (target, _), n in unwanted.items() if target in targets)
        filtered = outputs.filtered + sum(unwanted.values()) - other_types
        if self._output_type != "pmf":
            stand_in = Column.of(VALUE, ["0"], np.zeros(len(table), dtype=np.int32))
            table = replace(table, columns=[*table.columns, stand_in])
            quantiles = Quantiles(np.array(ids, dtype=float), values)
            tables = Tables(table, None, (), filtered, False, quantiles, other_types)
            return tables, {"numbers": True, "value": VALUE, "decimal_mark": "point"}
        if self._options.get("numbers"):
            raise InputError(
                f"this target is forecast by chances, so it takes no {named('numbers', True)}"
            )
        reports, places = np.nonzero(~np.isnan(values))
        codes, chances = pd.factorize(values[reports, places])
        table = table.take(reports)
        said = Column.of(ID, ids, places), Column.of(VALUE, map(repr, chances.tolist()), codes)
        table = replace(table, columns=[*table.columns, *said])
        task = self._config.tasks.get(targets.pop())
        options = list(task.outputs.get("pmf", ())) if task else []
        is_ordered = bool(
            options and task and task.kinds.isdisjoint({"nominal", "binary", "compositional", ""})
        )
        reading = {
            "option": ID,
            "probability": VALUE,
            "options": options or None,
            "ordered": is_ordered,
        }
        return Tables(table, None, (), filtered, other_outputs=other_types), reading

    def _on_strays(self, ids: list[str]) -> Iterator[str]:
        for name in ids:
            if strays := [
                x for x in self._events[name].unique() if not self._config.declares(name, x)
            ]:
                yield f"Values of {name} that the hub does not ask for: {listed(strays, 5)}."

    def _on_outcomes(self, outcomes: Any) -> Iterator[str]:
        if (outcomes != "").any():
            yield from [_REVISED] * (self._options.get("outcomes") is None)
        else:
            yield f"No event has an outcome in {self._oracle.source}. See {named('outcomes')}."

    def _round(self, events: Any, ids: list[str]) -> HubRound:
        config, task_ids = self._config, self._config.task_ids
        names = map(event_id, events[ids].to_numpy().tolist())
        tasks = [
            config.tasks[target] for target, _ in self._outputs.wanted if target in config.tasks
        ]
        return HubRound(
            events[config.round_id].iloc[0],
            task_ids,
            dict(zip(names, events[task_ids].to_numpy().tolist(), strict=True)),
            self._output_type,
            any(self._output_type in task.whole_numbers for task in tasks),
        )


def _order_in_time(text: str) -> int:
    try:
        return time_in(text, "day-first")[0]
    except InputError:  # The table's reader says where, and what to do.
        return 0
