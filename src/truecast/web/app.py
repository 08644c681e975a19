"""Puts the routes together, with the limits and error handling that they all share."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError

from truecast import __version__
from truecast.core.errors import InputError
from truecast.programme.database import StorageError
from truecast.programme.serving import served
from truecast.programme.store import Store
from truecast.web import api, page
from truecast.web.deadlines import locking_when_due
from truecast.web.guard import Guard
from truecast.web.refusals import refuse
from truecast.web.service import Service


def make_app(store: Store) -> FastAPI:
    """The pool counts as served from now until the app shuts down."""
    running = ExitStack()
    running.enter_context(served(store.database.path))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with running:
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
    app.state.page = page.Page(app.state.service)
    app.include_router(api.router, prefix="/api/v1")
    app.include_router(page.router, include_in_schema=False)
    for kind in (InputError, StorageError, RequestValidationError):
        app.add_exception_handler(kind, refuse)
    app.add_middleware(Guard)
    return app
