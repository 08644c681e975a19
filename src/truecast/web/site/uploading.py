"""The operator uploads a table, sees what it would add, and then imports it."""

import os
import re
import secrets
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from starlette.datastructures import UploadFile

from truecast.core.errors import InputError
from truecast.core.option_names import field_label, named_as
from truecast.programme.pool_grids import import_grid
from truecast.programme.results import ImportReceipt
from truecast.tables.options import OPTIONS, Option
from truecast.web.guard import MAX_UPLOAD_BYTES
from truecast.web.refusals import status_of
from truecast.web.site.site import Flash
from truecast.web.site.visits import Operator, Visit
from truecast.web.site.wording import sentence

router = APIRouter()

#: The outcomes are a file of their own, and the pool decides whether it scores over time.
_SETTINGS = {name: each for name, each in OPTIONS.items() if name not in ("outcomes", "over_time")}
_SETTINGS["scored_only"] = Option(
    OPTIONS["keep"].group, "Leave out void and unresolved events.", typed_as=bool, default=False
)
_UPLOADS_KEPT = 4


@dataclass
class Upload:
    """Files by their names. They stay in memory, so that settings can be tried on them."""

    tables: dict[str, bytes]
    outcomes: dict[str, bytes]
    #: The latest preview, and the settings that gave it.
    previewed: ImportReceipt | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def _page(visit: Visit, status: int = 200, **context: Any) -> Response:
    groups: dict[str, list[tuple[str, str, Option]]] = {}
    for name, option in _SETTINGS.items():
        groups.setdefault(option.group, []).append((name, field_label(name), option))
    typed = {name: visit.text(name) for name in _SETTINGS}
    shared = {
        "groups": groups,
        "choices": _choices,
        "typed": typed,
        "megabytes": MAX_UPLOAD_BYTES // 10**6,
    }
    return visit.page("upload.html", status, **shared | {"upload": None, "grid": None} | context)


def _choices(option: Option) -> list[tuple[str, str]]:
    return [("", "Not set"), *((word, word) for word in option.choices)]


@router.get("/upload")
def upload_form(visit: Operator) -> Response:
    return _page(visit)


@router.post("/upload")
def upload(visit: Operator) -> Response:
    uploads: dict[str, Upload] = visit.request.app.state.uploads
    # Each preview has a ticket of its own, so the button on an older one cannot import a newer.
    found, ticket = uploads.pop(visit.text("ticket"), None), secrets.token_hex(16)
    is_import = visit.text("step") == "import"
    if is_import and not (found and found.previewed):
        again = "Preview the file again, to see whether any of it is still to be added."
        return _page(visit, 409, problem=f"That preview has been used, or has expired. {again}")
    try:
        if is_import and found:
            receipt = _run(visit, found, found.settings, found.previewed)
            return visit.go_to("manage", _imported(receipt))
        found = _with_new_files(visit, found)
        found.previewed, found.settings = None, _settings(visit)
        found.previewed = receipt = _run(visit, found, found.settings)
        shown = {"grid": import_grid(receipt), "flash": Flash(warnings=receipt["warnings"])}
        status, shown["adds"] = 200, _adds_something(receipt)
    except InputError as error:
        status, shown = status_of(error), {"problem": f"Nothing was imported: {error}."}
    if found:
        uploads[ticket] = found
    for old in list(uploads)[:-_UPLOADS_KEPT]:
        uploads.pop(old, None)
    return _page(visit, status, upload=found, ticket=ticket, **shown)


def _imported(receipt: ImportReceipt) -> Flash:
    added = "; ".join(f"{what}: {number}" for what, number, _ in import_grid(receipt).rows)
    return Flash(f"The table is imported. {sentence(added)}", receipt["warnings"])


def _adds_something(receipt: ImportReceipt) -> bool:
    lists = receipt["joined"], receipt["opened"], receipt["locked"], receipt["resolved"]
    return any(lists) or bool(receipt["reports"] or receipt["withdrawn"])


def _with_new_files(visit: Visit, earlier: Upload | None) -> Upload:
    tables, outcomes = _files(visit, "table"), _files(visit, "outcomes")
    if tables or outcomes:
        return Upload(tables, outcomes)
    if earlier:
        return earlier
    raise InputError(
        "that preview is no longer held. Choose the file again"
        if visit.text("ticket")
        else "choose a file"
    )


def _files(visit: Visit, name: str) -> dict[str, bytes]:
    """A name is kept as far as is safe, since it gives the format, and can name a forecaster."""
    sent = [x for x in visit.form.getlist(name) if isinstance(x, UploadFile) and x.filename]
    files = {
        re.sub(r'^\.|[\x00-\x1f/\\:*?"<>|]', "_", str(each.filename)[-60:]): each.file.read()
        for each in sent
    }
    if len(set(map(str.casefold, files))) < len(sent):
        raise InputError("two of the files have the same name")
    return files


def _settings(visit: Visit) -> dict[str, Any]:
    def value(name: str, option: Option) -> object:
        if option.typed_as is bool:
            return True
        return visit.lines(name) if option.repeats else visit.text(name)

    return {name: value(name, option) for name, option in _SETTINGS.items() if visit.text(name)}


def _run(
    visit: Visit, files: Upload, settings: dict[str, Any], previewed: ImportReceipt | None = None
) -> ImportReceipt:
    """A preview, unless one is given. Messages name the files, and not where they were put."""
    from truecast.programme.importing.command import Manner, import_table  # It loads pandas.

    with tempfile.TemporaryDirectory() as folder, named_as("fields"):
        tables = _written(Path(folder, "table"), files.tables)
        outcomes = _written(Path(folder, "outcomes"), files.outcomes)
        reading: dict[str, Any] = settings | {"outcomes": outcomes[0] if outcomes else None}
        manner = Manner(reading.pop("scored_only", False), blind=True)
        place = re.compile(re.escape(folder + os.sep) + r"(table|outcomes).")
        try:
            receipt = import_table(
                visit.store,
                tables or None,
                reading,
                manner,
                dry_run=previewed is None,
                previewed=previewed,
            )
        except InputError as error:
            raise type(error)(place.sub("", str(error))) from None
    return {**receipt, "warnings": [place.sub("", warning) for warning in receipt["warnings"]]}


def _written(folder: Path, files: dict[str, bytes]) -> list[Path]:
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in files]
