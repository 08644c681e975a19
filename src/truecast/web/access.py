"""Who is asking, by their token, and what they may do."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from truecast.programme.store import Holder
from truecast.programme.tokens import OPERATOR, holder_of, last_known_holder_of
from truecast.web.service import Queue, Served, Service

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def _unauthorised(problem: str) -> HTTPException:
    return HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})


async def _checked_in_file(service: Service, bearer: _Bearer, queue: Queue) -> Holder:
    if bearer is None:
        raise _unauthorised("this needs a token: send Authorization: Bearer TOKEN")
    holder = await queue.run(holder_of, service.store, bearer.credentials)
    if holder is None:
        raise _unauthorised("this token is wrong, or has been replaced")
    return holder


async def _holder(request: Request, service: Served, bearer: _Bearer) -> Holder:
    """Only a read may rest on memory. An unknown token could be new, so the file decides."""
    known = None
    if bearer and request.method == "GET":
        known = await service.quick_reads.run(
            last_known_holder_of, service.store, bearer.credentials
        )
    return known or await _checked_in_file(service, bearer, service.file_work)


Anyone = Annotated[Holder, Depends(_holder)]


async def visitor(request: Request, service: Served, bearer: _Bearer) -> None:
    """A wrong token is refused even where none is needed."""
    if bearer:
        await _holder(request, service, bearer)


async def operator(holder: Anyone) -> None:
    if holder.name != OPERATOR:
        raise HTTPException(403, "this needs the operator's token")


async def _forecaster(holder: Anyone) -> Holder:
    if holder.name == OPERATOR:
        raise HTTPException(403, "this needs a forecaster's own token")
    return holder


async def _reporter(service: Served, bearer: _Bearer) -> Holder:
    """In the reports' own queue, where nothing else can get ahead of it."""
    return await _forecaster(await _checked_in_file(service, bearer, service.reports))


Forecaster = Annotated[Holder, Depends(_forecaster)]
Reporter = Annotated[Holder, Depends(_reporter)]


def subject(holder: Holder, named: str | None) -> str | None:
    """Whom a request is about. Only the operator may name someone else."""
    if holder.name == OPERATOR:
        return named
    if named not in (None, holder.name):
        raise HTTPException(403, f"this token is for {holder.name!r} alone")
    return holder.name
