"""One request for a page: who is asking, whether they may, and how to answer them."""

import hmac
import re
from dataclasses import dataclass, field
from typing import Annotated, Any
from urllib.parse import urljoin

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import FormData

from truecast.programme import clock
from truecast.programme.log.hashes import digest
from truecast.programme.store import Holder, Store
from truecast.programme.tokens import OPERATOR
from truecast.reporting.pages import render
from truecast.web.service import ReportRoute, Service
from truecast.web.site import assets, wording
from truecast.web.site.paging import link
from truecast.web.site.site import Flash, SignedIn, Site, lifetime
from truecast.web.site.times import Times

_PREFIX = re.compile(r"(/[\w.~%-]+)*/?", re.ASCII)


@dataclass
class Visit:
    request: Request
    signed_in: SignedIn | None
    form: FormData = field(default_factory=FormData)

    def __post_init__(self) -> None:
        self.site: Site = self.request.app.state.site
        self.service: Service = self.request.app.state.service
        self.store: Store = self.service.store
        self.now = clock.now()
        self.times = Times(self.request.cookies, self.now)

    @property
    def is_operator(self) -> bool:
        return self.signed_in is not None and self.signed_in.holder.name == OPERATOR

    @property
    def name(self) -> str | None:
        """The forecaster's, if one is signed in."""
        return self.signed_in.holder.name if self.signed_in and not self.is_operator else None

    @property
    def holder(self) -> Holder:
        assert self.signed_in
        return self.signed_in.holder

    @property
    def key(self) -> str:
        """Another site can make a browser send the cookie, but cannot read this from a page."""
        return digest(f"form {self.signed_in.secret}") if self.signed_in else ""

    @property
    def path(self) -> str:
        return str(self.request.scope["path"])

    @property
    def here(self) -> str:
        return link(self.path.rpartition("/")[2], **self.request.query_params)

    def texts(self, name: str) -> list[str]:
        return [each for each in self.form.getlist(name) if isinstance(each, str)]

    def text(self, name: str) -> str:
        return next(iter(self.texts(name)), "").strip()

    def lines(self, name: str) -> list[str]:
        return list(filter(None, map(str.strip, self.text(name).splitlines())))

    def take_flash(self) -> Flash:
        return self.site.flashes.pop(self.signed_in.secret, Flash()) if self.signed_in else Flash()

    def page(self, template: str, status: int = 200, /, **context: Any) -> Response:
        shared = {
            "visit": self,
            "times": self.times,
            "hires": self.site.hires,
            "over_time": self.site.over_time,
            "lock_at_deadline": self.site.lock_at_deadline,
            "link": link,
            "words": wording,
            "edition": assets.edition(),
            "flash": context.pop("flash", None) or self.take_flash(),
            "problem": "",
        }
        return HTMLResponse(render("truecast.web", template, **shared | context), status)

    def go_to(self, address: str, flash: Flash | None = None) -> Response:
        if flash and self.signed_in:
            self.site.flashes[self.signed_in.secret] = flash
        return RedirectResponse(address, 303)

    def in_full(self, address: str) -> str:
        """For a link that is to be sent to someone. The browser knows best where the site is."""
        url = self.request.url
        served_at = f"{url.scheme}://{url.netloc}{(self._prefix or '').rstrip('/')}/"
        return urljoin(self.request.headers.get("referer", served_at), address)

    def set_cookie(self, response: Response, name: str, value: str, seconds: int) -> None:
        """With no path, a browser takes the folder of the address that it asked for."""
        secure, path = self.request.url.scheme == "https", self._prefix
        response.set_cookie(name, value, seconds, path=path, secure=secure, httponly=True)

    def start_session(self, token: str) -> None:
        """In place of any that this browser had. `keep_session` then gives it the cookie."""
        self.end_session()
        if (holder := self.store.holders.get(token)) is None:  # It has just been replaced.
            raise HTTPException(401)
        secret = self.site.sessions.start(token, lifetime(holder).longest)
        self.signed_in = SignedIn(secret, holder)

    def end_session(self) -> None:
        if secret := self.request.cookies.get(self.site.cookie):
            self.site.sessions.end(secret)
            self.site.flashes.pop(secret, None)
        self.signed_in = None

    def keep_session(self, response: Response) -> Response:
        """Makes the browser's cookie match, now that a session has started or ended."""
        if self.signed_in:
            seconds = int(lifetime(self.holder).longest.total_seconds())
            self.set_cookie(response, self.site.cookie, self.signed_in.secret, seconds)
        else:
            self.set_cookie(response, self.site.cookie, "", 0)
        # Up to 0.6.0, this one held the token itself.
        if (old := f"truecast-{self.site.pool_id}") in self.request.cookies:
            response.delete_cookie(old)
        return response

    @property
    def _prefix(self) -> str | None:
        given = self.request.headers.get("x-forwarded-prefix")
        return given if given and _PREFIX.fullmatch(given) else None


def _is_from_elsewhere(request: Request) -> bool:
    """Browsers send the first header only over HTTPS or to this machine, and the second always."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.url.netloc


async def identify(request: Request, *, to_write: bool = False) -> Visit:
    service, site = request.app.state.service, request.app.state.site
    queue = service.file_work if to_write else service.quick_reads
    if to_write and isinstance(request.scope.get("route"), ReportRoute):
        queue = service.reports  # Nothing else can get ahead of it there.
    secret = request.cookies.get(site.cookie)
    signed_in = await queue.run(site.signed_in, secret, to_write=to_write) if secret else None
    return Visit(request, signed_in)


async def _in_role(role: str, request: Request, *, to_write: bool) -> Visit:
    visit = await identify(request, to_write=to_write and role != "anyone")
    if role != "anyone" and not visit.signed_in:
        raise HTTPException(401)
    if (role == "operator" and not visit.is_operator) or (role == "forecaster" and not visit.name):
        raise HTTPException(403, f"this is only for {'the' if role == 'operator' else 'a'} {role}")
    return visit


async def _admit(role: str, request: Request) -> Visit:
    if request.method != "POST":
        return await _in_role(role, request, to_write=False)
    if _is_from_elsewhere(request):
        raise HTTPException(403, "that form came from another site, so nothing was changed")
    if role == "operator":  # Their forms may be large, so nobody else's is read.
        await _in_role(role, request, to_write=True)
    form = await request.form()
    # A form can take as long as it likes to arrive, so the session must still hold afterwards.
    visit = await _in_role(role, request, to_write=True)
    visit.form = form
    if role != "anyone" and not hmac.compare_digest(visit.text("key").encode(), visit.key.encode()):
        raise HTTPException(403, "that form was out of date, so nothing was changed")
    return visit


def _only(role: str) -> Any:
    async def admit(request: Request) -> Visit:
        return await _admit(role, request)

    return Depends(admit)


Anyone = Annotated[Visit, _only("anyone")]
Member = Annotated[Visit, _only("member")]
Forecaster = Annotated[Visit, _only("forecaster")]
Operator = Annotated[Visit, _only("operator")]
