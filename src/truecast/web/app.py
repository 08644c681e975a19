"""Puts the routes together, with the limits and error handling that they all share."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from truecast import __version__
from truecast.core.errors import InputError
from truecast.programme.database import StorageError
from truecast.programme.serving import served
from truecast.programme.store import Store
from truecast.web import api, refusals
from truecast.web.deadlines import locking_when_due
from truecast.web.guard import Guard
from truecast.web.service import Service
from truecast.web.site import problems
from truecast.web.site.routes import ROUTERS
from truecast.web.site.site import Site


def make_app(store: Store, *, simulated: bool = False) -> FastAPI:
    """The pool counts as served from now until the app shuts down."""
    running = ExitStack()
    running.enter_context(served(store.database.path))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with running:
            app.state.service.load_archive()
            if store.log.founding().lock_at_deadline:
                running.enter_context(locking_when_due(store))
            yield

    # FastAPI's own documentation pages load scripts from other hosts, so only the JSON is served.
    app = FastAPI(
        title="truecast",
        version=__version__,
        summary="Send `Authorization: Bearer TOKEN`, with a token from `truecast pool token`.",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.service = Service(store)
    app.state.site = Site(store, simulated=simulated)
    running.callback(app.state.site.sessions.close)
    app.include_router(api.router, prefix="/api/v1")
    for router in ROUTERS:
        app.include_router(router, include_in_schema=False)
    for kind in (InputError, StorageError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guard)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    if not request.scope["path"].startswith(("/api/", "/openapi.json")):
        return await problems.refuse(request, error)
    if isinstance(error, HTTPException):
        return await http_exception_handler(request, error)
    return await refusals.refuse(request, error)
