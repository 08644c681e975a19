"""Puts the routes together, with the limits and error handling that they all share."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from copy import deepcopy
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from truecast import __version__
from truecast.core.errors import InputError
from truecast.pool.storage.database import StorageError
from truecast.pool.storage.serving import served
from truecast.pool.storage.store import Store
from truecast.web import gate, refusals
from truecast.web.api import routes as api
from truecast.web.auth import access
from truecast.web.deadlines import locking_when_due
from truecast.web.guard import Guard
from truecast.web.pages import problems
from truecast.web.pages.repeats import Repeats
from truecast.web.pages.routes import ROUTERS
from truecast.web.pages.site import Site
from truecast.web.service import Service


def make_app(store: Store, *, public: bool = False, simulated: bool = False) -> FastAPI:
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

    app = FastAPI(
        title="truecast",
        version=__version__,
        summary="Send `Authorization: Bearer TOKEN`, with a token from `truecast pool token`.",
        # FastAPI's own routes would not pass the gate, and load scripts from other hosts.
        openapi_url=None,
        dependencies=[Depends(gate.admit)],
        lifespan=lifespan,
    )
    app.state.service = Service(store, public=public)
    app.state.site = Site(store, simulated=simulated)
    running.callback(app.state.site.sessions.close)
    app.include_router(api.router, prefix="/api/v1")
    app.add_api_route("/openapi.json", _described, include_in_schema=False)
    for router in ROUTERS:
        app.include_router(router, include_in_schema=False)
    for kind in (InputError, StorageError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=400))
    app.add_middleware(Repeats, site=app.state.site)
    app.add_middleware(Guard)
    return app


def _described(request: Request) -> dict[str, Any]:
    described: dict[str, Any] = deepcopy(request.app.openapi())
    for path, operations in described["paths"].items():
        for method, operation in operations.items():
            action = f"{method.upper()} {path}"
            if access.allowed("visitor", action, public=request.app.state.service.public):
                operation["security"].append({})  # Beside the token, it says that none is needed.
    return described


async def _refuse(request: Request, error: Exception) -> Response:
    if not gate.is_from_a_program(request):
        return await problems.refuse(request, error)
    if isinstance(error, HTTPException):
        return await http_exception_handler(request, error)
    return await refusals.refuse(request, error)
