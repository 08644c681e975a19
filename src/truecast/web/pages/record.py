"""How forecasters have done: their ranks, their results and their charts. Anyone may see them."""

from collections.abc import Sequence

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.pool.queries.history import Part
from truecast.pool.queries.summaries import ranked
from truecast.pool.results import StandingRow, Standings
from truecast.questions.question import VOID
from truecast.questions.reports import Batch, Reports, scored_alike
from truecast.reporting.calibration import calibration_chart
from truecast.reporting.charts import Chart, Mark, over_time
from truecast.reporting.colours import COLOURS
from truecast.reporting.formats import count

WEIGHT_TITLES = "Weight: share of all credit", "questions resolved"
_ENOUGH_TO_CALIBRATE = 10


def with_ranks(standings: Standings) -> list[tuple[int, StandingRow]]:
    """Those who are level, but for rounding, share a rank."""
    ranks, firsts = [], dict[float | None, int]()
    for place, row in enumerate(ranked(standings), start=1):
        figure = row["relative_brier"] if standings["over_time"] else row["weight"]
        ranks.append((firsts.setdefault(figure and float(f"{figure:.11e}"), place), row))
    return ranks


def own_calibration(parts: Sequence[Part]) -> Chart | str:
    """Of their last report on each question."""
    scored = [(x, x.report) for x in parts if x.settlement.outcome != VOID]
    answered = [(part, report) for part, report in scored if report is not None]
    if len(answered) < _ENOUGH_TO_CALIBRATE:
        return (
            f"Calibration is shown from {_ENOUGH_TO_CALIBRATE} resolved answers on. So far: "
            f"{count(len(answered), 'answer')}."
        )
    questions = [part.event.question for part, _ in answered]
    outcomes = [part.event.question.outcomes.index(part.settlement.outcome) for part, _ in answered]
    batches = [
        Batch(question, at, np.array([answered[n][1] for n in np.arange(len(answered))[at]]))
        for question, at in scored_alike(questions)
    ]
    return calibration_chart(Reports(batches), np.array(outcomes))


def own_weight(settled: Ints, everyones: Floats, number: int) -> Chart | None:
    if number >= everyones.shape[1]:
        return None
    weights = everyones[:, number]
    since_joining = ~np.isnan(weights)
    if since_joining.sum() < 2 or not weights[since_joining].any():
        return None
    mark = Mark(settled[since_joining], weights[since_joining], COLOURS[0])
    return over_time([mark], *WEIGHT_TITLES)
