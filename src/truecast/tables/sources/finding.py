"""The files behind what the user named: paths, wildcards, folders, `.zip` and `.gz`."""

import glob
import gzip
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice, takewhile
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from truecast.core.errors import InputError
from truecast.core.text import listed, natural_order
from truecast.tables.sources import limits

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET = {".parquet", ".pq"}
JSON = {".jsonl", ".ndjson", ".json"}
#: A .txt or .json beside them is more often a note or a setting than a table.
_TABLES = {".csv", ".tsv", ".tab", *WORKBOOKS, *PARQUET, *JSON} - {".json"}
_NEIGHBOURS, _NEIGHBOURS_BYTES = 50, 10**7
_UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError)


class File(NamedTuple):
    #: For messages.
    label: str
    #: In full, and without any .gz. An archive counts as a folder.
    path: PurePath
    #: In bytes. A .gz does not reliably say what it unpacks to, so it has its packed size.
    size: int
    open: Callable[[], AbstractContextManager[Any]]

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


def partition_of(path: PurePath) -> dict[str, str]:
    """The columns that a partitioned data set keeps in its folders' names, as in target=cases."""
    folders = takewhile(lambda name: "=" in name[1:], reversed(path.parent.parts))
    pairs = (map(unquote, name.split("=", 1)) for name in reversed(list(folders)))
    return {name: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


@contextmanager
def refusing_unreadable(label: object) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {label}: {reason}") from None


def several(source: Any) -> list[Any]:
    return list(source) if isinstance(source, list | tuple) else [source]


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def files_on_disk(*sources: Any) -> list[Path]:
    """Those that would be read, which no output may replace."""
    paths = [Path(each) for source in sources for each in several(source) if is_path(each)]
    return _expanded(paths)[0]


def tables_beside(path: Path) -> list[Path]:
    """A few small ones in its folder, and in itself if it is one, where its outcomes may be."""
    found, size = [], 0
    with suppress(OSError):
        near = [*(path.iterdir() if path.is_dir() else ()), *path.parent.iterdir()]
        tables = [x for x in near if _is_table(x) and not is_hidden(x.name) and x != path]
        for table in sorted(filter(Path.is_file, tables), key=lambda x: x.stat().st_size):
            if (size := size + table.stat().st_size) < _NEIGHBOURS_BYTES:
                found.append(table)
    return found[:_NEIGHBOURS]


def find_files(
    paths: Sequence[Path], archives: ExitStack, but: Sequence[Path]
) -> tuple[list[File], list[str]]:
    """Also any warning. Those in `but`, such as the outcomes, are left out if there are others."""
    on_disk, passed_over = _expanded(paths)
    files: list[File] = []
    for path in on_disk:
        with refusing_unreadable(path):
            if packed := archive_of(path):
                members, others = _members(packed, archives.enter_context(zipfile.ZipFile(packed)))
                members = [each for each in members if Path(each.label).is_relative_to(path)]
                passed_over += others if packed == path else []
            else:
                size = path.stat().st_size
                members = [File(str(path), _in_full(path), size, partial(path.open, "rb"))]
        files += map(_unpacked, members)
        _check_count(path, len(files))
    if unwanted := {path.resolve() for path in but}:
        files = [file for file in files if not _is_among(Path(file.label), unwanted)] or files
    if not files:
        where = listed([str(path) for path in paths])
        raise InputError(f"{where} holds no file with the ending of a table, such as .csv or .xlsx")
    warning = f"Files passed over, as their ending is not a table's: {listed(passed_over, 5)}."
    return files, [warning] if passed_over else []


def archive_of(path: Path) -> Path | None:
    """A path may lead into an archive, as entries.zip/results.csv does."""
    archives = (each for each in (path, *path.parents) if each.suffix.lower() == ".zip")
    return next(filter(Path.is_file, archives), None)


def _is_among(path: Path, others: set[Path]) -> bool:
    return not others.isdisjoint([path.resolve(), *path.resolve().parents])


def _expanded(paths: Iterable[Path]) -> tuple[list[Path], list[str]]:
    """The files to read, each once, and those in folders that are passed over."""
    wanted, others = [], []
    for path in (match for pattern in paths for match in _matching(pattern)):
        if not path.is_dir():
            wanted.append(path)
            continue
        inside = list(islice(_walk(path), limits.MAX_FILES + 1))
        _check_count(path, len(inside))
        for file in sorted(inside, key=natural_order):
            if _is_table(file) or file.suffix.lower() == ".zip":
                wanted.append(file)
            else:
                others.append(str(file))
    return list({path.resolve(): path for path in wanted}.values()), others


def _matching(pattern: Path) -> list[Path]:
    """Python callers and Windows shells leave wildcards unexpanded."""
    if os.path.lexists(pattern):
        return [pattern]
    matches = map(Path, glob.glob(str(pattern)))  # noqa: PTH207 - Path.glob takes no full pattern
    return sorted((path for path in matches if not is_hidden(path.name)), key=natural_order) or [
        pattern
    ]


def _walk(folder: Path) -> Iterator[Path]:
    def stop(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=stop, followlinks=True):
        folders[:] = [name for name in folders if not is_hidden(name)]
        yield from (Path(parent, name) for name in names if not is_hidden(name))


def _members(path: Path, archive: zipfile.ZipFile) -> tuple[list[File], list[str]]:
    """The tables in an archive, and the files that are passed over."""
    _check_count(path, len(archive.infolist()))
    for member in archive.infolist():  # Some Windows programs write their own separator.
        member.filename = member.filename.replace("\\", "/")
    inside = [
        member
        for member in sorted(archive.infolist(), key=lambda each: natural_order(each.filename))
        if not member.is_dir() and not any(map(is_hidden, PurePosixPath(member.filename).parts))
    ]
    tables, others = [], []
    for member in inside:
        label, whole = f"{path}/{member.filename}", _in_full(path).with_suffix("") / member.filename
        if len(inside) > 1 and not _is_table(whole):
            others.append(label)
        elif member.flag_bits & 1:
            raise InputError(f"{path} has a password. Unpack it, and name the folder")
        else:
            tables.append(File(label, whole, member.file_size, partial(archive.open, member)))
    return tables, others


def _in_full(path: Path) -> Path:
    """Links are not followed, since a forecaster may be named after one."""
    return Path(os.path.normpath(path.absolute()))


def _unpacked(file: File) -> File:
    if file.suffix != ".gz":
        return file

    @contextmanager
    def unpacking() -> Iterator[gzip.GzipFile]:
        with file.open() as packed, gzip.GzipFile(fileobj=packed) as stream:
            yield stream

    return File(file.label, file.path.with_suffix(""), file.size, unpacking)


def _is_table(path: PurePath) -> bool:
    return PurePath(path.name.lower().removesuffix(".gz")).suffix in _TABLES


def is_hidden(name: str) -> bool:
    """What systems and spreadsheets leave beside a user's files."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _check_count(path: Path, files: int) -> None:
    if files > limits.MAX_FILES:
        raise limits.past_limit(str(path), f"{limits.MAX_FILES:,} files")
