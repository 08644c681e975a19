"""The error of each forecast's crowd: the median forecast of everyone else who stood beside it."""

from functools import partial

import numpy as np

from truecast.core.arrays import Floats, Ints, run_lengths, run_middles
from truecast.kernels.formula import Real, formula, where
from truecast.questions.categorical import Categorical
from truecast.questions.question import Question
from truecast.scoring.contest import Contest

#: In numbers to be worked on. With fewer, loading compiled code takes longer than it saves.
_WORTH_COMPILING = 3e7


@formula
def others_median(own: Real, below: Real, middle: Real, above: Real, is_odd: Real) -> Real:
    """From the three `run_middles` of them all, one's own included."""
    lower = where(own <= below, middle, below)
    return where(is_odd, (lower + where(own <= middle, above, middle)) / 2, lower)


def _others_medians(values: Floats, sizes: Ints) -> Floats:
    below, middle, above = run_middles(values, sizes).repeat(sizes, axis=1)
    is_odd = (sizes % 2 == 1).repeat(sizes)
    medians: Floats = others_median(values.T, below.T, middle.T, above.T, is_odd).T
    return medians


def crowds_of(question: Question, reports: Floats, sizes: Ints) -> Floats:
    """For runs of reports that stood together. Someone who is alone is their own crowd."""
    return question.crowds(reports, partial(_others_medians, sizes=sizes))


def is_long(contest: Contest, more_work: int = 0) -> bool:
    """Whether to use `scoring.compiled`. Over time, the work grows with the square of the crowd."""
    questions = [batch.question for batch in contest.reports.batches]
    work = contest.moments.counts.sum() * max(len(each.fields) for each in questions) + more_work
    return work > _WORTH_COMPILING and all(isinstance(each, Categorical) for each in questions)


def crowd_errors(contest: Contest) -> Floats:
    """For each forecast, its crowd's loss integrated over the time that it had one."""
    if contest.spells and is_long(contest):
        from truecast.scoring import compiled

        return compiled.crowd_errors(contest, others_median)
    errors = np.zeros(len(contest.authors))
    for cells in contest.moments.cells(range(len(contest.events)), contest.block):
        for question, at, reports in contest.reports.take(cells.forecasts).batches:
            forecasts, moments = cells.forecasts[at], cells.moments[at]
            crowds = crowds_of(question, reports, run_lengths(moments))
            losses = question.loss(crowds, contest.outcomes[contest.event_of[forecasts]])
            np.add.at(errors, forecasts, losses * contest.moments.contested[moments])
    return errors
