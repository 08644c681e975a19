"""The JSON routes. Names travel in bodies and queries, so that any character is safe in them."""

from collections.abc import AsyncIterator
from itertools import islice
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import StreamingResponse

from truecast.files.csv_tables import as_csv
from truecast.mechanisms.prizes import Prize
from truecast.programme import (
    clock,
    commands,
    exports,
    queries,
    results,
    submissions,
    tokens,
    verification,
)
from truecast.programme.history import whole_history
from truecast.programme.stakes import stakes_of
from truecast.web import access, bodies
from truecast.web.access import Anyone, Forecaster, Reporter, subject
from truecast.web.refusals import refusals
from truecast.web.service import ReportRoute, Served

router = APIRouter(responses=refusals(400, 401, 503))

_LOG_TYPE, _TABLE_TYPE = "application/x-ndjson", "text/csv"
_TEXT = {"schema": {"type": "string"}}
_WARNING = {"description": "Why a backtest would differ. It may repeat.", **_TEXT}
_PUBLIC: Any = {
    "dependencies": [Depends(access.visitor)],
    "tags": ["public"],
    "openapi_extra": {"security": [{}]},  # Added beside the token, it says that none is needed.
}
_OPERATOR: Any = {"dependencies": [Depends(access.operator)], "tags": ["operator"]}
_WITH_BODY = 403, 413, 422


@router.get("/standings", **_PUBLIC)
def standings(service: Served) -> results.Standings:
    with service.store.reading() as state:
        return queries.standings(state)


@router.get("/events", **_PUBLIC)
async def events(service: Served) -> results.Events:
    def read() -> results.Events:
        with service.store.reading(needs_credit=False) as state:
            return queries.events(state, clock.now())

    return await service.quick_reads.run(read)


@router.get(
    "/log", response_class=Response, responses={200: {"content": {_LOG_TYPE: _TEXT}}}, **_PUBLIC
)
async def log(service: Served) -> Response:
    """The public log as JSON Lines, for `truecast pool verify`."""
    stored = service.store.log
    lines = exports.log_lines(stored, await service.file_work.run(stored.length))

    async def pages() -> AsyncIterator[str]:
        while page := await service.file_work.run("".join, islice(lines, 1000)):
            yield page

    return StreamingResponse(pages(), media_type=_LOG_TYPE)


async def report(
    service: Served, holder: Reporter, body: bodies.Report, request: Request
) -> results.Receipt:
    """Make or revise your own report. It is in time if the request arrives by the deadline."""
    subject(holder, body.forecaster)
    said = body.event, holder.name, body.probability, request.state.received_at
    return await service.reports.run(submissions.report, service.store, *said, holder)


async def withdraw(
    service: Served, holder: Reporter, body: bodies.Withdraw, request: Request
) -> results.Receipt:
    """Take back your own report. It is in time if the request arrives by the deadline."""
    subject(holder, body.forecaster)
    return await service.reports.run(
        submissions.withdraw, service.store, body.event, holder.name, request.state.received_at
    )


for path, submit in (("/report", report), ("/withdraw", withdraw)):
    router.add_api_route(
        path,
        submit,
        methods=["POST"],
        tags=["forecaster"],
        responses=refusals(*_WITH_BODY, 404, 409),
        route_class_override=ReportRoute,
    )


@router.get("/stakes", tags=["forecaster"], responses=refusals(403, 422))
def stakes(service: Served, holder: Forecaster, forecaster: str | None = None) -> results.Stakes:
    """Your own reports on unresolved events, and what you stand to win or lose."""
    subject(holder, forecaster)
    with service.store.reading() as state:
        return stakes_of(state, holder.name, clock.now(), service.store.hidden_from(holder))


@router.get("/history", tags=["forecaster", "operator"], responses=refusals(403, 404, 422))
async def history(
    service: Served, holder: Anyone, forecaster: str | None = None
) -> results.History:
    """Why your weight moved on each event. The operator names a forecaster."""
    if (name := subject(holder, forecaster)) is None:
        raise HTTPException(400, "name a forecaster, with ?forecaster=NAME")
    return await service.file_work.run(whole_history, service.store, name)


@router.post("/token", tags=["forecaster", "operator"], responses=refusals(*_WITH_BODY, 404))
async def token(service: Served, holder: Anyone, body: bodies.Token) -> results.NewToken:
    """Replace your own token. The operator may name a forecaster."""
    name = subject(holder, body.forecaster)
    issued = await service.file_work.run(tokens.issue, service.store, name, holder)
    return {"forecaster": name, "token": issued}


@router.post("/join", responses=refusals(*_WITH_BODY, 409), **_OPERATOR)
async def join(service: Served, body: bodies.Join) -> results.Receipt:
    return await service.file_work.run(commands.join, service.store, body.forecasters)


@router.post("/leave", responses=refusals(*_WITH_BODY, 404, 409), **_OPERATOR)
async def leave(service: Served, body: bodies.Leave) -> results.Receipt:
    return await service.file_work.run(commands.leave, service.store, body.forecaster)


@router.post("/open", name="open", responses=refusals(*_WITH_BODY, 404, 409), **_OPERATOR)
async def open_event(service: Served, body: bodies.Open) -> results.EventReceipt:
    return await service.file_work.run(commands.open_event, service.store, **body.model_dump())


@router.post("/amend", responses=refusals(*_WITH_BODY, 404, 409), **_OPERATOR)
async def amend(service: Served, body: bodies.Amend) -> results.EventReceipt:
    return await service.file_work.run(commands.amend, service.store, **body.model_dump())


@router.post("/lock", responses=refusals(*_WITH_BODY, 404, 409), **_OPERATOR)
async def lock(service: Served, body: bodies.Lock) -> results.SlateReceipt:
    due_by = clock.now() if body.due else None
    return await service.file_work.run(commands.lock, service.store, body.events or (), due_by)


@router.post("/resolve", responses=refusals(*_WITH_BODY, 404, 409), **_OPERATOR)
async def resolve(service: Served, body: bodies.Resolve) -> results.EventReceipt:
    return await service.file_work.run(commands.resolve, service.store, **body.model_dump())


@router.get(
    "/export",
    response_class=Response,
    responses={
        200: {"content": {_TABLE_TYPE: _TEXT}, "headers": {"Truecast-Warning": _WARNING}},
        **refusals(403),
    },
    **_OPERATOR,
)
async def export(service: Served, excel: bool = False) -> Response:
    """The locked reports as CSV. `Truecast-Warning` headers say why a backtest would differ.

    If any event has options, there is a row for each, and a backtest needs `--option option`.
    In a pool that scores over time, every revision is there, for a backtest with `--over-time`.
    `excel` adds a byte-order mark, so that Excel shows accents.
    """
    header, rows, summary = await service.file_work.run(exports.table, service.store)
    table = await service.file_work.run("".join, as_csv(header, rows, excel))
    response = Response(table, media_type=_TABLE_TYPE)
    for warning in summary["warnings"]:
        response.headers.append("Truecast-Warning", warning.encode("unicode_escape").decode())
    return response


@router.get("/prize", responses=refusals(403, 409, 422), **_OPERATOR)
def prize(service: Served, pot: str, prize_rule: str = "shared") -> results.Prizes:
    """How to divide prize money, by the rule `shared` or `squared`. It records nothing."""
    wanted = Prize.checked(pot, prize_rule)
    with service.store.reading() as state:
        return queries.prizes(state, wanted)


@router.get("/verify", responses=refusals(403, 422), **_OPERATOR)
async def verify(service: Served, head: str | None = None) -> results.Verified:
    return await service.file_work.run(verification.verify_store, service.store, head)
