"""One's own settings: the time zone, another device, and a new token."""

from datetime import timedelta

from fastapi import APIRouter, Response

from truecast.programme import tokens
from truecast.programme.log.hashes import digest
from truecast.web.site.signing_in import sign_in_link
from truecast.web.site.site import Flash, lifetime
from truecast.web.site.times import CHOSEN_ZONE, zone_names
from truecast.web.site.visits import Anyone, Forecaster, Member, Visit

router = APIRouter()

_DEVICE_LINK_MINUTES = 15
_A_YEAR = 365 * 86_400


def _account(visit: Visit, device_link: str = "") -> Response:
    lasts = lifetime(visit.holder)
    return visit.page(
        "account.html", device_link=device_link, minutes=_DEVICE_LINK_MINUTES, lasts=lasts
    )


@router.get("/account")
def account(visit: Member) -> Response:
    return _account(visit)


@router.post("/account")
def link_another_device(visit: Member) -> Response:
    lasts = timedelta(minutes=_DEVICE_LINK_MINUTES)
    return _account(visit, visit.in_full(sign_in_link(visit.site, visit.holder.token, lasts)))


@router.get("/new-token")
def confirm_new_token(visit: Forecaster) -> Response:
    return visit.page("confirm_token.html")


@router.post("/new-token")
def new_token(visit: Forecaster) -> Response:
    token = tokens.issue(visit.store, visit.name, asked_by=visit.holder)
    visit.start_session(digest(token))
    return visit.keep_session(visit.page("token.html", token=token, invited=False))


@router.get("/zone")
def zones(visit: Anyone) -> Response:
    named = [(name, name.replace("_", " ")) for name in sorted(zone_names())]
    return visit.page("zone.html", zones=[("", "My browser's zone"), *named])


@router.post("/zone")
def choose_zone(visit: Anyone) -> Response:
    """Anything but a zone's name goes back to the browser's own."""
    zone, response = visit.text("zone"), visit.go_to("zone", Flash("Your choice is saved."))
    is_zone = zone in zone_names()
    visit.set_cookie(response, CHOSEN_ZONE, zone if is_zone else "", _A_YEAR if is_zone else 0)
    return response
