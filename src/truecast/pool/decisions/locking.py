"""What a lock reveals and publishes, and the stakes that it sets."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.mechanisms.draws import NO_DRAW
from truecast.mechanisms.mechanism import Attendance, Offer
from truecast.pool.decisions.finding import find_event
from truecast.pool.log.entries import Locked, Opening, Revisions
from truecast.pool.log.hashes import commitment
from truecast.pool.state.events import Event
from truecast.pool.state.pool_state import PoolState
from truecast.questions.question import Report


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
        if not state.has_stakes(each) and (each.seals or state.counts_unanswered)
    }
    offers = state.mechanism.offers(state.credit, slate, NO_DRAW) if slate else {}
    forecasts, consensus = {}, {}
    for event in events:
        openings, voices = reports[event.name], _voices(state, event, offers.get(event.name))
        forecasts[event.name] = blend = _forecast(event, openings, *voices)
        if not event.hires:
            consensus[event.name] = _consensus(state, event, openings, blend)
    figures = {name: offer.terms.figures() for name, offer in offers.items()}
    return Locked(reports, forecasts, figures, consensus, revealed)


def _check_openings(
    event: Event, latest: Mapping[str, Opening], earlier: Mapping[str, Sequence[Opening]]
) -> None:
    given = {who: [*earlier.get(who, ()), opening] for who, opening in latest.items()}
    given |= {who: list(earlier[who]) for who in earlier if who not in latest}
    opened = {who: [commitment(event.name, who, each) for each in given[who]] for who in given}
    sealed = {who: [seal.commitment for seal in event.seals_of(who)] for who in given}
    same_authors = (latest.keys(), earlier.keys()) == (
        event.seals.keys(),
        event.earlier_seals.keys(),
    )
    if event.status != "open" or not same_authors or opened != sealed:
        raise InputError(f"the reports on event {event.name!r} do not match their commitments")
    for report, _ in chain.from_iterable(given.values()):
        if event.question.checked_report("a report", report) != report:
            raise InputError(
                f"a report on event {event.name!r} is not in the form that a pool keeps"
            )


def _voices(state: PoolState, event: Event, offer: Offer | None) -> tuple[list[str], Floats]:
    """Those whose reports make the forecast, and their parts in it."""
    if event.hires:
        seats = np.array(event.seats or [1])
        return list(event.hires), seats / seats.sum()
    if offer is None:
        return [], np.zeros(0)
    return [state.names[number] for number in offer.terms.present], offer.chances


def _consensus(
    state: PoolState, event: Event, openings: Mapping[str, Opening], blend: Report
) -> Report:
    if not openings:
        return event.default_forecast
    question, consensus = event.question, state.consensus
    votes = consensus.votes(question, {name: each.report for name, each in openings.items()})
    ballot = consensus.ballot(*votes, question.distributions(blend), question.corners)
    return question.reports_from(consensus.forecast(ballot).consensus).tolist()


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
