"""Reads a source, which may be many files or frames, as one `Table`."""

import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, NamedTuple, cast

import numpy as np

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.progress import Progress, no_progress
from truecast.core.text import listed, quoted
from truecast.tables.options import NAMED_AFTER, NamedAfter
from truecast.tables.sources import decoding, finding, frames, limits
from truecast.tables.sources.delimited import read_delimited
from truecast.tables.sources.finding import JSON, PARQUET, WORKBOOKS, File
from truecast.tables.sources.rows import Empty, Expectations, RowBatch, tabulate, without_totals
from truecast.tables.sources.sheets import read_sheet
from truecast.tables.table import Column, Table, header_key

_OTHER_SPACES, _WIDE_NUMBER = re.compile("[\xa0\u2007\u202f]"), re.compile(r"[\d.,%．，％＋－-]+")
_DATE_IN_A_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)([01]\d)\2([0-3]\d)(?!\d)")


class Source(NamedTuple):
    #: A path or a pandas or polars frame, or a list of them.
    given: Any
    sheet: str | None = None
    encoding: str | None = None
    named_after: NamedAfter | None = None
    #: Another table's files, which may lie among this one's.
    but: Sequence[Path] = ()
    #: The option that names the sheet, for messages.
    sheet_option: str = "sheet"
    #: A column to add where a file lacks it, with the date in the file's name.
    dated_column: str | None = None


def open_table(source: Source, expected: Expectations, progress: Progress = no_progress) -> Table:
    given = finding.several(source.given)
    if not given:
        raise InputError("expected a path, or a pandas or polars DataFrame, not an empty list")
    if not all(map(finding.is_path, given)):
        return _retyped(_read_frames(given, source, expected))
    with ExitStack() as archives:
        files, warnings = finding.find_files(list(map(Path, given)), archives, source.but)
        if not any(file.suffix in WORKBOOKS for file in files):
            _refuse_sheet(source)
        label = str(given[0]) if len(given) == 1 else f"{given[0]} and {len(given) - 1:,} more"
        table = _Files(files, label, source, expected, progress).read()
    return _retyped(replace(table, warnings=[*warnings, *table.warnings]))


def _retyped(table: Table) -> Table:
    """With the ordinary spaces and digits in place of those that only look like them."""

    def plain(text: str) -> str:
        text = _OTHER_SPACES.sub(" ", text)
        return unicodedata.normalize("NFKC", text) if _WIDE_NUMBER.fullmatch(text) else text

    def column(given: Column) -> Column:
        if "".join([given.name, *given.texts]).isascii():
            return given
        return replace(given.respelled(map(plain, given.texts)), name=plain(given.name))

    return replace(table, columns=list(map(column, table.columns)))


def _read_frames(given: list[Any], source: Source, expected: Expectations) -> Table:
    _refuse_sheet(source)
    if source.named_after or source.dated_column:
        option = "forecaster_from" if source.named_after else "from_name"
        raise InputError(f"{named(option)} applies only to files")
    labels = [f"data frame {n}" for n in range(1, len(given) + 1)]
    tables = list(map(frames.read_frame, labels if given[1:] else ["the data frame"], given))
    tables = [without_totals(table, expected) for table in tables]
    return _with_rows(_join("the data frames", tables, expected.names))


def _refuse_sheet(source: Source) -> None:
    if source.sheet is not None:
        raise InputError(
            f"{named(source.sheet_option)} applies only to an Excel or OpenDocument file"
        )


def _with_rows(table: Table) -> Table:
    if not len(table):
        raise Empty(f"{table.source} has no rows below its header")
    return table


