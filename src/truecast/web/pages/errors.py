"""An error as a page."""

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from truecast.pool.storage.database import StorageError
from truecast.web.api.errors import headers_of, message_of, status_of
from truecast.web.auth.access import action_of
from truecast.web.auth.safeguards import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES
from truecast.web.pages.visits import Visit, identify
from truecast.web.pages.wording import sentence

_TOO_MANY_FILES = f"an upload can have {MAX_UPLOAD_FILES:,} files. To send more, put them in a .zip"
_MESSAGES = {
    404: "there is no such page",
    405: "this page takes no form",
    413: f"that is too much to send at once. An upload can have {MAX_UPLOAD_BYTES // 10**6} MB",
}


async def error_page(request: Request, error: Exception) -> Response:
    problem, status, headers = message_of(error), status_of(error), headers_of(error)
    if isinstance(error, RequestValidationError):
        problem = "part of this address is missing or mistyped"
    elif isinstance(error, HTTPException):
        problem, status, headers = error.detail, error.status_code, dict(error.headers or {})
        problem = _TOO_MANY_FILES if problem.startswith("Too many files") else problem
        problem = _MESSAGES.get(status, problem)
    if status == 405 and request.method == "GET":  # The address of a form, reloaded or bookmarked.
        return RedirectResponse(".", 303)
    try:
        visit = await identify(request)
    except StorageError:
        visit = Visit(request, None)
    if sent := getattr(request.state, "visit", None):
        visit.form = sent.form
    response = await run_in_threadpool(_page, visit, problem, status)
    response.headers.update(headers)
    return response


def _page(visit: Visit, problem: str, status: int) -> Response:
    is_form = visit.request.method == "POST"
    if is_form and (author := visit.keep_draft()) is not None:
        return _with_draft_kept(visit, author, problem, status)
    if status != 401:
        # At a mistyped address such as questions/3, relative links need a <base> to work.
        base = "../" * (visit.path.count("/") - 1)
        return visit.page("error.html", status, explanation=sentence(problem), base=base)
    if not is_form:
        return visit.page("sign_in.html", status, then=visit.here if visit.here != "." else "")
    problem = "You are not signed in, or no longer, so nothing was saved. Sign in and try again."
    return visit.page("sign_in.html", status, problem=problem)


def _with_draft_kept(visit: Visit, author: str, problem: str, status: int) -> Response:
    if not visit.signed_in or visit.holder.name != author:
        why = "Someone else is signed in here now" if visit.signed_in else "Your sign-in had ended"
        problem = f"{why}, so nothing was saved yet. Sign in again, and what you typed comes back."
        return visit.page("sign_in.html", status, problem=problem)
    if status == 403 and visit.may(action_of(visit.request)):  # They signed in again elsewhere.
        return visit.redirect(visit.form_address)
    return visit.page("error.html", status, explanation=sentence(problem))
