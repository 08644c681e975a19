"""The page: standings for anyone, and a form for a signed-in forecaster. It has no script."""

import hmac
import threading
from itertools import islice
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from truecast.core.errors import InputError
from truecast.programme import pool_grids, queries, tokens
from truecast.programme.entries import digest
from truecast.programme.programme import Programme
from truecast.programme.store import StorageError
from truecast.reporting import figures
from truecast.reporting.pages import render
from truecast.tables.cells import typed_probability
from truecast.web.api import explain, status_of

router = APIRouter()

_RESOLVED_SHOWN = 30
_Field = Annotated[str, Form()]


def _form_key(token: str) -> str:
    """Another site can make a browser send the cookie, but cannot read this from the page."""
    return digest(f"form {token}")


class Page:
    def __init__(self, programme: Programme) -> None:
        self.programme, self._ledger = programme, programme._ledger
        # Browsers share cookies between ports, so each pool names its own.
        self.cookie = "truecast-" + next(self._ledger.rows(0, 1))[1][:12]
        self._drawing = threading.Lock()
        self._picture: tuple[Any, bytes] = None, b""

    def token(self, request: Request) -> str:
        return request.cookies.get(self.cookie, "")

    def forecaster(self, token: str) -> tokens.Holder | None:
        """The operator's token signs nobody in."""
        holder = tokens.holder_of(self._ledger, token)
        return holder if holder and holder.name != tokens.OPERATOR else None

    def show(self, request: Request, problem: str = "", status: int = 200) -> Response:
        holder = self.forecaster(self.token(request))
        name = holder.name if holder else None
        with self._ledger.reading() as state:
            resolved = (event for event in reversed(state.events.values()) if event.outcome)
            shown = [*state.unresolved.values(), *islice(resolved, _RESOLVED_SHOWN)]
            hidden = len(state.events) - len(shown)
            note = f"{hidden:,} earlier events are in the log." if hidden else ""
            standings, recent = (
                queries.standings(state),
                queries.history(state, name) if name else [],
            )
            context = {
                "hiring": state.hiring,
                "has_history": bool(state.settled),
                "events": pool_grids.events_grid(list(map(queries.event, shown)), note),
                "stakes": self.programme._stakes(holder)["events"] if holder else [],
            }
        html = render(
            "programme.html",
            title=self._ledger.path.stem,
            pool=standings,
            standings=pool_grids.standings_grid(standings["forecasters"]),
            recent=pool_grids.history_grid(recent[::-1], "Why your weight moved lately"),
            name=name,
            form_key=_form_key(self.token(request)),
            problem=problem,
            prospect=pool_grids.prospect,
            moment=pool_grids.moment,
            **context,
        )
        return HTMLResponse(html, status)

    def picture(self) -> bytes:
        with self._ledger.reading() as state:
            if not state.settled:
                raise HTTPException(404, "no event has resolved yet")
            now = state.settled, state.credit.weights()[:, 0].round(6).tolist()
            names, samples = list(state.names), dict([*state.trail, now])
        with self._drawing:
            if self._picture[0] != (names, samples):
                weights = np.full((len(samples), len(names)), np.nan)
                for row, values in zip(weights, samples.values(), strict=True):
                    row[: len(values)] = values
                figure = figures.weights_over_time(list(samples), weights, names)
                self._picture = (names, samples), figures.as_bytes(figure, format="svg")
            return self._picture[1]


async def _page(request: Request) -> Page:
    page: Page = request.app.state.page
    return page


_Page = Annotated[Page, Depends(_page)]


def _home() -> Response:
    # Relative, like every link here, so that a proxy may serve the pool under a prefix.
    return RedirectResponse(".", 303)


@router.get("/")
def home(request: Request, page: _Page) -> Response:
    return page.show(request)


@router.get("/weights.svg")
def weights(page: _Page) -> Response:
    return Response(page.picture(), media_type="image/svg+xml")


@router.post("/sign-in")
def sign_in(request: Request, page: _Page, token: _Field = "") -> Response:
    if request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        return page.show(request, "Sign in from this page.", 403)
    if not page.forecaster(token.strip()):
        return page.show(request, "That is not a forecaster's current token.", 401)
    response, secure = _home(), request.url.scheme == "https"
    response.set_cookie(page.cookie, token.strip(), httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
def sign_out(page: _Page) -> Response:
    response = _home()
    response.delete_cookie(page.cookie)
    return response


@router.post("/report")
def report(
    request: Request, page: _Page, event: _Field = "", probability: _Field = "", key: _Field = ""
) -> Response:
    token = page.token(request)
    if not (holder := page.forecaster(token)):
        return page.show(request, "Sign in to report.", 401)
    if not hmac.compare_digest(key.encode(), _form_key(token).encode()):
        return page.show(request, "That form was out of date. Nothing was recorded.", 403)
    try:
        page.programme.report(event, holder.name, typed_probability(probability))
    except (InputError, StorageError) as error:
        return page.show(request, f"Sorry: {explain(error)}.", status_of(error))
    return _home()
