"""The operator uploads a table, sees what it would add, and then imports it."""

import secrets
from typing import Any

from fastapi import APIRouter, Response
from starlette.datastructures import UploadFile

from truecast.core.errors import InputError, Suggestion
from truecast.core.option_names import field_label
from truecast.tables.options import EVENT_TERMS, OPTIONS, SPAN_TIMES, Option, texts
from truecast.web.api.errors import status_of
from truecast.web.auth.safeguards import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES
from truecast.web.pages.site import Flash
from truecast.web.pages.uploads import Upload, safe_name
from truecast.web.pages.visits import Admitted, Visit
from truecast.web.pages.wording import sentence

router = APIRouter()

_FOR_A_FORM = "by_person", "forecaster", "percent", "submitted_at"
#: The outcomes are a file of their own, and the pool decides how events count.
_LEFT_OUT = "outcomes", "over_time", "at_lock", "compare", *EVENT_TERMS
_SETTINGS = {
    **{name: OPTIONS[name]._replace(group="A form's responses") for name in _FOR_A_FORM},
    **{name: OPTIONS[name] for name in OPTIONS if name not in (*_FOR_A_FORM, *_LEFT_OUT)},
    "scored_only": Option(
        OPTIONS["keep"].group, "Leave out void and unresolved events.", typed_as=bool, default=False
    ),
}
_UPLOADS_KEPT = 4


def _typed(visit: Visit) -> dict[str, str]:
    return {name: visit.text(name) for name in _SETTINGS if visit.text(name)}


def _as_typed(value: Any) -> str:
    return "yes" if value is True else "\n".join(texts(value or None))


def _page(visit: Visit, status: int = 200, **context: Any) -> Response:
    # The zone has a box of its own, which is never folded away.
    unused = ["zone", *(() if visit.site.over_time else SPAN_TIMES)]
    typed = dict.fromkeys(_SETTINGS, "") | context.pop("typed", _typed(visit))
    groups: dict[str, list[tuple[str, str, Option]]] = {}
    for name, option in _SETTINGS.items():
        if name not in unused:
            groups.setdefault(option.group, []).append((name, field_label(name), option))
    return visit.page(
        "operator/upload.html",
        status,
        groups=groups,
        choices=lambda option: [("", "Not set"), *((word, word) for word in option.choices)],
        typed={name: typed[name] for name in _SETTINGS},
        most_files=MAX_UPLOAD_FILES,
        megabytes=MAX_UPLOAD_BYTES // 10**6,
        **{"upload": None, "preview": None, "remembered": False} | context,
    )


@router.get("/upload")
def upload_form(visit: Admitted) -> Response:
    last = {} if "afresh" in visit.request.query_params else visit.site.last_upload.read()
    typed = {"zone": visit.times.zone} | last
    return _page(visit, typed=typed, remembered=bool(last.keys() - {"zone"}))


@router.post("/upload")
def preview_or_import(visit: Admitted) -> Response:
    # Each preview has a ticket of its own, so the button on an older one cannot import a newer.
    earlier = visit.site.uploads.get(visit.text("ticket"), Upload())
    upload, is_import = Upload(earlier.tables, earlier.outcomes), visit.text("step") == "import"
    if is_import and not earlier.previewed:
        again = "Preview the file again, to see whether any of it is still to be added."
        return _page(visit, 409, problem=f"That preview has been used, or has expired. {again}")
    try:
        if is_import:
            return _import(visit, earlier)
        upload.tables = _files(visit, "table") or upload.tables
        upload.outcomes = _files(visit, "outcomes") or upload.outcomes
        if not (upload.tables or upload.outcomes):
            return _page(visit, 400, problem="Choose a file.")
        preview = upload.preview(visit.store, _settings(visit))
    except InputError as error:
        problem, typed = sentence(f"nothing was imported: {error}"), _typed(visit)
        if isinstance(error, Suggestion):
            typed |= {name: _as_typed(value) for name, value in error.options.items()}
        return _page(visit, status_of(error), problem=problem, typed=typed, **_kept(visit, upload))
    own = "zone", visit.times.zone  # The next reader has a zone of their own.
    visit.site.last_upload.keep(dict(each for each in _typed(visit).items() if each != own))
    return _page(visit, preview=preview, **_kept(visit, upload))


def _import(visit: Visit, upload: Upload) -> Response:
    if upload.needs_confirming and not visit.text("confirm"):
        raise InputError("some answers are under 1%. Preview again, and confirm or mend them")
    done = upload.import_as_previewed(visit.store)
    visit.site.uploads.pop(visit.text("ticket"), None)
    added = sentence("; ".join(f"{what}: {number}" for what, number, _ in done.rows))
    return visit.redirect("manage", Flash(f"The table is imported. {added}", done.warnings))


def _kept(visit: Visit, upload: Upload) -> dict[str, Any]:
    uploads = visit.site.uploads
    uploads[ticket := secrets.token_hex(16)] = upload
    for old in list(uploads)[:-_UPLOADS_KEPT]:
        uploads.pop(old, None)
    return {"upload": upload if upload.tables or upload.outcomes else None, "ticket": ticket}


def _files(visit: Visit, field: str) -> dict[str, bytes]:
    sent = [x for x in visit.form.getlist(field) if isinstance(x, UploadFile) and x.filename]
    files = {safe_name(str(each.filename)): each.file.read() for each in sent}
    if len(set(map(str.casefold, files))) < len(sent):
        raise InputError("two of the files have the same name")
    return files


def _settings(visit: Visit) -> dict[str, Any]:
    def value(name: str, option: Option) -> object:
        if "\0" in visit.text(name):
            raise InputError(f"the setting “{field_label(name)}” holds a control character")
        if option.typed_as is bool:
            return True
        return visit.lines(name) if option.repeats else visit.text(name)

    return {name: value(name, option) for name, option in _SETTINGS.items() if visit.text(name)}
