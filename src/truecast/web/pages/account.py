"""One's own settings: the time zone, another device, and a new token."""

from datetime import timedelta

from fastapi import APIRouter, Response

from truecast.pool.actions import tokens
from truecast.pool.log.hashes import digest
from truecast.web.pages.signing_in import sign_in_link
from truecast.web.pages.site import Flash, lifetime
from truecast.web.pages.times import CHOSEN_ZONE, zone_names
from truecast.web.pages.visits import A_YEAR, Admitted, Visit

router = APIRouter()

_DEVICE_LINK_MINUTES = 15


def _account(visit: Visit, device_link: str = "") -> Response:
    lasts = lifetime(visit.holder)
    return visit.page(
        "account.html", device_link=device_link, minutes=_DEVICE_LINK_MINUTES, lasts=lasts
    )


@router.get("/account")
def account(visit: Admitted) -> Response:
    return _account(visit)


@router.post("/account")
def link_another_device(visit: Admitted) -> Response:
    lasts = timedelta(minutes=_DEVICE_LINK_MINUTES)
    return _account(visit, visit.in_full(sign_in_link(visit.site, visit.holder.token, lasts)))


@router.get("/new-token")
def confirm_new_token(visit: Admitted) -> Response:
    return visit.page("confirm_token.html")


@router.post("/new-token")
def new_token(visit: Admitted) -> Response:
    token = tokens.issue(visit.store, visit.name, asked_by=visit.holder)
    visit.start_session(digest(token))
    return visit.keep_session(visit.page("token.html", token=token, invited=False))


@router.get("/zone")
def zones(visit: Admitted) -> Response:
    named = [(name, name.replace("_", " ")) for name in sorted(zone_names())]
    return visit.page("zone.html", zones=[("", "My browser's zone"), *named])


@router.post("/zone")
def choose_zone(visit: Admitted) -> Response:
    """Anything but a zone's name goes back to the browser's own."""
    zone, response = visit.text("zone"), visit.go_to("zone", Flash("Your choice is saved."))
    is_zone = zone in zone_names()
    visit.set_cookie(response, CHOSEN_ZONE, zone if is_zone else "", A_YEAR if is_zone else 0)
    return response
