"""The page: standings for anyone, and a form for a signed-in forecaster. It has no script."""

import hmac
import threading
from itertools import islice
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import FormData

from truecast.core.errors import InputError
from truecast.programme import clock, pool_grids, queries, submissions
from truecast.programme.database import StorageError
from truecast.programme.history import history
from truecast.programme.log.hashes import digest
from truecast.programme.stakes import stakes_of
from truecast.programme.store import Holder
from truecast.programme.tokens import OPERATOR, holder_of, last_known_holder_of
from truecast.reporting import figures
from truecast.reporting.pages import render
from truecast.web.refusals import explain, status_of
from truecast.web.service import ReportRoute, Served, Service

router = APIRouter()

_RESOLVED_SHOWN = 30
_Field = Annotated[str, Form()]


def _form_key(token: str) -> str:
    """Another site can make a browser send the cookie, but cannot read this from the page."""
    return digest(f"form {token}")


def _forecaster(holder: Holder | None) -> Holder | None:
    """The operator's token signs nobody in."""
    return holder if holder and holder.name != OPERATOR else None


def _typed(probability: str, form: FormData) -> str:
    """An event with options has a box for each, in order. One that is left empty is 0."""
    boxes = [str(text).strip().replace(",", ".") for text in form.getlist("chance")]
    if any(";" in text or "=" in text for text in boxes):
        raise InputError("each box takes one probability, such as 0.2 or 20%")
    return ";".join(text or "0" for text in boxes) if boxes else probability


class Page:
    def __init__(self, service: Service) -> None:
        self._store = service.store
        # Browsers share cookies between ports, so each pool names its own.
        self.cookie = "truecast-" + self._store.log.entry(1).hash[:12]
        self._drawing = threading.Lock()
        self._picture: tuple[Any, bytes] = None, b""

    def token(self, request: Request) -> str:
        return request.cookies.get(self.cookie, "")

    def show(self, request: Request, problem: str = "", status: int = 200) -> Response:
        holder = _forecaster(last_known_holder_of(self._store, self.token(request)))
        with self._store.reading() as state:
            resolved = (event for event in reversed(state.events.values()) if event.outcome)
            shown = [*state.unresolved.values(), *islice(resolved, _RESOLVED_SHOWN)]
            hidden = len(state.events) - len(shown)
            note = f"{hidden:,} earlier events are in the log." if hidden else ""
            now = clock.now()
            standings, recent, stakes = queries.standings(state), [], []
            if holder:
                recent = history(state, holder.name)["events"]
                own = stakes_of(state, holder.name, now, holder.hidden_until)
                stakes = own["events"]
            context = {
                "hiring": state.mechanism.hires,
                "seats": state.mechanism.tuner.seats,
                "has_history": bool(state.settlements.count),
                "events": pool_grids.events_grid(
                    [queries.event_row(event, now) for event in shown], note
                ),
            }
        html = render(
            "truecast.web",
            "programme.html",
            title=self._store.database.path.stem,
            pool=standings,
            standings=pool_grids.standings_grid(standings),
            recent=pool_grids.history_grid(recent[::-1], "Why your weight moved lately"),
            stakes=stakes,
            name=holder and holder.name,
            form_key=_form_key(self.token(request)),
            problem=problem,
            prospect=pool_grids.prospect,
            prospects=pool_grids.prospects,
            moment=clock.moment,
            **context,
        )
        return HTMLResponse(html, status)

    async def refuse(self, request: Request, problem: str, status: int) -> Response:
        return await run_in_threadpool(self.show, request, problem, status)

    def picture(self) -> bytes:
        with self._store.reading() as state:
            if not state.settlements.count:
                raise HTTPException(404, "no event has resolved yet")
            now = state.settlements.count, state.credit.weights()[:, 0].round(6).tolist()
            names, samples = list(state.names), dict([*state.settlements.trail, now])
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
async def sign_in(request: Request, service: Served, page: _Page, token: _Field = "") -> Response:
    if request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        return await page.refuse(request, "Sign in from this page.", 403)
    if not _forecaster(await service.file_work.run(holder_of, service.store, token.strip())):
        return await page.refuse(request, "That is not a forecaster's current token.", 401)
    response, secure = _home(), request.url.scheme == "https"
    response.set_cookie(page.cookie, token.strip(), httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
def sign_out(page: _Page) -> Response:
    response = _home()
    response.delete_cookie(page.cookie)
    return response


async def report(
    request: Request,
    service: Served,
    page: _Page,
    event: _Field = "",
    probability: _Field = "",
    key: _Field = "",
) -> Response:
    token = page.token(request)
    try:
        holder = _forecaster(await service.reports.run(holder_of, service.store, token))
        if not holder:
            return await page.refuse(request, "Sign in to report.", 401)
        if not hmac.compare_digest(key.encode(), _form_key(token).encode()):
            problem = "That form was out of date. Nothing was recorded."
            return await page.refuse(request, problem, 403)
        said = event, holder.name, _typed(probability, await request.form())
        await service.reports.run(
            submissions.report, service.store, *said, request.state.received_at
        )
    except (InputError, StorageError) as error:
        return await page.refuse(request, f"Sorry: {explain(error)}.", status_of(error))
    return _home()


router.add_api_route("/report", report, methods=["POST"], route_class_override=ReportRoute)
