"""What each action adds to the log, given the state. None means that it was already done.

Nothing here changes the state or reads a secret, so anyone can run it again on the public log.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from difflib import get_close_matches
from functools import partial
from itertools import chain

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.checks import whole_number
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import folded, listed
from truecast.learners.registry import ChosenRule, choose
from truecast.learners.rule import MAX_HORIZON
from truecast.mechanisms.draws import NO_DRAW, Draw
from truecast.mechanisms.mechanism import Attendance
from truecast.mechanisms.prices import Prices
from truecast.mechanisms.registry import check_runnable
from truecast.mechanisms.tuning import Tuner
from truecast.programme import draws
from truecast.programme.clock import stamp
from truecast.programme.events import Event
from truecast.programme.log.entries import (
    Corrected,
    Created,
    Drawn,
    Joined,
    Left,
    Locked,
    Opened,
    Opening,
    Renewed,
    Reported,
    Resolved,
    Revisions,
)
from truecast.programme.log.hashes import commitment
from truecast.programme.names import clean_name
from truecast.programme.state import PoolState
from truecast.questions.options import WithOptions
from truecast.questions.question import VOID, Question, Report

MAX_FORECASTERS = 2000
#: By one forecaster on one event, where the lock must reveal them all.
MAX_REPORTS_OVER_TIME = 1000
#: For a suggestion. Writers wait while it is looked for.
_NAMES_SEARCHED = 300


class Conflict(InputError):
    """The action contradicts what the log already holds."""


class Unknown(InputError):
    """There is no such event or forecaster."""


def _known(kind: str, text: object, names: Mapping[str, object]) -> str:
    name = clean_name(f"the {kind}", text)
    if name not in names:
        problem = f"there is no {kind} {name!r}"
        guesses = get_close_matches(name, list(names)[-_NAMES_SEARCHED:], n=1)
        raise Unknown(f"{problem}. Did you mean {guesses[0]!r}?" if guesses else problem)
    return name


def find_event(state: PoolState, name: object) -> Event:
    return state.events[_known("event", name, state.events)]


def find_forecaster(state: PoolState, name: object) -> str:
    return _known("forecaster", name, state.numbers)


def _refuse_lookalike(name: str, existing: str | None) -> None:
    if existing not in (None, name):
        raise Conflict(f"{name!r} is nearly the same as {existing!r}")


def create(
    learner: str, horizon: int, anchor: str, over_time: bool, prices: Prices | None
) -> Created:
    chosen, horizon = choose(learner), whole_number("horizon", horizon, 1, MAX_HORIZON)
    check_runnable(chosen, live=True)
    if prices and not chosen.rule.bandit:
        raise InputError(
            f"{chosen.rule.name} hears from everyone, so it has no use for {named('prices')}. To "
            f"hire, add {named('learner', 'panel:seats=2')}"
        )
    if prices and len(prices.fees) > MAX_FORECASTERS:
        raise InputError(f"a pool's price list can hold {MAX_FORECASTERS:,} forecasters")
    tuner = Tuner(chosen, horizon)
    rates = tuner.rates(2)
    if tuner.is_fixed:  # Recorded, so that a later release may have another default.
        chosen = ChosenRule(chosen.rule, chosen.rule.describe(rates))
    return Created(str(chosen), horizon, renew(anchor), bool(over_time), prices)


def renewal_due(state: PoolState, drawn: int = 0) -> bool:
    """The moment is fixed, or an operator could announce a chain to suit each draw."""
    return sum(chain.links_left for chain in state.chains) - drawn <= draws.CHAIN_LINKS // 2


def renew(anchor: str) -> Renewed:
    return Renewed(anchor, draws.CHAIN_LINKS)


def join(state: PoolState, forecasters: Iterable[str]) -> Joined | None:
    newcomers: dict[str, str] = {}
    for name in (clean_name("a forecaster's name", text) for text in forecasters):
        _refuse_lookalike(name, state.spellings.get(("forecaster", folded(name))))
        _refuse_lookalike(name, newcomers.get(folded(name)))
        if name not in state.numbers:
            newcomers[folded(name)] = name
        elif not state.is_member(name):
            raise Conflict(f"{name!r} has left, and cannot rejoin: that would reset their credit")
    if len(state.names) + len(newcomers) > MAX_FORECASTERS:
        raise InputError(f"a pool can hold {MAX_FORECASTERS:,} forecasters, leavers included")
    if state.prices:
        try:
            state.prices.of([*state.names, *newcomers.values()])
        except InputError as error:
            raise InputError(f"{error}. A pool's price list is fixed when it is created") from None
    return Joined(tuple(newcomers.values())) if newcomers else None


def leave(state: PoolState, forecaster: str) -> Left | None:
    name = find_forecaster(state, forecaster)
    if not state.is_member(name):
        return None
    if state.credit.members.sum() == 1:
        raise Conflict(f"{name!r} is the last member, and cannot leave")
    return Left(name)


def open_event(
    state: PoolState,
    event: str,
    question: Question,
    *,
    deadline: datetime | str | None,
    available: Iterable[str] | None,
    default_forecast: object,
    link: str,
) -> Opened | None:
    """`link` is the next in the chain of draws. Only a pool that hires uses it."""
    name = clean_name("an event's name", event)
    _refuse_lookalike(name, state.spellings.get(("event", folded(name))))
    for option in question.options if isinstance(question, WithOptions) else ():
        clean_name("an option", option)
    if default_forecast is None:
        default_forecast = question.even
    if available is not None:
        available = tuple(sorted({find_forecaster(state, text) for text in available}))
    opened = Opened(
        name,
        question,
        None if deadline is None else stamp(deadline),
        available,
        question.accepted("the default forecast", default_forecast),
    )
    if name in state.events:
        _refuse_new_terms(state.events[name], opened)
        return None
    if state.over_time and deadline is None:
        raise InputError(
            f"this pool scores over time, so an event needs a {named('deadline')} to fix its span"
        )
    if gone := [other for other in available or () if not state.is_member(other)]:
        raise Conflict(f"{gone[0]!r} has left, and cannot be available")
    if available == () or (state.mechanism.hires and not state.names):
        raise Conflict("nobody is available for this event. Forecasters must join first")
    return replace(opened, drawn=_draw(state, opened, link)) if state.mechanism.hires else opened


def _refuse_new_terms(event: Event, again: Opened) -> None:
    for term in ("question", "deadline", "available", "default_forecast"):
        if (was := getattr(event, term)) != getattr(again, term):
            shown = f"with {term} {list(was) if isinstance(was, tuple) else was}"
            if term == "question":
                shown = f"with the kind {was.kind} and the outcomes {listed(was.outcomes)}"
            raise Conflict(
                f"event {event.name!r} was already opened, {shown}. An event's terms are fixed: "
                "void it, and open another"
            )


def _draw(state: PoolState, opened: Opened, link: str) -> Drawn:
    if draws.hashed(link) != state.chains[0].last_link:
        raise InputError("the draw's link is not the next in the published chain")
    slate = {opened.event: Attendance(state.roster(opened.available), opened.question.n_sides)}
    draw = Draw(partial(draws.uniforms, link))
    terms, chances = state.mechanism.offers(state.credit, slate, draw)[opened.event]
    hires = tuple(state.names[number] for number in terms.present[terms.hired])
    return Drawn(link, hires, tuple(chances[terms.hired].tolist()), terms.figures())


def bar_to_reporting(state: PoolState, event: Event, name: str, received_at: str) -> str | None:
    if event.status != "open":
        return f"event {event.name!r} is {event.status}, and takes no more reports"
    if event.deadline and received_at > event.deadline:
        return f"the deadline for event {event.name!r} passed at {event.deadline}"
    if event.hires:
        hires = f"hire{'s' if event.hires[1:] else ''}, {listed(event.hires)}"
        return None if name in event.hires else f"only the {hires}, may report"
    if event.available is not None and name not in event.available:
        return f"{name!r} is not among those available for event {event.name!r}"
    return None if state.is_member(name) or name in event.seals else f"{name!r} has left"


def report(
    state: PoolState, event: str, forecaster: str, sealed: str, received_at: str
) -> Reported:
    found, name = find_event(state, event), find_forecaster(state, forecaster)
    if problem := bar_to_reporting(state, found, name, received_at):
        raise Conflict(problem)
    if len(found.earlier_seals.get(name, ())) + 1 >= MAX_REPORTS_OVER_TIME:
        raise Conflict(
            f"{name!r} has reached the limit of {MAX_REPORTS_OVER_TIME:,} reports on this event, "
            "so the last one stands"
        )
    return Reported(found.name, name, sealed, stamp(received_at))


def lock(
    state: PoolState, reports: Mapping[str, Mapping[str, Opening]], revisions: Revisions
) -> Locked | None:
    """`reports` opens the latest commitments on each event, and `revisions` any earlier ones."""
    if not reports:
        return None
    events = [find_event(state, name) for name in reports]
    revealed = {each.name: revisions.get(each.name, {}) for each in events if each.earlier_seals}
    for event, openings in zip(events, reports.values(), strict=True):
        _check_openings(event, openings, revealed.get(event.name, {}))
    slate = {
        each.name: Attendance(state.roster(each.seals), each.question.n_sides)
        for each in events
        if not state.has_stakes(each)
    }
    offers = state.mechanism.offers(state.credit, slate, NO_DRAW) if slate else {}
    forecasts, consensus = {}, {}
    for event in events:
        if event.hires:
            seats = np.array(event.seats or [1])
            heard, weights = list(event.hires), seats / seats.sum()
        else:
            terms, weights = offers[event.name]
            heard = [state.names[number] for number in terms.present]
        forecasts[event.name] = _forecast(event, reports[event.name], heard, weights)
        if not event.hires:
            consensus[event.name] = _consensus(
                state, event, reports[event.name], forecasts[event.name]
            )
    figures = {name: offer.terms.figures() for name, offer in offers.items()}
    return Locked(reports, forecasts, figures, consensus, revealed)


def _check_openings(
    event: Event, latest: Mapping[str, Opening], earlier: Mapping[str, Sequence[Opening]]
) -> None:
    given = {who: [*earlier.get(who, ()), opening] for who, opening in latest.items()}
    opened = {who: [commitment(event.name, who, each) for each in given[who]] for who in given}
    sealed = {who: [seal.commitment for seal in event.seals_of(who)] for who in event.seals}
    if event.status != "open" or opened != sealed or earlier.keys() != event.earlier_seals.keys():
        raise InputError(f"the reports on event {event.name!r} do not match their commitments")
    for report, _ in chain.from_iterable(given.values()):
        if event.question.checked_report("a report", report) != report:
            raise InputError(
                f"a report on event {event.name!r} is not in the form that a pool keeps"
            )


def _consensus(
    state: PoolState, event: Event, openings: Mapping[str, Opening], blend: Report
) -> Report:
    if not openings:
        return event.default_forecast
    said = {name: opening.report for name, opening in openings.items()}
    combined = state.consensus.forecast(state.consensus.ballot_of(event.question, said, blend))
    return event.question.reports_from(combined.consensus).tolist()


def _forecast(
    event: Event, openings: Mapping[str, Opening], heard: list[str], weights: Floats
) -> Report:
    given = (
        openings[name].report if name in openings else event.default_forecast for name in heard
    )
    said = [event.question.checked_report("a report", each) for each in given]
    if len(said) > 1:
        return event.question.blend(weights, np.array(said))
    # A lone report is published to the last digit, though its share may round to just under 1.
    return said[0] if said else event.default_forecast


def resolve(state: PoolState, event: str, outcome: str) -> Resolved | None:
    found = find_event(state, event)
    _check_outcome(found, outcome)
    if found.outcome == outcome:
        return None
    if found.outcome:
        raise Conflict(
            f"event {found.name!r} already resolved {found.outcome}. To change that, add "
            f"{named('correct', True)}"
        )
    _refuse_scoring_unlocked(found, outcome, "Lock it first")
    paid = {}
    if state.has_stakes(found):
        due = state.due(found, outcome).tolist()
        paid = {state.names[n]: each for n, each in zip(state.present(found), due, strict=True)}
    if found.hires:  # What the others get follows from the recorded terms.
        paid = {name: paid[name] for name in found.hires}
    return Resolved(found.name, outcome, paid)


def correct(state: PoolState, event: str, outcome: str) -> Corrected | None:
    found = find_event(state, event)
    _check_outcome(found, outcome)
    if found.outcome == outcome:
        return None
    if not found.outcome:
        raise Conflict(f"event {found.name!r} has no outcome to correct. Resolve it first")
    _refuse_scoring_unlocked(found, outcome, "It was voided while open")
    return Corrected(found.name, outcome)


def _check_outcome(event: Event, outcome: str) -> None:
    """Not `read_outcome`, which would take a bin that is called 2 for the amount 2."""
    if outcome not in (*event.question.outcomes, VOID):
        raise InputError(f"the entry gives outcome as {outcome!r:.80}, which the event cannot have")


def _refuse_scoring_unlocked(event: Event, outcome: str, remedy: str) -> None:
    if event.lock_entry is None and outcome != VOID:
        raise Conflict(f"event {event.name!r} has not locked, so it cannot be scored. {remedy}")
