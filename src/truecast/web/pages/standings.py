"""The standings, a page for each forecaster, and the rules in plain words."""

from fastapi import APIRouter, Response

from truecast.core.text import folded
from truecast.mechanisms.blending import stake_fraction
from truecast.pool.queries import summaries as queries
from truecast.pool.queries.history import parts_of
from truecast.reporting.colours import COLOURS
from truecast.reporting.weight_charts import weights_chart
from truecast.web.pages.record import (
    WEIGHT_TITLES,
    own_calibration,
    own_weight,
    with_ranks,
)
from truecast.web.pages.views import Corrections, ResultRow, paged
from truecast.web.pages.visits import Admitted

router = APIRouter()

_FORECASTERS, _RESULTS = 50, 25
#: The last colour is black, which a dark page would hide.
_COLOURS = COLOURS[:-1]


@router.get("/standings")
def standings(visit: Admitted, q: str = "", page: int = 1) -> Response:
    with visit.store.reading() as state:
        result, names = queries.standings(state), list(state.names)
        trail = state.trail.up_to_now(state.credit) if state.trail.settled else None
        corrections = Corrections.of(state, visit.now)
    ranked = with_ranks(result)
    found = [each for each in ranked if folded(q) in folded(each[1]["forecaster"])]
    return visit.page(
        "standings.html",
        standings=result,
        rows=paged(found, page, _FORECASTERS),
        own=next((each for each in ranked if each[1]["forecaster"] == visit.name), None),
        weights=trail and weights_chart(*trail, names, _COLOURS, WEIGHT_TITLES),
        corrections=corrections,
        q=q,
    )


@router.get("/forecaster")
def forecaster(visit: Admitted, name: str, page: int = 1) -> Response:
    name, parts = parts_of(visit.store, name)
    with visit.store.reading() as state:
        result, number = queries.standings(state), state.numbers[name]
        settled, weights = state.trail.up_to_now(state.credit)
        corrections = Corrections.of(state, visit.now)
        rows = paged(parts[::-1], page, _RESULTS).shown(lambda x: ResultRow.of(x, visit.now))
    ranked, has_charts = with_ranks(result), bool(parts) and rows.number == 1
    return visit.page(
        "forecaster.html",
        name=name,
        standing=next(each for each in ranked if each[1]["forecaster"] == name),
        n_ranked=len(ranked),
        rows=rows,
        calibration=own_calibration(parts) if has_charts else None,
        weight=own_weight(settled, weights, number) if has_charts else None,
        corrections=corrections,
    )


@router.get("/about")
def about(visit: Admitted) -> Response:
    with visit.store.reading(needs_credit=False) as state:
        tuner, hires = state.mechanism.tuner, visit.site.hires
        context = {
            "is_panel": hires and tuner.is_fixed,
            "seats": tuner.seats,
            "most_staked": None if hires else stake_fraction(tuner.fixed_rates.eta, 1),
            "levy": tuner.alpha,
            "has_fees": state.prices is not None,
            "head": state.head,
        }
    return visit.page("about.html", **context)
