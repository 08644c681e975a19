"""How much is read at once. What can be told from the bytes is refused before any is parsed."""

import io
import zipfile
from dataclasses import dataclass
from typing import IO

import numpy as np

from truecast.core.errors import InputError

#: For all the files together, once unpacked.
MAX_BYTES = 10**9
MAX_WORKBOOK_BYTES = 10**8
MAX_FILES = 100_000
MAX_CELLS = 120_000_000
MAX_FORECASTS = 20_000_000
MAX_FORECASTERS = 20_000
MAX_COLUMNS = MAX_FORECASTERS + 100
MAX_LINE_BYTES = 10**7
#: Of a hub, only the wanted rows are kept, and not as text.
MAX_HUB_BYTES = 20 * 10**9
MAX_QUANTILES = 100_000_000

_CHUNK_BYTES = 2**20


def past_limit(source: str, limit: str) -> InputError:
    return InputError(
        f"{source} is past the limit of {limit}. Leave out what is not needed, or split it"
    )


def check_shape(source: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise past_limit(source, f"{MAX_COLUMNS:,} columns")
    if rows * columns > MAX_CELLS:
        raise past_limit(source, f"{MAX_CELLS:,} cells")


def check_rows(source: str, rows: int, max_rows: int | None) -> None:
    if max_rows and rows > max_rows:
        raise past_limit(source, f"{max_rows:,} rows")


def check_quantiles(source: str, count: int) -> None:
    if count > MAX_QUANTILES:
        raise past_limit(source, f"{MAX_QUANTILES:,} quantiles")


def check_bytes(source: str, unpacked: int) -> None:
    if unpacked > MAX_BYTES:
        raise past_limit(source, f"{MAX_BYTES / 1e6:,.0f} MB, unpacked")


@dataclass
class SizeCheck:
    """Counts what the files hold without keeping any of it, so that a refusal needs no memory."""

    source: str
    max_rows: int | None
    size: int = 0
    lines: int = 0
    cells: int = 0

    def add_bytes(self, stream: IO[bytes]) -> None:
        while chunk := stream.read(_CHUNK_BYTES):
            self._add_size(len(chunk))

    def add_workbook(self, label: str, stream: IO[bytes]) -> None:
        data = stream.read(MAX_WORKBOOK_BYTES + 1)
        if len(data) > MAX_WORKBOOK_BYTES:
            raise past_limit(label, f"{MAX_WORKBOOK_BYTES / 1e6:.0f} MB for a workbook")
        self._add_size(len(data))
        if zipfile.is_zipfile(book := io.BytesIO(data)):
            self._add_size(sum(part.file_size for part in zipfile.ZipFile(book).filelist))

    def add_text(self, label: str, stream: IO[bytes], *, delimited: bool) -> None:
        first_line, open_line = self.lines, 0
        while chunk := stream.read(_CHUNK_BYTES):
            self._add_size(len(chunk))
            ends = [end for end in map(chunk.find, (b"\n", b"\r")) if end >= 0]
            if open_line + min(ends, default=len(chunk)) > MAX_LINE_BYTES:
                raise InputError(
                    f"{label}, line {self.lines - first_line + 1}: the line is past the limit of "
                    f"{MAX_LINE_BYTES / 1e6:.0f} MB. A table has a line for each row"
                )
            after_last_end = len(chunk) - 1 - max(map(chunk.rfind, (b"\n", b"\r")))
            open_line = after_last_end if ends else open_line + len(chunk)
            lines = _count(chunk, "\n") or _count(chunk, "\r")
            self.lines += lines
            if delimited:
                self.cells += lines + max(_count(chunk, delimiter) for delimiter in ",;\t")
            if self.cells > MAX_CELLS:
                raise past_limit(self.source, f"{MAX_CELLS:,} cells")
            check_rows(self.source, self.lines - 1, self.max_rows)
        self.lines -= 1  # The header.

    def _add_size(self, size: int) -> None:
        self.size += size
        check_bytes(self.source, self.size)


def _count(chunk: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord(character)))
