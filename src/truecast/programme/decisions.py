"""What each action adds to the log, given the state. None means that it was already done.

Nothing here changes the state or reads a secret, so anyone can run it again on the public log.
"""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from truecast.core.checks import unit_number, whole_number
from truecast.core.errors import InputError
from truecast.core.text import folded
from truecast.learners.registry import choose
from truecast.learners.rule import MAX_HORIZON
from truecast.mechanisms.credit import shares
from truecast.mechanisms.registry import blend_rates, check_poolable
from truecast.mechanisms.strategy import DEFAULT_ETA, Blending, Hiring, Tuner, drawn_by
from truecast.programme import draws
from truecast.programme.entries import FORMAT, Entry, clean_name, commitment, stamp
from truecast.programme.state import OUTCOMES, Event, State
from truecast.scoring import blended

MAX_FORECASTERS = 2000
#: For a suggestion. Writers wait while it is looked for.
_NAMES_SEARCHED = 300


class Conflict(InputError):
    """The action contradicts what the log already holds."""


class Unknown(InputError):
    """There is no such event or forecaster."""


def tuner(state: State) -> Tuner:
    return Tuner(choose(state.learner), state.horizon)


def blending(state: State) -> Blending:
    return Blending(choose(state.learner).given["eta"], state.credit)


def _known(kind: str, text: object, names: Mapping[str, Any]) -> str:
    name = clean_name(f"the {kind}", text)
    if name not in names:
        recent = list(names)[-_NAMES_SEARCHED:]
        guess = "".join(f". Did you mean {x!r}?" for x in get_close_matches(name, recent, n=1))
        raise Unknown(f"there is no {kind} {name!r}{guess}")
    return name


def find_event(state: State, name: object) -> Event:
    return state.events[_known("event", name, state.events)]


def find_forecaster(state: State, name: object) -> str:
    return _known("forecaster", name, state.numbers)


def _refuse_lookalike(name: str, existing: str | None) -> None:
    if existing not in (None, name):
        raise Conflict(f"{name!r} is nearly the same as {existing!r}")


def create(learner: str, horizon: int, anchor: str) -> Entry:
    choice, horizon = choose(learner), whole_number("horizon", horizon, 1, MAX_HORIZON)
    check_poolable(choice, live=True)
    if choice.rule.bandit:
        Tuner(choice, horizon).rates(2)
    else:
        choice = choose(choice.rule.name, eta=blend_rates(choice, DEFAULT_ETA).eta)
    settings = {"format": FORMAT, "learner": str(choice), "horizon": horizon}
    return {"action": "create", **settings, "anchor": anchor, "links": draws.CHAIN_LINKS}


def renewal_due(state: State, drawn: int = 0) -> bool:
    """The moment is fixed, or an operator could announce a chain to suit each draw."""
    return sum(chain.links_left for chain in state.chains) - drawn <= draws.CHAIN_LINKS // 2


def renew(anchor: str) -> Entry:
    return {"action": "renew", "anchor": anchor, "links": draws.CHAIN_LINKS}


def join(state: State, forecasters: Sequence[str]) -> Entry | None:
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
    return {"action": "join", "forecasters": list(newcomers.values())} if newcomers else None


def leave(state: State, forecaster: str) -> Entry | None:
    name = find_forecaster(state, forecaster)
    if not state.is_member(name):
        return None
    if state.credit.members.sum() == 1:
        raise Conflict(f"{name!r} is the last member, and cannot leave")
    return {"action": "leave", "forecaster": name}


def open_event(
    state: State, event: str, deadline: Any, available: Any, default_forecast: float, link: str
) -> Entry | None:
    name = clean_name("an event's name", event)
    _refuse_lookalike(name, state.spellings.get(("event", folded(name))))
    if available is not None:
        available = sorted({find_forecaster(state, text) for text in available})
    terms = {
        "deadline": None if deadline is None else stamp(deadline),
        "available": available,
        "default_forecast": unit_number("the default forecast", default_forecast),
    }
    if name in state.events:
        for term, value in terms.items():
            if (was := getattr(state.events[name], term)) != value:
                raise Conflict(
                    f"event {name!r} was already opened, with {term} {was}. An event's terms are "
                    "fixed: void it, and open another"
                )
        return None
    if gone := [other for other in available or () if not state.is_member(other)]:
        raise Conflict(f"{gone[0]!r} has left, and cannot be available")
    if available == [] or (state.hiring and not state.names):
        raise Conflict("nobody is available for this event. Forecasters must join first")
    hire = _draw(state, available, link) if state.hiring else {}
    return {"action": "open", "event": name, **terms, **hire}


