"""The twins of the usual rules in `mechanisms.comparisons`, and of hiring at random."""

from functools import cache

from truecast.kernels.formula import Formula, Real, Round, Row, exp, formula, log, maximum, where
from truecast.kernels.weights import DEPTH, LEVEL, WEIGHT, dot, tidy, total
from truecast.learners.exp3 import penalty
from truecast.learners.hedge import LOG_WEIGHT
from truecast.mechanisms.compiled.draws import fill_seats, hire
from truecast.mechanisms.compiled.twin import Books, Event, Settings, Twin

#: The least argument that `exp` takes.
_LOWEST = -700.0


@formula
def _highest(row: Row) -> Real:
    highest = row[0]
    for i in range(1, len(row)):
        highest = maximum(highest, row[i])
    return highest


@formula
def _normalise(row: Row) -> None:
    scale = 1 / total(row)
    for i in range(len(row)):
        row[i] *= scale


@formula
def _join_at_the_mean(books: Books, before: int, joined: int, founders: float = 0.0) -> None:
    logs, start = books.accounts[LOG_WEIGHT], founders
    if before:
        highest, weights = _highest(logs[:before]), 0.0
        for forecaster in range(before):
            weights += exp(maximum(logs[forecaster] - highest, _LOWEST))
        start = highest + log(weights / before)
    for forecaster in range(before, joined):
        logs[forecaster] = start


@formula
def _lock_exp3(books: Books, event: Event, settings: Settings) -> None:
    """The event's `terms` keep the chance that its hire had, and 0 for the others."""
    chances = event.chances
    for i in range(len(chances)):
        chances[i] = books.accounts[LOG_WEIGHT, event.present[i]]
    highest = _highest(chances)
    for i in range(len(chances)):
        chances[i] = exp(maximum(chances[i] - highest, _LOWEST))
    _normalise(chances)
    hire(books, event, 0.0)
    for i in range(len(chances)):
        event.terms[i] = event.seats[i] * chances[i]


@formula
def _settle_exp3(books: Books, event: Event, settings: Settings) -> None:
    chances, loss = event.terms, 0.0
    for i in range(len(chances)):
        loss = where(chances[i] > 0, event.losses[i], loss)
    step = settings.etas[len(chances)] * loss
    fall = penalty(step, total(chances))
    for i in range(len(chances)):
        books.accounts[LOG_WEIGHT, event.present[i]] += step - where(chances[i] > 0, fall, 0.0)


EXP3 = Twin(_lock_exp3, settle=_settle_exp3, join=_join_at_the_mean, account_rows=LOG_WEIGHT + 1)


@formula
def _lock_at_random(books: Books, event: Event, settings: Settings) -> None:
    for i in range(len(event.chances)):
        event.chances[i] = 1 / len(event.chances)
    fill_seats(books, event, settings.seats)


AT_RANDOM = Twin(_lock_at_random)


@formula
def _blend_weight(books: Books, forecaster: int, joined: int) -> Real:
    return books.accounts[WEIGHT, forecaster] * LEVEL ** books.accounts[DEPTH, forecaster]


@formula
def _join_blend(books: Books, before: int, joined: int) -> None:
    _join_at_the_mean(books, before, joined, -log(float(joined)))
    for forecaster in range(before, joined):
        books.accounts[WEIGHT, forecaster] = 1 / (before or joined)
    _normalise(books.accounts[WEIGHT, :joined])


@formula
def _lock_blend(books: Books, event: Event, settings: Settings) -> None:
    for i in range(len(event.chances)):
        event.chances[i] = maximum(_blend_weight(books, event.present[i], event.joined), 1e-300)
    _normalise(event.chances)


@cache
def delayed_blend(update: Formula, account_rows: int) -> Twin:
    """For a rule with no schedule, whose update needs no round number."""

    @formula
    def settle(books: Books, event: Event, settings: Settings) -> None:
        _lock_blend(books, event, settings)
        state, charged = books.accounts[:, : event.joined], books.scratch[: event.joined]
        charged[:] = min(1.0, dot(event.chances, event.losses))
        for i in range(len(event.present)):
            charged[event.present[i]] = event.losses[i]
        if event.joined > 1:
            eta = settings.etas[len(event.present)]
            update(state, 0.0, charged, Round(0, event.joined, eta, 0.0, settings.extras))
            tidy(state)

    return Twin(
        _lock_blend,
        settle=settle,
        join=_join_blend,
        weight=_blend_weight,
        account_rows=account_rows,
    )
