"""Tables as the CSV that truecast writes."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import for_spreadsheet
from truecast.files.outputs import Kind, sample_of

_OTHER_FORMATS = ".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl"
_ROWS_A_PART = 1000


def csv_kind(name: str, recognises: Callable[[Path], bool]) -> Kind:
    return Kind(name, recognises, misleading_endings=_OTHER_FORMATS)


def headed(pattern: str) -> Callable[[Path], bool]:
    """The whole header must match, so a table to which its owner added a column is their own."""
    return lambda path: re.match(rf"{pattern}\r?\n", sample_of(path)) is not None


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]], excel: bool) -> Iterator[str]:
    """In parts, so that a long table is never held as text."""
    if excel:  # Excel needs the mark to know that this is UTF-8, but it trips up many programs.
        yield "\N{BYTE ORDER MARK}"
    safe = ([for_spreadsheet(x) if isinstance(x, str) else x for x in row] for row in rows)
    lines = chain([header], safe)
    while some := list(islice(lines, _ROWS_A_PART)):
        csv.writer(part := io.StringIO()).writerows(some)
        yield part.getvalue()


def no_csv(option: str) -> InputError:
    return InputError(
        f"{named('excel', True)} changes how CSV is saved, so name a file with {named(option)}. "
        "Reading an Excel file needs no option"
    )
