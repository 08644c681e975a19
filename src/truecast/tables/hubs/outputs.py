"""Reads a hub's model output. Only the wanted rows are kept, and those as numbers."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from truecast.core.arrays import Flags, Floats, Ints
from truecast.core.cores import cores
from truecast.core.errors import InputError
from truecast.core.numbers import written_level
from truecast.core.progress import Progress
from truecast.core.text import in_full, listed
from truecast.questions.quantiles import LARGEST
from truecast.tables.hubs.config import Config, Place, Target, inside, size_of
from truecast.tables.sources import limits
from truecast.tables.sources.finding import PARQUET, refusing_unreadable
from truecast.tables.table import combinations_of

TYPE, ID, VALUE = "output_type", "output_type_id", "value"
_ENDINGS = {".csv", ".arrow", *PARQUET}
_TEXT = pa.dictionary(pa.int32(), pa.string())
#: Files are taken so many bytes at a time, since each call on a small one costs more than its work.
_CHUNK = 2**25


class File(NamedTuple):
    model: str
    place: Place
    size: int

    @property
    def round(self) -> str:
        """Going by its name."""
        return self.place.stem.removesuffix(f"-{self.model}")


def output_files(config: Config) -> tuple[list[File], list[str]]:
    """Also any warning."""
    files, others = [], []
    for folder in (each for each in inside(config.outputs) if each.is_dir()):
        for file in inside(folder):
            if file.suffix.lower() in _ENDINGS:
                files.append(File(folder.name, file, size_of(file)))
                limits.check_bytes(str(file), files[-1].size)
            elif file.suffix.lower() not in (".md", ".txt", ".yml", ".yaml"):
                others.append(str(file))
        if len(files) > limits.MAX_FILES:
            raise limits.past_limit(str(config.outputs), f"{limits.MAX_FILES:,} files")
    if not files:
        raise InputError(f"{config.outputs} has no folder with a model's CSV or Parquet files")
    return files, [
        f"Files passed over, as they are not CSV or Parquet: {listed(others, 5)}."
    ] * bool(others)


class Part(NamedTuple):
    """Some reports. The codes are positions among `Outputs.texts`."""

    files: Ints
    rows: Ints
    #: [report, task id]
    tasks: NDArray[np.int32]
    ids: Ints
    #: [report, place among `ids`], with NaN where there is none.
    values: Floats


class Outputs:
    """Reads the rows of the `wanted` targets and output types that meet the `conditions`."""

    def __init__(
        self,
        config: Config,
        files: Sequence[File],
        wanted: Collection[tuple[Target, str]],
        conditions: Mapping[str, Collection[str]],
        progress: Progress,
    ) -> None:
        self._config, self.files, self.wanted, self._conditions = config, files, wanted, conditions
        #: For each column, the code of each text.
        self.texts: dict[str, dict[str, int]] = {x: {} for x in (*config.task_ids, TYPE, ID)}
        #: How many rows met the conditions, by target and output type, and how many did not.
        self.counts, self.filtered = Counter[tuple[Target, str]](), 0
        self.parts, self._n_values = list[Part](), 0
        ends = np.cumsum([file.size for file in files])
        if ends[-1] > limits.MAX_HUB_BYTES:
            raise limits.past_limit(str(config.outputs), f"{limits.MAX_HUB_BYTES / 1e9:.0f} GB")
        chunks = [list(x) for _, x in groupby(range(len(files)), lambda n: ends[n] // _CHUNK)]
        for chunk, (table, sizes) in zip(chunks, _ahead(self._read, chunks), strict=True):
            self._keep(table, chunk[0], np.cumsum([0, *sizes]))
            progress("Reading", ends[chunk[-1]], ends[-1])

    def _read(self, chunk: list[int]) -> tuple[Any, list[int]]:
        tables = [self._one(self.files[number].place) for number in chunk]
        return pa.concat_tables(tables).unify_dictionaries().combine_chunks(), list(
            map(len, tables)
        )

    def _one(self, file: Place) -> Any:
        types = dict.fromkeys(self.texts, _TEXT) | {VALUE: pa.float64()}
        try:
            with refusing_unreadable(file):
                table = _as_arrow(pa.BufferReader(file.read_bytes()), file.suffix.lower(), types)
            names = table.column_names
            if absent := [
                x for x in (*self._config.essential, TYPE, ID, VALUE) if names.count(x) != 1
            ]:
                raise InputError(
                    f"{file} does not have one column {listed(absent, last='or')}, as the hub "
                    f"asks. Its columns are {listed(names)}. Correct the file, or take it out"
                )
            blank = partial(pa.nulls, len(table))
            columns = [_as(table[x] if x in names else blank(), kind) for x, kind in types.items()]
            return pa.table(columns, names=list(types))
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(
                f"{file} cannot be read: {error!s:.200}. Correct it, or take it out"
            ) from None

    def _codes(self, table: Any, name: str, spell: Callable[[str], str], rows: Any) -> Any:
        known, column = self.texts[name], table[name].chunk(0)
        codes = [
            known.setdefault(spell(text), len(known)) for text in column.dictionary.to_pylist()
        ]
        return np.array(codes, dtype=np.int32)[column.indices.to_numpy()[rows]]

    def _keep(self, table: Any, first_file: int, starts: Ints) -> None:
        """A report's rows mostly come together, so the work is done once for each such run."""
        if not len(table):
            return
        config, is_new = self._config, np.zeros(len(table) + 1, dtype=bool)
        is_new[starts] = True
        for name in (*config.task_ids, TYPE):
            indices = table[name].chunk(0).indices.to_numpy()
            is_new[1:-1] |= indices[1:] != indices[:-1]
        edges = np.flatnonzero(is_new)
        heads, lengths = edges[:-1], np.diff(edges)
        codes = {
            x: self._codes(table, x, partial(config.spelled, x), heads)
            for x in (*config.task_ids, TYPE)
        }
        is_kept = self._are_wanted(codes, lengths)
        if not is_kept.any():
            return
        rows = slice(None) if is_kept.all() else np.flatnonzero(is_kept.repeat(lengths))
        heads, files = heads[is_kept], starts.searchsorted(heads[is_kept], "right") - 1
        tasks = [codes[name][is_kept] for name in config.task_ids]
        of_run, firsts = combinations_of([files, *tasks])
        is_pmf = any(output_type == "pmf" for _, output_type in self.wanted)
        places, ids = pd.factorize(self._codes(table, ID, str.strip if is_pmf else _level, rows))
        self._n_values += len(firsts) * len(ids)
        limits.check_quantiles(str(config.outputs), self._n_values)
        given = table[VALUE].to_numpy()[rows]
        given = np.where(np.isfinite(given), given.clip(-LARGEST, LARGEST), np.nan)
        cells, values = (
            of_run.repeat(lengths[is_kept]) * len(ids) + places,
            np.full(len(firsts) * len(ids), np.nan),
        )
        values[cells] = given
        if len(clashes := np.flatnonzero((values[cells] != given) & ~np.isnan(given))):
            row = np.arange(len(table))[rows][clashes[0]]
            file = int(starts.searchsorted(row, "right")) - 1
            raise InputError(
                f"{self.files[first_file + file].place}, row {row - starts[file] + 1}: another "
                f"row has the same task ids and {ID}, and another value. Correct the file"
            )
        at = heads[firsts] - starts[files[firsts]] + 1
        by_task = np.column_stack(tasks)[firsts]
        self.parts.append(
            Part(first_file + files[firsts], at, by_task, ids, values.reshape(len(firsts), -1))
        )

    def _are_wanted(self, codes: Mapping[str, Any], lengths: Ints) -> Flags:
        """For each run. It counts their rows too."""
        meets = np.ones(len(lengths), dtype=bool)
        for name, values in self._conditions.items():
            meets &= np.array([text in values for text in self.texts[name]])[codes[name]]
        self.filtered += int(lengths[~meets].sum())
        names = [*self._config.target_ids, TYPE]
        of_run, firsts = combinations_of([codes[name] for name in names])
        said = [
            np.array(list(self.texts[name]), dtype=object)[codes[name][firsts]] for name in names
        ]
        kinds = [(tuple(target), output_type) for *target, output_type in zip(*said, strict=True)]
        for kind, count in zip(kinds, np.bincount(of_run, lengths * meets).tolist(), strict=True):
            self.counts[kind] += int(count)
        are_wanted: Flags = meets & np.array([kind in self.wanted for kind in kinds])[of_run]
        return are_wanted


