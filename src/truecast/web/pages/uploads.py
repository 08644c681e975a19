"""Files that the operator has sent, and trying or importing them."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from truecast.core.errors import InputError
from truecast.core.option_names import named_as
from truecast.pool.queries.grids import import_grid
from truecast.pool.results import ImportReceipt
from truecast.pool.storage.store import Store
from truecast.web.pages.previews import Contents, contents_of


class Summary(NamedTuple):
    """What an import would do, or did."""

    #: What, how many, and which.
    rows: list[Sequence[str]]
    warnings: list[str]
    adds_something: bool
    #: Only in a preview.
    contents: Contents | None = None


@dataclass
class Upload:
    """Files by their names. They stay in memory, so that settings can be tried on them."""

    tables: dict[str, bytes] = field(default_factory=dict)
    outcomes: dict[str, bytes] = field(default_factory=dict)
    #: The latest preview, and the settings that gave it.
    previewed: ImportReceipt | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    #: Whether that preview queried any answer.
    needs_confirming: bool = False

    def preview(self, store: Store, settings: dict[str, Any]) -> Summary:
        from truecast.pool.actions.importing.command import preview_import

        self.previewed, self.settings = None, settings
        with self._on_disk() as (arguments, place):
            preview = preview_import(store, *arguments)
        contents = contents_of(preview)
        self.previewed, self.needs_confirming = preview.receipt, bool(contents.queried)
        return _summary(preview.receipt, place)._replace(contents=contents)

    def import_as_previewed(self, store: Store) -> Summary:
        from truecast.pool.actions.importing.command import import_table

        with self._on_disk() as (arguments, place):
            return _summary(import_table(store, *arguments, self.previewed), place)

    @contextmanager
    def _on_disk(self) -> Iterator[tuple[tuple[Any, dict[str, Any], Any], re.Pattern[str]]]:
        """An import's arguments, and the folders, which its messages are not to name."""
        from truecast.pool.actions.importing.command import Manner

        with tempfile.TemporaryDirectory() as folder, named_as("fields"):
            tables = _written(Path(folder, "table"), self.tables)
            outcomes = _written(Path(folder, "outcomes"), self.outcomes)
            reading: dict[str, Any] = self.settings | {"outcomes": next(iter(outcomes), None)}
            manner = Manner(reading.pop("scored_only", False), blind=True)
            place = re.compile(re.escape(folder + os.sep) + r"(table|outcomes).")
            try:
                yield (tables or None, reading, manner), place
            except InputError as error:
                raise type(error)(place.sub("", str(error))) from None


def safe_name(sent: str) -> str:
    """As much is kept as can be, since a name gives the format, and can name a forecaster."""
    return re.sub(r'^\.|[\x00-\x1f/\\:*?"<>|]', "_", sent[-60:])


def _written(folder: Path, files: dict[str, bytes]) -> list[Path]:
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def _summary(receipt: ImportReceipt, place: re.Pattern[str]) -> Summary:
    rows: list[Sequence[str]] = [
        [what.replace("events", "questions").replace("reports", "answers"), *rest]
        for what, *rest in import_grid(receipt).rows
    ]
    lists = receipt["joined"], receipt["opened"], receipt["locked"], receipt["resolved"]
    adds_something = any(lists) or bool(receipt["reports"] or receipt["withdrawn"])
    return Summary(rows, [place.sub("", each) for each in receipt["warnings"]], adds_something)
