"""A form that is sent twice acts once: the repeat is given the first one's reply.

A second tap throws the first reply away, with any cookie or token in it. The repeat is known by
the browser's own cookie, which it got before its first tap, and by the form's whole content.
"""

import asyncio
import hashlib
from collections import OrderedDict
from concurrent.futures import Future
from typing import NamedTuple

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from truecast.pool import clock
from truecast.pool.storage.database import StorageError
from truecast.web.guard import is_small
from truecast.web.pages.site import Flash, Site
from truecast.web.pages.visits import Visit

_KEPT_SECONDS, _MOST_BROWSERS = 3600, 10_000
#: In every form, with a value that is new each time that its page is shown.
_MARK = b"once="
#: A link's code does the same job, so its reply is found by opening the link again too.
_LINK = "/welcome"


class _Reply(NamedTuple):
    form: bytes
    time: str
    messages: list[Message]
    #: The session that it left the browser in. It is not given again once that has ended.
    session: str
    flash: Flash | None


class Repeats:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site
        #: By browser. Only the latest, since sending an older form again is meant as a change.
        self._replies: OrderedDict[str, _Reply] = OrderedDict()
        self._under_way: dict[tuple[str, bytes], Future[None]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive) if scope["type"] == "http" else None
        if request is None or not (browser := request.cookies.get(self._site.browser_cookie)):
            return await self._app(scope, receive, send)
        is_link, address = scope["path"] == _LINK, scope["path"].encode() + scope["query_string"]
        if request.method != "POST" or not is_small(request.headers):
            if not (is_link and await self._replay(request, browser, _digest(address), send)):
                await self._app(scope, receive, send)
            return None
        try:
            body = await request.body()
        except ClientDisconnect:
            return None
        receive = _giving_first(body, receive)
        if not (is_link or _MARK in body):
            return await self._app(scope, receive, send)
        form = _digest(address if is_link else address + b"\n" + body)
        return await self._once(Request(scope, receive), browser, form, send)

    async def _once(self, request: Request, browser: str, form: bytes, send: Send) -> None:
        done: Future[None] = Future()
        done.set_running_or_notify_cancel()  # So that a repeat that gives up cannot cancel it.
        while (first := self._under_way.setdefault((browser, form), done)) is not done:
            await asyncio.wrap_future(first)
        messages: list[Message] = []

        async def noting(message: Message) -> None:
            messages.append(message)
            await send(message)

        try:
            if not await self._replay(request, browser, form, send):
                await self._app(request.scope, request.receive, noting)
                self._keep(browser, form, messages, getattr(request.state, "visit", None))
        finally:
            del self._under_way[browser, form]
            done.set_result(None)

    def _keep(
        self, browser: str, form: bytes, messages: list[Message], visit: Visit | None
    ) -> None:
        """Not a refusal, which is worth trying again."""
        self._replies.pop(browser, None)
        if visit and visit.signed_in and messages[0]["status"] < 400:
            session = visit.signed_in.secret
            self._replies[browser] = _Reply(form, clock.now(), messages, session, visit.next_flash)
            if len(self._replies) > _MOST_BROWSERS:
                self._replies.popitem(last=False)

    async def _replay(self, request: Request, browser: str, form: bytes, send: Send) -> bool:
        reply = self._replies.get(browser)
        if reply is None or reply.form != form or not await self._holds(request, reply):
            return False
        if reply.flash:
            self._site.flashes[reply.session] = reply.flash
        for message in reply.messages:
            await send(message)
        return True

    async def _holds(self, request: Request, reply: _Reply) -> bool:
        has_arrived = request.cookies.get(self._site.cookie) == reply.session
        if has_arrived and request.method != "POST":
            return False
        if clock.seconds_between(reply.time, clock.now()) >= _KEPT_SECONDS:
            return False
        queue = request.app.state.service.quick_reads
        try:
            return bool(await queue.run(self._site.signed_in, reply.session, to_write=False))
        except StorageError:  # The form itself will meet the same fault, and report it.
            return False


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _giving_first(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def again() -> Message:
        return waiting.pop() if waiting else await receive()

    return again