def _level(text: str) -> str:
    """Blank for an id that is no level, as a median's is not."""
    level = written_level(text) if text.strip() not in ("1", "1.0") else None
    return in_full(level) if level and level < 1 else ""


def _as_arrow(data: Any, ending: str, types: Mapping[str, Any]) -> Any:
    if ending == ".csv":
        converting = pa.csv.ConvertOptions(column_types=types)
        return pa.csv.read_csv(
            data, pa.csv.ReadOptions(use_threads=False, block_size=_CHUNK), None, converting
        )
    from pyarrow import parquet

    return (
        pa.ipc.open_file(data).read_all()
        if ending == ".arrow"
        else parquet.ParquetFile(data).read(use_threads=False)
    )


def _as(column: Any, kind: Any) -> Any:
    if column.type == kind and not (kind == _TEXT and column.null_count):
        return column
    return (
        column.cast(pa.string()).fill_null("").dictionary_encode()
        if kind == _TEXT
        else column.cast(kind)
    )


def _ahead(read: Callable[[Any], Any], chunks: Sequence[Any]) -> Iterator[Any]:
    """In order, with only a few in memory at once."""
    with ThreadPoolExecutor(n_ahead := min(cores(), 8)) as threads:
        waiting = [threads.submit(read, chunk) for chunk in chunks[:n_ahead]]
        for following in range(n_ahead, n_ahead + len(chunks)):
            done = waiting.pop(0).result()
            waiting += [threads.submit(read, chunk) for chunk in chunks[following : following + 1]]
            yield done
