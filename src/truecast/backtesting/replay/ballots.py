"""Many events' ballots in flat arrays, which a loop can read whether or not it is compiled."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from truecast.consensus.categorical.member import Ballot
from truecast.core.arrays import Floats, Ints
from truecast.kernels.formula import array_formula
from truecast.questions.reports import Batch, Reports

#: The columns of `Ballots.layout`: four sizes, and where the event starts in each kind of array.
_LAYOUT = ("present", "outcomes", "coordinates", "authors", "reports", "forecasts", "corners")


class Ballots(NamedTuple):
    #: [event, column of `_LAYOUT`]
    layout: Ints
    authors: Ints
    reports: Floats
    #: These two are laid out as any forecast of the events is: see `part_of`.
    blends: Floats
    means: Floats
    corners: Floats


def ballots_of(
    authors: Ints, sizes: Ints, reports: Reports, blends: Reports, means: Reports
) -> Ballots:
    """The last three are batched alike."""
    layout, ends = np.empty((len(sizes), len(_LAYOUT)), dtype=np.int64), np.zeros(3, np.int64)
    layout[:, 0], layout[:, 3] = sizes, np.cumsum(sizes) - sizes
    for question, events, _ in means.batches:
        own, (n_outcomes, n_coordinates) = sizes[events], question.corners.shape
        layout[events, 1:3] = n_outcomes, n_coordinates
        layout[events, 4] = ends[0] + n_outcomes * (np.cumsum(own) - own)
        layout[events, 5] = ends[1] + n_outcomes * np.arange(len(own))
        layout[events, 6] = ends[2]
        ends += n_outcomes * np.array([own.sum(), len(own), n_coordinates])
    corners = _flat(batch.question.corners for batch in means.batches)
    return Ballots(layout, authors, _chances(reports), _chances(blends), _chances(means), corners)


def _chances(reports: Reports) -> Floats:
    return _flat(question.distributions(each) for question, _, each in reports.batches)


def _flat(arrays: Iterable[Floats]) -> Floats:
    return np.concatenate([np.zeros(0), *(array.ravel() for array in arrays)])


def as_reports(forecasts: Floats, like: Reports) -> Reports:
    """Forecasts that are laid out as `Ballots.means` is, in the batches of those means."""
    batches, first = [], 0
    for question, events, means in like.batches:
        own = forecasts[first : first + len(means) * len(question.outcomes)]
        batches.append(Batch(question, events, question.reports_from(own.reshape(len(means), -1))))
        first += len(own)
    return Reports(batches)


@array_formula
def part_of(ballots: Ballots, event: int) -> tuple[int, int]:
    """Where the event's forecast starts and ends."""
    _, n_outcomes, _, _, _, first, _ = ballots.layout[event]
    return first, first + n_outcomes


@array_formula
def ballot_on(ballots: Ballots, event: int) -> Ballot:
    size, n_outcomes, n_coordinates, author, report, first, corner = ballots.layout[event]
    return Ballot(
        ballots.authors[author : author + size],
        ballots.reports[report : report + size * n_outcomes].reshape(size, n_outcomes),
        ballots.blends[first : first + n_outcomes],
        ballots.corners[corner : corner + n_outcomes * n_coordinates].reshape(n_outcomes, -1),
        ballots.means[first : first + n_outcomes],
    )