class _Files:
    def __init__(
        self,
        files: list[File],
        label: str,
        source: Source,
        expected: Expectations,
        progress: Progress,
    ) -> None:
        self._files, self._label = files, label if len(files) > 1 else files[0].label
        self._source, self._expected, self._progress = source, expected, progress
        self._sizes, self._bytes_read = limits.SizeCheck(self._label, expected.max_rows), 0
        self._are_partitioned = len({str(finding.partition_of(x.path)) for x in files}) > 1
        self._guessed: list[tuple[Table, str]] = []

    def read(self) -> Table:
        self._check_limits()
        tables, empty = [], []
        for file in self._files:
            try:
                with finding.refusing_unreadable(file.label):
                    table = without_totals(_with_rows(self._one(file)), self._expected)
                    tables.append(self._named(file, table))
            except Empty:
                empty.append(file.label)
                if len(empty) == len(self._files):
                    raise
        table = _join(self._label, tables, self._expected.names)
        warnings = [*table.warnings, *decoding.guess_warning(self._guessed)]
        warnings += self._name_warnings()
        if empty:
            warnings.append(f"Files with no rows: {listed(empty, 5)}.")
        return replace(table, warnings=warnings)

    def _name_warnings(self) -> Iterator[str]:
        paths = {file.path for file in self._files}
        if self._source.named_after == "file":
            uses = Counter(stem for stem, _ in {(path.stem, path.parent) for path in paths})
            if shared := sorted(stem for stem in uses if uses[stem] > 1):
                yield (
                    f"Files in different folders were taken as one forecaster's, since they share "
                    f"a name: {listed(shared, 5)}. If each folder is a forecaster's, use "
                    f"{named('forecaster_from', 'folder')}."
                )
        elif self._source.named_after and len(paths) > 1 and len({x.parent for x in paths}) == 1:
            yield (
                "All the files are in one folder, and so were taken as one forecaster's. If each "
                f"file is a forecaster's, use {named('forecaster_from', 'file')}."
            )

    def _check_limits(self) -> None:
        limits.check_bytes(self._label, sum(file.size for file in self._files))
        for file in self._files:
            with finding.refusing_unreadable(file.label), file.open() as stream:
                if file.suffix in WORKBOOKS:
                    self._sizes.add_workbook(file.label, stream)
                elif file.suffix in PARQUET:
                    self._sizes.add_bytes(stream)
                else:
                    self._sizes.add_text(file.label, stream, delimited=file.suffix not in JSON)

    def _one(self, file: File) -> Table:
        self._progress("Reading", self._bytes_read, self._sizes.size)
        with file.open() as stream:
            data = stream.read()
        before, self._bytes_read = self._bytes_read, self._bytes_read + len(data)
        if file.suffix in WORKBOOKS:
            return read_sheet(
                file, data, self._source.sheet, self._source.sheet_option, self._expected
            )
        if file.suffix in PARQUET:
            return frames.read_parquet(file.label, io.BytesIO(data), self._expected.max_rows)
        try:
            lines = decoding.decode(data, self._source.encoding)
            table = self._text(file, lines, before)
        except UnicodeError:
            raise decoding.not_text(file.label, self._source.encoding) from None
        if self._source.encoding is None and not lines.encoding.startswith("utf"):
            self._guessed.append((table, lines.encoding))
        return table

    def _text(self, file: File, lines: io.TextIOWrapper, bytes_before: int) -> Table:
        if file.suffix in JSON:
            return frames.read_json(file.label, lines)

        stream, warnings = cast(io.BytesIO, lines.buffer), list[str]()
        delimiter, rows = read_delimited(file.label, lines, self._expected.names, warnings)

        def batches() -> Iterator[RowBatch]:
            for batch in rows:
                yield batch
                self._progress("Reading", bytes_before + stream.tell(), self._sizes.size)

        table = tabulate(file.label, "line", batches(), self._expected)
        return replace(table, has_semicolons=delimiter == ";", warnings=warnings)

    def _named(self, file: File, table: Table) -> Table:
        """With the columns that the file's name and folders give."""
        # Any other file may just happen to lie in a folder such as temp=0.5.
        source, is_a_part = self._source, file.suffix in PARQUET or self._are_partitioned
        given = finding.partition_of(file.path) if is_a_part else {}
        if source.named_after:
            given[NAMED_AFTER] = forecaster_of(file.path, source.named_after)
        if (name := source.dated_column) and name not in given and not table.find(name):
            if not (date := date_in_name(file.path.stem)):
                raise InputError(
                    f"{file.label} has no column {quoted(name)}, and {named('from_name')} needs "
                    "one date in its name, as 2025-03-14. Rename the file, or add the column"
                )
            given[name] = date
        zeros = np.zeros(len(table), dtype=np.int32)
        added = [Column.of(name, [given[name]], zeros) for name in given if not table.find(name)]
        return replace(table, columns=[*table.columns, *added])


def forecaster_of(path: PurePath, named_after: NamedAfter | None) -> str:
    return path.stem if named_after == "file" else path.parent.name


def date_in_name(name: str) -> str | None:
    """As 2025-03-14. None unless there is just one."""
    dates = {f"{year}-{month}-{day}" for year, _, month, day in _DATE_IN_A_NAME.findall(name)}
    return dates.pop() if len(dates) == 1 else None


def _join(source: str, tables: Sequence[Table], expected: Collection[str]) -> Table:
    """Columns are matched by name. One is blank in the rows of a table that lacks it."""
    if len(tables) == 1:
        return tables[0]
    loose = set(map(header_key, expected))
    pieces: dict[tuple[str, int], dict[int, Column]] = defaultdict(dict)
    for number, table in enumerate(tables):
        for key, column in zip(_keys(table, loose), table.columns, strict=True):
            pieces[key][number] = column
    sizes = list(map(len, tables))
    starts = np.cumsum([0, *sizes]).tolist()
    limits.check_shape(source, starts[-1], len(pieces))
    origins = [f"{table.source}, {table.unit}" for table in tables]
    return Table(
        source,
        [_stacked(each, tables, starts) for each in pieces.values()],
        np.concatenate([table.places for table in tables]),
        ragged_rows=sum(table.ragged_rows for table in tables),
        origins=Column.of("", origins, np.repeat(np.arange(len(tables)), sizes)),
        warnings=[warning for table in tables for warning in table.warnings],
        has_semicolons=any(table.has_semicolons for table in tables),
    )


def _keys(table: Table, loose: Collection[str]) -> Iterator[tuple[str, int]]:
    """A column that an option names may differ in case and spacing. A forecaster's may not."""
    spellings = Counter(header_key(column.name) for column in table.columns)
    seen: Counter[str] = Counter()
    for column in table.columns:
        key = header_key(column.name)
        name = key if key in loose and spellings[key] == 1 else column.name
        seen[name] += 1
        yield name, seen[name]


def _stacked(pieces: dict[int, Column], tables: Sequence[Table], starts: list[int]) -> Column:
    texts, codes = [""], np.zeros(starts[-1], dtype=np.int32)
    for number, piece in pieces.items():
        codes[starts[number] : starts[number + 1]] = piece.codes + len(texts)
        texts += piece.texts
    name = next(iter(pieces.values())).name
    lacking = (table.source for number, table in enumerate(tables) if number not in pieces)
    column = Column.of(name, texts, codes).take(slice(None))
    return replace(column, absent_from=next(lacking, None))
