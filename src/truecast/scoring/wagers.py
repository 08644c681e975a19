"""Settles the wagers on a single event, outside any pool."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from truecast.core.arrays import Floats
from truecast.core.checks import by_rows_of, finite_array, unit_array
from truecast.core.errors import InputError
from truecast.core.money import to_the_cent
from truecast.learners.payouts import payout
from truecast.mechanisms.blending import wager_payouts
from truecast.questions.asking import Listed, ask, ask_number
from truecast.questions.number import Number
from truecast.questions.question import VOID, Outcome, Question
from truecast.questions.scoring import are_over_options, read_quantiles, score
from truecast.questions.yes_no import YES_NO, checked_outcomes


def wager(
    reports: Any,
    wagers: ArrayLike,
    outcome: float | str,
    *,
    options: Listed = None,
    ordered: bool = False,
    bins: Listed = None,
    number: bool = False,
    levels: Listed = None,
    range: Listed = None,
    scale: str | None = None,
) -> Floats:
    """Pay out one event: m_i (1 − ℓ_i + Σ m_j ℓ_j / Σ m_j), with ℓ the loss of `brier` or `score`.

    An honest report maximises the expected payout. The paper's Definition 6 omits the division,
    which is right only for a pot of 1.

    Args:
        reports: Each player's probability of yes, or a row for each player, as `score` takes them.
        wagers: The amount m that each player put in. A pandas Series is paired with the reports by
            label, if they have the same unique labels.
        outcome: 1 for yes, or 0 for no. With options, the one that happened, as `score` takes it.
        options: Their names, in order.
        ordered: The options are steps on a scale, so a near miss costs less.
        bins: The edges between the options, for an outcome that is a number.
        number: Each report is one number, as is the outcome.
        levels: Each report is the quantiles at these levels.
        range: Numbers are clipped to it, and ℓ is a part of the worst error within it. Without one,
            the reports set it, and honesty is then not promised to pay best.
        scale: "linear" or "log".

    Returns:
        What each player gets back, in the reports' order. The payouts are never negative, and add
        up to the pot.

    >>> wager([1.0, 0.0], [10, 10], outcome=1)
    array([15.,  5.])
    >>> wager([[1, 0, 0], [0, 0, 1]], [10, 10], "away", options=["home", "draw", "away"])
    array([ 5., 15.])
    """
    stakes = finite_array("wagers", by_rows_of(reports, wagers))
    if stakes.ndim != 1 or not len(stakes) or (stakes < 0).any() or stakes.max() > 1e300:
        raise InputError("wagers must be a list of amounts from 0 to 1e300, one per report")
    if np.asarray(outcome, dtype=object).ndim:
        raise InputError("outcome must be a single 0 or 1, option or number")
    losses: Any
    if asked := ask_number(number, levels, range, scale):
        ask(options, ordered, bins, asked)  # It refuses the two together.
        said, happened = read_quantiles(asked, reports, outcome)
        losses = _parts_of_worst(asked, said, happened)
    elif options is None and bins is None and not are_over_options(reports):
        losses = YES_NO.loss(unit_array("reports", reports, len(stakes)), checked_outcomes(outcome))
    else:
        losses = score(reports, outcome, options=options, ordered=ordered, bins=bins)
    if np.shape(losses) != stakes.shape:
        raise InputError(f"reports must hold {len(stakes)} reports, one for each wager")
    return wager_payouts(stakes, losses)


def _parts_of_worst(question: Number, reports: Floats, outcome: Any) -> Floats:
    reports = reports.reshape(-1, *question.shape)
    sizes = np.array([len(reports)])
    return question.parts_of_worst(reports, np.array([outcome], dtype=float), sizes)


def whole_cent_payouts(
    question: Question, reports: Floats, wagers: list[int], outcome: Outcome
) -> list[int]:
    """The payouts are worked out exactly, and add up to the pot."""
    if outcome == VOID:
        return wagers
    if isinstance(question, Number):
        losses = list(map(Fraction, _parts_of_worst(question, reports, outcome).tolist()))
    else:
        as_written = np.vectorize(lambda chance: Fraction(str(chance)), otypes=[object])(reports)
        losses = list(map(Fraction, question.loss_if(as_written, outcome)))
    pot = sum(wagers)
    mean_loss = sum(map(Fraction.__mul__, losses, wagers), Fraction()) / (pot or 1)
    exact = [payout(wager, loss, mean_loss) for wager, loss in zip(wagers, losses, strict=True)]
    return to_the_cent(exact)
