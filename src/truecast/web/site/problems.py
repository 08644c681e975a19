"""An error as a page."""

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from truecast.programme.database import StorageError
from truecast.web.guard import MAX_UPLOAD_BYTES
from truecast.web.refusals import explain, status_of
from truecast.web.site.visits import Visit, identify
from truecast.web.site.wording import sentence

_PLAINER = {
    404: "there is no such page",
    405: "this page takes no form",
    413: f"that is too much to send at once. An upload can have {MAX_UPLOAD_BYTES // 10**6} MB",
}


async def refuse(request: Request, error: Exception) -> Response:
    problem, status, headers = explain(error), status_of(error), None
    if isinstance(error, RequestValidationError):
        problem = "part of this address is missing or mistyped"
    elif isinstance(error, HTTPException):
        problem, status, headers = error.detail, error.status_code, error.headers
        problem = _PLAINER.get(status, problem)
    if status == 405 and request.method == "GET":  # The address of a form, reloaded or bookmarked.
        return RedirectResponse(".", 303)
    try:
        visit = await identify(request)
    except StorageError:
        visit = Visit(request, None)
    response = await run_in_threadpool(_page, visit, problem, status)
    response.headers.update(headers or {})
    return response


def _page(visit: Visit, problem: str, status: int) -> Response:
    if status != 401:
        # From a mistyped address such as questions/3, relative links must first climb back.
        base = "../" * (visit.path.count("/") - 1)
        return visit.page("problem.html", status, explanation=sentence(problem), base=base)
    if visit.request.method == "GET":
        return visit.page("sign_in.html", status, then=visit.here, fault="")
    problem = "You are not signed in, or no longer, so nothing was saved. Sign in and try again."
    return visit.page("sign_in.html", status, problem=problem, then="", fault="")