def _draw(state: State, available: list[str] | None, link: str) -> Entry:
    if draws.hashed(link) != state.chains[0].last_link:
        raise InputError("the draw's link is not the next in the published chain")
    present, uniform = state.roster(available), np.array([draws.uniform(link)])
    chances, bond = Hiring(tuner(state), state.credit).offer(
        shares(state.credit.weights(), present), lambda chances: drawn_by(uniform, chances)
    )
    return {
        "link": link,
        "hire": state.names[present[bond.hire[0]]],
        "chance": float(chances[bond.hire[0], 0]),
        "fraction": float(bond.fraction[0]),
        "division": bond.division[:, 0].tolist(),
    }


def bar_to_reporting(state: State, event: Event, name: str, time: str) -> str | None:
    if event.status != "open":
        return f"event {event.name!r} is {event.status}, and takes no more reports"
    if event.deadline and time > event.deadline:
        return f"the deadline for event {event.name!r} passed at {event.deadline}"
    if event.hire:
        return None if event.hire == name else f"only the hire, {event.hire!r}, may report"
    if event.available is not None and name not in event.available:
        return f"{name!r} is not among those available for event {event.name!r}"
    return None if state.is_member(name) or name in event.commitments else f"{name!r} has left"


def report(state: State, event: str, forecaster: str, commitment: str, time: str) -> Entry:
    found, name = find_event(state, event), find_forecaster(state, forecaster)
    if problem := bar_to_reporting(state, found, name, time):
        raise Conflict(problem)
    return {"action": "report", "event": found.name, "forecaster": name, "commitment": commitment}


def lock(state: State, reports: Mapping[str, Mapping[str, Sequence[Any]]]) -> Entry | None:
    """`reports` opens each event's latest commitments, as [probability, salt]."""
    if not reports:
        return None
    forecasts, weights = {}, state.credit.weights()
    for name, opened in reports.items():
        event = find_event(state, name)
        sealed = {who: commitment(name, who, *opening) for who, opening in opened.items()}
        if event.status != "open" or sealed != {k: v[1] for k, v in event.commitments.items()}:
            raise InputError(f"the reports on event {name!r} do not match their commitments")
        present = state.roster(opened)
        said = [unit_number("a report", opened[state.names[n]][0]) for n in present]
        forecasts[name] = said[0] if said else event.default_forecast
        if len(said) > 1:
            forecasts[name] = blended(shares(weights, present)[:, 0], np.array(said))
    stakes = {} if state.hiring else {"fraction": blending(state).fraction(len(reports))}
    return {"action": "lock", "reports": reports, "forecasts": forecasts, **stakes}


def resolve(state: State, event: str, outcome: str, correct: bool) -> Entry | None:
    found = find_event(state, event)
    if outcome not in OUTCOMES:
        raise InputError(f"the outcome must be yes, no or void, not {outcome!r}")
    if found.outcome == outcome:
        return None
    if found.outcome and not correct:
        raise Conflict(
            f"event {found.name!r} already resolved {found.outcome}. To change that, add --correct"
        )
    if correct and not found.outcome:
        raise Conflict(f"event {found.name!r} has no outcome to correct. Resolve it first")
    if found.lock_entry is None and outcome != "void":
        remedy = "It was voided while open" if correct else "Lock it first"
        raise Conflict(f"event {found.name!r} has not locked, so it cannot be scored. {remedy}")
    if correct:
        return {"action": "correct", "event": found.name, "outcome": outcome}
    paid = {}
    if state.has_stakes(found):
        due = state.credit.due(found.name, state.losses(found, outcome))[:, 0].tolist()
        paid = {state.names[n]: amount for n, amount in zip(found.present, due, strict=True)}
    # What the others get from a hire follows from the recorded division.
    paid = {found.hire: paid[found.hire]} if found.hire else paid
    return {"action": "resolve", "event": found.name, "outcome": outcome, "payouts": paid}
