"""Puts the routes together, with the limits and error handling that they all share."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from truecast import __version__
from truecast.core.errors import InputError
from truecast.programme.programme import Programme
from truecast.programme.store import StorageError
from truecast.web import api, page

MAX_BODY_BYTES = 64 * 1024
_HEADERS = {
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    "content-security-policy": "default-src 'none'; img-src 'self' data:; "
    "style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'",
}


class _Guard:
    """Refuses an oversized body, whether or not it declares its length, and sets the headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared, received = int(Headers(scope=scope).get("content-length", 0)), 0

        async def counted() -> Message:
            nonlocal received
            if declared <= MAX_BODY_BYTES:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= MAX_BODY_BYTES:
                    return message
            raise HTTPException(413, f"a body can be at most {MAX_BODY_BYTES:,} bytes")

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        return await self._app(scope, counted, with_headers)


def _refusal(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        # The default answer repeats the input, and cannot be written if that holds a NaN.
        problems = (f"{each['loc'][-1]!a}: {each['msg']}" for each in error.errors())
        return JSONResponse({"detail": "; ".join(problems)}, 422)
    return JSONResponse({"detail": api.explain(error)}, api.status_of(error))


def make_app(programme: Programme) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts, so only the JSON is served.
    app = FastAPI(
        title="truecast",
        version=__version__,
        summary="Send `Authorization: Bearer TOKEN`, with a token from `truecast pool token`.",
        docs_url=None,
        redoc_url=None,
    )
    app.state.programme, app.state.page = programme, page.Page(programme)
    app.include_router(api.router, prefix="/api/v1")
    app.include_router(page.router, include_in_schema=False)
    for kind in (InputError, StorageError, RequestValidationError):
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(_Guard)
    return app
