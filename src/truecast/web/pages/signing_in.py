"""Signing in, by a token or by a link, and signing out."""

import re
from datetime import timedelta

from fastapi import APIRouter, Response

from truecast.pool import clock
from truecast.pool.actions import commands, tokens
from truecast.pool.log.hashes import digest
from truecast.web.auth.sessions import Link
from truecast.web.pages.paging import link
from truecast.web.pages.site import Flash, Site
from truecast.web.pages.visits import Admitted, Visit

router = APIRouter()

#: One of these pages, and so never another site.
_PAGE = re.compile(r"([a-z-]+(\.csv|\.jsonl?)?|\.)(\?[\w%+=&.~-]*)?", re.ASCII)


def sign_in_link(site: Site, token: str, lasts: timedelta, *, reusable: bool = False) -> str:
    """It signs in the holder of the token with that hash."""
    (code,) = site.sessions.add_links([Link(None, token, clock.now_plus(lasts), reusable)])
    return link("welcome", code=code)


def _go_in(visit: Visit, then: str = "") -> Response:
    home = "manage" if visit.is_operator else "."
    wanted = then if _PAGE.fullmatch(then) else visit.unfinished_page
    return visit.keep_session(visit.go_to(wanted or home))


@router.get("/sign-in")
def sign_in_form(visit: Admitted, then: str = "", signed_out: str = "") -> Response:
    flash = Flash("You have signed out.") if signed_out and not visit.signed_in else None
    return visit.page("sign_in.html", then=then, fault="", flash=flash)


@router.post("/sign-in")
def sign_in(visit: Admitted) -> Response:
    token, then = visit.text("token"), visit.text("then")
    holder = tokens.holder_of(visit.store, token)
    visit.site.attempts.judge(visit.request, succeeded=holder is not None)
    if holder is None:
        fault = "That token is wrong, or has been replaced by a newer one."
        return visit.page("sign_in.html", 401, then=then, fault=fault)
    visit.start_session(holder.token)
    return _go_in(visit, then)


@router.post("/sign-out")
def sign_out(visit: Admitted) -> Response:
    visit.end_session()
    return visit.keep_session(visit.go_to(link("sign-in", signed_out="yes")))


def _for_whom(visit: Visit, found: Link | None) -> str | None:
    """None if the link is of no use."""
    visit.store.catch_up()
    holder = visit.store.holders.get(found.token or "") if found else None
    return holder.name if holder else found and found.invitee


@router.get("/welcome")
def welcome(visit: Admitted, code: str = "") -> Response:
    """Looking neither uses a link up nor counts as a failure, since programs open links unasked."""
    found = visit.site.sessions.link(code)
    if (name := _for_whom(visit, found)) is None or found is None:
        return visit.page("dead_link.html", 410)
    has_token = name in tokens.names_with_tokens(visit.store)
    return visit.page("welcome.html", name=name, found=found, has_token=has_token)


@router.post("/welcome")
def use_link(visit: Admitted, code: str = "") -> Response:
    with visit.site.sessions.using_link(code) as found:
        name = _for_whom(visit, found)
        visit.site.attempts.judge(visit.request, succeeded=name is not None)
        if name is None or found is None:
            return visit.page("dead_link.html", 410)
        if found.token:
            visit.start_session(found.token)
            return _go_in(visit)
        commands.join(visit.store, [name])
        # The operator could have opened this link. So it must show no sealed report that was made
        # before, and leave no other way in by which one could be made after.
        token = tokens.issue(visit.store, name, invited=True)
    visit.site.sessions.cancel_invitations(name)
    visit.start_session(digest(token))
    return visit.keep_session(visit.page("token.html", token=token, invited=True))
