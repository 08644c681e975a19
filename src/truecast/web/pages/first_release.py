"""Two routes that no page uses now, for programs that were written against the first release."""

import threading
from functools import lru_cache

import numpy as np
from fastapi import APIRouter, HTTPException, Response

from truecast.core.errors import InputError
from truecast.pool.actions import submissions
from truecast.web.pages.visits import Admitted, Visit
from truecast.web.service import ReportRoute, Served

router = APIRouter()

_drawing = threading.Lock()


def _typed(visit: Visit) -> str:
    """As 0.7 or 70%. An event with options has a box for each, and one that is empty is 0."""
    boxes = [text.strip().replace(",", ".") for text in visit.texts("chance")]
    if any(";" in text or "=" in text for text in boxes):
        raise InputError("each box takes one probability, such as 0.2 or 20%")
    return ";".join(text or "0" for text in boxes) if boxes else visit.text("probability")


async def report(visit: Admitted) -> Response:
    said = visit.text("event"), visit.holder.name, _typed(visit), visit.request.state.received_at
    await visit.service.reports.run(submissions.report, visit.store, *said, visit.holder)
    return visit.go_to(".")


router.add_api_route("/report", report, methods=["POST"], route_class_override=ReportRoute)


@router.get("/weights.svg")
def weights(service: Served) -> Response:
    with service.store.reading() as state:
        if not state.trail.settled:
            raise HTTPException(404)
        names, (settled, samples) = tuple(state.names), state.trail.up_to_now(state.credit)
    with _drawing:
        picture = _picture(names, tuple(settled.tolist()), samples.tobytes())
    return Response(picture, media_type="image/svg+xml")


@lru_cache(maxsize=1)
def _picture(names: tuple[str, ...], settled: tuple[int, ...], samples: bytes) -> bytes:
    from truecast.reporting import figures  # It loads matplotlib.

    weights = np.frombuffer(samples).reshape(len(settled), -1)
    return figures.as_bytes(figures.weights_over_time(settled, weights, names), format="svg")
