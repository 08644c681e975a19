"""A calendar as flat arrays, for the compiled replay."""

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from truecast.core.arrays import Ints

if TYPE_CHECKING:
    from truecast.engine.calendar import Calendar

#: Besides one for each position, an open event has a place for its pars.
EXTRA_PLACES = 2


class Season(NamedTuple):
    #: By slate, as a `Calendar` has them.
    bounds: Ints
    joined: Ints
    #: By event.
    starts: Ints
    unsettled: Ints
    sides: Ints
    n_sides: Ints
    #: The first of the places that hold its terms while it is open, and how many all events need.
    places: Ints
    n_places: int
    authors: Ints


def season_of(calendar: "Calendar") -> Season:
    record = calendar.record
    happened = zip(record.questions, record.outcomes.tolist(), strict=True)
    return Season(
        calendar.bounds,
        calendar.joined,
        record.starts,
        calendar.unsettled,
        np.array([question.side(outcome) for question, outcome in happened]),
        np.array([question.n_sides for question in record.questions]),
        *_places(calendar),
        record.authors,
    )


def _places(calendar: "Calendar") -> tuple[Ints, int]:
    """An event takes over the places of a settled one. Sizes are rounded up, so that more fit."""
    needed = 2 ** np.ceil(np.log2(calendar.record.sizes + EXTRA_PLACES))
    sizes, bounds = needed.astype(np.int64).tolist(), calendar.bounds.tolist()
    places, vacant, n_places = list[int](), defaultdict(list), 0
    for step in calendar.order.tolist():
        if step < 0:
            vacant[sizes[~step]].append(places[~step])
            continue
        for size in sizes[bounds[step] : bounds[step + 1]]:
            if not vacant[size]:
                vacant[size].append(n_places)
                n_places += size
            places.append(vacant[size].pop())
    return np.array(places), n_places
