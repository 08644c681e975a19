"""The operator's list of people: who owes answers, inviting, and removing."""

from datetime import timedelta
from typing import NamedTuple

from fastapi import APIRouter, Response

from truecast.core.errors import InputError
from truecast.core.names import clean_name
from truecast.core.text import folded, for_spreadsheet, isolated
from truecast.pool import clock, decisions
from truecast.pool.actions import commands
from truecast.pool.actions.tokens import names_with_tokens
from truecast.pool.queries.agenda import unanswered_by
from truecast.web.auth.sessions import Link
from truecast.web.pages.site import Flash
from truecast.web.pages.views import Paged, link
from truecast.web.pages.visits import Admitted, Visit
from truecast.web.pages.wording import sentence

router = APIRouter()

_PEOPLE, _MOST_AT_ONCE = 50, 500
_INVITATION_LASTS = timedelta(days=14)


class Person(NamedTuple):
    name: str
    #: None until they have joined.
    unanswered: int | None
    has_token: bool
    #: When their latest unused link ends.
    invited_until: str | None


def _list(visit: Visit, q: str = "", page: int = 1, fault: str = "") -> Response:
    invited = visit.site.sessions.invitations()
    with visit.store.reading(needs_credit=False) as state:
        owed = unanswered_by(state, visit.now)
        names = [*owed, *(name for name in invited if name not in state.numbers)]
    with_tokens = names_with_tokens(visit.store)
    people = [
        Person(name, owed.get(name), name in with_tokens, invited.get(name))
        for name in names
        if folded(q) in folded(name)
    ]
    people.sort(key=lambda x: (x.unanswered is not None, -(x.unanswered or 0), x.name.casefold()))
    return visit.page(
        "operator/people.html",
        400 if fault else 200,
        rows=Paged(people, page, _PEOPLE),
        n_members=len(owed),
        n_behind=sum(map(bool, owed.values())),
        q=q,
        typed="\n".join(visit.lines("names")),
        fault=fault,
    )


@router.get("/people")
def people(visit: Admitted, q: str = "", page: int = 1) -> Response:
    visit.restore_draft()
    return _list(visit, q, page)


@router.post("/people")
def invite_or_cancel(visit: Admitted) -> Response:
    if name := visit.text("cancel"):
        visit.site.sessions.cancel_invitations(name)
        return visit.redirect("people", Flash(f"The link for {isolated(name)} no longer works."))
    try:
        names = _invitees(visit)
    except InputError as error:
        return _list(visit, fault=sentence(error))
    ends_at = clock.now_plus(_INVITATION_LASTS)
    codes = visit.site.sessions.add_links([Link(name, None, ends_at) for name in names])
    links = {
        name: visit.absolute_url(link("welcome", code=code))
        for name, code in zip(names, codes, strict=True)
    }
    return visit.page(
        "operator/invitations.html",
        links=links,
        spreadsheet="\n".join(
            f"{for_spreadsheet(name)}\t{address}" for name, address in links.items()
        ),
        ends_at=ends_at,
        with_tokens=sorted(names_with_tokens(visit.store).intersection(names)),
    )


def _invitees(visit: Visit) -> list[str]:
    """They join only when they use their links, so a mistyped name can still be cancelled."""
    lines = visit.lines("names")
    if not 0 < len(lines) <= _MOST_AT_ONCE:
        raise InputError(f"write from 1 to {_MOST_AT_ONCE} names, one on each line")
    names = list(dict.fromkeys(clean_name("a name", line) for line in lines))
    invited = visit.site.sessions.invitations()
    with visit.store.reading(needs_credit=False) as state:
        taken = state.spellings
        waiting = [name for name in invited if ("forecaster", folded(name)) not in taken]
        decisions.join(state, [*waiting, *names])
    return names


@router.get("/remove")
def confirm_removal(visit: Admitted, name: str) -> Response:
    with visit.store.reading(needs_credit=False) as state:
        leaving = decisions.leave(state, name)
    if leaving is None:
        return visit.redirect("people", Flash(warnings=[f"{isolated(name)} has already left."]))
    return visit.page("operator/confirm_removal.html", name=leaving.forecaster)


@router.post("/remove")
def remove(visit: Admitted, name: str) -> Response:
    commands.leave(visit.store, name)
    visit.site.sessions.cancel_invitations(name)
    return visit.redirect("people", Flash(f"{isolated(name)} has been removed."))
