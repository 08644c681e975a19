"""Puts the routes together, with the limits and error handling that they all share."""

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError

from truecast import __version__
from truecast.core.errors import InputError
from truecast.programme.database import StorageError
from truecast.programme.store import Store
from truecast.web import api, page
from truecast.web.guard import Guard
from truecast.web.refusals import refuse
from truecast.web.service import Service


def make_app(store: Store) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts, so only the JSON is served.
    app = FastAPI(
        title="truecast",
        version=__version__,
        summary="Send `Authorization: Bearer TOKEN`, with a token from `truecast pool token`.",
        docs_url=None,
        redoc_url=None,
    )
    app.state.service = Service(store)
    app.state.page = page.Page(app.state.service)
    app.include_router(api.router, prefix="/api/v1")
    app.include_router(page.router, include_in_schema=False)
    for kind in (InputError, StorageError, RequestValidationError):
        app.add_exception_handler(kind, refuse)
    app.add_middleware(Guard)
    return app
