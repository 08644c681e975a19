"""One request for a page: who is asking, what they sent, and how to answer them."""

import hmac
import re
import secrets
from dataclasses import dataclass, field
from typing import Annotated, Any
from urllib.parse import urljoin

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import FormData

from truecast.pool import clock
from truecast.pool.log.hashes import digest
from truecast.pool.storage.store import Holder, Store
from truecast.reporting.pages import render
from truecast.web.api.service import Service
from truecast.web.auth import access
from truecast.web.auth.sessions import Session, lifetime
from truecast.web.pages import static_files, wording
from truecast.web.pages.drafts import Draft
from truecast.web.pages.site import Flash, Site
from truecast.web.pages.times import Times
from truecast.web.pages.views import link

_PREFIX = re.compile(r"(/[\w.~%-]+)*/?", re.ASCII)
A_YEAR = 365 * 86_400


@dataclass
class Visit:
    request: Request
    signed_in: Session | None
    form: FormData = field(default_factory=FormData)

    def __post_init__(self) -> None:
        self.site: Site = self.request.app.state.site
        self.service: Service = self.request.app.state.service
        self.store: Store = self.service.store
        self.now = clock.now()
        self.times = Times(self.request.cookies, self.now)
        #: A secret that tells this browser from any other, whether or not it is signed in.
        self.browser = self.request.cookies.get(self.site.browser_cookie) or secrets.token_hex(16)
        #: Sent with each form, to tell a second tap from the same form on a later page.
        self.once = secrets.token_hex(16)
        self.next_flash: Flash | None = None
        self.is_restored = False

    @property
    def role(self) -> access.Role:
        return self.signed_in.role if self.signed_in else "visitor"

    def may(self, action: str) -> bool:
        return access.allowed(self.role, action, public=self.service.public)

    @property
    def is_operator(self) -> bool:
        return self.role == "operator"

    @property
    def name(self) -> str | None:
        """The forecaster's, if one is signed in."""
        return self.signed_in.holder.name if self.signed_in and not self.is_operator else None

    @property
    def holder(self) -> Holder:
        assert self.signed_in
        return self.signed_in.holder

    @property
    def form_key(self) -> str:
        """The CSRF token. Another site can make a browser send the cookie, but not this."""
        return digest(f"form {self.signed_in.secret}") if self.signed_in else ""

    @property
    def path(self) -> str:
        return str(self.request.scope["path"])

    @property
    def here(self) -> str:
        return link(self.path.rpartition("/")[2], **self.request.query_params)

    @property
    def form_address(self) -> str:
        """Where a form on this page is sent, however the page's own address was written."""
        query = {name: self.request.query_params.get(name) for name in ("id", "tab", "after")}
        if query["tab"] == "unanswered":  # The front page's first tab, which need not be named.
            del query["tab"]
        return link(self.path.rpartition("/")[2], **query)

    def keep_draft(self) -> str | None:
        """Keeps a refused form if its author's signature is right, and returns their name."""
        author = self.text("author")
        if not hmac.compare_digest(
            self.text("proof").encode(), self.site.drafts.signature(author).encode()
        ):
            return None
        self.site.drafts.keep(author, Draft(self.browser, self.form_address, self.form, self.now))
        return author

    @property
    def drafts_here(self) -> list[Draft]:
        """Earliest first. They stay until this page's form is sent, so a reload loses none."""
        return [draft for draft in self._drafts if draft.address == self.form_address]

    def forget_drafts(self) -> None:
        if self.signed_in:
            self.site.drafts.forget(self.holder.name, self.browser, self.form_address)

    def restore_draft(self) -> bool:
        """Makes this page's latest draft the visit's form, if there is one."""
        if "discard" in self.request.query_params:
            self.forget_drafts()
        if drafts := self.drafts_here:
            self.form, self.is_restored = drafts[-1].form, True
        return self.is_restored

    @property
    def page_with_draft(self) -> str | None:
        return self._drafts[-1].address if self._drafts else None

    @property
    def _drafts(self) -> list[Draft]:
        return self.site.drafts.of(self.holder.name, self.browser) if self.signed_in else []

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
            "readers": "the public" if self.service.public else "everyone in the programme",
            "link": link,
            "words": wording,
            "static_version": static_files.VERSION,
            "flash": context.pop("flash", None) or self.take_flash(),
            "problem": "",
        }
        response = HTMLResponse(render("truecast.web", template, **shared | context), status)
        return self._with_browser_cookie(response)

    def redirect(self, address: str, flash: Flash | None = None) -> Response:
        if flash and self.signed_in:
            self.site.flashes[self.signed_in.secret] = self.next_flash = flash
        return self._with_browser_cookie(RedirectResponse(address, 303))

    def _with_browser_cookie(self, response: Response) -> Response:
        if self.request.cookies.get(self.site.browser_cookie) != self.browser:
            self.set_cookie(response, self.site.browser_cookie, self.browser, A_YEAR)
        return response

    def absolute_url(self, address: str) -> str:
        """For a link to send to someone. Behind a proxy, the referer has the public address."""
        url = self.request.url
        served_at = f"{url.scheme}://{url.netloc}{(self._prefix or '').rstrip('/')}/"
        return urljoin(self.request.headers.get("referer", served_at), address)

    def set_cookie(self, response: Response, name: str, value: str, seconds: int) -> None:
        """Without a prefix, the browser uses the request's folder as the path."""
        secure, path = self.request.url.scheme == "https", self._prefix
        response.set_cookie(name, value, seconds, path=path, secure=secure, httponly=True)

    def start_session(self, token: str) -> None:
        """Replaces this browser's session. `with_session_cookie` then gives it the cookie."""
        self.end_session()
        if (holder := self.store.holders.get(token)) is None:  # It has just been replaced.
            raise HTTPException(401)
        self.signed_in = self.site.sessions.start(holder)

    def end_session(self) -> None:
        if secret := self.request.cookies.get(self.site.cookie):
            self.site.sessions.end(secret)
            self.site.flashes.pop(secret, None)
        self.signed_in = None

    def with_session_cookie(self, response: Response) -> Response:
        """Makes the browser's cookie match, now that a session has started or ended."""
        if self.signed_in:
            seconds = int(lifetime(self.holder).longest.total_seconds())
            self.set_cookie(response, self.site.cookie, self.signed_in.secret, seconds)
        else:
            self.set_cookie(response, self.site.cookie, "", 0)
        return response

    @property
    def _prefix(self) -> str | None:
        given = self.request.headers.get("x-forwarded-prefix")
        return given if given and _PREFIX.fullmatch(given) else None


async def identify(request: Request, *, to_write: bool = False) -> Visit:
    service, site = request.app.state.service, request.app.state.site
    queue = service.writers_queue(request) if to_write else service.quick_reads
    secret = request.cookies.get(site.cookie)
    signed_in = await queue.run(site.sessions.find, secret, to_write=to_write) if secret else None
    return Visit(request, signed_in)


async def _admitted(request: Request) -> Visit:
    visit: Visit = request.state.visit
    if request.method == "POST":  # A form that is sent replaces its drafts.
        visit.forget_drafts()
    return visit


#: A visit that the gate has let through.
Admitted = Annotated[Visit, Depends(_admitted)]
