"""The style sheet and the script, which a browser may cache."""

from importlib.resources import files

from fastapi import APIRouter, Response

from truecast.pool.log.hashes import digest
from truecast.reporting.pages import render

router = APIRouter()

_STATIC = files("truecast.web") / "static"
_STYLE = (_STATIC / "site.css").read_text("utf-8") + render("truecast.reporting", "charts.css")
_SCRIPT = (_STATIC / "site.js").read_text("utf-8")
_CACHED = {"cache-control": "max-age=31536000"}
#: Pages add it to both addresses, so that a browser never uses an outdated copy.
VERSION = digest(_STYLE + _SCRIPT)[:10]


@router.get("/site.css")
async def style() -> Response:
    return Response(_STYLE, media_type="text/css", headers=_CACHED)


@router.get("/site.js")
async def script() -> Response:
    return Response(_SCRIPT, media_type="text/javascript", headers=_CACHED)
