"""The JSON routes. Names travel in bodies and queries, so that any character is safe in them."""

import io
import logging
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any, Literal, TypeAlias

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from truecast.files.outputs import csv_to
from truecast.programme import exports, tokens
from truecast.programme.decisions import Conflict, Unknown
from truecast.programme.programme import Programme
from truecast.programme.store import StorageError
from truecast.programme.tokens import OPERATOR, Holder

router = APIRouter()

_Json: TypeAlias = dict[str, Any]
_Probability = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
_STATUSES: dict[type, int] = {Unknown: 404, Conflict: 409, StorageError: 503}


def status_of(error: Exception) -> int:
    return _STATUSES.get(type(error), 400)


def explain(error: Exception) -> str:
    """A storage error names the server's files, so only the server's log has it in full."""
    if isinstance(error, StorageError):
        logging.getLogger("uvicorn.error").error("%s", error)
        return f"the pool's file could not be used ({error.__cause__}). It is safe to try again"
    return str(error)


async def _pool(request: Request) -> Programme:
    programme: Programme = request.app.state.programme
    return programme


Served = Annotated[Programme, Depends(_pool)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def _unauthorised(problem: str) -> HTTPException:
    return HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})


async def _visitor(pool: Served, bearer: _Bearer) -> Holder | None:
    """Who holds the token, if one was sent. A wrong one is refused even where none is needed."""
    holder = tokens.holder_of(pool._ledger, bearer.credentials) if bearer else None
    if bearer and holder is None:
        raise _unauthorised("this token is wrong, or has been replaced")
    return holder


async def _holder(visitor: Annotated[Holder | None, Depends(_visitor)]) -> Holder:
    if visitor is None:
        raise _unauthorised("this needs a token: send Authorization: Bearer TOKEN")
    return visitor


Anyone = Annotated[Holder, Depends(_holder)]


async def _operator(holder: Anyone) -> None:
    if holder.name != OPERATOR:
        raise HTTPException(403, "this needs the operator's token")


async def _forecaster(holder: Anyone) -> Holder:
    if holder.name == OPERATOR:
        raise HTTPException(403, "this needs a forecaster's own token")
    return holder


def _subject(holder: Holder, named: str | None) -> str | None:
    """Whom a request is about. Only the operator may name someone else."""
    if holder.name == OPERATOR:
        return named
    if named not in (None, holder.name):
        raise HTTPException(403, f"this token is for {holder.name!r} alone")
    return holder.name


Forecaster = Annotated[Holder, Depends(_forecaster)]
_PUBLIC: Any = {"dependencies": [Depends(_visitor)], "tags": ["public"]}
_OPERATOR: Any = {"dependencies": [Depends(_operator)], "tags": ["operator"]}


class _Body(BaseModel):
    # A misspelt deadline must not be ignored, nor `true` be taken for a probability.
    model_config = ConfigDict(extra="forbid", strict=True)


class Join(_Body):
    forecasters: list[str]


class Leave(_Body):
    forecaster: str


class Open(_Body):
    event: str
    deadline: str | None = None
    available: list[str] | None = None
    default_forecast: _Probability = 0.5


class Report(_Body):
    event: str
    probability: _Probability
    forecaster: str | None = None


class Lock(_Body):
    events: list[str]


class Resolve(_Body):
    event: str
    outcome: Literal["yes", "no", "void"]
    correct: bool = False


class Token(_Body):
    forecaster: str | None = None


@router.get("/standings", **_PUBLIC)
def standings(pool: Served) -> _Json:
    return pool.standings()


@router.get("/events", **_PUBLIC)
def events(pool: Served) -> _Json:
    return pool.events()


@router.get("/log", response_class=StreamingResponse, **_PUBLIC)
def log(pool: Served) -> Response:
    """The public log as JSON Lines, for `truecast pool verify`."""

    def pages(lines: Iterator[str]) -> Iterator[str]:
        while page := "".join(islice(lines, 1000)):
            yield page

    lines = exports.log_lines(pool._ledger)
    return StreamingResponse(pages(lines), media_type="application/x-ndjson")


@router.post("/report", tags=["forecaster"])
async def report(pool: Served, holder: Forecaster, body: Report) -> _Json:
    """Make or revise your own report."""
    # On the event loop, like the token's check: every request queues for the ledger's one lock
    # anyway, and handing over to a thread took longer than the transaction.
    _subject(holder, body.forecaster)
    return pool.report(body.event, holder.name, body.probability)


@router.get("/stakes", tags=["forecaster"])
def stakes(pool: Served, holder: Forecaster, forecaster: str | None = None) -> _Json:
    """Your own reports on unresolved events, and what you stand to win or lose."""
    _subject(holder, forecaster)
    return pool._stakes(holder)


@router.get("/history", tags=["forecaster", "operator"])
def history(pool: Served, holder: Anyone, forecaster: str | None = None) -> _Json:
    """Why your weight moved on each event. The operator names a forecaster."""
    if (name := _subject(holder, forecaster)) is None:
        raise HTTPException(400, "name a forecaster, with ?forecaster=NAME")
    return pool.history(name)


@router.post("/token", tags=["forecaster", "operator"])
def token(pool: Served, holder: Anyone, body: Token) -> _Json:
    """Replace your own token. The operator may name a forecaster."""
    name = _subject(holder, body.forecaster)
    return {"forecaster": name, "token": tokens.issue(pool._ledger, name, holder)}


@router.post("/join", **_OPERATOR)
def join(pool: Served, body: Join) -> _Json:
    return pool.join(body.forecasters)


@router.post("/leave", **_OPERATOR)
def leave(pool: Served, body: Leave) -> _Json:
    return pool.leave(body.forecaster)


@router.post("/open", name="open", **_OPERATOR)
def open_event(pool: Served, body: Open) -> _Json:
    return pool.open(**body.model_dump())


@router.post("/lock", **_OPERATOR)
def lock(pool: Served, body: Lock) -> _Json:
    return pool.lock(body.events)


@router.post("/resolve", **_OPERATOR)
def resolve(pool: Served, body: Resolve) -> _Json:
    return pool.resolve(**body.model_dump())


@router.get("/export", response_class=Response, **_OPERATOR)
def export(pool: Served) -> Response:
    """The locked reports as CSV. `Truecast-Warning` headers say why a backtest would differ."""
    (rows, summary), table = pool._table(), io.StringIO()
    csv_to(table, exports.COLUMNS, rows)
    response = Response(table.getvalue(), media_type="text/csv")
    for warning in summary["warnings"]:
        response.headers.append("Truecast-Warning", warning.encode("unicode_escape").decode())
    return response


@router.get("/verify", **_OPERATOR)
def verify(pool: Served, head: str | None = None) -> _Json:
    return pool.verify(head)
