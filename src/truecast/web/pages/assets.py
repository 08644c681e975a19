"""The style sheet and the script, which a browser may keep."""

from functools import cache

from fastapi import APIRouter, Response

from truecast.pool.log.hashes import digest
from truecast.reporting.pages import render

router = APIRouter()

_KEPT = {"cache-control": "max-age=31536000"}


@cache
def _text(name: str) -> str:
    return render("truecast.web", name)


@cache
def edition() -> str:
    """Pages put it in the address, so that a kept copy is never an outdated one."""
    return digest(_text("site.css") + _text("site.js"))[:10]


@router.get("/site.css")
async def style() -> Response:
    return Response(_text("site.css"), media_type="text/css", headers=_KEPT)


@router.get("/site.js")
async def script() -> Response:
    return Response(_text("site.js"), media_type="text/javascript", headers=_KEPT)
