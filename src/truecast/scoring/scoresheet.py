"""What ranks and prizes go by: how each forecaster did on each event that they answered."""

from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats
from truecast.scoring.contest import Contest
from truecast.scoring.crowd import crowd_errors
from truecast.scoring.intervals import paired


class Scoresheet(NamedTuple):
    """The arrays run over the contest's `entries`, and take no account of weights."""

    #: As it is `bounded`.
    contest: Contest
    #: The part of the event's span for which they had a forecast, and their mean error then.
    stood: Floats
    losses: Floats
    #: The part for which someone else had one too. The rest are integrals over that time.
    cover: Floats
    #: Their loss, less the mean loss of all who stood.
    relative: Floats
    #: As parts of the worst loss: the crowd's, and that less their own.
    crowd_errors: Floats
    edges: Floats


def score(given: Contest) -> Scoresheet:
    contest = given.bounded
    moments, entries, losses = contest.moments, contest.entries, contest.losses
    stood, cover = moments.integrals(moments.parts), moments.integrals(moments.contested)
    mean_losses = moments.sums(losses) / np.maximum(moments.counts, 1)
    own, field, crowd = (
        entries.sums(each)
        for each in (
            losses * cover,
            moments.integrals(moments.contested * mean_losses),
            crowd_errors(contest),
        )
    )
    while_standing, stood = entries.sums(given.losses * stood), entries.sums(stood)
    # Someone whose forecasts stood for no time is shown with the loss of their last.
    last = None if stood.all() else given.entries.reports.losses(given.outcomes[entries.event_of])
    worst = entries.reports.max_losses()
    return Scoresheet(
        contest,
        stood,
        np.divide(while_standing, stood, out=last, where=stood > 0),
        entries.sums(cover),
        own - field,
        crowd / worst,
        paired(crowd / worst, own / worst),
    )
